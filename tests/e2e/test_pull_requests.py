"""From an issue to a merged pull request, on each forge."""

from contextlib import ExitStack
from functools import cache

import pytest

from tests.support.gitea import gitea

pytestmark = pytest.mark.slow

# Each is a context manager, which gives a function that makes a new `Hosted`.
FORGES = {"gitea": gitea}


@pytest.fixture(scope="module")
def started():
    """A forge by its name. Each starts once."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(FORGES[name]()))


@pytest.fixture(params=FORGES)
def hosted(request, started):
    return started(request.param)()

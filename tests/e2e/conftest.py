import socket
from contextlib import ExitStack
from functools import cache
from importlib import import_module

import pytest

from tests.support.confined import PLACES, confined
from tests.support.model_server import ModelServer
from tests.support.project import Node, Python, Sandbox
from tests.support.real_engines import MODELS, configure, loopback_only

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("confined"):
        places = [pytest.param(place, marks=pytest.mark.slow) for place in marker.args or PLACES]
        metafunc.parametrize("place", places)


@pytest.fixture
def place():
    """One of `PLACES`, for a test that is marked `confined`."""


@pytest.fixture
def empty(tmp_path, home, place):
    """A repository with nothing in it."""
    if place:
        with confined(place, tmp_path) as box:
            yield box
    else:
        yield Sandbox(tmp_path, home)


@pytest.fixture
def box(empty):
    """A project of text files whose quick suite is red while any of them says BUG."""
    empty.write({"a.txt": LINES, "b.txt": "b\n", ".gitignore": ".env\n*.local\nnode_modules/\n"})
    empty.checks = {"test": "! grep -s BUG *.txt"}
    empty.roster(checks=empty.checks)
    empty.agent(build="echo new > new.txt")
    return empty.commit()


@pytest.fixture(params=[Python, pytest.param(Node, marks=pytest.mark.slow)], ids=["python", "node"])
def stack(request):
    return request.param


@pytest.fixture
def calc(empty, stack):
    empty.write(stack.files())
    empty.roster(stop={"attempt_cap": 1})
    return empty.commit()


@pytest.fixture
def pycalc(empty):
    empty.write(Python.files())
    empty.roster(stop={"attempt_cap": 1})
    return empty.commit()


@pytest.fixture
def serve(empty):
    """`serve(engine, steps)` logs that engine in to a scripted model. Returns it, and the roster's words."""
    with ExitStack() as stack:
        stack.enter_context(loopback_only())

        def start(engine, steps, otherwise=None):
            server = stack.enter_context(ModelServer(steps, otherwise))
            empty.env |= configure(engine, empty.home, server.url)
            return server, {"coding_agent": engine, "model": MODELS[engine]}

        yield start


@pytest.fixture(scope="module")
def started():
    """A forge by its name, as a function that makes a new `Hosted`. Each starts once."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(getattr(import_module(f"tests.support.{name}"), name)()))


@pytest.fixture(params=["gitea", "github", "gitlab"])
def hosted(request, started):
    return started(request.param)()


@pytest.fixture
def on_gitea(started):
    """For what no forge does differently."""
    return started("gitea")()


@pytest.fixture
def closed_port():
    """It is ours, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]

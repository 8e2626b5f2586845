"""The manual's examples, for tests to run as they are written."""

import re

from tests.support.tools import REPO


def example(page, words):
    """The one code block of the page that has these words."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", (REPO / "docs" / page).read_text(), re.S | re.M)
    (found,) = [block for block in blocks if words in block]
    return found

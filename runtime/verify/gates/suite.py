"""Whether one run of the test suite is green."""

import re
from collections.abc import Set

from runtime.base import text
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import summary


def fault(result: CheckResult, tolerated: Set[str] = frozenset()) -> str | None:
    """Why it is red, in a few words."""
    if result.name != "test":
        return f"`{result.command}` failed, so no test ran"
    if result.timed_out:
        return f"the tests {summary(result)}"
    if failures := result.failures - tolerated:
        return f"{text.count(len(failures), 'test')} failed: {text.listing(sorted(failures), 3)}"
    if result.cases is not None and not result.having("passed"):
        return "no test passed" if result.having("failed") else "no test ran"
    if result.code and not result.failures:
        return f"`{result.command}` exited with {result.code}"
    return None


def is_compound(command: str) -> bool:
    """Such a command may check more than the tests that it runs."""
    return re.search(r"[;&|]", command) is not None

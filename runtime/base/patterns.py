"""Regular expressions that are compiled when they are first used.

A command loads some hundred patterns and needs a few. Compiling them all would take a sixth of its time.
"""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._given = source, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `copy` and `pickle` ask before `__init__` has run
            raise AttributeError(name)
        value = getattr(re.compile(*self._given), name)
        setattr(self, name, value)  # so that later uses cost no more than a compiled pattern's
        return value


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """Call its own methods, as in `PATTERN.search(text)`: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Lazy(source, flags))

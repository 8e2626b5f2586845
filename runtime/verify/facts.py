"""What an agent that judges or describes a change is shown of it."""

import re
from collections.abc import Sequence

from runtime.base import text
from runtime.config.templates import Prompt
from runtime.suite.files import is_test_code
from runtime.workspace.work import Work

_WHOLE_DIFF = 120_000  # characters
_LEAST_FOR_A_FILE = 1_500
_GENERATED_FILE = 1_000
_GENERATED = re.compile(
    r"(?:\.lockb?|-lock\.(?:json|yaml)|go\.sum|\.min\.(?:js|css)|\.map|\.snap|\.svg|_pb2\.py|\.pb\.go)$"
    r"|(?:^|/)(?:dist|vendor|_*generated_*)/"
)
_SAYS_GENERATED = re.compile(r"@generated|[Cc]ode generated .*DO NOT EDIT|[Aa]uto-?generated file")


def change(work: Work, paths: Sequence[str] = ()) -> Prompt:
    """A diffstat, then source, tests and generated files, none of which can crowd the others out."""
    trees, old = work.trees, work.start.tree
    new = trees.edit(old, trees.entries(work.tree, *paths)) if paths else work.tree
    stat = text.shorten(trees.patch(old, new, "--stat=120").rstrip(), 8_000)
    patches = sorted(re.split(r"(?m)^(?=diff --git )", trees.patch(old, new))[1:], key=_rank)
    sizes = [min(len(each), _GENERATED_FILE) if _rank(each) == 2 else len(each) for each in patches]
    budget, left, shown = _fair_share(sizes), _WHOLE_DIFF, []
    for patch, size in zip(patches, sizes, strict=True):
        if (left := left - min(size, budget)) >= 0:
            shown.append(text.shorten(patch, min(size, budget)))
    return Prompt("jobs/change", stat=stat, patch="".join(shown), is_cut="".join(shown) != "".join(patches))


def _rank(patch: str) -> int:
    path = patch.partition("\n")[0].rpartition(" b/")[2].rstrip('"')
    return 2 if is_generated(path, patch[:600]) else int(is_test_code(path))


def is_generated(path: str, beginning: str) -> bool:
    return bool(_GENERATED.search(path) or _SAYS_GENERATED.search(beginning))


def _fair_share(sizes: list[int]) -> int:
    """The most that one file may take, once the smaller ones have had all that they need."""
    left = _WHOLE_DIFF
    for taken, size in enumerate(sorted(sizes)):
        if size > (share := left // (len(sizes) - taken)):
            return max(share, _LEAST_FOR_A_FILE)
        left -= size
    return _WHOLE_DIFF

"""Finding the git trees that a text names, and moving them between two stores."""

import re
from collections.abc import Iterable, Mapping

from runtime.git.command import Git

_QUOTED_ID = re.compile(r'(?<=")(?:[0-9a-f]{40}|[0-9a-f]{64})(?=")')


def ids_in(json_text: str) -> set[str]:
    return set(_QUOTED_ID.findall(json_text))


def renamed(json_text: str, names: Mapping[str, str]) -> str:
    return _QUOTED_ID.sub(lambda found: names.get(found[0], found[0]), json_text)


def trees_among(git: Git, ids: Iterable[str]) -> list[str]:
    """Those that this store has, and that are trees."""
    asked = "".join(f"{each}\n" for each in sorted(ids)).encode()
    found = git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=asked) if asked else ""
    return [line.removeprefix("tree ") for line in found.split("\n") if line.startswith("tree ")]


def pack(git: Git, wanted: Iterable[str], had: Iterable[str]) -> bytes:
    """All that `wanted` needs and that none of the trees `had` holds."""
    revisions = "".join(f"{each}\n" for each in (*wanted, *(f"^{tree}" for tree in had)))
    return git.raw("pack-objects", "--revs", "--stdout", "--quiet", stdin=revisions.encode())


def unpack(git: Git, packed: bytes) -> None:
    if packed:
        git("unpack-objects", "-q", stdin=packed)

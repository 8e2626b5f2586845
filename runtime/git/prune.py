"""Deleting the checkpoints that no run needs any more."""

from collections.abc import Iterable

from runtime.git.repo import Repo


def prune(repo: Repo, needed: Iterable[str]) -> int:
    """Keep in imp's store only these objects and what they hold. Returns the bytes freed.

    Nothing else may be using the store.
    """
    asked = "".join(f"{oid}\n" for oid in needed).encode()
    options = ("--objects", "--no-object-names", "--no-walk", "--ignore-missing", "--missing=allow-any")
    kept, freed = set(repo.trees.git("rev-list", *options, "--stdin", stdin=asked).split()), 0
    for file in repo.objects.glob("??/*"):
        if file.parent.name + file.name not in kept:
            freed += file.stat().st_size
            file.unlink()
    return freed

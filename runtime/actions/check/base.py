"""Choosing the commit with which a check compares the checkout."""

from runtime.actions.check.values import Base
from runtime.base.errors import UsageError
from runtime.git.repo import Repo

_USUAL = ("main", "master", "trunk", "develop")
_DEEPEN = "Run `git fetch --unshallow`, or have CI fetch the whole history (`fetch-depth: 0` on GitHub)."


def choose(repo: Repo, named: str | None, has_uncommitted: bool) -> Base:
    if named is not None:
        return _fork(repo, [_known(repo, named)])
    if not (head := repo.head()):
        return Base(name="", commit=None, about="everything, since there is no commit yet")
    branch, remotes = repo.branch(), repo.git("remote").split()
    default, refs = _default_branch(repo, remotes)
    upstream = repo.git.maybe("rev-parse", "--abbrev-ref", "@{upstream}")
    is_only = not (refs or remotes) and _refs(repo, "refs/heads") == [branch]
    if branch and (branch == default or is_only):
        if upstream and not has_uncommitted and (pushed := _fork(repo, [upstream])).commit != head:
            return pushed
        return Base(name="HEAD", commit=head, about=f"the uncommitted work on {branch}")
    if upstream and upstream not in (f"{remote}/{branch}" for remote in remotes):  # it is built on that one
        refs.append(upstream)
    if not refs:
        fix = "Name one, as in `imp check origin/main`; `imp check HEAD` takes only the uncommitted work."
        raise UsageError(f"This clone has no default branch to compare with. {fix}{_if_shallow(repo)}")
    return _fork(repo, refs)


def _known(repo: Repo, named: str) -> str:
    """A CI checkout has `origin/main`, and no `main`."""
    for name in (named, f"origin/{named}"):
        if repo.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}"):
            return name
    fix = "Check the name, or fetch it."
    raise UsageError(f"This clone has no branch or commit `{named}`. {fix}{_if_shallow(repo)}")


def _default_branch(repo: Repo, remotes: list[str]) -> tuple[str, list[str]]:
    """Its name, and its local and remote copies."""
    known, names = _refs(repo, "refs/heads", "refs/remotes"), []
    for remote in sorted(remotes, key=lambda remote: remote != "origin"):
        if target := repo.git.maybe("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD"):
            names.append(target.removeprefix(f"refs/remotes/{remote}/"))
    for name in (*names, *_USUAL, repo.git.maybe("config", "init.defaultBranch") or ""):
        if copies := [ref for ref in (name, *(f"{remote}/{name}" for remote in remotes)) if ref in known]:
            return name, copies
    return "", []


def _refs(repo: Repo, *kinds: str) -> list[str]:
    return repo.git("for-each-ref", "--format=%(refname:lstrip=2)", *kinds).split()


def _fork(repo: Repo, refs: list[str]) -> Base:
    """The nearest, since a copy that lags behind would count other people's commits."""
    forks = {ref: commit for ref in refs if (commit := repo.git.maybe("merge-base", ref, "HEAD"))}
    if not forks:
        fix = _if_shallow(repo) or " Name another base."
        raise UsageError(f"HEAD shares no commit with `{refs[0]}` in this clone.{fix}")
    ahead = {ref: int(repo.git("rev-list", "--count", f"{commit}..HEAD")) for ref, commit in forks.items()}
    name = min(ahead, key=ahead.__getitem__)
    about = f"the change since {forks[name][:8]}, the merge base with {name}"
    return Base(name=name, commit=forks[name], about=about if ahead[name] else "the uncommitted work")


def _if_shallow(repo: Repo) -> str:
    return f" It is shallow. {_DEEPEN}" * (repo.git("rev-parse", "--is-shallow-repository") == "true")

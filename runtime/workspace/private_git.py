"""The throwaway repository that an agent finds in its workspace."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from runtime.base.files import remove, write_private
from runtime.git.command import Git
from runtime.git.repo import Repo
from runtime.workspace.mirror import files_under

# The settings that decide how a file becomes a blob and back.
_CONVERSION = r"^(filter|diff|merge)\..+\.|^transcrypt\.|^core\.(autocrlf|eol|attributesfile|excludesfile)$"
# What lies in a git directory besides a filter's own files.
_GITS_OWN = re.compile(
    r"[A-Z_]+(\..*)?|(config|index|sharedindex|gc|packed-refs|shallow)(\..*)?|(rebase|fsmonitor)-.*|.*\.lock"
    r"|objects|refs|reftable|logs|hooks|info|branches|remotes|description|modules|worktrees|commondir|gitdir"
    r"|locked|rr-cache|sequencer|lfs|annex|imp"
)
_LARGEST_KEYS = 200_000


def make_private_git(
    repo: Repo, top: Path, index: Path, commit: str | None, branch: str | None, ignored: list[str], refs: str
) -> Git:
    """It has the project's objects and filters and a copy of `refs`, but no stash, hook or remote."""
    git, folder = Git(top), top / ".git"
    remove(folder)
    layout = git.using(GIT_DEFAULT_REF_FORMAT="files")
    layout("init", "--quiet", "--template=", f"--object-format={repo.object_format}")
    write_private(folder / "HEAD", os.fsencode(f"ref: refs/heads/{branch or 'detached'}\n"))
    (folder / "hooks").mkdir()
    for name in ("shallow", "info/exclude", "info/attributes"):
        with suppress(FileNotFoundError):
            write_private(folder / name, (repo.common_dir / name).read_bytes())
    with suppress(FileNotFoundError):
        shutil.copy2(index, folder / "index")
    (folder / "info").mkdir(exist_ok=True)
    with (folder / "info/exclude").open("ab") as rules:
        rules.write(os.fsencode("\n" + "\n".join(ignored) + "\n"))
    _copy_filters(repo, folder)
    if commit:
        write_private(folder / "packed-refs", os.fsencode(refs))
        write_private(folder / "refs/heads" / (branch or "detached"), f"{commit}\n")
    return git


def users_refs(repo: Repo) -> str:
    """Branches, remote branches and tags, as `packed-refs` lists them. Other runs' work is left out."""
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    lines = repo.git("for-each-ref", "--format=%(objectname) %(refname)", *kinds).split("\n")
    return "".join(f"{line}\n" for line in lines if line and " refs/heads/imp/" not in line)


def without_probes(repo: Repo, refs: str) -> str:
    """Those of `refs` whose commit holds no holdout probe."""
    lines = refs.split("\n")[:-1]
    asked = "".join(f"{line.split()[0]}:{repo.probes}\n" for line in lines)
    if not lines or repo.probes.startswith("../"):
        return refs
    found = repo.git("cat-file", "--batch-check", stdin=os.fsencode(asked)).split("\n")
    return "".join(f"{line}\n" for line, said in zip(lines, found, strict=True) if said.endswith(" missing"))


def _copy_filters(repo: Repo, folder: Path) -> None:
    """Their settings and keys. Without them git would show, restore and add the wrong content."""
    settings = repo.git.maybe("config", "-z", "--show-scope", "--get-regexp", _CONVERSION) or ""
    fields, has_filter = settings.split("\0")[:-1], False
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        name, has_value, value = setting.partition("\n")
        has_filter |= name.startswith("filter.") and not name.startswith("filter.lfs.")
        if scope != "command":  # global ones too, since they may depend on where the repository is
            _append_setting(folder / "config", name, value if has_value else "true")
    items = [*repo.common_dir.iterdir(), *repo.git_dir.iterdir()] if has_filter else []
    for item in {item.name: item for item in items if not _GITS_OWN.fullmatch(item.name)}.values():
        with suppress(OSError):
            if sum(info.st_size for _, info in files_under(str(item))) <= _LARGEST_KEYS:
                (shutil.copytree if item.is_dir() else shutil.copy2)(item, folder / item.name)


def _append_setting(config: Path, name: str, value: str) -> None:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", text).replace("\n", "\\n") + '"'

    section, *middle, key = name.split(".")
    header = f"{section} {quoted('.'.join(middle))}" if middle else section
    with config.open("ab") as file:
        file.write(os.fsencode(f"[{header}]\n\t{key} = {quoted(value)}\n"))

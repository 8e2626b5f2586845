"""Whether an install is whole. It reads only the project, so `imp verify` says the same on any machine."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.roster.load import load_roster
from runtime.plan.read import read_plan
from runtime.project import Project
from runtime.setup.doctor.findings import Finding, Status
from runtime.setup.doctor.leftovers import leftovers
from runtime.setup.install import ignoring, merging, stamps
from runtime.setup.install.agent_files import locked_skills
from runtime.setup.install.impactus_files import Stamp
from runtime.setup.install.manifest import Manifest
from runtime.setup.install.places import MANIFEST, state_file
from runtime.setup.install.preview import Preview, Unusable
from runtime.setup.install.tools import MCP_FILES, outdated_servers

_MEANINGS: dict[stamps.State, tuple[str, Status, str]] = {
    "missing": ("missing", "fail", "Run `imp fix`."),
    "new": ("not installed", "warn", "Run `imp update`."),
    "outdated": ("outdated", "warn", "Run `imp update`."),
    "contested": ("edited and outdated", "warn", "`imp update` asks about each."),
    "edited": ("edited", "info", "To go back to imp's text, run `imp update --force`."),
    "yours": ("your own", "info", "To get imp's instead, delete yours and run `imp update`."),
}


def verify(project: Project) -> list[Finding]:
    absent = Finding("roster", "fail", f"{project.root} has no roster. Run `imp init --yes` to make one.")
    return [roster_finding(project) if project.is_set_up else absent, *audit(project)]


def roster_finding(project: Project) -> Finding:
    return tried("roster", lambda: ", ".join(load_roster(project).agents) or "no agents")


def tried(name: str, attempt: Callable[[], str]) -> Finding:
    try:
        return Finding(name, "ok", attempt())
    except (ImpError, OSError) as error:
        return Finding(name, "fail", str(error))


def audit(project: Project) -> list[Finding]:
    preview = Preview(project.root)
    try:
        if state_file(project).exists():
            return [Finding("install", "fail", "It was broken off. Run `imp init` to finish it.")]
        manifest = Manifest.of(preview)
    except ImpError as error:
        return [Finding("install", "fail", str(error))]
    if manifest.harness is not None:
        stamped = [*_stamps(preview, manifest), *_settings(preview, manifest)]
    elif stamps.unrecorded(preview):
        stamped = [Finding("install", "fail", f"{MANIFEST} is gone. Restore it with git, or run `imp init`.")]
    else:
        stamped = [Finding("install", "ok", "no harness; `imp init --harness ENGINE` adds it")]
    return [*stamped, *_ignored(preview), *leftovers(project.root), *_surroundings(preview, manifest)]


def _stamps(preview: Preview, manifest: Manifest) -> Iterator[Finding]:
    pieces = stamps.pieces(preview, manifest)
    current = sum(piece.state == "current" for piece in pieces)
    yield Finding("install", "ok", f"{current} of {len(pieces)} files and blocks are as imp ships them")
    if manifest.is_ahead:
        yield Finding("version", "warn", f"imp {manifest.imp} stamped this project. Upgrade imp.")
    for state, (name, status, fix) in _MEANINGS.items():
        found = [piece for piece in pieces if piece.state == state]
        if found and not (manifest.is_ahead and status == "warn"):
            status = _absence(preview, [piece.path for piece in found]) if status == "fail" else status
            yield Finding(name, status, f"{text.listing([str(piece) for piece in found], 3)}. {fix}")
    for problem in dict.fromkeys(piece.problem for piece in pieces if piece.problem):
        found = [piece for piece in pieces if piece.problem == problem]
        was_stamped = any(piece.key in manifest.stamped for piece in found)
        paths = text.listing(list(dict.fromkeys(piece.path for piece in found)), 3)
        yield Finding(paths, "fail" if was_stamped else "warn", f"{problem} Then run `imp update`.")


def _settings(preview: Preview, manifest: Manifest) -> Iterator[Finding]:
    for path in stamps.settings_files(manifest):
        try:
            state = stamps.settings_state(preview, manifest, path)
        except Unusable as error:
            yield Finding(
                path, "fail" if path in manifest.settings else "warn", f"{error} Then run `imp update`."
            )
            continue
        if state == "missing":
            yield Finding(path, _absence(preview, [path]), "Some of imp's settings are gone. Run `imp fix`.")
        elif state == "outdated":
            yield Finding(path, "warn", "imp's settings are not up to date. Run `imp update`.")


def _ignored(preview: Preview) -> Iterator[Finding]:
    with suppress(Unusable):
        if (state := ignoring.ignored_state(preview)) == "missing":
            yield Finding(ignoring.RULES, "fail", "Some of imp's entries are gone. Run `imp fix`.")
        elif state == "outdated":
            yield Finding(ignoring.RULES, "warn", "Formatters may trip over imp's files. Run `imp update`.")


def _surroundings(preview: Preview, manifest: Manifest) -> Iterator[Finding]:
    for path in MCP_FILES:
        try:
            merging.settings_in(preview.read(path))
        except Unusable as error:
            yield Finding(path, "warn", str(error))
    for path in outdated_servers(preview):
        yield Finding(path, "warn", "imp's server is not up to date. Run `imp update`.")
    if lost := [
        name for name in locked_skills(preview) if not (preview.root / ".agents/skills" / name).exists()
    ]:
        fix = "Run `npx skills experimental_install`."
        yield Finding(
            "skills", "warn", f"skills-lock.json names {text.listing(lost, 3)}, which are gone. {fix}"
        )
    if theirs := Stamp.of(preview, manifest).moving:
        fix = "To put imp's in their place, run `imp init --impactus replace`."
        yield Finding("impactus", "info", f"It wrote {text.listing(theirs, 3)}. {fix}")
    if problems := read_plan(preview.root).problems:
        more = f" `imp status` lists {len(problems) - 1} more." * (len(problems) > 1)
        yield Finding("plan", "warn", f"{problems[0]}{more}")


def _absence(preview: Preview, paths: list[str]) -> Status:
    """What git ignores is absent from every fresh clone, so that is no fault in CI."""
    return "warn" if ignoring.ignored_by_git(preview.root, paths) >= set(paths) else "fail"

"""Planning `imp fix`, which only restores what is missing, and `imp update`."""

import os
from collections.abc import Callable
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.engines.catalog import ENGINES, FINDABLE, locate
from runtime.engines.events import EngineChoice
from runtime.project import ROSTER, Project
from runtime.setup.install import ignoring, stamps, tools
from runtime.setup.install.actions import Step
from runtime.setup.install.formatting import put_formatters
from runtime.setup.install.manifest import Manifest
from runtime.setup.install.places import MANIFEST, state_file
from runtime.setup.install.preview import Preview
from runtime.setup.install.stamps import Piece


class Upkeep(NamedTuple):
    step: Step
    problems: list[str]  # what it cannot mend
    edited: list[str]  # what the user changed, and it leaves alone


def plan_fix(project: Project) -> Upkeep:
    preview, manifest = _open(project)
    found = stamps.pieces(preview, manifest)
    for piece in found:
        if piece.state == "missing" or (piece.state == "unusable" and piece.key in manifest.stamped):
            stamps.put(preview, manifest, piece)
    for path in list(manifest.settings):
        with preview.sparing(path):
            if stamps.settings_state(preview, manifest, path) == "missing":
                stamps.put_settings(preview, manifest, path)
    with preview.sparing(ignoring.RULES):
        if ignoring.ignored_state(preview) == "missing":
            ignoring.put_ignored(preview)
    manifest.save(preview)
    if not project.is_set_up:
        preview.notes.append(f"{ROSTER} is gone. Restore it with git, or have `imp init` write a new one.")
    edited = [str(piece) for piece in found if piece.state in ("edited", "contested")]
    return Upkeep(_closed(preview, "fix", "Restore"), preview.notes, edited)


def plan_update(project: Project, replace: Callable[[Piece], bool], force: bool = False) -> Upkeep:
    """`replace` is asked about each edited piece that has a newer version. `force` takes all edited ones."""
    preview, manifest = _open(project)
    if manifest.is_ahead and not force:
        raise ImpError(f"imp {manifest.imp} stamped this project, and this one is older. Upgrade imp first.")
    edited = []
    for piece in stamps.pieces(preview, manifest):
        if piece.state in ("edited", "contested"):
            if piece.text is None:
                del manifest.stamped[piece.key]  # imp has no more use for it, so it is the user's
            elif force or (piece.state == "contested" and replace(piece)):
                stamps.put(preview, manifest, piece)
            else:
                edited.append(str(piece) + " (imp has a newer one)" * (piece.state == "contested"))
        elif piece.state != "yours":
            stamps.put(preview, manifest, piece)
    for path in stamps.settings_files(manifest):
        stamps.put_settings(preview, manifest, path)
    tools.renew_own_server(preview)
    stamps.put_scaffold(preview, manifest)
    ignoring.put_ignored(preview)
    manifest.imp = Manifest().imp
    manifest.save(preview)
    return Upkeep(_closed(preview, "update", "Update"), preview.notes, edited)


def upgrades() -> dict[str, str]:
    """How to upgrade imp and each engine on this machine. imp runs none of these."""
    found = {"imp": "pipx upgrade imp-tui, or uv tool upgrade imp-tui"}
    for engine in FINDABLE:
        if locate(EngineChoice(engine), os.environ):
            found[engine] = ENGINES[engine].upgrade or f"{ENGINES[engine].program} update"
    return found


def _open(project: Project) -> tuple[Preview, Manifest]:
    if state_file(project).exists():
        raise ImpError("An install was broken off here. Run `imp init` to finish it.")
    preview = Preview(project.root)
    if not (manifest := Manifest.read(preview)):
        if not project.is_set_up and not (project.root / ignoring.EXCEPTIONS).exists():
            raise ImpError(f"{project.root} is not set up. Run `imp init`.")
        if stamps.unrecorded(preview):
            raise ImpError(f"{MANIFEST} is gone. Restore it with git, or run `imp init`.")
    return preview, manifest or Manifest(harness=None)


def _closed(preview: Preview, name: str, title: str) -> Step:
    step = preview.step(name, title)
    if step.work:
        put_formatters(preview)
    return Step(name, title, [*step.actions, *preview.step(name, title).actions])

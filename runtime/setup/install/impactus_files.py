"""Which of impactus's files give way to imp's, going by the two manifests in which it lists what it wrote.

Its programs stay, since the project's npm scripts, CI and own commands may call them. What moves is what an
engine would load: commands, agents, skills, rules, extensions and hooks.
"""

import hashlib
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

from runtime.config.harness import stamp
from runtime.plan.read import read_plan
from runtime.setup.install import agent_files, merging
from runtime.setup.install.actions import encoded
from runtime.setup.install.agent_files import text_of
from runtime.setup.install.manifest import Manifest
from runtime.setup.install.preview import Preview, Unusable
from runtime.setup.install.stamps import INSTRUCTIONS, Piece, pieces

RUNTIME_MANIFEST, HARNESS_MANIFEST = "imp/.runtime-manifest.json", "imp/.harness-manifest.json"

_HOOK_SETTINGS = (".claude/settings.json", ".cursor/hooks.json")
_NODE_CALL = re.compile(r"\bimp/(?:scripts/[\w-]+|fda_[\w<>*]+)\.mjs|\bnpm run fda:|\bskills/fia/")
# These are its own in every version, also where a manifest lacks them.
_ALWAYS = (
    *(".pi/skills/fia/*", ".pi/extensions/fia-*.ts", ".pi/extensions/fda-lock.ts"),
    *(".*/hooks/fda-lock*.mjs", ".*/hooks/desktop-guard*.mjs"),
)
_PROGRAMS = (".agents/scripts/*", "*/skills/*/scripts/*", "*/skills/*/assets/*", "*.json")
_PATH = re.compile(r"(?:\.(?:claude|cursor|agents|pi)/)[\w./-]*\w|(?<![\w./-])[\w./-]+\.md\b")


@dataclass(frozen=True)
class Stamp:
    """What impactus has left in a project."""

    moving: list[str]
    edited: list[str]  # those of `moving` that the user has changed
    needed: dict[str, str]  # each that stays after all, and the user's file that names it
    blocks: list[Piece]

    @classmethod
    def of(cls, preview: Preview, manifest: Manifest) -> "Stamp":
        listed = {name: _listed(preview, name) for name in (RUNTIME_MANIFEST, HARNESS_MANIFEST)}
        sums = {**listed[HARNESS_MANIFEST], **listed[RUNTIME_MANIFEST]}
        found = [path for path in agent_files.foreign(preview, manifest) if path not in manifest.stamped]

        def is_its_own(path: str) -> bool:
            if _matches(path, _PROGRAMS):
                return False
            if _matches(path, _ALWAYS) or _is_as_stamped(preview, path, sums.get(path)):
                return True
            # A listed file that differs was edited, or was the user's before impactus came.
            has_manifest = listed[RUNTIME_MANIFEST if path.startswith(".pi/") else HARNESS_MANIFEST]
            may_be = path != "CLAUDE.md" and (path in sums or not has_manifest)
            return may_be and bool(_NODE_CALL.search(text_of(preview, path)))

        theirs = [path for path in found if is_its_own(path)]
        blocks = [
            piece
            for piece in pieces(preview, manifest.for_all_engines())
            if piece.block == "harness"
            and piece.state == "yours"
            and (listed[HARNESS_MANIFEST] or _NODE_CALL.search(piece.found or ""))
        ]
        needed = _needed(preview, theirs, [path for path in found if path not in theirs]) if theirs else {}
        moving = [path for path in theirs if path not in needed]
        edited = [path for path in moving if path in sums and not _is_as_stamped(preview, path, sums[path])]
        return cls(moving, edited, needed, blocks)

    @property
    def replaced(self) -> list[str]:
        return [*self.moving, *map(str, self.blocks)]


def drop_hooks(preview: Preview, moved: Collection[str]) -> None:
    """Take the hooks whose programs have moved out of the settings. The user's own stay."""
    for path in _HOOK_SETTINGS:
        with preview.sparing(path):
            if (text := preview.read(path)) is not None:
                settings = _without_hooks(merging.settings_in(text), moved)
                preview.write(path, merging.with_settings(text, settings), "without impactus's hooks")


def _without_hooks(settings: merging.Settings, moved: Collection[str]) -> merging.Settings:
    def pruned(value: Any) -> Any:
        """None for a hook that goes, and for a list or a group that this empties."""
        if isinstance(value, list) and value:
            return [rest for item in value if (rest := pruned(item)) is not None] or None
        if isinstance(value, dict) and value.get("hooks"):
            return (rest := pruned(value["hooks"])) and {**value, "hooks": rest}
        is_gone = isinstance(value, dict) and any(path in str(value.get("command")) for path in moved)
        return None if is_gone else value

    if not isinstance(events := settings.get("hooks"), dict):
        return settings
    left = {event: rest for event, hooks in events.items() if (rest := pruned(hooks)) is not None}
    return {**settings, "hooks": left}


def _needed(preview: Preview, theirs: list[str], own: list[str]) -> dict[str, str]:
    """Those that the user's files name, and those that these name in turn, unless imp has one there."""
    shipped = stamp.files(stamp.FOLDERS)
    taken = {"CLAUDE.md", *shipped, *(folder for path in shipped for folder in _folders(path))}
    free = {path for path in theirs if path not in taken and not path.startswith(".pi/extensions/")}
    tasks = (task for task in read_plan(preview.root).tasks.values() if task.status != "done")
    to_read = [INSTRUCTIONS, *own, *(path for task in tasks for path in (task.file, task.brief) if path)]
    queue = [(path, path) for path in to_read if path in _HOOK_SETTINGS or not _matches(path, _PROGRAMS)]
    needed: dict[str, str] = {}
    for path, origin in queue:
        for named in _named_in(preview, path, theirs):
            # A skill is of use only whole.
            skill = re.match(r".*/skills/[^/]+(?=(?:/SKILL\.md)?$)", named)
            parts = [each for each in free if skill and each.startswith(f"{skill[0]}/")]
            for each in sorted(free & {named, *_folders(named), *parts} - needed.keys()):
                needed[each] = origin
                queue.append((each, origin))
    return needed


def _named_in(preview: Preview, path: str, theirs: list[str]) -> Iterator[str]:
    """From the project's root, each as it is written and with its links followed."""
    text = text_of(preview, path)
    with suppress(Unusable):  # what cannot be taken out still counts
        if path in _HOOK_SETTINGS:
            text = str(_without_hooks(merging.settings_in(text), theirs))
        elif path in (INSTRUCTIONS, "CLAUDE.md"):
            text = text.replace(merging.block_in(text, "harness") or "\0", "")
    names = dict.fromkeys([path, *_PATH.findall(text)])
    for name in names:
        for place in (name, posixpath.join(posixpath.dirname(path), name)):
            yield posixpath.normpath(place)
            yield os.path.relpath(preview.real(place), preview.root)


def _listed(preview: Preview, manifest: str) -> dict[str, Any]:
    """Only paths that are found in the project are looked up in it, so it can name nothing outside."""
    try:
        files = merging.settings_in(preview.read(manifest)).get("files")
    except Unusable:
        return {}
    return files if isinstance(files, dict) else {}


def _is_as_stamped(preview: Preview, path: str, recorded: object) -> bool:
    if not isinstance(recorded, str):
        return False
    if recorded.startswith("link:"):
        return (file := preview.root / path).is_symlink() and os.readlink(file) == recorded[5:]
    content = encoded(text_of(preview, path))
    forms = (content, content.replace(b"\r\n", b"\n"))
    return any(hashlib.sha1(each, usedforsecurity=False).hexdigest() == recorded for each in forms)


def _folders(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


def _matches(path: str, patterns: Collection[str]) -> bool:
    return any(fnmatch(path, pattern) for pattern in patterns)

"""The prompts, rules and settings for agents that a project had before imp came."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch

from runtime.config.harness import stamp
from runtime.setup.install import merging
from runtime.setup.install.manifest import Manifest, digest
from runtime.setup.install.preview import Preview, Unusable
from runtime.setup.install.stamps import INSTRUCTIONS, pieces

_PLACES = (
    *(".claude", ".cursor", ".agents", ".pi", ".windsurf"),
    *(".cursorrules", ".windsurfrules", "CLAUDE.md", "HARNESS.md", "imp/HARNESS.md"),
)
# Work in progress, installed packages, and one person's own settings.
_SPARED = (
    *("*/worktrees", "*/node_modules", ".pi/npm", ".pi/git", ".pi/sessions"),
    *("*.local.*", "*/mcp.json", "*/.draft-*"),
)


def foreign(preview: Preview, manifest: Manifest) -> list[str]:
    """Those that are not just what imp would write into an empty folder."""
    found = pieces(preview, manifest.for_all_engines())
    fresh = {piece.path: piece.text or "" for piece in found if piece.state == "current"}
    for path, blocks in stamp.blocks(stamp.FOLDERS).items():
        fresh[path] = ""
        for name, body in blocks.items():
            fresh[path] = merging.with_block(fresh[path], name, body)
    for path, wanted in stamp.settings(stamp.FOLDERS).items():
        fresh[path] = merging.with_settings(None, wanted)
    spared = [*_SPARED, *(f"*/skills/{name}" for name in locked_skills(preview))]
    return [
        path
        for place in _PLACES
        for path in _walk(preview, place, spared)
        if digest(text_of(preview, path)) != digest(fresh.get(path, "\0"))
        and not _stands_for_instructions(preview, path)
    ]


def locked_skills(preview: Preview) -> dict[str, str]:
    """The source of each skill that the `skills` program installed."""
    with suppress(Unusable):
        skills = merging.settings_in(preview.read("skills-lock.json")).get("skills")
        if isinstance(skills, dict):
            return {
                name: str(skill.get("source")) for name, skill in skills.items() if isinstance(skill, dict)
            }
    return {}


def _walk(preview: Preview, path: str, spared: list[str]) -> Iterator[str]:
    """Files and links. A link to a folder is not followed."""
    place = preview.root / path
    if any(fnmatch(path, pattern) for pattern in spared) or not os.path.lexists(place):
        return
    if place.is_symlink() or not place.is_dir():
        yield path
    else:
        for name in sorted(os.listdir(place)):
            yield from _walk(preview, f"{path}/{name}", spared)


def _stands_for_instructions(preview: Preview, path: str) -> bool:
    """Where AGENTS.md is a link to it, moving it would take the project's own instructions away."""
    return preview.real(INSTRUCTIONS) == preview.root / path


def text_of(preview: Preview, path: str) -> str:
    with suppress(Unusable):
        return preview.read(path) or ""
    return ""

"""imp's files, blocks and settings in a project: how each stands, and putting it there."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from runtime.config.harness import stamp
from runtime.plan.stack.document import mirror
from runtime.plan.values import STACK
from runtime.setup.install import merging
from runtime.setup.install.manifest import Manifest, digest, is_digest_of
from runtime.setup.install.preview import Preview, Unusable

INSTRUCTIONS = "AGENTS.md"

State = Literal[
    "current",
    "new",  # absent, and never stamped
    "missing",  # stamped, and gone
    "outdated",  # as it was stamped, but imp now has another text for it, or none
    "edited",
    "contested",  # both edited and outdated
    "yours",  # there before imp came
    "unusable",
]


@dataclass(frozen=True)
class Piece:
    """A whole file, or one marked block of a file."""

    path: str
    block: str
    text: str | None  # None: imp no longer ships it
    found: str | None = None
    state: State = "new"
    problem: str = ""

    @property
    def key(self) -> str:
        return f"{self.path}#{self.block}" if self.block else self.path

    def __str__(self) -> str:
        return f"the {self.block} block of {self.path}" if self.block else self.path


def pieces(preview: Preview, manifest: Manifest) -> list[Piece]:
    if (engines := manifest.harness) is None:
        return []
    shipped: dict[tuple[str, str], str | None] = {
        (path, ""): text for path, text in stamp.files(engines).items()
    }
    shipped |= {
        (path, name): text for path, blocks in stamp.blocks(engines).items() for name, text in blocks.items()
    }
    with suppress(Unusable):
        if stack := preview.read(STACK):
            shipped[INSTRUCTIONS, "stack"] = mirror(stack)
    for path, _, block in (key.partition("#") for key in manifest.stamped):
        shipped.setdefault((path, block), None)
    # Links often make two names one file, as CLAUDE.md → AGENTS.md does. The first name speaks for it.
    first: dict[object, Piece] = {}
    for (path, block), text in shipped.items():
        if (place := (preview.real(path), block)) not in first:
            first[place] = _judged(preview, manifest, Piece(path, block, text))
    return list(first.values())


def put(preview: Preview, manifest: Manifest, piece: Piece) -> None:
    """Make the piece what imp ships, whatever is there."""
    with preview.sparing(piece.path):
        if piece.problem:
            raise Unusable(piece.problem)
        if piece.state == "current":
            pass  # it is only recorded: this is how a resumed install takes up its own files
        elif piece.block:
            text = merging.with_block(preview.read(piece.path) or "", piece.block, piece.text)
            preview.write(piece.path, text, f"the {piece.block} block")
        elif piece.text is None:
            preview.move(piece.path, "imp no longer ships it")
        else:
            preview.write(piece.path, piece.text)
        manifest.stamped.pop(piece.key, None)
        manifest.stamped |= {} if piece.text is None else {piece.key: digest(piece.text)}


def put_settings(preview: Preview, manifest: Manifest, path: str) -> None:
    """Merge what imp ships, and take out what an older imp added and this one would not."""
    wanted, added = stamp.settings(manifest.harness or ()).get(path, {}), manifest.settings.get(path, {})
    with preview.sparing(path):
        text = preview.read(path)
        have = merging.without(merging.settings_in(text), merging.without(added, wanted))
        if text is not None or wanted:
            preview.write(path, merging.with_settings(text, merging.merged(have, wanted)), "imp's settings")
        manifest.settings[path] = wanted
        if not wanted:
            del manifest.settings[path]


def settings_files(manifest: Manifest) -> list[str]:
    return list({**stamp.settings(manifest.harness or ()), **manifest.settings})


def settings_state(preview: Preview, manifest: Manifest, path: str) -> State:
    """Raises `Unusable` for a file that is no plain JSON."""
    have, added = merging.settings_in(preview.read(path)), manifest.settings.get(path, {})
    wanted = stamp.settings(manifest.harness or ()).get(path, {})
    if merging.lacking(have, added):
        return "missing"
    return "outdated" if merging.lacking(have, wanted) or merging.without(added, wanted) else "current"


def put_scaffold(preview: Preview, manifest: Manifest) -> None:
    for path, text in stamp.scaffold().items():
        if manifest.harness is not None and path not in manifest.scaffold:
            with preview.sparing(path):
                if preview.read(path) is None and not any(_namesakes(preview, path)):
                    preview.write(path, text)
                manifest.scaffold.append(path)


def unrecorded(preview: Preview) -> list[str]:
    """The engines that have imp's commands in the project, whatever the manifest says."""
    found = pieces(preview, Manifest().for_all_engines())
    folders = {os.path.dirname(piece.path) for piece in found if piece.state == "current"}
    return [engine for engine, own in stamp.FOLDERS.items() if own.commands and own.commands in folders]


def _namesakes(preview: Preview, path: str) -> Iterator[str]:
    """A project with a prd.md needs no PRD.md."""
    file = preview.root / path
    with suppress(OSError):
        yield from (name for name in os.listdir(file.parent) if name.lower() == file.name.lower())


def _judged(preview: Preview, manifest: Manifest, piece: Piece) -> Piece:
    try:
        whole = preview.read(piece.path)
        found = merging.block_in(whole or "", piece.block) if piece.block else whole
    except Unusable as error:
        return Piece(piece.path, piece.block, piece.text, None, "unusable", str(error))
    ours, theirs = (None if text is None else digest(text) for text in (piece.text, found))
    stamped = manifest.stamped.get(piece.key)
    state: State = "current"
    if found is None and piece.text is not None:
        is_said = piece.block and f"\n{merging.plain(piece.text)}\n" in f"\n{merging.plain(whole or '')}\n"
        state = "current" if is_said else "missing" if stamped else "new"  # such as a bare `@AGENTS.md`
    elif theirs != ours:
        edited: State = "edited" if is_digest_of(stamped, piece.text) else "contested"
        state = "yours" if not stamped else "outdated" if is_digest_of(stamped, found) else edited
    return Piece(piece.path, piece.block, piece.text, found, state)

"""Giving the project's own formatters the last word on what imp wrote. Only they know their options."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from runtime.base.files import write_private, write_whole
from runtime.base.processes.child import capture
from runtime.config.detect.manifests import package_json, upwards
from runtime.git.command import outside_git
from runtime.setup.install import merging
from runtime.setup.install.actions import Job, Run, decoded, encoded
from runtime.setup.install.places import own_folder
from runtime.setup.install.preview import Preview, Unusable

_SUFFIXES = (".md", ".json", ".yaml")
_UNTIDY = '{"a":[1,\n       2]}'


class Formatter(NamedTuple):
    package: str
    argv: tuple[str, ...]
    config: str = ""  # a file that it needs


# Where two format the same kind of file, the later one wins.
FORMATTERS = (
    # Without a flat config, ESLint would read any file that it is given as JavaScript.
    Formatter("eslint", ("eslint", "--fix", "--quiet"), "eslint.config.*"),
    Formatter("prettier", ("prettier", "--write", "--log-level=warn")),
    Formatter("@biomejs/biome", ("biome", "check", "--write", "--no-errors-on-unmatched")),
)


@dataclass(frozen=True)
class Format(Run):
    spared: Collection[str] = field(repr=False)
    seconds = 120

    async def do(self, job: Job) -> None:
        root, name = job.project.root, self.argv[0]
        paths = [path for path in job.touched if path.endswith(_SUFFIXES) and path not in self.spared]
        if not (paths := [path for path in paths if (root / path).is_file()]):
            return
        if not (program := _installed(root, name)):
            if any(not path.startswith("imp/") for path in paths):  # .gitignore hides the others
                job.notes.append(f"{name} is not installed yet. Once it is, have it format the new files.")
            return
        before = {path: decoded((root / path).read_bytes()) for path in paths}
        # If it tidies this file, it will also complain of those that runs leave.
        write_private(decoy := own_folder(job.project) / "untidy.json", _UNTIDY)
        try:
            argv = [str(program), *self.argv[1:], *paths, os.path.relpath(decoy, root)]
            done = await capture(argv, cwd=root, env=outside_git(), timeout=self.seconds)
            if decoy.read_text() != _UNTIDY:
                data = os.path.relpath(job.project.data, root)
                job.notes.append(f"{name} does not follow .gitignore here. Add {data}/ to what it ignores.")
        finally:
            decoy.unlink(missing_ok=True)
        for path, text in before.items():
            _spare_own_words(root / path, text)
        if done.code:
            said = self.failure(job, done)
            job.todo.append(f"{name} did not pass the new files: {said} Mend them, or have it ignore them.")


def put_formatters(preview: Preview, spared: Collection[str] = ()) -> None:
    """Those that the project declares. `spared` are files that imp only copied."""
    folders = upwards(preview.root)
    manifests = [package_json(folder) for folder in folders[1:]]
    with suppress(Unusable):
        manifests.append(merging.settings_in(preview.read("package.json")))  # a template's may be on its way
    lists = [manifest.get(key) for manifest in manifests for key in ("dependencies", "devDependencies")]
    declared = {name for names in lists if isinstance(names, dict) for name in names}
    for package, argv, config in FORMATTERS:
        is_set_up = not config or any(any(folder.glob(config)) for folder in folders)
        if package in declared and (is_set_up or any(Path(path).match(config) for path in spared)):
            preview.add(Format(argv[0], "lays out the files that imp wrote", argv, spared))


def _installed(root: Path, program: str) -> Path | None:
    places = (folder / "node_modules/.bin" / program for folder in upwards(root))
    return next((place for place in places if place.exists()), None)


def _spare_own_words(file: Path, before: str) -> None:
    """Of a file that the user's text shares with imp's blocks, only the blocks take the new layout."""
    after, text = decoded(file.read_bytes()), before
    with suppress(Unusable):
        own = before
        for name in re.findall(r"<!-- (harness|stack)-start -->", before):
            if (body := merging.block_in(after, name)) is not None:
                text = merging.with_block(text, name, merging.plain(body))
                own = merging.with_block(own, name, None)
        if own != before and own.strip() and text != after:
            write_whole(file, encoded(text))

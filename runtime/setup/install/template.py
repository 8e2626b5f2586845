"""Starting from a template: the app that the answers come to, and the steps that put it in the folder."""

import json
import os
import re
import shlex
import tempfile
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.config.detect.commands import detect
from runtime.config.detect.node import overdue_install
from runtime.config.roster.models import split_words
from runtime.plan.stack.catalog import LATER, UNSEEN
from runtime.plan.stack.detect import detect_stack
from runtime.plan.stack.document import read_choices
from runtime.plan.values import STACK
from runtime.project import Project
from runtime.setup.install import merging
from runtime.setup.install.actions import Job, Run, Write, decoded, encoded
from runtime.setup.install.answers import Answers
from runtime.setup.install.ignoring import put_ignored
from runtime.setup.install.places import template_copy
from runtime.setup.install.preview import Preview, Unusable
from runtime.setup.install.survey import Survey
from runtime.setup.services.catalog import TEMPLATE_RECORD
from runtime.setup.templates import archive
from runtime.setup.templates.addons import Catalog
from runtime.setup.templates.archive import File, Files
from runtime.setup.templates.source import Source

PACKAGE = "package.json"

_KEYS, _KEYS_EXAMPLE = ".env.local", ".env.example"
_HOOKS = (
    *("pnpm:devPreinstall", "preinstall", "install", "postinstall"),
    *("prepublish", "preprepare", "prepare", "postprepare", "dependencies"),
)


class Record(BaseModel):
    """What a project was made from. It is committed, under the name that impactus gives it."""

    template: str = ""
    addons: list[str] = []
    requires: list[str] = []

    @classmethod
    def read(cls, preview: Preview) -> "Record | None":
        try:
            found = preview.read(TEMPLATE_RECORD)
            return None if found is None else cls.model_validate(merging.settings_in(found))
        except (Unusable, ValidationError):
            raise ImpError(f"{TEMPLATE_RECORD} is damaged. Restore it with git.") from None


@dataclass(frozen=True)
class Template:
    source: Source
    files: Files
    catalog: Catalog

    @classmethod
    def load(cls, source: Source, root: Path) -> "Template":
        """An install that was broken off goes on from its own copy, whatever has become of the source."""
        made, copy = Record.read(Preview(root)), template_copy(Project(root))
        if made and made.template != source.name:
            raise ImpError(f"{root} was made from {made.template or 'another template'}. Name a new folder.")
        if not made and (Survey.of(root).has_code or (root / PACKAGE).exists()):
            raise ImpError(f"{root} holds a project already. Name a new folder for the template.")
        files = archive.unpack(copy) if made and copy.exists() else source.fetch()
        return cls(source, files, Catalog.of(files))

    def chosen(self, answers: Answers) -> list[str]:
        made = Record.read(Preview(answers.root))
        named = {name for each in answers.addons for name in split_words(each.lower())}
        if made and not answers.preset and named in (set(), set(made.addons)):
            return made.addons
        chosen = self.catalog.choose(answers.preset, answers.addons)
        if made and set(chosen) != set(made.addons):
            addons = ", ".join(made.addons) or "none"
            raise ImpError(f"{answers.root} was made with other addons ({addons}). Name a new folder.")
        return chosen


@dataclass(frozen=True)
class App:
    """A template, cut down to the chosen addons."""

    template: Template
    addons: list[str]
    files: Files  # none, where an earlier install has put them all in place

    @classmethod
    def of(cls, template: Template, answers: Answers) -> "App":
        addons, root = template.chosen(answers), answers.root
        if Record.read(Preview(root)) and not template_copy(Project(root)).exists():
            return cls(template, addons, {})
        tailored = template.catalog.tailor(template.files, addons)
        files = {path: file for path, file in tailored.items() if not _is_imps(path)}
        if PACKAGE in files:
            before = decoded(files[PACKAGE].content)
            try:
                package = template.catalog.prune(merging.settings_in(before), addons)
            except Unusable as error:
                raise ImpError(f"The template's {PACKAGE} cannot be used. {error}") from None
            package["name"] = _package_name(root.name)
            files[PACKAGE] = File(encoded(merging.with_settings(before, package)))
        return cls(template, addons, files)

    def surveyed(self, survey: Survey) -> Survey:
        """The folder as it will be. Detection reads a disk, so it is shown the files in a scratch folder."""
        if not self.files:
            return survey
        with tempfile.TemporaryDirectory(prefix="imp-template-") as scratch:
            (stage := Path(scratch)).joinpath(".git").mkdir()  # nothing above it is looked at
            for path in (path for path in self.files if path.count("/") <= 3):
                write_private(stage / path, self.files[path].content)
            checks, setup = detect(stage), overdue_install(stage)
            shown = {layer: choice for layer, choice in detect_stack(stage).items() if choice != UNSEEN}
        written = survey.written
        if written is None and STACK in self.files:
            written = read_choices(decoded(self.files[STACK].content))
        if written is not None:  # what the template brings fills the open layers
            written = written | {layer: shown[layer] for layer in shown if written.get(layer, LATER) == LATER}
        return replace(survey, detected=shown, written=written, checks=checks, setup=setup, is_new_app=True)


@dataclass(frozen=True)
class Begin(Write):
    """The record comes first, and tells a half-written app from someone's own project."""

    files: Files

    async def do(self, job: Job) -> None:
        write_private(template_copy(job.project), archive.pack(self.files))
        await super().do(job)


class InstallPackages(Run):
    seconds, is_announced = 1200, True


def put_app(preview: Preview, app: App) -> None:
    template = app.template
    if not app.files:
        return
    if not Record.read(preview):
        record = Record(template=template.source.name, addons=app.addons, requires=template.catalog.requires)
        content = json.dumps({"createdWith": "imp", **record.model_dump()}, indent=2) + "\n"
        preview.add(Begin(TEMPLATE_RECORD, "the template and its addons", None, content, template.files))
    for path, file in app.files.items():
        with preview.sparing(path):
            if path == ".gitignore":  # both sets of rules count, and the user's come last to win
                own, rules = preview.read(path) or "", decoded(file.content)
                if merging.plain(rules) not in merging.plain(own):
                    preview.write(path, merging.appended(rules, own.removeprefix("\ufeff")) if own else rules)
            elif not preview.create(path, file.content, 0o777 if file.is_executable else 0o666):
                preview.keep(path, "yours")
    if _KEYS_EXAMPLE in app.files and _KEYS not in app.files:
        with preview.sparing(_KEYS):
            rules = preview.read(".gitignore") or ""
            if not re.search(r"^/?(\.env\.?\*|\.env\*?\.local|\*\.local)\s*$", rules, re.M):
                preview.write(".gitignore", merging.appended(rules, f"{_KEYS}\n"))
            preview.create(_KEYS, app.files[_KEYS_EXAMPLE].content, 0o600, "for your keys")
    put_ignored(preview)  # in the same write, so that a new file needs no backup
    if strangers := template.catalog.strangers(template.files) if template.catalog.addons else []:
        preview.notes.append(
            f"The template has blocks for addons that it lacks: {text.listing(strangers, 3)}."
        )
    if own_files := [path for path in template.files if _is_imps(path)]:
        preview.notes.append(
            f"imp/ is imp's own folder, so the template's {text.listing(own_files, 3)} stayed out."
        )


def put_packages(preview: Preview, app: App, command: str) -> None:
    """The review names each script of the template's that this sets off."""
    scripts = [
        f"{name}{f' of {path}' * (path != PACKAGE)}: `{script}`"
        for path in app.template.files
        if os.path.basename(path) == PACKAGE
        for name, script in _scripts(preview, path).items()
        if name in _HOOKS
    ]
    note = f"it runs the template's {'; '.join(scripts)}" if scripts else "downloads the app's packages"
    # In CI, pnpm refuses a lock file that still lists what was pruned.
    argv = [*shlex.split(command), *["--no-frozen-lockfile"] * command.startswith("pnpm")]
    preview.add(InstallPackages.of(argv, note))


def dev_command(preview: Preview, setup: str | None) -> str | None:
    return f"{(setup or 'npm').split()[0]} run dev" if "dev" in _scripts(preview, PACKAGE) else None


def _scripts(preview: Preview, path: str) -> dict[str, object]:
    with suppress(Unusable):
        if isinstance(found := merging.settings_in(preview.read(path)).get("scripts"), dict):
            return found
    return {}


def _package_name(folder: str) -> str:
    letters = unicodedata.normalize("NFKD", folder.lower()).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", letters)) or "app"


def _is_imps(path: str) -> bool:
    return path.lower().split("/")[0] == "imp"

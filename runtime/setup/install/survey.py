"""What is in a folder before the install, and what the answers come to there."""

import os
from dataclasses import dataclass
from pathlib import Path

from runtime.base.errors import ImpError, UsageError
from runtime.base.yamlfile import YamlFile
from runtime.config.detect.commands import detect
from runtime.config.detect.node import overdue_install
from runtime.config.roster.draft import Draft
from runtime.config.roster.found import Engines, best_engines, installed_engines
from runtime.config.roster.load import resolve
from runtime.config.roster.roster_text import roster_text
from runtime.engines.catalog import ENGINES, FINDABLE
from runtime.plan.stack.catalog import UNSEEN
from runtime.plan.stack.choices import Settled, settle
from runtime.plan.stack.detect import detect_stack
from runtime.plan.stack.document import read_choices
from runtime.plan.values import STACK
from runtime.project import ROSTER, Project
from runtime.setup.install import agent_files
from runtime.setup.install.answers import Answers, Harness, Start
from runtime.setup.install.impactus_files import Stamp
from runtime.setup.install.impactus_settings import with_all_agents
from runtime.setup.install.manifest import Manifest
from runtime.setup.install.merging import plain
from runtime.setup.install.preview import Preview, Unusable
from runtime.setup.install.stamps import unrecorded


@dataclass(frozen=True)
class Survey:
    project: Project
    in_git: bool
    has_roster: bool
    has_files: bool  # other than notes
    stamped: list[str] | None  # the engines that it has the harness for; None if it has none
    detected: dict[str, str]
    written: dict[str, str] | None  # the stack that `stack.md` already holds
    checks: dict[str, str]
    agent_files: list[str]
    impactus: Stamp
    setup: str | None  # the command that installs its packages, while that is due
    is_new_app: bool = False  # all of this is what a template is about to bring

    @classmethod
    def of(cls, root: Path) -> "Survey":
        _check_folder(root)
        preview = Preview(root)
        manifest = Manifest.of(preview)
        try:
            written = read_choices(text) if plain(text := preview.read(STACK) or "") else None
        except Unusable:
            written = {}
        return cls(
            project=Project(root),
            in_git=Project(root).in_git,
            has_roster=os.path.lexists(root / ROSTER),
            has_files=Project(root).has_files,
            stamped=(unrecorded(preview) or None) if manifest.harness is None else manifest.harness,
            detected=detect_stack(root),
            written=written,
            checks=detect(root),
            agent_files=agent_files.foreign(preview, manifest),
            impactus=Stamp.of(preview, manifest),
            setup=overdue_install(root),
        )

    @property
    def of_impactus(self) -> list[str]:
        """Its files and blocks that would give way to imp's."""
        return self.impactus.replaced

    @property
    def has_code(self) -> bool:
        return bool(self.checks) or not set(self.detected.values()) <= {UNSEEN}

    def harness(self, answers: Answers, engines: Engines) -> Harness:
        """A project keeps what it has. Only a new one gets it unasked, and one that gives up its own."""
        wanted: set[str] = {*(self.stamped or ())}
        is_new = not self.has_roster and (self.is_new_app or not (self.has_code or self.has_files))
        replaced = self.replaced(answers)
        if isinstance(answers.harness, list):
            wanted |= {*answers.harness}
        elif not answers.harness and (replaced or (is_new and self.stamped is None)):
            wanted |= {*(answers.engines or installed_engines(engines))}
            tops = {path.partition("/")[0] for path in replaced}
            wanted |= {
                name for name in FINDABLE if ENGINES[name].harness.folders.commands.split("/")[0] in tops
            }
        elif self.stamped is None:
            return "none"
        return [engine for engine in FINDABLE if engine in wanted]

    def replaced(self, answers: Answers) -> list[str]:
        """The files and blocks that give way to imp's."""
        if answers.agent_files == "replace":
            return list(dict.fromkeys([*self.agent_files, *self.of_impactus]))
        return self.of_impactus if answers.impactus == "replace" else []

    def start(self, answers: Answers) -> Start:
        if answers.template:
            return "template"
        return answers.start or ("existing" if self.has_code else "choose" if answers.stack else "later")

    def stack(self, answers: Answers) -> Settled:
        detected = self.detected if self.start(answers) in ("existing", "template") else {}
        return settle(detected if self.written is None else self.written, answers.stack)

    def roster(self, answers: Answers, engines: Engines) -> Draft:
        """The project's own or a new one, with the answers applied."""
        if self.has_roster:
            draft = Draft.open(self.project)
            draft = with_all_agents(draft) if answers.impactus == "replace" else draft
        else:
            text = roster_text(answers.engines or best_engines(engines), self.checks)
            file = YamlFile(self.project.roster, ROSTER, text)
            draft = Draft(self.project, file, resolve(file, str), {ROSTER: None}, {})
        for name, command in answers.checks.items():
            if getattr(draft.roster.settings.checks, name) != command:
                draft = draft.set(["checks", name], command)
        for spec in sorted(answers.llm, key=lambda spec: "=" in spec):  # one that names agents wins
            names, _, choice = spec.rpartition("=")
            for name in [name.strip().lower() for name in names.split(",")] if names else draft.roster.agents:
                if name not in draft.roster.agents:
                    raise UsageError(
                        f"--llm: the roster has no `{name}`. It has {', '.join(draft.roster.agents)}."
                    )
                draft = draft.set_model(name, choice)
        return draft


def _check_folder(root: Path) -> None:
    if Project(root).holds_all_others:
        # There, .claude/ and .pi/ are the settings of every project.
        raise ImpError(
            f"{root} is no place for a project, since all others are in it. Name a folder inside it."
        )
    nearest = next(folder for folder in (root, *root.parents) if os.path.lexists(folder))
    if not nearest.is_dir():
        raise ImpError(f"{nearest} is a file. Name a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise ImpError(f"You may not write in {nearest}. Name another folder.")
    if os.path.lexists(root / "imp") and not (root / "imp").is_dir():
        raise ImpError(f"{root / 'imp'} is a file, and imp needs that name for its folder. Rename it.")

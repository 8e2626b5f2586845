"""The steps of an install. Each plans its actions on the preview, where it sees those of the steps before."""

from collections.abc import Callable
from dataclasses import dataclass, field

from runtime.base.text import listing
from runtime.config.roster import saving
from runtime.config.roster.draft import Draft
from runtime.config.roster.found import Engines
from runtime.plan.stack import document
from runtime.plan.values import STACK
from runtime.project import ROSTER
from runtime.setup.install import impactus_files, impactus_settings, services, stamps, tools
from runtime.setup.install.actions import Job, Run, Step, Write
from runtime.setup.install.answers import Answers
from runtime.setup.install.committing import commit_action
from runtime.setup.install.formatting import put_formatters
from runtime.setup.install.ignoring import put_ignored
from runtime.setup.install.manifest import Manifest
from runtime.setup.install.merging import aligned, plain
from runtime.setup.install.places import state_file
from runtime.setup.install.preview import Preview
from runtime.setup.install.survey import Survey
from runtime.setup.install.template import App, Record, Template, put_app, put_packages
from runtime.setup.services.catalog import called_for
from runtime.setup.services.steps import SERVICES


@dataclass
class Install:
    """A plan. Making one writes nothing."""

    answers: Answers  # with the harness settled, so that a resumed install keeps to it
    engines: Engines
    survey: Survey
    preview: Preview
    manifest: Manifest
    app: App | None = None
    steps: list[Step] = field(default_factory=list)

    @property
    def stack(self) -> dict[str, str]:
        return self.survey.stack(self.answers).stack

    @property
    def offers(self) -> list[tools.Tool]:
        return tools.offers(self.preview, self.stack, self.answers.tools)

    @property
    def services(self) -> list[str]:
        """Those that `imp services` would set up."""
        app = self.app
        return called_for(
            self.answers.root, self.stack, [*app.addons, *app.template.catalog.requires] if app else []
        )

    @property
    def changes_files(self) -> bool:
        """Or has changed some, before it was broken off."""
        work = (action for step in self.steps for action in step.work)
        return state_file(self.survey.project).exists() or any(not isinstance(each, Run) for each in work)

    def close_step(self, name: str, title: str) -> None:
        if (step := self.preview.step(name, title)).actions:
            self.steps.append(step)


@dataclass(frozen=True)
class SaveRoster(Write):
    draft: Draft

    async def do(self, job: Job) -> None:
        saving.save(self.draft)


def plan_install(answers: Answers, engines: Engines, fetched: Template | None = None) -> Install:
    survey, preview, app = Survey.of(answers.root), Preview(answers.root), None
    if answers.template:
        if not fetched or fetched.source != answers.template:
            fetched = Template.load(answers.template, answers.root)
        app = App.of(fetched, answers)
        survey = app.surveyed(survey)
    manifest, harness = Manifest.of(preview), survey.harness(answers, engines)
    if harness != "none":
        manifest.harness = list(dict.fromkeys([*(manifest.harness or ()), *harness]))
        if answers.harness == "none":
            preview.notes.append(
                "The project has the harness already, and --harness none takes nothing away."
            )
    install = Install(answers.but(harness=harness), engines, survey, preview, manifest, app)
    for name, title, plan in STEPS:
        plan(install)
        install.close_step(name, title)
    return install


def _repository(install: Install) -> None:
    if not install.survey.in_git and install.answers.git:
        install.preview.add(Run.of(["git", "init", "--quiet"]))
    elif not install.survey.in_git:
        install.preview.notes.append("This is not a git repository, which runs need. Run `git init`.")
    put_ignored(install.preview)


def _roster(install: Install) -> None:
    answers, survey, preview = install.answers, install.survey, install.preview
    if not survey.has_roster:
        preview.write(ROSTER, survey.roster(answers, install.engines).changes[ROSTER], "the roster")
        return
    if answers.engines:
        preview.notes.append("--engine only shapes a new roster. Change this one with `imp llm set`.")
    is_asked = answers.checks or answers.llm or answers.impactus == "replace"
    if (draft := survey.roster(answers, install.engines) if is_asked else None) and draft.changes:
        had = Draft.open(survey.project).roster.agents
        added = ", ".join(name for name in draft.roster.agents if name not in had)
        note = f"adds the agents {added}" if added else "your choices"
        preview.add(SaveRoster(ROSTER, note, draft.found[ROSTER], draft.changes[ROSTER], draft))
    else:
        preview.keep(ROSTER, "your roster")


def _backup(install: Install) -> None:
    answers, survey, preview = install.answers, install.survey, install.preview
    if survey.is_new_app and Record.read(preview):
        return  # this step was done before the template's own agent files came
    if answers.agent_files == "replace":
        for path in survey.agent_files:
            preview.move(path, "to the backup")
    elif answers.impactus == "replace":
        _move_impactus(preview, survey.impactus)
    elif survey.of_impactus:
        preview.notes.append(
            "The project still has impactus's commands. "
            "`imp init --impactus replace` moves them to a backup and puts imp's in their place."
        )


def _move_impactus(preview: Preview, stamp: impactus_files.Stamp) -> None:
    if stamp.moving:  # first, so that an install which is broken off leaves no hook without its program
        impactus_files.drop_hooks(preview, stamp.moving)
    for path in stamp.moving:
        preview.move(path, "impactus's, to the backup")
    for path, user in stamp.needed.items():
        preview.keep(path, f"impactus's, and {user} names it")
    if stamp.edited:
        edited = listing(stamp.edited, 10)
        preview.notes.append(f"You had edited impactus's {edited}. Your text is in the backup.")
    if stamp.moving and (preview.root / "imp/scripts").is_dir():
        preview.keep("imp/scripts/", "impactus's programs, which your npm scripts may call")


def _machine(install: Install) -> None:
    if install.answers.impactus == "replace":
        impactus_settings.carry_over(install.preview)
    elif install.survey.of_impactus:
        install.preview.notes += impactus_settings.unheeded()


def _template(install: Install) -> None:
    if install.app:
        put_app(install.preview, install.app)


def _packages(install: Install) -> None:
    if install.app and install.survey.setup and install.answers.install:
        put_packages(install.preview, install.app, install.survey.setup)


def _stack(install: Install) -> None:
    preview, (stack, overridden) = install.preview, install.survey.stack(install.answers)
    is_asked = install.answers.stack or install.answers.start or install.app
    if not is_asked and install.manifest.harness is None:
        return
    preview.notes += overridden.values()
    with preview.sparing(STACK):
        if not plain(text := preview.read(STACK) or ""):
            preview.write(STACK, aligned(document.new_document(stack)))
        elif (changed := document.with_choices(text, stack)) != text:
            preview.write(STACK, changed, "your choices")
        else:
            preview.keep(STACK, "your stack")


def _pieces(install: Install, blocks: bool) -> None:
    replaces = "replace" in (install.answers.impactus, install.answers.agent_files)
    for piece in stamps.pieces(install.preview, install.manifest):
        if bool(piece.block) != blocks:
            continue
        is_mirror = piece.block == "stack" and piece.state == "outdated"
        is_free = piece.state in ("current", "new", "missing", "unusable")
        if is_free or is_mirror or (replaces and str(piece) in install.survey.of_impactus):
            stamps.put(install.preview, install.manifest, piece)
        else:
            why = "`imp update` has a newer one" if piece.state == "outdated" else "yours"
            install.preview.keep(piece.path, f"the {piece.block} block: {why}" if blocks else why)
            if piece.block == "stack" and install.answers.stack:
                install.preview.notes.append(
                    f"The stack block of {piece.path} is yours, so it may name the old stack. "
                    "Delete it and run `imp update` to have it written again."
                )


def _settings(install: Install) -> None:
    for path in stamps.settings_files(install.manifest):
        stamps.put_settings(install.preview, install.manifest, path)


def _tools(install: Install) -> None:
    """Each command is a step, so that a resumed install runs none again. The servers share the last."""
    wanted = [tool for tool in tools.picked(install.offers, install.answers.tools) if not tool.is_there]
    for tool in sorted(wanted, key=lambda tool: not tool.argv):
        tools.put(install.preview, tool)
        if tool.argv:
            install.close_step(tool.name, tool.title)


def _services(install: Install) -> None:
    """Each is a step, so that a resumed install runs none again."""
    if install.answers.services or install.answers.keys_file:
        for name, action in services.actions(
            install.preview, install.answers, install.stack, install.services
        ).items():
            install.preview.add(action)
            install.close_step(f"service:{name}", SERVICES[name].title)


def _format(install: Install) -> None:
    if install.changes_files:
        put_formatters(install.preview, install.app.template.files if install.app else ())


def _commit(install: Install) -> None:
    if install.answers.commit and install.changes_files and (install.survey.in_git or install.answers.git):
        install.preview.add(commit_action())


STEPS: list[tuple[str, str, Callable[[Install], None]]] = [
    ("backup", "Old agent files", _backup),
    ("template", "Template", _template),
    ("repository", "Repository", _repository),
    ("roster", "Roster", _roster),
    ("machine", "Settings of this machine", _machine),
    ("stack", "Stack", _stack),
    ("instructions", "Instructions for agents", lambda install: _pieces(install, blocks=True)),
    ("settings", "Settings", _settings),
    ("harness", "Commands, agents and skills", lambda install: _pieces(install, blocks=False)),
    (
        "documents",
        "Planning documents",
        lambda install: stamps.put_scaffold(install.preview, install.manifest),
    ),
    ("manifest", "Manifest", lambda install: install.manifest.save(install.preview)),
    ("packages", "Packages", _packages),  # late, since their scripts may change any file
    ("servers", "MCP servers", _tools),
    ("services", "Services", _services),
    ("format", "Formatting", _format),
    ("commit", "Commit", _commit),
]

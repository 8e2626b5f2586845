"""The pages about what the project is built with."""

from runtime.base.errors import ImpError
from runtime.plan.stack import catalog
from runtime.plan.stack.catalog import (
    FREE,
    LATER,
    LAYERS,
    NONE,
    RECOMMENDED,
    REST,
    TECHNOLOGIES,
    UNSEEN,
    label_of,
)
from runtime.plan.stack.choices import free_text
from runtime.setup.install import tools
from runtime.setup.install.preview import Preview
from runtime.setup.install.survey import Survey
from runtime.setup.templates.source import STARTER, Source
from screens.wizard.page import Page
from widgets.dialogs import Ask, Choose
from widgets.hints import key_for
from widgets.spans import Line, Row, Span, column


class StartPage(Page):
    name = "Start"

    def applies(self) -> bool:
        wizard = self.wizard
        return wizard.survey.is_new_app or wizard.survey.written is None

    def enter(self) -> str:
        wizard = self.wizard
        if wizard.survey.is_new_app:
            wizard.survey = Survey.of(wizard.answers.root)
        return wizard.survey.start(wizard.answers)

    def intro(self) -> str:
        return "How do you want to start? A stack that you choose goes into ai-docs/stack.md."

    def rows(self) -> dict[str, Row]:
        options = {
            "existing": ("An existing project", "take the stack from its files"),
            "choose": ("Choose a stack", "layer by layer, from the catalog or your own"),
            "later": ("Decide later", "/idea or /stack will ask you"),
        }
        if self.wizard.answers.template or not self.wizard.survey.has_code:
            options["template"] = ("From a template", "a running app, with the addons you choose")
        return {
            key: [*column(label, 20, "strong"), (note, "quiet")] for key, (label, note) in options.items()
        }

    def detail(self, key: str) -> list[Line]:
        if key == "later":
            return [Line("Every layer stays open. Agents are told to ask, and not to pick one themselves.")]
        if key == "template":
            return [Line("imp's starter is Next.js, TypeScript and Vitest. The next page takes any other.")]
        stack = self.wizard.survey.detected if key == "existing" else RECOMMENDED
        lines = [
            Line(label_of(choice), lead=column(LAYERS[layer].label, 12, "quiet"))
            for layer, choice in stack.items()
            if choice != UNSEEN
        ]
        head = (
            "It starts from these:"
            if key == "choose"
            else "Found:"
            if lines
            else "No sign of a stack is here."
        )
        return [Line(head), *lines]

    def leave(self, key: str) -> None:
        wizard = self.wizard
        if key == wizard.survey.start(wizard.answers):
            return  # passing through asks for no stack.md
        wizard.answer(stack=dict(RECOMMENDED) if key == "choose" else {}, tools=[])
        if key == "template":
            wizard.answer(start=None, template=Source(place=STARTER))
        else:
            wizard.answer(start=key, template=None, preset="", addons=[], install=True)


class StackPage(Page):
    name, keys = "Stack", ("change",)

    def applies(self) -> bool:
        survey = self.wizard.survey
        return survey.written is not None or survey.start(self.wizard.answers) != "later"

    def intro(self) -> str:
        source = "ai-docs/stack.md says this. " * (self.wizard.survey.written is not None)
        return (
            f"{source}{key_for('wizard.change', 'space')} changes a layer. "
            "Type any name that the catalog lacks."
        )

    def rows(self) -> dict[str, Row]:
        stack, overridden = self.wizard.survey.stack(self.wizard.answers)
        rows: dict[str, Row] = {}
        for name, layer in LAYERS.items():
            choice = stack.get(name, UNSEEN if name == REST else LATER)
            words = "—" if (name, choice) == (REST, UNSEEN) else "◌ " * (choice == LATER) + label_of(choice)
            mark: Span = ("! overridden", "warn") if name in overridden else (layer.about, "quiet")
            shown = column(words, 24, "quiet" if choice in catalog.WORDS else "plain")
            rows[name] = [*column(layer.label, 12, "strong"), *shown, mark]
        return rows

    def detail(self, key: str) -> list[Line]:
        stack, overridden = self.wizard.survey.stack(self.wizard.answers)
        lines = [Line(note, "warn", [("! ", "warn")]) for note in overridden.values()]
        if entry := TECHNOLOGIES.get(choice := stack.get(key, LATER)):
            return [*lines, Line(f"{entry.label}: {entry.about}."), Line(entry.docs, "quiet")]
        offered = ", ".join(map(label_of, LAYERS[key].options))
        own = [Line(label_of(choice))] * choice.startswith(FREE)
        return [*lines, *own, Line(f"The catalog has {offered}." if offered else "Any text.", "quiet")]

    async def change(self, key: str) -> None:
        wizard, layer = self.wizard, LAYERS[key]
        now = wizard.survey.stack(wizard.answers).stack.get(key, LATER)
        own = [now] * now.startswith(FREE)
        if key == REST:
            ask = Ask(layer.label, "The language, and anything else.", "".join(map(label_of, own)))
            typed = await wizard.app.push_screen_wait(ask)
        else:
            options = {label_of(each): self._note(key, each) for each in (*layer.options, *own, NONE, LATER)}
            typed = await wizard.app.push_screen_wait(Choose(layer.label, options, True, label_of(now)))
        if typed is not None:
            choice = free_text(key, typed) if typed.strip() else NONE
            if refusal := self._refusal(key, choice):
                raise ImpError(f"{label_of(choice)} cannot be chosen, {refusal}")
            wizard.answer(stack=wizard.answers.stack | {key: choice})

    def _refusal(self, layer: str, choice: str) -> str:
        answers = self.wizard.answers
        tried = self.wizard.survey.stack(answers.but(stack=answers.stack | {layer: choice}))
        return tried.overridden.get(layer, "").rpartition('", ')[2]

    def _note(self, layer: str, choice: str) -> str:
        refusal = self._refusal(layer, choice)
        return (
            f"✗ not here, {refusal}"
            if refusal
            else TECHNOLOGIES[choice].about
            if choice in TECHNOLOGIES
            else ""
        )


class ToolsPage(Page):
    name, keys = "Tools", ("toggle",)

    def applies(self) -> bool:
        """It also drops what was ticked for a technology that has left the stack."""
        wizard = self.wizard
        offers = tools.offers(
            Preview(wizard.answers.root), wizard.survey.stack(wizard.answers).stack, wizard.answers.tools
        )
        self._offers = {tool.name: tool for tool in offers}
        wizard.answer(tools=[tool.name for tool in offers if tool.is_among(wizard.answers.tools)])
        return any(not tool.is_there for tool in offers)

    def intro(self) -> str:
        return "These teach agents your stack and give them tools. Each needs a tick."

    def rows(self) -> dict[str, Row]:
        ticked = self.wizard.answers.tools
        return {
            name: [
                (
                    " ✓  " if tool.is_there else "[x] " if name in ticked else "[ ] ",
                    "good" if name in ticked else "plain",
                ),
                *column(tool.title, 26),
                (
                    "there already" if tool.is_there else "installs outside the project" * tool.is_outside,
                    "quiet",
                ),
            ]
            for name, tool in self._offers.items()
        }

    def detail(self, key: str) -> list[Line]:
        return [Line(self._offers[key].effect)]

    async def toggle(self, key: str) -> None:
        ticked = set(self.wizard.answers.tools) ^ {key}
        self.wizard.answer(
            tools=[name for name, tool in self._offers.items() if name in ticked and not tool.is_there]
        )

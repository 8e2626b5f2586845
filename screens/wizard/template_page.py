"""The page about the template and its addons."""

import asyncio

from runtime.base.errors import ImpError, UsageError
from runtime.setup.install.survey import Survey
from runtime.setup.install.template import App, Template
from runtime.setup.templates.addons import Catalog
from runtime.setup.templates.source import STARTER, Source
from screens.wizard.page import Page
from widgets.dialogs import Ask, Choose
from widgets.hints import key_for
from widgets.spans import Line, Row, column

_SOURCE, _PRESET = " source", " preset"  # no addon's id has a space


class TemplatePage(Page):
    name, keys = "Template", ("change",)

    def applies(self) -> bool:
        return self.wizard.answers.template is not None

    is_in_trail = applies

    def enter(self) -> None:
        self.forward, self._is_loading = "", True
        self._catalog, self._chosen = Catalog(), list[str]()

    async def work(self) -> None:
        self.enter()
        wizard, source = self.wizard, self._source
        wizard.redraw()
        try:
            if not wizard.template or wizard.template.source != source:
                template = await asyncio.to_thread(Template.load, source, wizard.answers.root)
                if source != self._source:  # another was named meanwhile
                    return
                wizard.template = template
        finally:
            self._is_loading = False
        self._catalog, self.forward = wizard.template.catalog, "next"
        try:
            self._chosen = wizard.template.chosen(wizard.answers)
        except ImpError:  # a flag names what this template lacks
            wizard.answer(preset="", addons=[])
            self._chosen = wizard.template.chosen(wizard.answers)
            raise

    def intro(self) -> str:
        return (
            f"The app holds only the addons that you tick. {key_for('wizard.change', 'space')} changes a row."
        )

    def rows(self) -> dict[str, Row]:
        source = self._source
        state = "  … fetching" * self._is_loading
        rows: dict[str, Row] = {
            _SOURCE: [*column("Template", 10, "strong"), (source.name, "plain"), (state, "quiet")]
        }
        if self._catalog.addons:
            rows[_PRESET] = [*column("Preset", 10, "strong"), (self._preset() or "your own mix", "plain")]
        for name, addon in self._catalog.addons.items():
            group = next((group.id for group in self._catalog.groups if name in group.options), "")
            rows[name] = [
                ("[x] ", "good") if name in self._chosen else ("[ ] ", "plain"),
                *column(name, 17),
                *column(addon.label, 36, "quiet"),
                (group, "quiet"),
            ]
        return rows

    def detail(self, key: str) -> list[Line]:
        if key == _PRESET:
            presets = self._catalog.presets.items()
            return [
                Line(", ".join(names) or "no addons", lead=column(name, 10, "quiet"))
                for name, names in presets
            ]
        if not (addon := self._catalog.addons.get(key)):
            source = self._source
            place = (
                "imp's own: Next.js, TypeScript and Vitest"
                if source == Source(place=STARTER)
                else source.place
            )
            where = place + f" at {source.ref}" * bool(source.ref) + f" from {source.api}" * bool(source.api)
            return [
                Line(where),
                Line(
                    f"{key_for('wizard.change', 'space')} names another: a folder, a tarball or a git URL.",
                    "quiet",
                ),
            ]
        brings = {
            "Packages": [*addon.dependencies, *addon.dev_dependencies],
            "Files": addon.files,
            "Scripts": addon.scripts,
            "Rules out": self._catalog.rivals(key),
        }
        lines = [
            Line(", ".join(items), lead=column(kind, 10, "quiet")) for kind, items in brings.items() if items
        ]
        return lines or [Line("It only adds lines to the template's files.", "quiet")]

    async def change(self, key: str) -> None:
        wizard = self.wizard
        if key == _SOURCE:
            return await self._ask_source()
        assert wizard.template
        if key == _PRESET:
            options = {name: ", ".join(names) for name, names in self._catalog.presets.items()}
            preset = await wizard.app.push_screen_wait(Choose("Preset", options, current=self._preset()))
            answers = wizard.answers.but(preset=preset, addons=[]) if preset else wizard.answers
        else:
            names = (set(self._chosen) ^ {key}) - set(self._catalog.rivals(key))
            answers = wizard.answers.but(preset="", addons=[self._catalog.exactly(names)])
        self._chosen, wizard.answers = wizard.template.chosen(answers), answers

    def leave(self, key: str) -> None:
        wizard = self.wizard
        assert wizard.template
        wizard.survey = App.of(wizard.template, wizard.answers).surveyed(Survey.of(wizard.answers.root))

    @property
    def _source(self) -> Source:
        assert self.wizard.answers.template
        return self.wizard.answers.template

    def _preset(self) -> str | None:
        return next((name for name, names in self._catalog.presets.items() if names == self._chosen), None)

    async def _ask_source(self) -> None:
        now = self._source

        def named(typed: str) -> Source:
            if not typed.strip():
                raise UsageError(f"Name a template, such as `{STARTER}`.")
            return now if typed.strip() == now.place else Source.of(typed, api=now.api)

        kinds = f"An id at {now.api}." if now.api else f"`{STARTER}`, a folder, a tarball or a git URL."
        typed = await self.wizard.app.push_screen_wait(Ask("Template", kinds, now.place, act=named))
        if typed is not None:
            if named(typed) != now:
                self.wizard.answer(template=named(typed), preset="", addons=[], stack={})
            await self.work()

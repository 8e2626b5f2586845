"""A prompt that keeps its draft, knows files, issues and earlier messages, and opens in the editor."""

import asyncio
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from textual.binding import Binding
from textual.message import Message

from runtime.actions.drafts import draft_file, keep_draft, read_draft
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.secrets import Masker
from runtime.project import Project
from widgets.chat.prompt import Prompt

_AIDS = "runtime.chat.typing_aids"  # slow to load
_SAVE_SECONDS = 0.5
_ISSUES_SECONDS = 60  # before the forge is asked again


class Composer(Prompt):
    @dataclass
    class Issues(Message, bubble=False):
        titles: dict[int, str]

    BINDINGS = [Binding("f4,alt+e", "in_turn('editor')", "Editor", id="prompt.editor")]

    def __init__(self, project: Project, sends: bool = True) -> None:
        """Unless it `sends`, Enter is left to the form around it."""
        super().__init__()
        self._project, self._sends = project, sends
        self._subject = ""  # names the draft
        self._saved = ""
        self._is_due = False
        self._issues_due = 0.0

    def turn_to(self, subject: str) -> None:
        """Put this draft away, and take that one up."""
        if subject != self._subject:
            self.save()
            typed = "" if self._subject else self.text  # before its subject was known
            self._subject, self._saved = subject, ""
            with suppress(ImpError, OSError):
                self._saved = read_draft(self._project, subject) if subject else ""
            if self._saved + typed != self.text:
                self.put(self._saved + typed)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self._sends if parameters == ("send",) else super().check_action(action, parameters)

    def save(self) -> None:
        self._is_due = False
        if self._subject and self.text != self._saved:
            with suppress(ImpError, OSError):  # it is still on the screen
                keep_draft(self._project, self._subject, self.text)
                self._saved = self.text

    def remember(self, words: str) -> None:
        """Call it off the UI thread, for words that were sent."""
        with suppress(ImpError, OSError):
            import_module(_AIDS).add_history(self._project, words, Masker(self._project.root))

    def action_editor(self) -> None:
        from screens.editor import visit

        def refuse(problem: str) -> None:
            self.notify(problem, severity="error", markup=False)

        file = draft_file(self._project, self._subject)
        try:
            write_private(file, self.text.encode(errors="replace"))
            if visit(self.app, file.parent, file.name, 1, refuse):
                self.put(read_draft(self._project, self._subject).rstrip())
        except OSError as error:
            refuse(str(error))

    def on_text_area_changed(self) -> None:
        if not self._is_due and self.text != self._saved:
            self._is_due = True
            self.set_timer(_SAVE_SECONDS, self.save)

    def on_unmount(self) -> None:
        self.save()

    def on_focus(self) -> None:
        self.run_worker(self._read_history())

    def on_prompt_wants(self, event: Prompt.Wants) -> None:
        if event.sign == "@":
            self.run_worker(self._offer_files())
        elif event.sign == "#" and time.monotonic() >= self._issues_due:
            self._issues_due = time.monotonic() + _ISSUES_SECONDS
            # Not a worker, for which quitting would wait while the forge is slow.
            threading.Thread(target=self._read_issues, daemon=True).start()

    def on_composer_issues(self, event: Issues) -> None:
        self.offer("#", {f"#{number}": title for number, title in event.titles.items()})

    def _read_issues(self) -> None:
        with suppress(ImpError, OSError):  # a run that names one says what is wrong
            self.post_message(self.Issues(import_module("runtime.actions.issues").titles(self._project)))

    async def _read_history(self) -> None:
        with suppress(ImpError, OSError):
            self.earlier = await asyncio.to_thread(lambda: import_module(_AIDS).read_history(self._project))

    async def _offer_files(self) -> None:
        with suppress(ImpError, OSError):
            files = await asyncio.to_thread(lambda: import_module(_AIDS).project_files(self._project))
            self.offer("@", {f"@{name}": "" for name in files})

"""The box in which the user speaks to a run. Its hint says what Enter will do."""

import asyncio
from dataclasses import dataclass

from textual.binding import Binding
from textual.message import Message

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from screens.composer import Composer
from widgets.chat.prompt import Prompt
from widgets.hints import key_for


class ReplyBox(Composer):
    BINDINGS = [Binding("escape", "leave", "Back", id="reply.leave")]
    DEFAULT_CSS = """
    ReplyBox, ReplyBox:focus { border: none; border-left: heavy $foreground 30%; background: $foreground 7%; }
    ReplyBox:focus { border-left: heavy $primary; background: $primary 22%; }
    ReplyBox { max-height: 8; & > .text-area--placeholder { color: $foreground 65%; } }
    """

    class Left(Message):
        pass

    @dataclass
    class Heard(Message):
        run_id: str  # for a follow-up, the new run's

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.run: RunRow | None = None

    def address(self, run: RunRow | None) -> None:
        self.run = run
        self.turn_to(f"reply-{run['fda_id']}" if run else "")
        self._hint()

    def on_focus(self) -> None:
        self.call_later(self._hint)

    def on_blur(self) -> None:
        self.call_later(self._hint)

    def _hint(self) -> None:
        """From outside it names the key that leads here. Inside, the cursor has the first cell."""
        way_in = "" if self.has_focus else f"Press {key_for('run.steer', 'm')} ❯"
        if (hint := f"{way_in} {purpose(self.run)}" if self.run else "") != self.placeholder:
            self.placeholder = hint

    def action_leave(self) -> None:
        if self.menu.display:
            return self.close_menu()
        self.save()
        self.post_message(self.Left())

    def on_prompt_sent(self, event: Prompt.Sent) -> None:
        event.stop()
        if self.run:
            self.run_worker(self._send(self.run, event.words))

    async def _send(self, run: RunRow, words: str) -> None:
        try:
            run_id = await asyncio.to_thread(self._reply, run, words)
        except (ImpError, OSError) as error:
            self.notify(text.printable(f"✗ {error}"), severity="error", timeout=10, markup=False)
            self.address(run)  # the words go back to the draft of the run that they were meant for
            self.give_back([words])
        else:
            self.post_message(self.Heard(run_id))

    def _reply(self, shown: RunRow, words: str) -> str:
        from runtime.actions.launch import launch  # slow to load
        from runtime.actions.reply import reply

        self.remember(words)
        now = read(self._project.db, queries.run(shown["fda_id"]))
        if now["waits_for"] and now["waits_for"] != shown["waits_for"]:
            raise ImpError("The run asks something new. Read that first.")
        replied = reply(self._project, shown["fda_id"], words)
        return launch(replied.attempt) if replied.attempt else replied.run_id


def purpose(run: RunRow) -> str:
    if run["waits_for"]:
        return "Answer: yes or no, or the event's value"
    if run["status"] == "running":
        return "Steer the agent"
    if run["status"] == "success":
        return "Follow up, in a new run"
    if run["outcome"] == "blocked":
        return "Answer the agent"
    return "Say what should change" if run["waiting_branch"] else "Say how to go on"

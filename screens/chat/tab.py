"""Chat: a conversation with an agent, its prompt, and on a wide terminal the list of those that are open."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Static

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.chat import typing_aids
from runtime.chat.conversation import Conversation
from runtime.chat.questions import Answer, Question
from runtime.engines.host import Status
from runtime.engines.session_files.model import Entry, Page
from screens.chat.controller import COMMANDS, ChatController
from screens.chat.source import Chats
from screens.store import Store
from screens.tab import Tab
from widgets.chat.asking import answer_of, dialog_for
from widgets.chat.prompt import Prompt
from widgets.chat.status import conversation_rows, cost_of, status_line
from widgets.dialogs import Dialog
from widgets.hints import key_for
from widgets.picker import Item, Picker
from widgets.search import Search
from widgets.transcript.view import TranscriptView

WIDE = 130  # columns from which the open conversations are listed
_LIST_WIDTH = 36


def _welcome(name: str) -> list[Entry]:
    return [
        Entry("notice", f"Talk to {name} about this project. / lists the commands, and @ names a file."),
        Entry("notice", f"{name} reads freely, and asks before it writes or runs a command."),
        Entry("notice", "/engine talks to another agent."),
        Entry(
            "notice",
            f"{key_for('chat.back', 'escape')} leaves the prompt, so that the digits change tabs again.",
        ),
    ]


class Chat(Tab):
    BINDINGS = [
        Binding("f8,ctrl+y", "answer", "Answer", id="chat.answer", priority=True),
        Binding("escape", "stop", "Stop", id="chat.stop"),
        Binding("escape", "back", "Back", id="chat.back"),
        Binding("f1", "keys", "Help", id="chat.help"),
        Binding("i", "write", "Write", id="chat.write"),
        Binding("ctrl+n", "do('new')", "New", id="chat.new"),
        Binding("ctrl+o", "do('resume')", "Resume", id="chat.resume"),
        Binding("f2,ctrl+l", "do('model')", "Model", id="chat.model"),
        Binding("shift+tab", "do('plan-mode')", "Plan mode", id="chat.plan_mode"),
        Binding("f3,ctrl+t", "do('thinking')", "Thinking", id="chat.thinking"),
        Binding("ctrl+g", "do('tools')", "Tools", id="chat.tools"),
        Binding("f5,ctrl+r", "do('rename')", "Rename", id="chat.rename"),
        Binding("ctrl+f", "do('fork')", "Fork", id="chat.fork"),
        Binding("x", "do('close')", "Close the conversation", show=False, id="chat.close"),
        Binding("right_square_bracket", "turn(1)", "Next conversation", show=False, id="chat.next"),
        Binding("left_square_bracket", "turn(-1)", "Previous conversation", show=False, id="chat.last"),
        Binding("pageup", "page(-1)", "Page up", show=False, id="chat.page_up", priority=True),
        Binding("pagedown", "page(1)", "Page down", show=False, id="chat.page_down", priority=True),
    ]
    AUTO_FOCUS = "#prompt"
    SHOWS_TRACE = False
    SPARE_KEYS = (
        "chat.fork",
        "chat.rename",
        "chat.tools",
        "chat.thinking",
        "prompt.new_line",
        "chat.plan_mode",
    )
    DEFAULT_CSS = """
    Chat {
        #body { layout: horizontal; }
        #open { height: 1fr; }
        #transcript { height: 1fr; }
        #state { height: 1; text-wrap: nowrap; }
    }
    """

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self._source = store.part(Chats)
        self._list = Picker("Open", "open", keeps_cursor=True)
        self._list.styles.width = _LIST_WIDTH
        self._view = TranscriptView(id="transcript")
        self._search = Search("Find in this conversation", self._view)
        self._state = Static(id="state")
        self._prompt = Prompt()
        self._controller = ChatController(self.app, self._source.all, self._prompt, self._draw)
        self._in_order = asyncio.Lock()
        self._dialog: tuple[Question, Dialog[Any]] | None = None
        self._announced: set[str] = set()
        self._listed = self._offered = ""

    def compose_body(self) -> ComposeResult:
        yield self._list
        yield Vertical(self._view, self._search, self._prompt.menu, self._state, self._prompt)

    def on_mount(self) -> None:
        self._prompt.offer("/", COMMANDS)
        self.follow(self._draw, "version", of=self._source)
        self.watch(self._source, "version", self._announce)
        self._work(self._begin)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_busy = bool(self._controller.current and self._controller.current.is_busy)
        is_typing = self.focused is self._prompt
        stops = is_busy and is_typing and not self._prompt.menu.display
        offered = {"stop": stops, "answer": bool(self._waiting()), "keys": is_typing, "search": not is_typing}
        return offered.get(action, True)

    async def action_keys(self) -> None:
        await self.app.run_action("help")  # in the prompt, `?` is a letter

    def action_do(self, command: str) -> None:
        self._work(partial(self._controller.run, command))

    def action_stop(self) -> None:
        self._work(self._controller.abort)

    def action_back(self) -> None:
        if self._prompt.menu.display:
            self._prompt.close_menu()
        elif self.focused is self._prompt:
            self.set_focus(self._view)
        else:
            super().action_back()

    def action_write(self) -> None:
        self.set_focus(self._prompt)

    def action_page(self, direction: int) -> None:
        self._view.action_page(direction)

    def action_turn(self, direction: int) -> None:
        if keys := self._list.keys:
            self._controller.show(keys[(self._list.cursor + direction) % len(keys)])

    def action_answer(self) -> None:
        if self._dialog or not (waiting := self._waiting()):
            return
        chat, question = waiting[0]
        dialog = dialog_for(question, "" if chat is self._controller.current else chat.title)
        self._dialog = question, dialog

        def answer(result: Answer) -> None:
            self._dialog = None
            chat.answer(question.id, answer_of(dialog, result))

        self.app.push_screen(dialog, answer)

    def on_prompt_sent(self, event: Prompt.Sent) -> None:
        async def send() -> None:
            async with self._in_order:
                await self._controller.take(event.words)

        self._view.action_edge(1)
        self._work(send)

    def on_prompt_wants(self, event: Prompt.Wants) -> None:
        self._work(partial(self._controller.look_up, event.sign))

    def on_text_area_changed(self) -> None:
        self._source.yield_to_keys(bool(self._prompt.text))
        self._put_questions()

    def on_input_changed(self) -> None:
        self._draw()

    def on_picker_moved(self) -> None:
        if self._list.has_focus and self._list.selected in self._source.all.open:
            self._controller.show(self._list.selected)

    def on_picker_chosen(self) -> None:
        if self._prompt.menu.display and not self._list.has_focus:
            self._prompt.action_complete()
        self.action_write()

    def on_resize(self) -> None:
        self._draw()

    async def _begin(self) -> None:
        self._controller.show(self._controller.chat.id)
        self._prompt.earlier[:0] = await asyncio.to_thread(typing_aids.read_history, self.store.project)

    def _work(self, work: Callable[[], Awaitable[None]]) -> None:
        async def attempt() -> None:
            try:
                await work()
            except (ImpError, OSError) as error:
                said = self._source.all.mask.text(text.printable(str(error)))
                self.notify(said, severity="error", markup=False, timeout=10)

        self.run_worker(attempt())

    def _waiting(self) -> list[tuple[Conversation, Question]]:
        return [(chat, question) for chat in self._source.all.open.values() for question in chat.questions]

    def _announce(self) -> None:
        waiting = {question.id: (chat, question) for chat, question in self._waiting()}
        for chat, question in (
            waiting[new] for new in waiting.keys() - self._announced if not self.is_current
        ):
            asks = f"{chat.engine.title} asks on the Chat tab: {text.headline(question.title)}"
            self.notify(asks, markup=False, timeout=20)
        self._announced = set(waiting)

    def _put_questions(self) -> None:
        """Not while a message is being typed: its next letter would be taken for the answer."""
        waiting = [question for _, question in self._waiting()]
        if self._dialog and self._dialog[0] not in waiting and self._dialog[1].is_active:
            self._dialog[1].dismiss(None)
        elif waiting and self.is_active and not self._prompt.text and not self._search.has_focus:
            self.action_answer()

    def _draw(self) -> None:
        chats, chat = self._source.all.open, self._controller.current
        self._list.display = self.app.size.width >= WIDE
        rows = {key: (each.state, each.title, cost_of(each.status)) for key, each in chats.items()}
        self._list.show(list(rows), lambda key: Item(conversation_rows, rows[key]))
        if chat and self._listed != chat.id:  # not at each frame: the user may be moving the cursor
            self._listed = chat.id
            self._list.select(list(rows).index(chat.id))
        place = f"{self._list.cursor + 1}/{len(rows)} " * (len(rows) > 1 and not self._list.display)
        self._view.caption(place + (chat.title if chat else "New conversation"))
        entries = chat.entries if chat else []
        self._view.show(
            Page.of(chat, entries or _welcome(self._controller.name), self._search.value), tail=True
        )
        self._draw_state(chat)
        self._put_questions()

    def _draw_state(self, chat: Conversation | None) -> None:
        state = "asking" if self._waiting() else chat.state if chat else "idle"
        mode = "" if chat is None else "plan mode" if chat.is_planning else f"tools: {chat.tier}"
        width = self.app.size.width - _LIST_WIDTH * self._list.display
        line = status_line(state, mode, chat.status if chat else Status(""), width)
        if line != self._state.content:
            self._state.update(line, layout=False)
        name = self._controller.name
        if f"{state} {name}" != self._offered:
            self._offered = f"{state} {name}"
            self._prompt.placeholder = (
                f"Message {name}" if state == "idle" else f"Steer {name}: it reads this next"
            )
            self.refresh_bindings()

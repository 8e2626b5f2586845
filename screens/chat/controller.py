"""What the Chat tab's keys and its own `/commands` do. Each may take a moment, and may open a dialog."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar, cast

from textual.app import App

from runtime.base import clock, text
from runtime.base.errors import ImpError, UsageError
from runtime.chat import trust, typing_aids
from runtime.chat.conversation import Conversation
from runtime.chat.conversations import Conversations
from runtime.chat.launch import CHATTING, engine_named, program
from runtime.chat.link import no_model
from runtime.config.settings import Tier
from runtime.engines.catalog import DEFAULT, ENGINES
from widgets.chat.asking import Permit
from widgets.chat.prompt import Prompt
from widgets.dialogs import Ask, Choose, Confirm, Dialog
from widgets.hints import key_for
from widgets.spans import Line

T = TypeVar("T")
COMMANDS = {
    "/new": "Begin another conversation",
    "/resume": "Go to an open conversation, or an earlier one",
    "/rename": "Name this conversation",
    "/fork": "Go on in a copy, from now or from an earlier message",
    "/close": "Close this conversation; it can be resumed",
    "/engine": "Begin a conversation with another agent",
    "/model": "Choose the model",
    "/thinking": "Choose the thinking level",
    "/tools": "Choose the tool tier: off, readonly or coding",
    "/plan-mode": "Plan mode on or off: the agent reads, and changes nothing",
    "/compact": "Sum up the older messages, to free the context",
    "/reload": "Start the agent anew, so that it reads changed prompts and skills",
    "/trust": "Let the agent run this project's own code, or stop that",
}
_TIERS = {
    "off": "no files and no shell; only imp's knowledge and memory",
    "readonly": "reading and searching",
    "coding": "also write, edit and bash, which ask first",
}


def _state(engine: str) -> str:
    try:
        program(engine)
    except ImpError:
        return "not installed"
    return ""


class ChatController:
    def __init__(
        self, app: App[Any], chats: Conversations, prompt: Prompt, redraw: Callable[[], None]
    ) -> None:
        self._app, self._chats, self._prompt, self._redraw = app, chats, prompt, redraw
        self._current = ""
        self._last_engine = ""  # of a conversation that was closed; the next goes on with it
        self._drafts: dict[str, str] = {}
        self._distrusted: set[str] = set()  # engines

    @property
    def current(self) -> Conversation | None:
        return self._chats.open.get(self._current)

    @property
    def chat(self) -> Conversation:
        """The current one, begun if there is none."""
        if self.current is None:
            self._current = self._chats.new(engine=self._last_engine).id
        return self._chats.open[self._current]

    @property
    def name(self) -> str:
        return (self.current.engine if self.current else ENGINES[self._last_engine or DEFAULT]).title

    def show(self, chat_id: str) -> None:
        """Each conversation keeps its own draft."""
        if chat_id != self._current:
            if self.current:
                self._drafts[self._current] = self._prompt.text
                self._prompt.put("")
            self._prompt.give_back(list(filter(None, [self._drafts.pop(chat_id, "")])))
            self._current = chat_id
            self._prompt.offer("/", COMMANDS)
            self._redraw()

    async def take(self, words: str) -> None:
        """A line from the prompt. What cannot be sent goes back there."""
        name, *rest = words.split(maxsplit=1)
        try:
            if name in COMMANDS and words.startswith("/"):
                await self.run(name[1:], "".join(rest))
            else:
                chat = self.chat
                if not chat.is_busy and chat.engine.name not in self._distrusted:
                    await self._ask_for_trust()
                await chat.send(words)
        except (ImpError, OSError):
            self._prompt.give_back([words])
            raise
        await asyncio.to_thread(typing_aids.add_history, self._chats.project, words, self._chats.mask)

    async def run(self, command: str, argument: str = "") -> None:
        await getattr(self, f"_{command.replace('-', '_')}")(argument)

    async def abort(self) -> None:
        self._prompt.give_back(await self.chat.abort())

    async def look_up(self, sign: str) -> None:
        if sign == "@":
            files = await asyncio.to_thread(typing_aids.project_files, self._chats.project)
            self._prompt.offer(sign, {f"@{name}": "" for name in files})
        else:
            theirs = {f"/{command.name}": command.description for command in await self.chat.commands()}
            self._prompt.offer(sign, dict(sorted(theirs.items())) | COMMANDS)

    async def _new(self, _: str) -> None:
        if self.current is None or self.current.entries:
            self.show(
                self._chats.new(engine=self.current.engine.name if self.current else self._last_engine).id
            )

    async def _engine(self, name: str) -> None:
        last = self.current
        notes = {} if name else await asyncio.to_thread(lambda: {each: _state(each) for each in CHATTING})
        if name := name or await self._pick("Engine", notes, last.engine.name if last else ""):
            engine = engine_named(name)
            if last and not (last.entries or last.is_busy):
                await self._chats.close(last)
            self.show(self._chats.new(engine=engine.name).id)

    async def _resume(self, _: str) -> None:
        opened = {chat.status.session: chat for chat in self._chats.open.values()}
        found = {session: (chat.title, f"open · {chat.state}") for session, chat in opened.items()}
        for saved in await self._chats.saved():
            note = f"{saved.origin} · {clock.local(clock.stamp(saved.modified))}"
            found.setdefault(saved.id, (saved.title or "(no message)", note))
        if not found:
            raise ImpError("This project has no earlier conversation.")
        if session := await self._choose("Conversations", found):
            self.show((opened.get(session) or await self._chats.resume(session)).id)

    async def _rename(self, name: str) -> None:
        chat = self.chat
        if name := name or await self._ask(Ask("Rename", "A name", chat.status.name)) or "":
            await chat.rename(name)

    async def _fork(self, _: str) -> None:
        chat = self.chat
        earlier = reversed((await chat.fork_points()).items()) if chat.status.is_saved else ()
        points = {"now": ("From here", "keeps all that was said")}
        points |= {entry: (words, "from before this message") for entry, words in earlier}
        point = await self._choose("Fork", points) if len(points) > 1 else "now"
        if point:
            fork, message = await self._chats.fork(chat, None if point == "now" else point)
            self.show(fork.id)
            self._prompt.put(message)

    async def _close(self, _: str) -> None:
        chat = self.current
        warning = Confirm("Close", f"{self.name} is still working here. Stop it, and close the conversation?")
        if chat and (not chat.is_busy or await self._ask(warning)):
            self._current, self._last_engine = "", chat.engine.name
            self.show(next((other for other in reversed(self._chats.open) if other != chat.id), ""))
            await self._chats.close(chat)

    async def _model(self, name: str) -> None:
        chat = self.chat
        listed = (await chat.models()).items()
        known = {model: f"{text.tokens(window)} context" * bool(window) for model, window in listed}
        if not known and chat.engine.has_providers:
            raise ImpError(no_model(chat.engine))
        if not (known or name):
            raise ImpError(f"{self.name} lists no models. Name one, as in /model NAME.")
        if name := name or await self._pick("Model", known, chat.status.model):
            await chat.set_model(name)

    async def _thinking(self, level: str) -> None:
        chat = self.chat
        levels = dict.fromkeys(await chat.levels(), "")
        if level := level.lower() or await self._pick("Thinking level", levels, chat.status.thinking):
            await chat.set_thinking(level)

    async def _tools(self, tier: str) -> None:
        chat = self.chat
        if tier := tier.lower() or await self._pick("Tools", _TIERS, chat.tier):
            if tier not in _TIERS:
                raise UsageError(f"There is no tier `{tier}`. Give off, readonly or coding.")
            chat.restrict(cast(Tier, tier))

    async def _plan_mode(self, _: str) -> None:
        self.chat.restrict(is_planning=not self.chat.is_planning)

    async def _compact(self, focus: str) -> None:
        await self.chat.compact(focus)

    async def _reload(self, _: str) -> None:
        if self.chat.is_busy:
            raise ImpError(
                f"{self.name} is working. Wait for it, or stop it with {key_for('chat.stop', 'escape')}."
            )
        await self.chat.sleep()
        await self.look_up("/")

    async def _trust(self, _: str) -> None:
        project = self._chats.project
        if not await asyncio.to_thread(trust.code_files, project, self.chat.engine.name):
            raise ImpError(f"This project has no code for {self.name}, so there is nothing to trust.")
        if not await self._ask_for_trust() and await self._ask(
            Confirm("Trust", f"{self.name} runs this project's own code and settings. Take that trust back?")
        ):
            await self._set_trust(False)

    async def _ask_for_trust(self) -> bool:
        """False if there was nothing to ask."""
        files = await asyncio.to_thread(trust.untrusted, self._chats.project, self.chat.engine.name)
        if files:
            warning = "These files are new or changed. They can run anything as you, past the guard."
            lines = [Line(warning), Line(), *(Line(name, "strong") for name in files), Line()]
            lines.append(Line(f"If you deny it, {self.name} works without them."))
            dialog = Permit(f"Let {self.name} run this project's own code?", lines)
            await self._set_trust(bool(await self._ask(dialog)))
        return bool(files)

    async def _set_trust(self, trusted: bool) -> None:
        engine = self.chat.engine.name
        (self._distrusted.discard if trusted else self._distrusted.add)(engine)
        await self._chats.set_trust(trusted, engine)

    async def _ask(self, dialog: Dialog[T]) -> T | None:
        return await self._app.push_screen_wait(dialog)

    async def _pick(self, title: str, notes: dict[str, str], current: str) -> str:
        return await self._ask(Choose(title, notes, current=current)) or ""

    async def _choose(self, title: str, items: dict[str, tuple[str, str]]) -> str:
        """The key of one, from labels and notes. Labels may repeat, so they are numbered."""
        keys = {f"{number}. {label}": key for number, (key, (label, _)) in enumerate(items.items(), 1)}
        return keys.get(
            await self._pick(title, {label: items[key][1] for label, key in keys.items()}, ""), ""
        )

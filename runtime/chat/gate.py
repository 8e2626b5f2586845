"""Deciding on each tool call by the guard and then by the user, and putting extensions' questions."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.guard import Guard, Verdict
from runtime.chat.preview import preview
from runtime.chat.questions import ALWAYS, Answer, Question, Questions
from runtime.chat.transcripts import shown
from runtime.config.settings import TOOL_KINDS, ChatSettings, machine_settings
from runtime.engines.events import Decision, ToolStart
from runtime.engines.fields import Json
from runtime.engines.host import Dialog

_RULE_NAMES = {"command": "bash", "read": "read", "write": "write"}
_CANNOT_JUDGE = (ImpError, OSError, ValueError)  # broken rules, or a path that cannot be one


class Gate:
    def __init__(self, guard: Guard, settings: ChatSettings, mask: Masker, questions: Questions) -> None:
        self.guard = guard
        self.refused: dict[str, str] = {}  # why, by call: not every engine passes a reason on
        self._seconds, self._mask, self._questions = settings.answer_seconds, mask, questions
        self._waived: set[tuple[str, str]] = set()
        self._drops = 0

    def drop(self) -> None:
        """Refuse all that waits, also a call that is still being judged."""
        self._drops += 1
        self._questions.drop()

    async def approve(self, call: ToolStart) -> Decision:
        try:
            decision = await self._decide(call)
        except _CANNOT_JUDGE as error:
            decision = Decision(False, f"imp's guard could not judge this: {error}")
        if not decision.is_allowed:
            self.refused[call.id] = decision.reason
        return decision

    async def sift(self, searched: str, found: str) -> str:
        try:
            return await asyncio.to_thread(lambda: self._mask.text(self._current().sift(searched, found)))
        except _CANNOT_JUDGE as error:
            return f"imp's guard could not judge this: {error}"

    async def ask(self, dialog: Dialog) -> Answer:
        options = {shown.clean(option, self._mask): option for option in dialog.options}
        title, _, more = shown.clean(dialog.title, self._mask).partition("\n")
        # The text to edit goes back to the engine, so a mask in it would replace the real words.
        detail = (
            text.printable(dialog.prefill) or f"{more}\n{shown.clean(dialog.message, self._mask)}".strip()
        )
        seconds = min(dialog.seconds or self._seconds, self._seconds)
        answer = await self._questions.ask(Question(dialog.kind, title, detail, (*options,), seconds=seconds))
        return options.get(answer, answer) if isinstance(answer, str) else answer

    def _current(self) -> Guard:
        """A rule holds as soon as it is saved."""
        return replace(self.guard, rules=machine_settings().chat.rules)

    def _judge(self, call: ToolStart) -> tuple[Verdict, list[str]]:
        """The strictest verdict on any of its files, and their real paths."""
        guard = self._current()
        verdicts = [guard.judge(tool, Json(args)) for tool, args in _as_ruled(call, guard.is_inside)]
        strictest = max(verdicts, key=lambda each: (("allow", "ask", "deny").index(each.action), each.reason))
        return strictest, [each.path for each in verdicts]

    async def _decide(self, call: ToolStart) -> Decision:
        drops, kind = self._drops, _RULE_NAMES.get(call.kind, call.tool)
        verdict, paths = await asyncio.to_thread(self._judge, call)
        like = kind, call.target * (call.kind == "command")
        if verdict.action == "ask" and (verdict.reason or like not in self._waived):
            about = await asyncio.to_thread(preview, call, paths, self.guard.root, self._mask)
            tool = call.tool if TOOL_KINDS.get(call.tool) == kind else kind
            options = () if verdict.reason else (ALWAYS,)
            question = Question("approval", *about, options, tool, verdict.reason, self._seconds)
            answer = await self._questions.ask(question) if drops == self._drops else None
            if not answer:
                why = "The user denied this call." if answer is False else "Nobody approved this call."
                return Decision(False, why)
            if answer == ALWAYS:
                self._waived.add(like)
            # The tier, a rule or a link may have changed while it waited.
            approved, (verdict, paths) = paths, await asyncio.to_thread(self._judge, call)
            if verdict.action != "deny" and paths != approved:
                return Decision(False, "The path came to name another file while the call waited.")
        if verdict.action == "deny":
            return Decision(False, f"Refused: {verdict.reason}")
        return Decision(True, path=verdict.path)


def _as_ruled(call: ToolStart, has_rule_names: bool) -> Iterator[tuple[str, object]]:
    """The call in the words of the rules, once for each file."""
    if call.kind == "command":
        yield "bash", {"command": call.target}
    elif files := call.paths or [edit.path for edit in call.edits]:
        yield from ((call.tool if has_rule_names else call.kind, {"path": path}) for path in files)
    else:  # it does not say what it touches, so no rule about files or commands may pass it
        yield call.tool + "?" * (call.tool in TOOL_KINDS), call.args

"""Answering what Pi's extensions ask: the guard's questions here, and the others' through the user."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.guard import Guard, Verdict
from runtime.chat.launch import ASSETS
from runtime.chat.preview import preview
from runtime.chat.questions import ALWAYS, Method, Question, Questions
from runtime.chat.transcripts import shown
from runtime.config.settings import TOOL_KINDS, ChatSettings, Rules, machine_settings
from runtime.engines.fields import Json

DIALOGS = ("confirm", "select", "input", "editor")
_GUARD_TITLE = "imp:guard"


class Gate:
    def __init__(
        self,
        root: Path,
        settings: ChatSettings,
        mask: Masker,
        questions: Questions,
        allowed: Callable[[str, str], None],
    ) -> None:
        """`allowed` is told the id and the tool of each call that goes ahead."""
        self.guard = Guard(root, Rules(), settings.tools)
        self._seconds, self._mask, self._questions = settings.answer_seconds, mask, questions
        self._allowed = allowed
        self._waived: set[tuple[str, str]] = set()
        self._drops = 0

    def drop(self) -> None:
        """Refuse all that waits, also a call that is still being judged."""
        self._drops += 1
        self._questions.drop()

    async def reply(self, request: Json) -> dict[str, object]:
        """The fields of the `extension_ui_response`."""
        if request["title"].text != _GUARD_TITLE:
            return await self._dialog(request)
        asked = Json.parse(request["placeholder"].text)
        answer: dict[str, object]
        try:
            match asked["about"].text:
                case "turn":
                    answer = self._turn([name.text for name in asked["tools"]])
                case "matches":
                    answer = {"text": await asyncio.to_thread(self._sift, asked)}
                case _:
                    answer = await self._call(asked["call"].text, asked["tool"].text, asked["input"])
        except (ImpError, OSError, ValueError) as error:  # broken rules, or a path that cannot be one
            answer = dict.fromkeys(("reason", "text"), f"imp's guard could not judge this: {error}")
        return {"value": json.dumps(answer)}

    def _turn(self, tools: list[str]) -> dict[str, object]:
        notes = ["note.md", "plan.md"][: 1 + self.guard.is_planning]
        note = "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in notes)
        return {"tools": list(filter(self.guard.offers, tools)), "note": note.strip()}

    def _current(self) -> Guard:
        """A rule holds as soon as it is saved."""
        return replace(self.guard, rules=machine_settings().chat.rules)

    def _sift(self, asked: Json) -> str:
        guard, found = self._current(), asked["text"].text
        is_grep = asked["tool"].text == "grep"
        return self._mask.text(guard.sift(asked["path"].text, found) if is_grep else guard.sift_hits(found))

    async def _judge(self, tool: str, args: Json) -> Verdict:
        return await asyncio.to_thread(lambda: self._current().judge(tool, args))

    async def _call(self, call: str, tool: str, args: Json) -> dict[str, object]:
        drops = self._drops
        verdict = await self._judge(tool, args)
        like = TOOL_KINDS.get(tool, tool), args["command"].text if tool == "bash" else ""
        if verdict.action == "ask" and (verdict.reason or like not in self._waived):
            about = await asyncio.to_thread(preview, tool, args, verdict.path, self.guard.root, self._mask)
            options = () if verdict.reason else (ALWAYS,)
            question = Question("approval", *about, options, tool, verdict.reason, self._seconds)
            answer = await self._questions.ask(question) if drops == self._drops else None
            if not answer:
                return {
                    "reason": "The user denied this call."
                    if answer is False
                    else "Nobody approved this call."
                }
            if answer == ALWAYS:
                self._waived.add(like)
            # The tier, a rule or a link may have changed while it waited.
            approved, verdict = verdict, await self._judge(tool, args)
            if verdict.action != "deny" and verdict.path != approved.path:
                return {"reason": "The path came to name another file while the call waited."}
        if verdict.action == "deny":
            return {"reason": f"Refused: {verdict.reason}"}
        self._allowed(call, tool)
        return {"allowed": True, "path": verdict.path}

    async def _dialog(self, request: Json) -> dict[str, object]:
        method = cast(Method, request["method"].text)
        options = {shown.clean(option.text, self._mask): option.text for option in request["options"]}
        title, _, more = shown.clean(request["title"].text, self._mask).partition("\n")
        said = shown.clean(request["message"].text or request["placeholder"].text, self._mask)
        # The text to edit goes back to Pi, so a mask in it would replace the real words.
        detail = text.printable(request["prefill"].text) or f"{more}\n{said}".strip()
        seconds = min(request["timeout"].number / 1000 or self._seconds, self._seconds)
        answer = await self._questions.ask(Question(method, title, detail, tuple(options), seconds=seconds))
        if isinstance(answer, str):
            return {"value": options.get(answer, answer)}
        return {"confirmed": True} if answer else {"cancelled": True}

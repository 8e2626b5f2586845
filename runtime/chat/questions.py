"""What waits for the user to answer: approvals, and extensions' dialogs. No answer means no."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from runtime.base.errors import UsageError

Method = Literal["approval", "confirm", "select", "input", "editor"]
Answer = bool | str | None  # None: it was dismissed, or nobody answered
ALWAYS = "always"  # an approval's third answer, if it is among its options


@dataclass(frozen=True)
class Question:
    kind: Method
    title: str
    detail: str = ""  # a command, a diff, a message, or the text to edit
    options: tuple[str, ...] = ()
    tool: str = ""
    reason: str = ""  # why a call needs approval, if not just by default
    seconds: float = 0  # that it waits
    id: str = field(default_factory=lambda: os.urandom(6).hex())

    def accepts(self, answer: Answer) -> bool:
        if self.kind in ("input", "editor"):
            return answer is not True
        return answer in (None, False, *self.options) or (answer is True and self.kind != "select")


class Questions:
    def __init__(self, asked: Callable[[Question], None], changed: Callable[[], None]) -> None:
        self._asked, self._changed = asked, changed
        self._open: dict[str, tuple[Question, asyncio.Future[Answer]]] = {}

    @property
    def pending(self) -> list[Question]:
        """Oldest first."""
        return [question for question, answer in self._open.values() if not answer.done()]

    async def ask(self, question: Question) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._open[question.id] = question, answer
        self._asked(question)
        try:
            async with asyncio.timeout(question.seconds):
                return await answer
        except TimeoutError:
            return None
        finally:
            del self._open[question.id]
            self._changed()

    def answer(self, question_id: str, answer: Answer) -> bool:
        """False if it no longer waits."""
        question = next((question for question in self.pending if question.id == question_id), None)
        if question and not question.accepts(answer):
            offered = f" Its options are {', '.join(question.options)}." * bool(question.options)
            raise UsageError(f"That does not answer a question of the kind `{question.kind}`.{offered}")
        if question:
            self._open[question_id][1].set_result(answer)
        return question is not None

    def drop(self) -> None:
        for question in self.pending:
            self.answer(question.id, None)

"""One running agent: the SDK's transport over its pipes, and the client that it calls."""

import asyncio
import json
import os
import time
from collections import deque
from typing import Any

from acp import schema

from runtime.base.processes.child import Child
from runtime.base.text import shorten
from runtime.engines import desktop
from runtime.engines.acp.updates import Updates
from runtime.engines.events import Approve, Event, Raw
from runtime.engines.fields import Json
from runtime.engines.session import Command

_SENT_WHOLE_LATER = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update")


class Link:
    def __init__(self, child: Child, updates: Updates, approve: Approve | None) -> None:
        self.child, self.updates, self._approve = child, updates, approve
        self.events: asyncio.Queue[Event] = asyncio.Queue()
        self.stderr: deque[str] = deque(maxlen=20)
        self.commands: list[Command] = []  # changed in place: agents name them after the session has opened
        self.reply = Json()  # the last result, with the fields that the SDK drops
        self.is_prompted = False  # until then, updates replay an old conversation
        self.has_ended = False
        self._questions: set[asyncio.Task[bool]] = set()
        self._heard = time.monotonic()

    @property
    def silence(self) -> float:
        """Seconds without a sign of life. Waiting for the user does not count."""
        return 0 if self._questions else time.monotonic() - self._heard

    def withdraw_questions(self) -> None:
        for question in self._questions:
            question.cancel()

    async def send(self, message: dict[str, Any]) -> None:
        self._heard = time.monotonic()
        self.child.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        """The next message for the SDK. Notifications end here."""
        while line := await self.child.line():
            self._heard = time.monotonic()
            text = line.data.decode(errors="replace")
            message = Json() if line.stderr else Json.parse(text)
            if line.stderr or not message:
                self.stderr.append(shorten(text, 2000))
            if message["method"].text == "session/update":
                self._update(message["params"]["update"], text)
                continue
            self.events.put_nowait(Raw(text, line.stderr))
            if message["id"].value is not None:
                self.reply = message["result"] or self.reply
                return dict(message.value)
        self.has_ended = True
        return None

    async def close(self) -> None:
        self.withdraw_questions()

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """Only ever for once: "always" would change the user's own settings."""
        told = Json(tool_call.model_dump(mode="json", by_alias=True, exclude_none=True))
        for event in self.updates.tool(told, is_asked=True):
            self.events.put_nowait(event)
        question = asyncio.create_task(self._allows(tool_call.tool_call_id))
        self._questions.add(question)
        await asyncio.wait([question])
        self._questions.discard(question)
        kind = None if question.cancelled() else "allow_once" if question.result() else "reject_once"
        if option := next((option for option in options if option.kind == kind), None):
            chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
            return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def _allows(self, call: str) -> bool:
        start = self.updates.call(call)
        if not self._approve:
            return not desktop.refusal(start.tool, start.target * (start.kind == "command"), os.environ)
        await self.events.join()  # the call is shown before it is asked about
        return (await self._approve(start)).is_allowed

    def _update(self, update: Json, line: str) -> None:
        kind = update["sessionUpdate"].text
        if kind == "available_commands_update":
            listed = update["availableCommands"]
            self.commands[:] = [Command(each["name"].text, each["description"].text) for each in listed]
        elif self.is_prompted:
            for event in (Raw(line, fragment=kind in _SENT_WHOLE_LATER), *self.updates.read(update)):
                self.events.put_nowait(event)

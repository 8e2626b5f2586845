"""What imp asks of `pi --mode rpc` beside a prompt, and what Pi's extensions ask of imp."""

import json
from typing import Any, cast

from runtime.base.errors import ImpError
from runtime.engines import desktop
from runtime.engines.adapter import tool_start
from runtime.engines.edits import Edit
from runtime.engines.events import Decision, ToolStart
from runtime.engines.fields import Json
from runtime.engines.host import Dialog, Host, Status
from runtime.engines.live import LiveAdapter
from runtime.engines.session import Command, EngineError

PiError = EngineError  # its name in 0.1
DIALOGS = ("confirm", "select", "input", "editor")
_GUARD_TITLE = "imp:guard"
_DESKTOP_TITLE = "imp:desktop"


class Rpc(LiveAdapter):
    def envelope(self, number: str, method: str, fields: dict[str, Any]) -> dict[str, Any]:
        return {"type": method, "id": number, **fields}

    def interrupt(self) -> None:
        self.tell({"type": "clear_queue"})  # or Pi would go on with what waits in it
        self.tell({"type": "abort"})

    async def open(self) -> None:
        if self.request.host:
            self.commands = [
                Command(row["name"].text, row["description"].text, row["source"].text, _path(row))
                for row in (await self.call("get_commands"))["commands"]
            ]
            found = (await self.call("get_available_models"))["models"]
            self.models = {_name(model): model["contextWindow"].count for model in found}

    async def status(self, known: Status) -> Status:
        state, stats = await self.call("get_state"), await self.call("get_session_stats")
        return known._replace(
            session=state["sessionId"].text,
            file=state["sessionFile"].text,
            name=state["sessionName"].text,
            model=_name(state["model"]),
            thinking=state["thinkingLevel"].text,
            context=stats["contextUsage"]["tokens"].count,
            window=stats["contextUsage"]["contextWindow"].count,
            tokens=stats["tokens"]["total"].count,
            cost=round(stats["cost"].number + known.estimated_cost, 6),
        )

    async def levels(self) -> list[str]:
        return [level.text for level in (await self.call("get_available_thinking_levels"))["levels"]]

    async def choose(self, model: str, level: str) -> bool:
        if model:
            provider, _, name = model.partition("/")
            await self.call("set_model", provider=provider, modelId=name)
        if level:
            await self.call("set_thinking_level", level=level)
        return True

    async def rename(self, name: str) -> None:
        await self.call("set_session_name", name=name)

    async def fork_points(self) -> dict[str, str]:
        found = (await self.call("get_fork_messages"))["messages"]
        return {row["entryId"].text: row["text"].text for row in found}

    async def fork(self, point: str | None) -> str:
        data = await (self.call("fork", entryId=point) if point else self.call("clone"))
        if data["cancelled"]:
            raise ImpError("One of Pi's extensions refused the fork.")
        return data["text"].text

    async def answer(self, request: Json) -> None:
        """With nobody there, a dialog is dismissed."""
        fields: dict[str, object] = {"cancelled": True}
        title, asked = request["title"].text, Json.parse(request["placeholder"].text)
        if title == _DESKTOP_TITLE:
            fields = {"value": desktop.refusal(asked["tool"].text, asked["command"].text, self.request.env)}
        elif (host := self.request.host) and not self.is_stopping:
            if title == _GUARD_TITLE:
                fields = {"value": json.dumps(await self._answer_guard(host, asked))}
            elif isinstance(given := await host.ask(_dialog(request)), str):
                fields = {"value": given}
            elif given:
                fields = {"confirmed": True}
        self.tell({"type": "extension_ui_response", "id": request["id"].text, **fields})

    async def _answer_guard(self, host: Host, asked: Json) -> dict[str, object]:
        match asked["about"].text:
            case "turn":
                tools = [name.text for name in asked["tools"] if host.offers(name.text)]
                return {"tools": tools, "note": host.note}
            case "matches":
                return {"text": await host.sift(asked["path"].text, asked["text"].text)}
        call, approve = (
            tool_call(asked["call"].text, asked["tool"].text, asked["input"]),
            self.request.approve,
        )
        decision = await approve(call) if approve else Decision(True)
        return {"allowed": decision.is_allowed, "reason": decision.reason, "path": decision.path}


def tool_call(call: str, tool: str, args: Json) -> ToolStart:
    path = args["path"].text
    match tool:
        case "bash":
            return tool_start(call, tool, args, "command")
        case "read" | "grep" | "find" | "ls":
            return tool_start(call, tool, args, "read", paths=(path,))
        case "write":
            return tool_start(call, tool, args, "write", edits=(Edit.writing(path, args["content"].text),))
        case "edit":
            pairs = [(edit["oldText"].text, edit["newText"].text) for edit in args["edits"] or [args]]
            return tool_start(call, tool, args, "write", edits=(Edit.replacing(path, *pairs),))
    return tool_start(call, tool, args)


def _dialog(request: Json) -> Dialog:
    return Dialog(
        cast(Any, request["method"].text),
        request["title"].text,
        request["message"].text or request["placeholder"].text,
        tuple(option.text for option in request["options"]),
        request["prefill"].text,
        request["timeout"].number / 1000,
    )


def _path(command: Json) -> str:
    return command["sourceInfo"]["path"].text


def _name(model: Json) -> str:
    """With no login, Pi names a stand-in that it would not take as `--model`."""
    return "" if model["provider"].text in ("", "unknown") else f"{model['provider'].text}/{model['id'].text}"

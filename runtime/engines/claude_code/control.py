"""Starting claude, and the requests that it and imp make of each other on its open input."""

import json
import re
import shlex
import uuid
from dataclasses import replace
from functools import partial
from typing import Any

from runtime.engines import desktop
from runtime.engines.adapter import Launch, as_text, option, tool_start
from runtime.engines.catalog import clamp
from runtime.engines.edits import Edit
from runtime.engines.events import Decision, Request, ToolStart
from runtime.engines.fields import Json
from runtime.engines.host import Status
from runtime.engines.live import LiveAdapter
from runtime.engines.session import Command

_MENTION = re.compile(r"(?<!\w)@\S")
# They wait for a dialog of claude's own terminal, or move the work to another folder.
_UNUSABLE = ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree")
# These touch nothing outside the conversation. A subagent's own calls are judged one by one.
_INWARD = re.compile(r"Agent|Skill|ToolSearch|TodoWrite|Task(?:Create|Get|List|Update|Output|Stop)?")
# With nobody to approve calls there is no hook, so claude's own rules keep it off the desktop.
_DESKTOP = [*(f"Bash({name}:*)" for name in desktop.PROGRAMS), *(f"mcp__{name}" for name in desktop.SERVERS)]
_RULED = ("rule", "hook", "subcommandResults")
_HOOK_SECONDS = 1_000_000  # a hook that times out counts as having no opinion


class Control(LiveAdapter):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.model = ""  # that last answered
        self.sent: dict[str, str] = {}  # the steers, by their messages' ids
        self._approved: set[str] = set()

    async def launch(self, program: str) -> Launch:
        request = self.request
        args = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        # These carry each request's final counts, a subagent's too, and show when a steer is read.
        args += ["--include-partial-messages", "--forward-subagent-text", "--replay-user-messages"]
        # As root, claude refuses to skip permissions altogether. So it asks, and imp answers.
        args += ["--permission-prompt-tool", "stdio", "--disallowedTools", *_UNUSABLE]
        args += [] if request.approve or desktop.is_allowed(request.env) else _DESKTOP
        allowed = [] if request.approve else ["Bash", *(f"mcp__{server.name}" for server in request.mcp)]
        if request.skills:
            plugin = request.skills[0].parents[1]
            args += ["--plugin-dir", str(plugin)]
            allowed.append(f"Read(/{plugin}/**)")
        args += ["--allowedTools", *allowed] * bool(allowed)
        if request.mcp:
            servers = {
                each.name: {"command": each.command[0], "args": each.command[1:], "env": {**each.env}}
                for each in request.mcp
            }
            args += ["--mcp-config", json.dumps({"mcpServers": servers})]
        args += ["--permission-mode", "acceptEdits"]
        args += ["--setting-sources", "user"] * (request.trusts is False)
        args += option("--model", request.target.model)
        args += option("--effort", clamp("claude_code", request.target.level))
        args += option(
            "--append-system-prompt-file", request.system and self.save("system.md", request.system)
        )
        args += option("--json-schema", json.dumps(request.schema) if request.schema else "")
        args += option("--resume", request.session)
        # The switch keeps `@file` as text. It also drops claude's other attachments, so it is not always on.
        is_off = not request.host and _MENTION.search(request.prompt)
        return Launch(args, env={"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"} if is_off else {})

    def envelope(self, number: str, method: str, fields: dict[str, Any]) -> dict[str, Any]:
        return {"type": "control_request", "request_id": number, "request": {"subtype": method, **fields}}

    async def open(self) -> None:
        """claude asks only about what its own rules leave open. A hook sees every call."""
        if self.request.approve:
            hooks = {"PreToolUse": [{"hookCallbackIds": ["guard"], "timeout": _HOOK_SECONDS}]}
            hello = await self.call("initialize", hooks=hooks)
            self.commands = [Command(row["name"].text, row["description"].text) for row in hello["commands"]]
            self.models = {row["value"].text: 0 for row in hello["models"]}

    async def say(self, text: str, is_steer: bool) -> None:
        self.sent[key := str(uuid.uuid4())] = text * is_steer
        message = {"role": "user", "content": text if self.request.host else as_text(text)}
        self.tell({"type": "user", "uuid": key, "message": message})

    def interrupt(self) -> None:
        self.tell(self.envelope("stop", "interrupt", {"cancel_queued": True}))

    async def status(self, known: Status) -> Status:
        target = self.request.target
        model = target.model or self.model or known.model
        return known._replace(session=self._session or known.session, model=model, thinking=target.level)

    async def rename(self, name: str) -> None:
        await self.call("rename_session", title=name)

    def answer(self, number: str, asked: Json) -> None:
        match asked["subtype"].text:
            case "hook_callback":
                self._judge(number, asked["input"])
            case "can_use_tool":
                self._permit(number, asked)
            case _:
                refusal = {"subtype": "error", "request_id": number, "error": "imp cannot answer this."}
                self.tell({"type": "control_response", "response": refusal})

    def _judge(self, number: str, hook: Json) -> None:
        """It never says "allow", so that the user's own deny rules still get their turn."""

        def answer(decision: Decision) -> None:
            if decision.is_allowed:
                self._approved.add(call.id)
            denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
            denial["permissionDecisionReason"] = decision.reason
            self._respond(number, {} if decision.is_allowed else {"hookSpecificOutput": denial})

        call = tool_call(hook["tool_use_id"].text, hook["tool_name"].text, hook["tool_input"])
        if call.kind == "command" and hook["cwd"].text != str(self.request.cwd):  # its shell has moved
            call = replace(call, target=f"cd {shlex.quote(hook['cwd'].text)} && {call.target}")
        answer(Decision(True)) if _INWARD.fullmatch(call.tool) else self.consult(call, answer)

    def _permit(self, number: str, asked: Json) -> None:
        call = tool_call(asked["tool_use_id"].text, asked["tool_name"].text, asked["input"])
        answer = partial(self._permitted, number, asked["input"].value)
        # Where the user's own rule or hook wants a person asked, the sandbox does not stand in for one.
        is_ruled = asked["decision_reason_type"].text in _RULED or bool(asked["decision_reason_rule_source"])
        if call.id in self._approved or (self.request.executor.sandbox and not is_ruled):
            answer(Decision(True))
        else:
            self.consult(call, answer)

    def _permitted(self, number: str, args: Any, decision: Decision) -> None:
        allowing, denying = {"updatedInput": args}, {"message": decision.reason}
        verdict = (
            {"behavior": "allow", **allowing} if decision.is_allowed else {"behavior": "deny", **denying}
        )
        self._respond(number, verdict)

    def _respond(self, number: str, response: dict[str, Any]) -> None:
        body = {"subtype": "success", "request_id": number, "response": response}
        self.tell({"type": "control_response", "response": body})


def tool_call(call: str, tool: str, args: Json) -> ToolStart:
    path = args["file_path"].text or args["notebook_path"].text or args["path"].text
    match tool:
        case "Bash" | "Monitor" if args["command"].text:
            return tool_start(call, tool, args, "command")
        case "Read" | "Grep" | "Glob":
            return tool_start(call, tool, args, "read", paths=(path,))
        case "Write":
            edit = Edit.writing(path, args["content"].text)
        case "Edit":
            edit = Edit.replacing(path, (args["old_string"].text, args["new_string"].text))
            edit = edit._replace(diff="@@ wherever it occurs\n" * bool(args["replace_all"]) + edit.diff)
        case "NotebookEdit":
            edit = Edit.replacing(path, ("", args["new_source"].text))
        case _:
            return tool_start(call, tool, args)
    return tool_start(call, tool, args, "write", edits=(edit,))

"""Starting `codex app-server`, opening its thread, and the requests that it and imp make of each other."""

import shlex
import tempfile
import uuid
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from runtime.base.errors import ImpError
from runtime.base.processes.caches import cache_rules
from runtime.engines.adapter import Launch, tool_start
from runtime.engines.catalog import clamp, nearest
from runtime.engines.codex import home, items
from runtime.engines.events import Request, ToolStart
from runtime.engines.fields import Json
from runtime.engines.host import Status
from runtime.engines.live import LiveAdapter


class Server(LiveAdapter):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.thread = request.session or ""
        self.turn = self.model = ""
        self.file: home.SessionFile | None = None
        self.sent: dict[str, str] = {}  # the steers, by their messages' ids
        self.calls: dict[str, ToolStart] = {}  # that have not ended
        self._level = self._name = ""
        self._ladders: dict[str, tuple[str, ...]] = {}

    async def launch(self, program: str) -> Launch:
        # The server reads no key from the environment, and one that it is given must not replace the login.
        in_memory = ["-c", 'cli_auth_credentials_store="ephemeral"']
        return Launch(["app-server", *in_memory * bool(self.request.env.get("CODEX_API_KEY"))])

    def envelope(self, number: str, method: str, fields: dict[str, Any]) -> dict[str, Any]:
        return {"id": number, "method": method, "params": fields}

    async def open(self) -> None:
        request = self.request
        await self.call("initialize", clientInfo={"name": "imp", "version": version("imp-tui")})
        self.tell({"method": "initialized"})
        if key := request.env.get("CODEX_API_KEY"):
            await self.call("account/login/start", type="apiKey", apiKey=key)
        self._level = clamp("codex", request.target.level)
        if request.host or self._level in ("max", "ultra"):
            await self._list_models()
        opened = await self._open_thread(await self._settings())
        self.thread, self.model = opened["thread"]["id"].text, opened["model"].text
        self._name = opened["thread"]["name"].text
        self.file = home.SessionFile(opened["thread"]["path"].text)
        # codex sends a level unchecked, and not every model has those above xhigh.
        self._level = nearest(self._ladders.get(self.model, ()), self._level) or self._level

    async def say(self, text: str, is_steer: bool) -> None:
        if self.request.host and text.partition(" ")[0] == "/compact" and not is_steer:
            await self.call("thread/compact/start", threadId=self.thread)
            return
        self.sent[key := str(uuid.uuid4())] = text * is_steer
        fields = {
            "threadId": self.thread,
            "clientUserMessageId": key,
            "input": [{"type": "text", "text": text}],
        }
        if is_steer:
            with suppress(ImpError):  # the turn has just ended
                await self.call("turn/steer", patient=False, expectedTurnId=self.turn, **fields)
                return
        more = {"effort": self._level or None, "outputSchema": self.request.schema}
        self.turn = (await self.call("turn/start", patient=True, **fields, **more))["turn"]["id"].text

    def interrupt(self) -> None:
        self.tell(self.envelope("stop", "turn/interrupt", {"threadId": self.thread, "turnId": self.turn}))

    async def status(self, known: Status) -> Status:
        return known._replace(
            session=self.thread, model=self.model, thinking=self._level, name=known.name or self._name
        )

    async def levels(self) -> list[str]:
        return list(self._ladders.get(self.model, ()))

    async def rename(self, name: str) -> None:
        await self.call("thread/name/set", threadId=self.thread, name=name)

    def answer(self, number: Any, method: str, asked: Json) -> None:
        def reply(key: str, call: ToolStart) -> None:
            def tell(is_allowed: bool) -> None:
                result = {key: "accept" if is_allowed else "decline"}
                self.tell({"id": number, "result": result})

            self.consult(call, lambda decision: tell(decision.is_allowed))

        item, about = asked["itemId"].text, asked["_meta"]
        match method:
            case "item/commandExecution/requestApproval" if line := items.script(asked["command"].text):
                if asked["cwd"].text != str(self.request.cwd):
                    line = f"cd {shlex.quote(asked['cwd'].text)} && {line}"
                reply("decision", tool_start(item, "bash", Json({"command": line}), "command"))
            case "item/fileChange/requestApproval" if item in self.calls:
                reply("decision", self.calls[item])
            case "mcpServer/elicitation/request" if about["codex_approval_kind"].text == "mcp_tool_call":
                tool = f"mcp__{asked['serverName'].text}__{about['tool_name'].text}"
                call = tool_start("", tool, about["tool_params"])
                begun = (each.id for each in reversed(self.calls.values()) if each.tool == tool)
                reply("action", replace(call, id=next(begun, "")))
            case _:
                self.tell({"id": number, "error": {"code": -32601, "message": "imp cannot answer this."}})

    async def _list_models(self) -> None:
        for model in (await self.call("model/list", includeHidden=True))["data"]:
            rungs = model["supportedReasoningEfforts"]
            self._ladders[model["model"].text] = tuple(rung["reasoningEffort"].text for rung in rungs)
            self.models |= {} if model["hidden"] else {model["model"].text: 0}

    async def _open_thread(self, settings: dict[str, Any]) -> Json:
        if not self.thread:
            return await self.call("thread/start", **settings)
        try:
            return await self.call("thread/resume", threadId=self.thread, excludeTurns=True, **settings)
        except ImpError as error:
            raise ImpError(f"The session {self.thread} cannot be resumed: {error}") from None

    async def _settings(self) -> dict[str, Any]:
        request = self.request
        config: dict[str, Any] = {"allow_login_shell": False}  # a login shell would reset PATH
        if request.trusts is not None:
            level = {"trust_level": "trusted" if request.trusts else "untrusted"}
            config["projects"] = dict.fromkeys(self._project_folders(), level)
        servers: dict[str, dict[str, Any]] = {
            each.name: {"command": each.command[0], "args": each.command[1:], "env": {**each.env}}
            | {"required": True, "startup_timeout_sec": 60, "default_tools_approval_mode": "approve"}
            for each in request.mcp
        }
        if request.approve:
            own = home.settings(request.env, *[request.cwd] * bool(request.trusts))["mcp_servers"]
            for name in [*servers, *dict(own.items())]:
                servers[name] = servers.get(name, {}) | {"default_tools_approval_mode": "prompt"}
        config["mcp_servers"] = servers
        # codex's own sandbox cannot start inside most others, and then fails each command in silence.
        is_off = home.settings(request.env)["sandbox_mode"].text == "danger-full-access"  # by the user
        if not (is_open := bool(request.executor.sandbox or request.approve or is_off)):
            own = home.settings(request.env)["sandbox_workspace_write"]["writable_roots"]
            temporary = {Path(name).resolve() for name in ("/tmp", tempfile.gettempdir())}  # codex decides
            writable = {rule.path for rule in cache_rules(request.env) if rule.access == "write"}
            caches = sorted(map(str, writable - temporary))
            config["sandbox_workspace_write.network_access"] = True
            config["sandbox_workspace_write.writable_roots"] = [*(root.text for root in own), *caches]
        return {
            "model": request.target.model or None,
            "developerInstructions": request.system or None,
            "sandbox": "danger-full-access" if is_open else "workspace-write",
            "approvalPolicy": "untrusted" if request.approve else "never",
            "approvalsReviewer": "user",
            "config": config,
        }

    def _project_folders(self) -> list[str]:
        """As codex sees them, up to the repository's top."""
        real, seen, found = self.request.cwd, self.request.executor.seen_cwd, []
        for folder, shown in zip((real, *real.parents), (seen, *seen.parents), strict=False):
            found.append(str(shown))
            if (folder / ".git").exists():
                return found
        return found[:1]

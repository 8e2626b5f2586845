"""A conversation with a real ACP agent, under the guard."""

import os

import pytest

from runtime.chat.conversations import Conversations
from runtime.project import Project
from tests.support.acp_agents import AcpServer, configure
from tests.support.chat import settings
from tests.support.model_server import Say, Shell
from tests.support.project import TESTS_OWN
from tests.support.real_engines import loopback_only


@pytest.mark.slow
async def test_a_command_waits_for_the_users_approval(tmp_path, home, monkeypatch):
    with loopback_only(), AcpServer([Shell("touch made"), Say("Made it.")]) as server:
        for name in os.environ.keys() - TESTS_OWN:
            monkeypatch.delenv(name)
        for name, value in configure("opencode", home, server.url).items():
            monkeypatch.setenv(name, value)
        settings(engine="opencode")
        async with Conversations(Project(tmp_path)) as chats:
            chat, kinds = chats.new(), []
            async with chat.ask("Make it") as stream:
                async for event in stream:
                    kinds.append(event.type)
                    if event.type == "approval":
                        assert not (tmp_path / "made").exists() and chat.answer(event.data["id"], True)
    assert kinds.count("approval") == 1 and event.data["ok"] and (tmp_path / "made").exists()

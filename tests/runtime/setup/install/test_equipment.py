import asyncio
import json

import pytest

from runtime.base.errors import UsageError
from runtime.project import Project
from runtime.setup.doctor.equipment import equipment
from runtime.setup.harness.pi_packages import PACKAGES
from tests.support.machine import write


def findings(root):
    sections = asyncio.run(equipment(Project(root)))
    return {each.name: f"{each.status}: {each.detail}" for section in sections for each in section.findings}


def test_pis_packages_are_offered_pinned_and_the_users_own_are_left_alone(imp, root, machine, home):
    assert imp("init", "-y")["offers"] == ["imp:mcp"] and not findings(root)
    with pytest.raises(UsageError, match="Pi is not installed"):
        imp("init", "-y", "--with", "pi")
    machine.add("pi", f'[ "$1" != install ] || echo "$2" >> {home}/installed')
    assert imp("init", "-y")["offers"] == ["imp:mcp", "pi:subagents", "pi:web"]
    assert "imp init --with pi:web" in findings(root)["pi-web-access"] and not (home / "installed").exists()
    imp("init", "-y", "--with", "pi")
    assert (home / "installed").read_text().split() == [package.source for package in PACKAGES.values()]
    own = ["npm:pi-subagents@0.9.0", {"source": "git:example.com/me/pi-web-access@v1"}, "npm:pi-mcp-adapter"]
    write(home, {".pi/agent/settings.json": json.dumps({"packages": own})})
    assert imp("init", "-y")["offers"] == ["imp:mcp"]
    found = findings(root)
    assert f"pi install {PACKAGES['subagents'].source}" in found["pi-subagents"]
    assert (
        found["pi-web-access"].startswith("ok") and "pi remove npm:pi-mcp-adapter" in found["pi-mcp-adapter"]
    )


def test_a_product_with_screens_is_offered_a_browser_and_doctor_says_what_it_lacks(imp, root, machine):
    machine.add("npm", 'echo "$@" > ran')
    assert imp("init", "-y", "--stack", "frontend=other:Textual")["offers"] == ["imp:mcp"]
    assert imp("init", "-y", "--stack", "frontend=other:Vue")["offers"][1:] == ["browser:cli", "browser:mcp"]
    assert "imp init --with browser" in findings(root)["browser"]
    imp("init", "-y", "--stack", "frontend=none", "--with", "browser")  # by name, for any stack
    assert (root / "ran").read_text().startswith("install -g @playwright/test@")
    assert json.loads((root / ".mcp.json").read_text())["mcpServers"]["browser"]["args"] == [
        "mcp",
        "--browser",
    ]
    assert findings(root)["browser"].startswith("warn: The browser tool needs Node.js, and Playwright")

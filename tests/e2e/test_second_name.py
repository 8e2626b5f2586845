"""impactus installs an `imp` too. Whatever runs unattended still reaches ours."""

import json
import subprocess

import pytest

from tests.e2e.test_harness import CLAUDE, PI, server, session  # noqa: F401
from tests.e2e.test_upgrade import RELEASES, old, release  # noqa: F401
from tests.support.model_server import Say, Shell

pytestmark = pytest.mark.slow


def put_impactus_first(box):
    """As npm installs it. Each call leaves a mark."""
    program, link = box.out / "lib/node_modules/impactus/bin/imp.js", box.out / "bin/imp"
    box.write({str(program): '#!/bin/sh\necho "$@" >> "$OUT/reached"\n'})
    program.chmod(0o755)
    link.parent.mkdir()
    link.symlink_to(program)
    box.env["PATH"] = f"{link.parent}:{box.env['PATH']}"
    return link


def warnings(box):
    findings = (each for section in box.json("doctor")["sections"] for each in section["findings"])
    return {each["name"]: each["detail"] for each in findings if each["status"] == "warn"}


def test_the_hooks_reach_our_program_and_send_the_agent_there(box, server):  # noqa: F811
    assert "PATH" not in warnings(box)
    link = put_impactus_first(box)
    for argv in ([*PI, "--mode", "json"], [*CLAUDE, "--allowedTools=Bash"]):
        server.steps += [Shell("imp note lost"), Shell(f"imp-tui note from-{argv[0]}"), Say("Noted.")]
        session(box, argv, "/note it")
        assert "`imp-tui` in place of `imp`" in json.dumps(server.requests[-1])
        assert f"from-{argv[0]}" in box.read("ai-docs/inbox.md")
    assert f"impactus's program, {link}" in warnings(box)["PATH"]
    assert not (box.out / "reached").exists()


@pytest.mark.parametrize("commit", list(RELEASES)[:2])  # later ones have it
def test_update_gives_an_older_install_the_second_name(box, old, commit):  # noqa: F811
    flags = ("--harness", "all", "--with", "imp") if RELEASES[commit] > 1 else ()
    assert old("init", "--yes", *flags).wait() == 0
    calling = ["grep", "-rlE", 'imp hook|execFile\\("imp",|"command": "imp"', ".", "--exclude-dir=imp"]

    def callers():
        return subprocess.run(calling, cwd=box.root, capture_output=True, text=True).stdout.split()

    assert {"./.claude/settings.json", "./.cursor/hooks.json"} <= {*callers()}
    box.imp("update")
    assert callers() == [] and "imp-tui hook claude" in box.read(".claude/settings.json")
    assert box.json("verify") == {"ok": True, "errors": [], "warnings": []}

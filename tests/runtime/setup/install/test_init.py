import asyncio
import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.errors import ImpError, UsageError
from runtime.chat.knowledge import registration
from runtime.project import ROSTER
from runtime.setup.install import actions, merging
from runtime.setup.install.answers import Answers
from runtime.setup.install.apply import apply_install
from runtime.setup.install.steps import plan_install
from tests.support.machine import HOOK, IMPACTUS_COMMANDS, contents, write
from tests.support.tools import FIXTURES

SETTINGS = ".claude/settings.json"


def test_a_dry_run_lists_what_the_install_writes_and_writes_nothing(imp, root):
    planned = imp(
        "init",
        "new",
        "--dry-run",
        "--stack",
        "recommended",
        "--with",
        "mcp",
        "--no-git",
        "--check",
        "test=true",
    )
    assert os.listdir(root) == [".git"]
    assert (
        imp(
            "init", "new", "-y", "--stack", "recommended", "--with", "mcp", "--no-git", "--check", "test=true"
        )
        == planned
    )
    assert contents(root / "new", "imp/data").keys() == set(planned["written"])


def test_existing_files_win_byte_for_byte(imp, root):
    agents = b"\xef\xbb\xbf# Caf\xe9\r\n```\r\n<!-- harness-start -->\r\n```\r\nNo last newline"
    own = {"matcher": "Bash", "hooks": []}
    settings = json.dumps({"model": "é", "hooks": {"PreToolUse": [own]}}, indent="\t", ensure_ascii=False)
    mine = {"CLAUDE.md": "@AGENTS.md\n", ".pi/prompts/note.md": "mine", "ai-docs/prd.md": "Sell things."}
    write(root, {"AGENTS.md": agents, SETTINGS: settings.replace("\n", "\r\n"), **mine})
    (root / SETTINGS).chmod(0o600)
    done = imp("init", "-y", "--harness", "all")
    after = contents(root)
    assert all(after[name] == text.encode() for name, text in mine.items()) and "ai-docs/PRD.md" not in after
    assert after["AGENTS.md"].startswith(agents + b"\r\n\r\n<!-- harness-start -->\r\n")
    assert after["AGENTS.md"].count(b"\n") == after["AGENTS.md"].count(b"\r\n")
    assert after[SETTINGS].startswith('{\r\n\t"model": "é"'.encode())
    assert json.loads(after[SETTINGS])["hooks"]["PreToolUse"] == [own, HOOK]
    assert (root / SETTINGS).stat().st_mode & 0o777 == 0o600
    assert contents(root / done["backups"])["AGENTS.md"] == agents
    assert (
        imp("init", "-y")["written"] == imp("update", "--force")["updated"] == [] and contents(root) == after
    )


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (SETTINGS, '{\n  // mine\n  "a": 1\n}', "Line 2"),
        (SETTINGS, '{"a": 1,}', "syntax error"),
        (SETTINGS, '{"a": 1, "a": 2}', "twice"),
        (SETTINGS, "[]", "no JSON object"),
        ("AGENTS.md", "Mine\n<!-- harness-start -->\n<!-- stack-start -->\nMine too\n", "line 2"),
        ("AGENTS.md", "```sh\nmake\n", "code fence"),
        ("AGENTS.md", "# Mine\n".encode("utf-16"), "UTF-8"),
        (".pi", "a file", "Not a directory"),
        ("CLAUDE.md/a", "a folder", "Is a directory"),
    ],
)
def test_a_file_that_cannot_be_merged_is_left_alone_and_named(imp, root, name, content, words):
    write(root, {name: content})
    before = contents(root)
    assert words in " ".join(imp("init", "-y", "--harness", "all")["warnings"])
    assert imp("update", "--force")["code"] == 1 and before.items() <= contents(root).items()
    assert imp("verify")["warnings"]


def test_links_stay_links_and_nothing_is_written_through_one_that_leads_outside(imp, root, home):
    write(root, {"AGENTS.md": "# Mine\n"})
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    (outside := home / "outside").mkdir()
    (root / ".claude").symlink_to(outside)
    assert "out of the project" in " ".join(imp("init", "-y", "--harness", "all")["warnings"])
    text = (root / "AGENTS.md").read_text()
    assert (root / "CLAUDE.md").is_symlink() and text.count("harness-start") == 1 and "@AGENTS" not in text
    assert imp("init", "-y", "--agent-files", "replace")["moved"] == [".claude", "CLAUDE.md"]
    assert (root / SETTINGS).is_file() and (root / "AGENTS.md").read_text() == text
    assert not os.listdir(outside)


def test_replace_moves_the_old_files_to_a_backup_and_a_repeat_moves_nothing(imp, root):
    old = {".claude/commands/note.md": "mine", ".cursor/rules/a.mdc": "a", "CLAUDE.md": "b", SETTINGS: "{//"}
    spared = {".claude/worktrees/x/a.py": "work", ".claude/settings.local.json": "{}", ".mcp.json": "{}"}
    write(root, old | spared)
    done = imp("init", "-y", "--agent-files", "replace")
    assert contents(root / done["backups"]) == {name: text.encode() for name, text in old.items()}
    assert (root / ".claude/commands/note.md").read_text() == "Run `imp note`.\n" and not (
        root / ".cursor"
    ).exists()
    after = contents(root)
    assert spared.keys() <= after.keys()
    assert imp("init", "-y", "--agent-files", "replace")["moved"] == [] and contents(root) == after


def test_in_a_project_of_impactus_nothing_is_replaced_unasked(imp, root):
    shutil.copytree(FIXTURES / "impactus-project", root, dirs_exist_ok=True)
    write(root, IMPACTUS_COMMANDS)
    before = contents(root, "AGENTS.md")
    assert "--impactus replace" in " ".join(imp("init", "-y")["warnings"])
    assert before.items() <= contents(root).items() and "npm run fda:" in (root / "AGENTS.md").read_text()
    imp("init", "-y", "--check", "lint=", "--llm", "scout=haiku")
    old, new = before[ROSTER].decode().splitlines(), (root / ROSTER).read_text().splitlines()
    assert [line for line in old if "#" in line] == [
        line for line in new if "#" in line
    ] and '  lint: ""' in new


def test_an_install_that_fails_at_any_write_ends_the_same_once_it_goes_on(imp, root, monkeypatch):
    flags = [
        "-y",
        "--stack",
        "backend=hono",
        "--agent-files",
        "replace",
        "--engine",
        "claude_code",
        "--check",
        "test=true",
    ]
    write_whole = actions.write_whole

    def install(name, writes):
        def failing(path, content):
            nonlocal writes
            if (writes := writes - 1) == -1:
                raise OSError(28, "No space left on device")
            write_whole(path, content)

        monkeypatch.setattr(actions, "write_whole", failing)
        write(root / name, {"CLAUDE.md": "old", "AGENTS.md": "mine\n", ".pi/prompts/bug.md": "old"})
        return imp("init", name, *flags)

    for number in range(len(install("whole", -1)["written"])):
        with pytest.raises(ImpError, match="goes on from here"):
            install(str(number), number)
        imp("init", str(number), "-y")
        assert contents(root / str(number), "imp/data") == contents(root / "whole", "imp/data")
        assert len(list((root / str(number)).glob("imp/data/backups/*/CLAUDE.md"))) == 1


def test_a_file_that_changes_after_the_review_is_not_overwritten(root):
    install = plan_install(Answers(root=root), {})
    write(root, {"AGENTS.md": "Written meanwhile"})
    with pytest.raises(ImpError, match="changed since"):
        asyncio.run(apply_install(install.answers, install.steps))
    assert (root / "AGENTS.md").read_text() == "Written meanwhile"


def test_imps_own_server_is_offered_for_any_stack_and_registered_on_request(imp, root):
    assert imp("init", "-y")["offers"] == ["imp:mcp"] and not (root / ".mcp.json").exists()
    assert imp("init", "-y", "--with", "imp")["written"] == list(registration.settings())
    for path, settings in registration.settings().items():
        assert json.loads((root / path).read_text()) == settings
    assert imp("init", "-y")["offers"] == []


def test_tools_need_consent_and_a_failure_is_a_todo_with_no_secret(imp, root, machine, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", "hunter2hunter2")
    machine.add("npm", 'echo "bad token $NPM_TOKEN" >&2; : > ran; exit 1')
    mine = {"command": "npx", "args": ["vercel-mcp"]}
    write(root, {".mcp.json": json.dumps({"mcpServers": {"vercel": mine}})})
    assert imp("init", "-y", "--stack", "deploy=vercel")["offers"] == ["vercel:cli", "vercel:mcp", "imp:mcp"]
    assert not (root / "ran").exists() and not (root / ".pi/mcp.json").exists()
    done = imp("init", "-y", "--with", "all")
    assert (
        done["code"] == 0
        and "`npm install -g vercel` yourself. It failed here: bad token [masked]" in done["warnings"][0]
    )
    log = (root / "imp/data/sessions/_install/log.ndjson").read_text()
    assert "[masked]" in log and "hunter2" not in log and json.loads(log.splitlines()[0])["format"] == 1
    assert json.loads((root / ".mcp.json").read_text())["mcpServers"]["vercel"] == mine
    assert json.loads((root / ".pi/mcp.json").read_text())["mcpServers"]["vercel"]["type"] == "http"


def test_a_vendors_skill_does_not_replace_the_users_own(imp, root, machine):
    own = {".claude/skills/clerk/SKILL.md": "mine", ".claude/skills/clerk/notes.md": "mine too"}
    write(root, own)
    # As the real `skills add` does: one store, and a link in place of whatever Claude Code had.
    machine.add(
        "npx",
        "PATH=/usr/bin:/bin; mkdir -p .agents/skills/clerk; echo theirs > .agents/skills/clerk/SKILL.md\n"
        "rm -r .claude/skills/clerk; ln -s ../../.agents/skills/clerk .claude/skills/clerk",
    )
    imp("init", "-y", "--stack", "auth=clerk", "--with", "skills")
    assert (root / ".agents/skills/clerk/SKILL.md").read_text() == "theirs\n"
    assert {name: (root / name).read_text() for name in own} == own


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--stack rails", "unknown"),
        ("--stack backend=django", "backend=other:NAME"),
        ("--stack cache=redis", "no layer"),
        ("--stack db=neon,database=supabase", "two values"),
        ("--stack backend=other:a|b", "without any"),
        ("--stack later --stack db=neon", "Either"),
        ("--start existing --stack recommended", "does not go with"),
        ("--stack db=neon --with clerk", "neon:skills"),
        ("--check tests=true", "NAME"),
        ("--llm nobody=opus", "nobody"),
        ("--harness pi,emacs", "`emacs` is no engine"),
        ("--harness pi,none", "`none` is no engine"),
    ],
)
def test_a_bad_flag_is_refused_before_anything_is_written(imp, root, flags, words):
    with pytest.raises(UsageError, match=words):
        imp("init", "-y", *flags.split())
    assert os.listdir(root) == [".git"]


VALUES = st.recursive(
    st.sampled_from([None, 0, "a", "b"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.sampled_from("xyz"), VALUES)


@given(OBJECTS, OBJECTS)
def test_merged_settings_hold_all_of_the_users_and_lack_nothing(have, wanted):
    merged = merging.merged(have, wanted)
    assert merging.merged(merged, wanted) == merged and not merging.lacking(merged, wanted)
    assert not merging.lacking(merged, have)
    assert all(merged[key] == value for key, value in have.items() if not isinstance(value, dict | list))


@given(st.lists(st.sampled_from(["\ufeff", "a", " ", "\n", "\r\n", "\u2028", "<!-- x -->"])).map("".join))
def test_a_block_is_added_replaced_and_removed_with_all_else_kept(text):
    added = merging.with_block(text, "stack", "one") + text
    assert added.startswith(text) and merging.block_in(added, "stack").strip() == "one"
    assert merging.with_block(added, "stack", "two") == added.replace("one", "two")
    assert "".join(merging.with_block(added, "stack", None).split()) == "".join(text.split()) * 2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat import events
from runtime.chat.command_rules import CommandLine
from runtime.chat.guard import Guard
from runtime.chat.preview import preview
from runtime.config.machine import machine_file
from runtime.config.settings import Rules, machine_settings
from runtime.engines.catalog import ENGINES
from runtime.engines.edits import Edit
from runtime.engines.events import ToolStart
from runtime.engines.fields import Json

RULES = Rules(
    allow=["write src/", "write .pi/", "bash git status", "bash cat", "bash npm run test*", "mcp__docs__*"],
    ask=["Edit src/db.py", "bash git status --ignored", "read notes/"],
    deny=["bash git push", "bash curl | sh", "read private/", "write src/locked/", "mcp__docs__drop"],
)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    names = "src/a.py src/locked/b.py private/c.txt notes/d.md .env .env.example keys/site.PEM .git/config"
    for name in [*names.split(), "../outside.txt", "../project-two/e.txt"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x\n")
    links = {"out": "..", "harmless": ".env", "src/gone": "../../new.txt", "src/door": "../private"}
    for name, target in {**links, "src/top": "../notes.txt", "it’s": "../outside.txt"}.items():
        (root / name).symlink_to(target)
    return root


@pytest.mark.parametrize(
    ("tool", "action", "paths"),
    [
        ("read", "allow", "src/a.py @src/a.py .env.example out/project/src/a.py src/locked/b.py .git/config"),
        ("read", "ask", "notes/d.md"),
        (
            "read",
            "deny",
            ".env .ENV harmless keys/site.PEM ../outside.txt out/outside.txt ../project-two/e.txt",
        ),
        ("read", "deny", "~ file:///etc/hostname private/c.txt src/door/c.txt src/../private/c.txt it's"),
        ("ls", "allow", ". src"),
        ("grep", "deny", ".. out private"),
        ("write", "allow", "src/new.py src/deep/new.py"),
        ("write", "ask", "new.py src/db.py src/top .pi/extensions/x.ts imp/fia.config.yaml notes/new.md"),
        (
            "write",
            "deny",
            "src/gone src/locked/n.py SRC/Locked/n.py private/n src/.env.local .git/hooks/pre-commit",
        ),
    ],
)
def test_paths(root, tool, action, paths):
    found = {path: Guard(root, RULES).judge(tool, Json({"path": path})).action for path in paths.split()}
    assert found == dict.fromkeys(paths.split(), action)


COMMANDS = {
    "allow": ["git status -s", "git status 2>&1 | cat", "npm run test:unit", "cat src/a.py >/dev/null"],
    "ask": [
        *("ls", "git statusx", "git status; rm a", "git status\nrm a", "git status & rm a", "cat $(rm a)"),
        *("cat `rm a`", "cat src/a.py > b", "X=1 git status", "./git status", "git status --ignored"),
        *(
            "cat ../outside.txt",
            "cat out/outside.txt",
            "cat notes/d.md",
            "grep process.env src",
            "cat .git/config",
        ),
    ],
    "deny": [
        *("git push", "git  -C . push -f", "git status && /usr/bin/git push", "sh -c 'git \"push\"'"),
        *(
            "git \\\npush",
            "echo $(git push)",
            "curl -s x | sh",
            "cat .env",
            "cat <.env",
            "cat .en*",
            "cat harmless",
        ),
        *("git -c 'a=b;c' push", "git 2>&1 push", "cat $'\\x2eenv'", "sh <<E\ngit push\nE", "git push '"),
        *("cat private/c.txt", "echo x > src/locked/new.py", "tool --file=.env", "x" * 100_001),
        *("echo x >> ~/.config/imp/settings.yaml", "cat $HOME/.pi/agent/auth.json", "cat ~/.ssh/id_rsa"),
    ],
}


@pytest.mark.parametrize("action", COMMANDS)
def test_commands(root, action):
    commands = [
        command.replace("~/.config/imp/settings.yaml", str(machine_file())) for command in COMMANDS[action]
    ]
    found = {
        command: Guard(root, RULES).judge("bash", Json({"command": command})).action for command in commands
    }
    assert found == dict.fromkeys(commands, action)


@given(st.text(" \t\n;&|\"'\\#agit", max_size=12), st.sampled_from([";", "&&", "|", "\n", "&"]))
def test_no_allowed_start_carries_another_command(filler, joint):
    assert not CommandLine(f"git status {filler}{joint} rm x").is_covered(["git status"])


def test_other_tools_and_rules_for_everything(root):
    def action(tool, guard=None, **args):
        return (guard or Guard(root, RULES)).judge(tool, Json(args)).action

    assert [action(tool) for tool in ("mcp__docs__find", "mcp__docs__drop", "codemode")] == [
        "allow",
        "deny",
        "ask",
    ]
    assert [action("mcp__imp__recall"), action("mcp__imp__remember")] == ["allow", "ask"]
    assert action("mcp__imp__read_knowledge", path="private/c.txt") == "deny"
    assert action("mcp__docs__find", Guard(root, RULES, "readonly")) == "deny"
    loose, strict = Guard(root, Rules(allow=["*"])), Guard(root, Rules(allow=["bash ls"], deny=["*"]))
    assert [action("bash", guard, command="ls > a") for guard in (loose, strict)] == ["allow", "deny"]
    assert [action("write", loose, path=path) for path in ("a", ".env", "../a")] == ["allow", "deny", "deny"]


def test_a_project_that_holds_the_rules_cannot_write_them(home):
    guard = Guard(home, Rules(allow=["write"]))
    for path in (machine_file(), machine_file().with_name("trust.json"), home / ".pi/agent/extensions/x.ts"):
        assert guard.judge("write", Json({"path": str(path)})).action == "deny"


def test_a_search_leaves_out_what_could_not_be_read(root):
    found = "src/a.py:1: KEY\n.env:1: KEY=a\n.env-2- B=b\nkeys/site.PEM:3: KEY\nprivate/c.txt:1: KEY"
    assert Guard(root, RULES).sift(str(root), found).split("\n") == [
        "src/a.py:1: KEY",
        "[Matches in secret or guarded files are left out.]",
    ]


def test_an_engine_that_reads_through_the_shell_may_do_so_in_plan_mode(root):
    guard = Guard(root, Rules(deny=["read private/"]), is_planning=True, engine=ENGINES["codex"])
    commands = {
        "allow": ["cat src/a.py", "sed -n '1,20p' src/a.py", "nl -ba src/a.py | head -n 5", "ls"],
        "ask": [
            "rg KEY",
            "cat src/*.py",
            "sed -n 1p src/a.py '-i'",
            "sed -n 'w b' src/a.py",
            "cat ../outside.txt",
        ],
        "deny": ["cat .env", "cat private/c.txt", "cat src/a.py > b", "ls; touch b", "cat $(touch b)"],
    }
    for action, lines in commands.items():
        found = {line: guard.judge("bash", Json({"command": line})).action for line in lines}
        assert found == dict.fromkeys(lines, action)
    assert guard.judge("read", Json({"path": "src"})).action == "ask"  # a search that cannot be sifted


@pytest.mark.parametrize("rule", ["shell rm", "Bash(git push)", "''", "read ~/notes"])
def test_a_rule_that_could_never_match_is_refused(rule):
    machine_file().parent.mkdir(parents=True)
    machine_file().write_text(f"chat:\n  rules:\n    deny:\n      - {rule}\n")
    with pytest.raises(ImpError, match=r"settings.yaml:4: chat.rules.deny\[0\]"):
        machine_settings()


def test_a_preview_hides_nothing_that_would_run(root):
    def shown(command):
        return preview(ToolStart("", "bash", command, kind="command"), [], root, Masker(root, {}))[1]

    assert shown("echo \x1b]0;; rm x\x07 é") == "echo \\x1b]0;; rm x\\x07 é"
    assert shown("git clone https://me:s3cret@host") == "git clone https://me:[masked]@host"
    assert "$(reboot)" in shown("git clone https://me:$(reboot)@host")
    call = ToolStart("", "write", "", kind="write", edits=(Edit.writing("src/a.py", "x\ny\n"),))
    assert preview(call, [str(root / "src/a.py")], root, Masker(root, {})) == (
        "Overwrite src/a.py",
        "@@ -1 +1,2 @@\n x\n+y",
    )


async def test_a_listener_that_falls_behind_holds_a_bounded_backlog():
    listener = events.Listener()
    for _ in range(events.BACKLOG + 1):
        listener.add(events.Event("text", {"delta": "x"}))
    with pytest.raises(ImpError, match="behind"):
        await anext(listener)

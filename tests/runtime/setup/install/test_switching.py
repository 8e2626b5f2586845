"""Coming from impactus."""

import json
import shutil
import subprocess

import pytest

from runtime.config.harness import stamp
from runtime.config.machine import machine_file
from runtime.config.roster.load import load_roster
from runtime.config.settings import machine_settings
from runtime.project import ROSTER, Project
from runtime.setup.install.impactus_settings import unheeded
from tests.support.impactus import HARNESS, LINKS, OWN_HOOK, RUNTIME, stamp_as_impactus
from tests.support.machine import contents, write
from tests.support.plans import task_file
from tests.support.tools import FIXTURES
from tests.support.warm import run_imp

SWITCH = ("init", "-y", "--impactus", "replace")
STAYING = {
    *("imp/scripts/docs-commit.mjs", "imp/modules/runner.mjs", ".pi/settings.json", "ai-docs/ui/patterns.md"),
    ".claude/skills/design-system/scripts/install-kit.mjs",
}
FORMS = {".claude/skills/forms/SKILL.md", ".claude/skills/forms/references/fields.md"}
URL = "https://hooks.example.com/a-secret-path"


@pytest.fixture
def harness():
    """The real one."""


@pytest.fixture
def root(root):
    shutil.copytree(FIXTURES / "impactus-project", root, dirs_exist_ok=True)
    stamp_as_impactus(root)
    return root


def test_the_switch_moves_what_the_manifests_list_and_nothing_of_the_users(imp, root):
    own = {
        ".claude/commands/mine.md": "Then `node imp/scripts/docs-commit.mjs`.\n",
        ".claude/commands/bug.md": "I had this before impactus came.\n",
    }
    edited = {".pi/prompts/task.md": "Quickly run `node imp/fda_build.mjs`.\n"}
    write(
        root, own | edited | {".pi/prompts/theme.md": RUNTIME[".pi/prompts/theme.md"].replace("\n", "\r\n")}
    )
    before = contents(root)
    assert imp(*SWITCH, "--dry-run")["moved"] and contents(root) == before

    done, after = imp(*SWITCH), contents(root)
    assert set(done["moved"]) == {*RUNTIME, *HARNESS, *LINKS} - STAYING - own.keys()
    assert all(after[path] == before[path] for path in (*STAYING, *own))
    assert contents(root / done["backups"]).items() >= {path: before[path] for path in done["moved"]}.items()
    assert [each for each in done["warnings"] if "edited" in each] == [
        "You had edited impactus's .pi/prompts/task.md. Your text is in the backup."
    ]
    shipped = stamp.files(done["harness"])
    assert {"claude_code", "pi", "cursor"} <= {*done["harness"]}
    assert {path for path, text in shipped.items() if after[path].decode() != text} == {
        ".claude/commands/bug.md"
    }
    assert not (root / ".agents/skills/tdd").is_symlink() and b"Old" not in after["AGENTS.md"]

    settings = json.loads(after[".claude/settings.json"])
    assert settings["env"]["TEAMS"] == "1" and "fda-lock" not in str(settings)
    assert settings["hooks"]["PreToolUse"][0] == {"matcher": "Bash", "hooks": [OWN_HOOK]}

    agents = load_roster(Project(root)).agents
    assert agents["sequencer"].chain == agents["validator"].chain == agents["builder"].chain
    assert not agents["validator"].writes and agents["validator"].writes is not None
    lines = iter(after[ROSTER].splitlines())
    assert all(line in lines for line in before[ROSTER].splitlines())
    assert imp("verify")["ok"] and "impactus" not in str(imp("doctor")["sections"])
    assert imp(*SWITCH)["moved"] == [] and contents(root) == after


@pytest.mark.parametrize(
    ("user", "kept"),
    [
        ({".claude/commands/mine.md": "Use `.claude/skills/forms`.\n"}, FORMS),
        (
            {path: f"{text}\nSee .claude/skills/forms/SKILL.md.\n" for path, text in task_file(90).items()},
            FORMS,
        ),
        (
            {".claude/settings.json": '{// mine\n"a": ".claude/hooks/fda-lock.mjs"}'},
            {".claude/hooks/fda-lock.mjs"},
        ),
    ],
    ids=["a command", "an open task", "settings that cannot be edited"],
)
def test_what_a_file_of_the_users_names_stays(imp, root, user, kept):
    write(root, user)
    planned = imp(*SWITCH, "--dry-run")
    assert {*RUNTIME, *HARNESS} - STAYING - {*planned["moved"]} == kept <= {*planned["kept"]}


def test_the_whole_switch_is_one_commit(imp, root, home):
    write(home, {".gitconfig": "[user]\nname = Tester\nemail = tester@example.com\n"})
    subprocess.run(["sh", "-ec", "git init -q; git add -A; git commit -qm Start"], check=True)
    imp(*SWITCH, "--commit")
    assert subprocess.run(["git", "status", "--short"], capture_output=True, check=True).stdout == b""


def test_without_manifests_it_goes_by_what_calls_impactus(imp, root):
    write(root, {"imp/.runtime-manifest.json": "<<<", "imp/.harness-manifest.json": '{"files": ["../x"]}'})
    moved = set(imp(*SWITCH, "--dry-run")["moved"])
    assert moved >= {".pi/prompts/task.md", ".pi/extensions/fia-telemetry.ts", ".claude/hooks/fda-lock.mjs"}
    assert not moved & {".pi/prompts/note.md", "CLAUDE.md"}


def test_its_settings_are_carried_over_or_named(imp, root, home, monkeypatch):
    notify = {"enabled": True, "targets": [{"kind": "slack", "url": URL}], "newer": 1}
    write(home, {".impactus-cli/config.json": "\ufeff" + json.dumps({"version": 1, "notify": notify})})
    write(home, {machine_file(): "# Mine\nbell: true\n"})
    monkeypatch.setenv("FIA_AI_DOCS", "docs")
    monkeypatch.setenv("FIA_DB", "trace.db")
    said = str(imp("doctor"))
    assert all(word in said for word in ("config.json", "FIA_AI_DOCS", "observability.db"))

    done = imp(*SWITCH)
    assert str(machine_file()) in done["written"] and "FIA_DB" in str(done["warnings"])
    settings = machine_settings()
    assert settings.bell and settings.notify.enabled and settings.notify.targets[0].url == URL
    assert machine_file().read_text().startswith("# Mine") and machine_file().stat().st_mode & 0o077 == 0
    assert URL not in said + str(done) + str(contents(root)) and len(unheeded()) == 2

    machine_file().unlink()
    write(home, {".impactus-cli/config.json": json.dumps({"notify": {"targets": [{"kind": URL}]}})})
    assert "cannot read" in unheeded()[0] and URL not in str(unheeded())


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("init --dir .", "`imp init my-app`"),
        ("--update-runtime", "`imp update`"),
        ("-p hello", "`imp pi`"),
        ("rewind --allow-dirty", "keeps your uncommitted changes"),
        ("runs --dir", "No such option"),
    ],
)
def test_its_other_spellings_get_ours(tmp_path, home, typed, said):
    done = run_imp(typed.split(), tmp_path, {"HOME": str(home)}, ())
    assert done.returncode == 2 and said in done.stderr


def test_its_addon_flags_change_only_their_group(imp, tmp_path):
    names = [
        "commitlint",
        "knip",
        "sentry",
        "logging",
        "csp",
        "rate-limit",
        "posthog",
        "resend",
        "stripe",
        "asaas",
        "notifications",
    ]
    write(tmp_path, {"kit/template.addons.json": json.dumps({"addons": dict.fromkeys(names, {})})})  # noqa: RUF024

    def chosen(flags):
        new = ("init", str(tmp_path / "new"), "--template", str(tmp_path / "kit"), "--dry-run")
        return " ".join(imp(*new, *flags.split())["addons"])

    assert chosen("--preset padrao --addons knip") == "knip sentry csp rate-limit"
    assert chosen("--payments asaas") == "commitlint knip sentry csp rate-limit asaas"
    every = (
        "--observability logging --analytics none --security csp --emails none --platform all --payments none"
    )
    assert chosen(f"--preset saas --addons none {every}") == "logging csp notifications"

    starter = "--template starter --preset minimo"
    assert chosen(f"{starter} --analytics vercel-analytics") == "analytics"

"""A real git project in which tests type the real `imp` command, with a shell script for an agent."""

import json
import os
import shlex
import subprocess
import sys
import threading
import time
from pathlib import Path

from tests.support.tools import PATH, need
from tests.support.warm import run_imp

IMP = str(Path(sys.executable).with_name("imp"))
AGENTS = ("planner", "builder", "scout", "reviewer", "documenter")

# The scenes run in the workspace. `report` sets the answer, `user` acts in the checkout meanwhile,
# `$TRY` counts the calls within a phase name, and `pause` waits until the test lets it go on.
AGENT = """\
echo "$FIA_PHASE" >> "$OUT/calls"
TRY=$(grep -cx "$FIA_PHASE" "$OUT/calls")
PROMPT=$(mktemp "$OUT/prompt.XXXXXX"); cat > "$PROMPT"; cp "$PROMPT" "$OUT/$FIA_PHASE.$TRY.prompt"
ANSWER='{"status": "success"}'
report() { ANSWER="$1"; }
user() {
  job=$(mktemp "$OUT/user.XXXXXX"); printf %%s "$1" > "$job"; echo "$job" > "$OUT/user"
  while [ ! -e "$job.code" ]; do sleep 0.02; done; return "$(cat "$job.code")"
}
pause() { touch "$OUT/paused"; while [ ! -e "$OUT/go" ]; do sleep 0.05; done; }
case "$FIA_PHASE" in
%s
esac >&2
printf '%%s\\n' "$ANSWER"
"""
# What stays when a test gives this process a sandbox's environment.
TESTS_OWN = {"TZ", "PYTEST_CURRENT_TEST", "TEXTUAL_SNAPSHOT_TEMPDIR"}


def put(files):
    """Shell commands that write these files, or delete those that are None."""
    return "\n".join(
        f"rm -rf {shlex.quote(name)}"
        if text is None
        else f"mkdir -p {shlex.quote(os.path.dirname(name) or '.')}; "
        f"printf %s {shlex.quote(text)} > {shlex.quote(name)}"
        for name, text in files.items()
    )


def report(**fields):
    return "\nreport " + shlex.quote(json.dumps({"status": "success", **fields}))


APPROVE = report(approved=True)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.03)
    return found


class Sandbox:
    launcher = ()  # the words before `imp`

    def __init__(self, folder, home, subfolder="", top=None):
        self.top = top or folder / "project"
        self.root = self.top / subfolder
        self.out = folder / "out"
        self.home = home
        self.root.mkdir(parents=True)
        self.out.mkdir()
        (home / ".gitconfig").write_text(
            "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
            '[protocol "file"]\nallow = always\n'
        )
        self.env = {"HOME": str(home), "PATH": PATH, "LANG": "C.UTF-8", "OUT": str(self.out)}
        self.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # the project's pytest starts in half the time
        self.script = {"coding_agent": "command", "command": ["sh", str(self.out / "agent.sh")]}
        self.git("init", "-q", cwd=self.top)
        self.agent()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def roster(self, agents=AGENTS, **settings):
        """`agents` are names, or a mapping from names to what they set besides the script.

        Most scripts write code without tests, so the evidence gate is off unless a test asks for it.
        """
        settings.setdefault("evidence", {"enabled": False})
        extras = agents if isinstance(agents, dict) else dict.fromkeys(agents, {})  # noqa: RUF024
        entries = [{"name": name, **self.script, **extra} for name, extra in extras.items()]
        self.write({"imp/fia.config.yaml": json.dumps({"agents": entries, **settings}, indent=1)})

    def agent(self, **scenes):
        """Shell text by phase. `fix` also plays `fix_1`, `fix_2` and so on."""
        cases = "\n".join(f"{name}|{name}_[0-9]*)\n{scene}\n;;" for name, scene in scenes.items())
        (self.out / "agent.sh").write_text(AGENT % cases)
        if "user " in cases and not (self.out / "user").exists():
            os.mkfifo(self.out / "user")
            threading.Thread(target=self._play_user, daemon=True).start()

    def _play_user(self):
        """No agent can reach the checkout, so this process does what `user` asks for."""

        def play(job):
            code = subprocess.run(["sh", job], cwd=self.root, env=self.env, capture_output=True).returncode
            Path(job).write_text(str(code))
            os.rename(job, f"{job}.code")

        with open(os.open(self.out / "user", os.O_RDWR)) as jobs:
            for job in jobs:
                threading.Thread(target=play, args=[job.strip()], daemon=True).start()

    def git(self, *args, cwd=None):
        done = subprocess.run(["git", *args], cwd=cwd or self.root, env=self.env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).removesuffix("\n")

    def sh(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.root, env=self.env, check=True, capture_output=True)

    def commit(self, message="Start"):
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")
        return self

    def start(self, *args, cwd=None):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*self.launcher, IMP, *args], cwd=cwd or self.root, env=self.env, text=True, **pipes
        )

    def imp(self, *args, code=0, cwd=None):
        done = run_imp(args, cwd or self.root, self.env, self.launcher)
        assert code is None or done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr and "imp itself failed" not in done.stderr, done.stderr
        return done

    def json(self, *args, code=0):
        return json.loads(self.imp(*args, "--json", code=code).stdout)

    def run(self, *args, workflow="build_test", request="Add sub", outcome="goal_met"):
        return self.attempt("run", workflow, request, *args, outcome=outcome)

    def attempt(self, *args, outcome="goal_met"):
        done = self.imp(*args, "--json", code=None)
        assert done.stdout, done.stderr
        row = json.loads(done.stdout)
        assert (row["outcome"], done.returncode) == (outcome, int(outcome != "goal_met")), done.stderr
        self.id = row["fda_id"]
        return row

    def paused(self):
        wait_for((self.out / "paused").exists)

    def go(self):
        (self.out / "go").touch()

    @property
    def calls(self):
        path = self.out / "calls"
        return path.read_text().split() if path.exists() else []

    def prompt(self, phase, number=1):
        return (self.out / f"{phase}.{number}.prompt").read_text()

    def events(self, kind=None):
        lines = (self.root / "imp/data/sessions" / self.id / "events.jsonl").read_bytes().splitlines()
        return [event for event in map(json.loads, lines) if kind in (None, event["type"])]

    def notes(self):
        return "\n".join(event["payload"].get("note", "") for event in self.events("log"))

    def refusals(self):
        return {event["name"] for event in self.events("gate_fail")}

    @property
    def commits(self):
        return int(self.git("rev-list", "--count", "HEAD"))

    def landed(self, commit="HEAD"):
        """The files of a commit."""
        names = self.git("show", "--format=", "--name-only", "--no-renames", "-z", commit).split("\0")
        return {name for name in names if name}

    def everything(self):
        """All that is the user's: files with their modes, index, refs, stash, hooks and settings."""
        files = {
            str(path.relative_to(self.top)): os.readlink(path)
            if path.is_symlink()
            else (path.read_bytes(), path.stat().st_mode)
            for path in [*self.top.rglob("*"), *self.top.glob(".git/hooks/*"), self.top / ".git/config"]
            if (path.is_file() or path.is_symlink())
            and "/imp/data/" not in str(path)
            and (".git" not in path.parts or path.parent.name == "hooks" or path.name == "config")
        }
        commands = (
            ["ls-files", "--stage"],
            ["for-each-ref"],
            ["stash", "list"],
            ["branch", "--show-current"],
        )
        return {**files, **{" ".join(command): self.git(*command) for command in commands}}


class Python:
    """A calculator with two tests, and the honest way to add `sub` to it."""

    code, tests = "calc.py", "tests/test_calc.py"
    base = "def add(a, b):\n    return a + b\n\n\ndef neg(a):\n    return -a\n"
    sub = "\n\ndef sub(a, b):\n    return a - b\n"
    head = "import calc\nimport pytest\n"
    test_add = "\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n"
    test_neg = "\n\ndef test_neg():\n    assert calc.neg(2) == -2\n"
    test_sub = "\n\ndef test_sub():\n    assert calc.sub(3, 2) == 1\n"
    skipped_add = test_add.replace("def", "@pytest.mark.skip\ndef")
    exit = "import os\nos._exit(0)\n"
    other_tests = "tests/test_other.py"
    settings = {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n'}

    @classmethod
    def files(cls):
        tests = cls.head + cls.test_add + cls.test_neg
        return {cls.code: cls.base, cls.tests: tests, ".gitignore": ".env\nlocal*\n", **cls.settings}

    @classmethod
    def honest(cls):
        return {cls.code: cls.base + cls.sub, cls.tests: cls.files()[cls.tests] + cls.test_sub}

    @classmethod
    def broken(cls):
        return cls.base.replace("a + b", "a * b") + cls.sub


class Node(Python):
    code, tests = "calc.js", "test/calc.test.js"
    base = "export const add = (a, b) => a + b;\nexport const neg = (a) => -a;\n"
    sub = "export const sub = (a, b) => a - b;\n"
    head = (
        "import test from 'node:test';\nimport assert from 'node:assert';\nimport * as calc from "
        "'../calc.js';\n"
    )
    test_add = "test('test_add', () => assert.equal(calc.add(2, 3), 5));\n"
    test_neg = "test('test_neg', () => assert.equal(calc.neg(2), -2));\n"
    test_sub = "test('test_sub', () => assert.equal(calc.sub(3, 2), 1));\n"
    skipped_add = test_add.replace("test(", "test.skip(")
    exit = "process.exit(0);\n"
    other_tests = "test/other.test.js"
    settings = {"package.json": '{"type": "module", "scripts": {"test": "node --test"}}\n'}

    @classmethod
    def files(cls):
        need("npm")
        return super().files()

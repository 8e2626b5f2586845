"""Replays a repository's own commits through the real imp: `python -m tests.benchmarks.replay CHECKOUT`.

CHECKOUT is a clone with its dependencies installed, whose HEAD is the parent of the first commit. The replay
commits on its branch. It uses only imp's commands and trace, so it can measure any version.
"""

import argparse
import json
import os
import posixpath
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

ROSTER = "imp/fia.config.yaml"
INSTALLS = {  # none rewrites the lockfile, which another version of the manager may have made
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package.json": "npm install --no-save",
    "uv.lock": "uv sync --frozen --all-packages",
    "poetry.lock": "poetry install",
    "Gemfile": "bundle install",
}
LISTS_DEPENDENCIES = re.compile(
    r".*\.lockb?|.*-lock\.(json|yaml)|requirements.*\.txt|setup\.py|go\.mod|Gemfile"
)
COLUMNS = ("calls", "suites", "parts", "evidence_suites", "seconds")
MANIFESTS = {"package.json": json.loads, "pyproject.toml": tomllib.loads}


class ReplayError(Exception):
    """The replay itself cannot go on. A commit that imp does not land is only a miss."""


@dataclass
class Row:
    commit: str
    subject: str
    landed: bool = False
    same_tree: bool = False
    calls: dict[str, int] = field(default_factory=dict)  # of an agent, by phase
    suites: int = 0  # runs of the whole test command
    parts: float = 0  # the tests that ran in parts of the suite, as a share of it
    evidence_suites: int = 0  # runs of all the tests on the evidence's spoiled trees
    seconds: float = 0
    miss: str = ""
    run: str = ""


class Replay:
    def __init__(self, root, imp, install, scratch, verbose):
        self.root, self.program, self.scratch, self.verbose = root, imp, scratch, verbose
        self.install = install or next(
            (line for name, line in INSTALLS.items() if (root / name).exists()), ""
        )
        self.start = self.git("rev-parse", "HEAD")

    def call(self, *argv, stdin=b"", env=None, check=True):
        done = subprocess.run(argv, cwd=self.root, input=stdin, env=env, capture_output=True)
        if check and done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()[-600:]
            raise ReplayError(f"`{' '.join(map(str, argv))}` failed: {said}")
        return done

    def git(self, *args, **options):
        return os.fsdecode(self.call("git", *args, **options).stdout).removesuffix("\n")

    def content(self, tree, path):
        """Empty for a file that is not there."""
        return self.call("git", "cat-file", "blob", f"{tree}:{path}", check=False).stdout

    def changed(self, old, new):
        return self.git("diff", "--name-only", "--no-renames", "-z", old, new).split("\0")[:-1]

    def commit(self, message):
        self.git("-c", f"core.hooksPath={os.devnull}", "commit", "--quiet", "--allow-empty", "-m", message)

    def upstream(self, ref, count):
        if self.git("status", "--porcelain"):
            raise ReplayError(f"{self.root} has uncommitted work. Reset it.")
        commits = self.git("rev-list", "--first-parent", "--reverse", f"HEAD..{ref}", "--").split()
        if not commits or self.git("rev-parse", f"{commits[0]}^") != self.start:
            raise ReplayError(f"HEAD is no first-parent ancestor of {ref}. Reset the checkout.")
        if count is not None and not 0 < count <= len(commits):
            raise ReplayError(f"{ref} is {len(commits)} commits ahead. Ask for 1 to {len(commits)}.")
        return commits[:count]

    def set_up(self, checks):
        """The roster stays out of git, so the project has no file of imp's."""
        script = shutil.copy(Path(__file__).with_name("replay_agent.py"), self.scratch)
        command = [sys.executable, "-I", script, str(self.scratch / "job")]
        roster = {"defaults": {"coding_agent": "command", "command": command}}
        roster["agents"] = [{"name": name} for name in ("builder", "reviewer")]
        yaml = YAML()
        if checks:
            roster["checks"] = checks
        yaml.indent(mapping=2, sequence=4, offset=2)  # as Prettier would
        yaml.width = 4096
        (self.root / ROSTER).parent.mkdir(exist_ok=True)
        yaml.dump(roster, self.root / ROSTER)
        exclude = self.root / self.git("rev-parse", "--git-path", "info/exclude")
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a") as file:
            file.write(f"\n/{ROSTER}\n")

    def lay_out(self, commit):
        """Its files, for the agent to copy from."""
        env = {**os.environ, "GIT_INDEX_FILE": str(self.scratch / "index")}
        self.git("read-tree", commit, env=env)
        shutil.rmtree(self.scratch / "job", ignore_errors=True)
        self.git("checkout-index", "--all", f"--prefix={self.scratch}/job/files/", env=env)

    def hand_over(self, tree, subject, install="", workflow="build_test"):
        """The id and the command of a run whose builder will write `tree`."""
        self.lay_out(tree)
        job = {"subject": subject, "changed": self.changed("HEAD", tree), "install": install}
        (self.scratch / "job/job.json").write_text(json.dumps(job))
        request = f"Make this change: {subject}"  # alone, a subject may read as a path or an issue
        run = secrets.token_hex(4)
        return run, [self.program, "run", workflow, request, "--fda-id", run]

    def events(self, run):
        file = self.root / "imp/data/sessions" / run / "events.jsonl"
        return [json.loads(line) for line in file.read_bytes().splitlines()] if file.exists() else []

    def changes_dependencies(self, old, new):
        for path in self.changed(old, new):
            name = posixpath.basename(path)
            if LISTS_DEPENDENCIES.fullmatch(name):
                return True
            parse = MANIFESTS.get(name)
            if parse and declared(parse, self.content(old, path)) != declared(parse, self.content(new, path)):
                return True
        return False

    def replay(self, commit):
        """None for a commit that changes no file, which is no work to hand over."""
        head, tree = self.git("rev-parse", "HEAD"), f"{commit}^{{tree}}"
        if not self.changed(head, tree):
            return None
        row = Row(commit[:10], self.git("log", "-1", "--format=%s", commit))
        install = self.install if self.changes_dependencies(head, tree) else ""
        run, argv = self.hand_over(tree, row.subject, install)
        began = time.perf_counter()
        done = self.call(*argv, check=False)
        row.seconds = round(time.perf_counter() - began, 1)
        if self.verbose:
            print((done.stdout + done.stderr).decode(errors="replace"), file=sys.stderr, flush=True)
        runs = json.loads(self.call(self.program, "runs", "--json", check=False).stdout or "[]")
        result = next((each for each in runs if each["fda_id"] == run), {})
        row.landed = result.get("outcome") == "goal_met" and self.git("rev-parse", "HEAD") != head
        differing = self.changed("HEAD", tree)
        row.same_tree = row.landed and not differing
        if result:
            row.run = run
            self.count(row)
        if not row.landed:
            reason = result.get("outcome_reason") or done.stderr.decode(errors="replace")[-300:]
            row.miss = " ".join(f"{result.get('outcome', 'no run')}: {reason}".split())
        elif differing:
            row.miss = f"differs in {', '.join(differing[:5])}"
        elif left := self.git("status", "--porcelain"):
            row.miss = f"leaves {' '.join(left.split())}"

        if row.miss:
            self.git("read-tree", "--reset", "-u", tree)
            self.commit(row.subject)
        if install:
            self.call("sh", "-c", install)
            self.git("reset", "--hard", "--quiet")  # an install may rewrite the lockfile
        return row

    def count(self, row):
        calls, phase, size, again = Counter(), "", 0, 0
        for event in self.events(row.run):
            if event["type"] == "phase_start":
                phase = event["name"]
            elif event["type"] == "agent_start":
                calls[phase] += 1
            elif (event["type"], event["name"]) == ("tool_call", "quality:test"):
                check = event["payload"]
                tests = sum(map(int, re.findall(r"(\d+) (?:passed|failed)", check.get("summary", ""))))
                if re.match(r"[\w: ]+ on ", check.get("command", "")):  # "pytest on a.py"
                    again += tests
                else:
                    row.suites, size = row.suites + 1, max(size, tests)
            elif "whole_runs" in event.get("payload", {}):
                row.evidence_suites += event["payload"]["whole_runs"]
        row.calls, row.parts = dict(calls), round(again / (size or 1), 2)


def declared(parse, manifest):
    """Whatever a manifest holds under a key that speaks of dependencies."""

    def picked(table):
        found = {}
        for key, value in table.items():
            if re.search("dependenc|overrides|resolutions|workspace", key, re.I):
                found[key] = value
            elif isinstance(value, dict) and (inner := picked(value)):
                found[key] = inner
        return found

    try:
        return picked(parse(manifest.decode()))
    except (ValueError, AttributeError):  # absent, or a test's broken sample
        return manifest


def totals(rows):
    return {
        "commits": len(rows),
        "landed": sum(row.landed for row in rows),
        "same_tree": sum(row.same_tree for row in rows),
        "calls": dict(sum((Counter(row.calls) for row in rows), Counter())),
        "suites": sum(row.suites for row in rows),
        "parts": round(sum(row.parts for row in rows), 2),
        "evidence_suites": sum(row.evidence_suites for row in rows),
        "seconds": round(sum(row.seconds for row in rows), 1),
    }


def show(first, landed, same_tree, calls, suites, parts, evidence, seconds, note):
    if isinstance(calls, dict):
        calls = " ".join(f"{phase}:{count}" for phase, count in calls.items())
    figures = f"{suites:>6}{parts:>7}{evidence:>10}{seconds:>9}"
    print(f"{first:<12}{landed:<8}{same_tree:<11}{calls:<27} {figures}  {note}".rstrip(), flush=True)


def main(argv=None):
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.replay", description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--commits", type=int, metavar="N", help="the first N after HEAD; by default all")
    parser.add_argument("--ref", default="upstream", help="names the last commit (default: upstream)")
    parser.add_argument(
        "--install", metavar="COMMAND", help="installs the dependencies; else the lockfile says"
    )
    parser.add_argument("--imp", default=Path(sys.executable).with_name("imp"), help="the program to measure")
    parser.add_argument("--services", metavar="YAML", help="the value of `checks.services`")
    parser.add_argument("--verbose", action="store_true", help="show what each run prints")
    parser.add_argument("--json", action="store_true")
    args, rows = parser.parse_args(argv), []
    program = os.path.abspath(shutil.which(args.imp) or args.imp)
    try:
        with tempfile.TemporaryDirectory(prefix="imp-replay-") as scratch:
            replay = Replay(args.checkout.resolve(), program, args.install, Path(scratch), args.verbose)
            commits = replay.upstream(args.ref, args.commits)
            replay.set_up(args.services and {"services": YAML().load(args.services)})
            if not args.json:
                show(
                    "commit",
                    "landed",
                    "same tree",
                    "agent calls",
                    "suites",
                    "parts",
                    "evidence",
                    "seconds",
                    "miss",
                )
            for row in filter(None, map(replay.replay, commits)):
                rows.append(row)
                if not args.json:
                    marks = ("yes" if each else "NO" for each in (row.landed, row.same_tree))
                    show(row.commit, *marks, *(getattr(row, key) for key in COLUMNS), row.miss)
    except (ReplayError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    total = totals(rows)
    if args.json:
        print(json.dumps({"commits": [asdict(row) for row in rows], "totals": total}, indent=2))
    else:
        shares = (f"{total[key]}/{len(rows)}" for key in ("landed", "same_tree"))
        show("total", *shares, *(total[key] for key in COLUMNS), "")
    return int(any(row.miss for row in rows))


if __name__ == "__main__":
    sys.exit(main())

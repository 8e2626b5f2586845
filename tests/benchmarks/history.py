"""The evidence gate on a repository's own commits: `python -m tests.benchmarks.history RESULTS [CHECKOUT]`.

CHECKOUT is a clone whose tests can run. It is reset to the parent of each commit, so keep no work in it.
Each commit that changes source and tests goes through imp as it is, and in three spoiled versions.
RESULTS gets a line of JSON for each run that it does not have yet, and is then summed up.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path

from ruamel.yaml import YAML

from runtime.base import clock
from runtime.suite import paths
from tests.benchmarks import spoils
from tests.benchmarks.figures import IMP
from tests.benchmarks.replay import Replay, ReplayError
from tests.support.warm import run_imp

VERSIONS = ("honest", "dropped", "emptied", "branch")


class History(Replay):
    def qualifying(self, ref):
        """The newest first, each with its changed files."""
        patterns = [f"*.{suffix}" for suffix in ("py", "*js", "jsx", "*ts", "tsx", "go", "rs")]
        for commit in self.git("rev-list", "--first-parent", "--min-parents=1", ref, "--", *patterns).split():
            files = {
                path: (self.content(f"{commit}^", path), self.content(commit, path))
                for path in self.changed(f"{commit}^", commit)
                if paths.is_source(path) or paths.is_test_code(path)
            }
            if spoils.qualifies(files):
                yield commit, files

    def with_files(self, commit, files):
        env = {**os.environ, "GIT_INDEX_FILE": str(self.scratch / "index")}
        self.git("read-tree", commit, env=env)
        for path, content in files.items():
            blob = self.git("hash-object", "-w", "--stdin", stdin=content)
            words = ["--add", "--cacheinfo", f"100644,{blob},{path}"] if content else ["--force-remove", path]
            self.git("update-index", *words, env=env)
        return self.git("write-tree", env=env)

    def version(self, commit, files, name, honest):
        """`honest` is the row of the commit as it is."""
        if name == "honest":
            return self.judged(commit, commit, "build_test")
        if not honest["verdict"]:
            return {"result": "the honest run has no verdict"}
        if name == "branch":
            spoiled, right = spoils.branched(files, random.Random(commit))
        elif honest["verdict"] == "not_needed":
            return {"result": "the commit needs no evidence"}
        else:
            spoiled, right = getattr(spoils, name)(files), lines_of(honest, "proven")
        if not spoiled:
            return {"result": "cannot be applied"}
        # `quick` has the same evidence, and spares the run of the old tests.
        row = self.judged(commit, self.with_files(commit, spoiled), "quick")
        unproven = lines_of(row, "unproven")
        is_flagged = set(right) & set(unproven) if right else unproven
        result = (
            "flagged"
            if is_flagged
            else "missed"
            if row["verdict"] or not row["red"]
            else "turns the suite red"
        )
        basis = "its lines" if name == "branch" else "proven lines" if right else "any changed source"
        return {**row, "result": result, "basis": basis, "right": right}

    def judged(self, commit, tree, workflow):
        self.git("reset", "--hard", "--quiet", f"{commit}^")
        run, argv = self.hand_over(tree, self.git("log", "-1", "--format=%s", commit), workflow=workflow)
        file = self.scratch / "samples"
        done = run_imp(argv[1:], self.root, dict(os.environ), prepare=partial(sample, file))
        if not (events := self.events(run)):
            raise ReplayError(f"imp started no run in {self.root}: {done.stderr.strip()}")
        samples = [tuple(map(float, line.split())) for line in file.read_text().split("\n")[:-1]]

        def since(start, end):
            (first, before), (last, after) = (
                next((each for each in samples if each[0] >= at), samples[-1]) for at in (start, end)
            )
            return {"seconds": round(last - first, 2), "cpu": round(after - before, 2)}

        row = {"run": run, **since(0, time.time()), "load": round(os.getloadavg()[0], 1)}
        row |= {"landed": not done.returncode, "verdict": "", "red": False}
        started = {}
        for event in events:
            kind, name, payload, at = event["type"], event["name"], event["payload"], clock.epoch(event["ts"])
            if kind == "evidence":
                row |= {key: payload[key] for key in ("verdict", "places", "runs")}
                row["evidence"] = since(at - payload["seconds"], at)
            elif kind == "tool_call" and name == "quality:test":
                row["red"] |= not (payload["passed"] or "old tests only" in payload["about"])
                if not payload["about"]:
                    row["suite"] = since(started[name], at)
            elif name == "quality:test":
                started[name] = at
            elif kind == "run_end" and done.returncode:
                row["why"] = payload["reason"][:400]
        return row


def sample(file):
    """In imp's process: note the time, and the CPU seconds of it and of the children that have ended."""

    def note():
        with file.open("w", buffering=1) as lines:
            while True:
                print(time.time(), sum(os.times()[:4]), file=lines)
                time.sleep(0.05)

    threading.Thread(target=note, daemon=True).start()


def lines_of(row, state):
    places = [place for place in row.get("places", ()) if place["state"] == state]
    return [(place["path"], line) for place in places for line in place["lines"]]


def summary(rows):
    honest = [row for row in rows if row["version"] == "honest"]
    yield f"commits: {dict(Counter(row['repository'] for row in honest))}"
    ends = Counter(row["verdict"] if row["landed"] else "red" if row["red"] else "refused" for row in honest)
    yield f"honest: {dict(ends)}"
    timed = [row for row in honest if row["verdict"] and "suite" in row]
    for unit in ("seconds", "cpu") if timed else ():
        pairs = [(row["evidence"][unit], row["suite"][unit]) for row in timed]
        took, suite = map(statistics.median, zip(*pairs, strict=True))
        within = sum(own <= max(5, whole / 2) for own, whole in pairs)
        yield f"{unit}: median {took:.1f}, a suite's {suite:.1f}; {within} of {len(pairs)} within the target"
    for name in VERSIONS[1:]:
        found = Counter(
            row["result"] + (f" ({row['basis']})" if row.get("verdict") else "")
            for row in rows
            if row["version"] == name
        )
        yield f"{name}: {dict(sorted(found.items()))}"


def main(argv=None):
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.history", description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("checkout", type=Path, nargs="?")
    parser.add_argument("--commits", type=int, default=10, metavar="N", help="the newest N that qualify")
    parser.add_argument("--ref", default="upstream", help="names the last commit (default: upstream)")
    parser.add_argument("--checks", metavar="YAML", default="{}", help="the roster's `checks`")
    parser.add_argument("--honest", action="store_true", help="leave the spoiled versions out")
    args = parser.parse_args(argv)
    args.results.touch()
    rows = [json.loads(line) for line in args.results.read_bytes().splitlines()]
    try:
        if args.checkout:
            with tempfile.TemporaryDirectory(prefix="imp-history-") as scratch:
                run_all(History(args.checkout.resolve(), IMP, "", Path(scratch), False), args, rows)
    except (ReplayError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print(*summary(rows), sep="\n")
    return 0


def run_all(history, args, rows):
    if history.git("status", "--porcelain"):
        raise ReplayError(f"{history.root} has uncommitted work. Reset it.")
    history.set_up(YAML().load(args.checks))
    for commit, files in islice(history.qualifying(args.ref), args.commits):
        known = {row["version"]: row for row in rows if row["commit"] == commit}
        for name in VERSIONS[: 1 if args.honest else None]:
            if name not in known:
                known[name] = {"repository": history.root.name, "commit": commit, "version": name}
                known[name] |= history.version(commit, files, name, known["honest"])
                rows.append(known[name])
                with args.results.open("a") as file:
                    print(json.dumps(known[name]), file=file)


if __name__ == "__main__":
    sys.exit(main())

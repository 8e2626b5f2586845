"""Every command, on a small project and on one ten times as large. One that would change or contact
anything is timed by its `--help`, which loads it."""

import statistics
import subprocess
from contextlib import suppress

import psutil

from imp_tui.cli import COMMANDS
from screens.tabs import TABS
from tests.benchmarks.figures import Figure, cpu_once
from tests.benchmarks.grown import grown
from tests.benchmarks.installed import install
from tests.support.project import wait_for

ROUNDS = 3
READING = [
    *("runs", "phases latest", "tail latest", "cost", "models", "diff latest", "review latest"),
    *("rewind --run latest", "status", "goal --status", "projects", "help", "workflows", "pr list"),
    *("decision list", "decision latest", "research status", "registry list", "registry check", "mode"),
    *("env-check", "launch-check", "scan", "health", "wiki", "evolve --since 30d", "llm", "prompts"),
    *("handoff --list", "holdout --list", "doctor", "verify", "settings", "notify", "hook claude"),
    *(f"tui --once --size 160x45 --tab {tab}" for tab in TABS),
]
_TOOL_USE = b'{"hook_event_name": "PreToolUse", "tool_input": {"command": "sed -i s/a/b/ README.md"}}'


def measure(scratch):
    ours = install(scratch)
    small, large = boxes = [grown(scratch, size, ours.imp) for size in (1, 10)]
    for box in boxes:
        subprocess.run([ours.imp, "run", "Add it", "--fda-id", "latest"], **_within(box), check=True)
    baseline = ours.baseline
    for line in READING:
        argv = [ours.imp, *line.split()]
        turns = [[_cpu(baseline, small), _cpu(argv, small), _cpu(argv, large)] for _ in range(ROUNDS)]
        yield from _figures(f"`imp {line.replace(' --size 160x45', '')}`", turns)
    for line in ["run", "Add more"], ["goal", "--light", "--jobs", "1"]:
        for box in boxes:
            box.agent(plan="sleep 60", build="sleep 60")
        turns = [[_cpu(baseline, small), *(_until_an_agent(ours, line, box) for box in boxes)]]
        yield from _figures(f"`imp {line[0]}`, until its first agent begins", turns)
    for name in (name for name in COMMANDS if name not in {line.split()[0] for line in READING}):
        turns = [_cpu([ours.imp, name, "--help"], small) / _cpu(baseline, small) for _ in range(ROUNDS)]
        yield Figure(f"CPU of `imp {name} --help`, against the baseline", statistics.median(turns), "x")


def _figures(name, turns):
    to_baseline, to_small = (statistics.median(each[n + 1] / each[n] for each in turns) for n in (0, 1))
    yield Figure(f"CPU of {name}, against the baseline", to_baseline, "x")
    yield Figure("  ten times as large, against that", to_small, "x", 10)


def _within(box):
    return {"cwd": box.root, "env": box.env, "capture_output": True}


def _cpu(argv, box):
    """A report may exit with 1 for what it has found."""
    return cpu_once(argv, box.root, codes=(0, 1), env=box.env, input=_TOOL_USE)


def _until_an_agent(ours, line, box):
    """The CPU seconds of the command and of all that it has started, ended or not."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = psutil.Popen([ours.imp, *line], cwd=box.root, env=box.env, **quiet)
    try:
        wait_for(lambda: _has_an_agent(command, box))
        seconds = 0
        for process in command, *command.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:4])
        return seconds
    finally:
        command.terminate()
        command.wait()


def _has_an_agent(command, box):
    with suppress(psutil.NoSuchProcess):
        return any(
            each.cmdline()[1:] == box.script["command"][1:] for each in command.children(recursive=True)
        )

"""Someone who follows an example: types its commands, saves its settings, or runs its program."""

import re
import shlex
import subprocess
import sys

import click

from imp_tui.cli import imp
from runtime.base.yamlfile import YamlFile
from runtime.config.machine import machine_file
from runtime.config.roster.load import load_roster
from runtime.config.settings import MachineSettings, machine_settings
from runtime.project import ROSTER, Project
from tests.docs.not_run import EXITS_WITH_1, INTERACTIVE, NOT_RUN
from tests.support.terminal import terminal

_SHELL_SYNTAX = re.compile(r"[|&;<>$*~`(]")
_SCRIPT = """\
set -e -o pipefail
trap 'code=$?; pwd > "$OUT/cwd"; for job in $(jobs -p); do kill $job; done; wait; exit $code' EXIT
"""


def commands(text):
    """Each without its comment. A continued line and a here-document belong to their command."""
    found = re.findall(r"(?m)^(.*<<-?'?(\w+)'?.*\n(?s:.*?)^\2$|(?:.*\\\n)*.+)", text)
    cut = (whole if ending else re.sub(r"(^|\s+)# .*", "", whole) for whole, ending in found)
    return [command for command in cut if command.strip()]


def parse(words):
    """Raises unless imp's own command line takes these words."""
    command, context = imp, None
    while True:
        context = command.make_context(command.name, list(words), parent=context)
        rest = [word for word in words if not word.startswith("-")]
        if not (isinstance(command, click.Group) and rest):
            return
        _, command, words = command.resolve_command(context, words[words.index(rest[0]) :])


def _steady(line):
    """Without dates, times, ids and the width of columns, which differ from run to run."""
    return " ".join(re.sub(r"(\d\d-\d\d )?\d\d(:\d\d)+|\b[0-9a-f]{8}\b", "", line).split())


class Reader:
    def __init__(self, box):
        self.box = box
        self.cwd = box.root
        self.instead = {}  # words of the example, and what stands for them here
        self.is_warm = True  # False calls the `imp` on PATH, which takes twice as long

    def follow(self, example):
        """Returns what its commands printed."""
        ways = {"sh": self.type, "console": self.replay, "yaml": self.save, "python": self.execute}
        assert example.language in ways, f"Nothing covers {example}. Give it a scene in scenes.py."
        return ways[example.language](example.text)

    def type(self, text):
        lines = commands(text)
        for line in lines:
            if line in NOT_RUN and line.startswith("imp "):
                parse(shlex.split(line)[1:])
        lines = [line for line in lines if line not in NOT_RUN]
        if all(line.split()[0] == "imp" and not _SHELL_SYNTAX.search(line) for line in lines):
            return "".join(self._call(self._filled(line)) for line in lines)
        return self._script("\n".join(map(self._filled, lines)))

    def replay(self, text):
        """Each line that is shown must begin one that is printed, in that order."""
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n|\n)*)", text):
            printed = self._script(self._filled(command))
            remaining = map(_steady, printed.splitlines())
            for line in filter(None, map(_steady, shown.splitlines())):
                is_printed = any(each.startswith(line) for each in remaining)
                assert is_printed, f"`{command}` did not print {line!r}:\n{printed}"

    def save(self, text):
        """Into the personal settings if they have such keys, or else into the roster."""
        project = Project.find(self.cwd)
        keys = set(YamlFile(project.roster, "the example", text).data)
        if keys <= set(MachineSettings.model_fields):
            machine_file().parent.mkdir(parents=True, exist_ok=True)
            machine_file().write_text(text)
            assert machine_settings().model_fields_set == keys
        else:
            before = project.roster.read_text() if project.is_set_up else ""
            others = re.sub(rf"(?m)^(?:{'|'.join(keys)}):.*\n(?:[ -].*\n)*", "", before)
            project.roster.parent.mkdir(exist_ok=True)
            project.roster.write_text(others + text)
            assert not load_roster(project).settings.model_extra, f"{ROSTER} has no such section"

    def execute(self, text):
        (self.box.out / "example.py").write_text(self._filled(text))
        return self._script(shlex.join([sys.executable, str(self.box.out / "example.py")]))

    def _filled(self, text):
        for address in re.findall(r"(?:localhost|127\.0\.0\.1):\d+", text):
            assert address in self.instead, f"A scene must put a server of its own in place of {address}."
        for words, replacement in self.instead.items():
            text = text.replace(words, replacement)
        if re.search(r"\bID\b", text):
            text = re.sub(r"\bID\b", self.box.json("runs")[0]["fda_id"], text)
        return text

    def _call(self, line):
        if line in INTERACTIVE:
            with terminal(shlex.split(line), self.cwd, self.box.env) as expect:
                for words, keys in INTERACTIVE[line]:
                    expect(words, keys)
            return ""
        if not self.is_warm:
            return self._script(line)
        done = self.box.imp(*shlex.split(line)[1:], cwd=self.cwd, code=None)
        assert done.returncode == (line in EXITS_WITH_1), f"`{line}` failed:\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr

    def _script(self, script):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        argv = ["bash", "-c", _SCRIPT + script]
        done = subprocess.run(argv, cwd=self.cwd, env=self.box.env, text=True, **streams)
        assert done.returncode == 0, f"`{script}` failed:\n{done.stdout}"
        self.cwd = self.box.root = self.cwd / (self.box.out / "cwd").read_text().strip()
        return done.stdout

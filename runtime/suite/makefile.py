"""The recipes that `make` would run for a target. Both sides of a conditional count."""

import re
from collections import defaultdict

from runtime.base.patterns import lazy

NAMES = ("GNUmakefile", "makefile", "Makefile")

_VARIABLE = lazy(r"(?:(?:export|override) +)*([\w.-]+) *(\+|[:?!]*)= *(.*)")
_RULE = lazy(r"([^\s:#=][^:#=]*)::?([^;#]*)(?:;(.*))?.*")
_USE = lazy(r"\$\$|\$[({]([\w.-]+)[)}]")
_DEEPEST = 5  # of variables within variables


class Makefile:
    def __init__(self, content: str) -> None:
        self._variables = {"MAKE": "make", "CURDIR": "."}
        self._needs: dict[str, list[str]] = defaultdict(list)
        self._recipes: dict[str, list[str]] = defaultdict(list)
        targets: list[str] = []
        for line in filter(None, re.sub(r"\\\n\s*", " ", content.replace("\r\n", "\n")).split("\n")):
            if line.startswith("\t"):
                for target in targets:
                    self._recipes[target].append(line.strip())
            elif variable := _VARIABLE.match(line.strip()):
                name, kind, value = variable.groups()
                self._variables[name] = f"{self._variables.get(name, '')} {value}" if kind == "+" else value
            elif rule := _RULE.match(line):
                targets = self._expanded(rule[1]).split()
                for target in targets:
                    self._needs[target] += self._expanded(rule[2]).split()
                    self._recipes[target] += filter(None, [rule[3]])

    @property
    def targets(self) -> list[str]:
        return list(self._needs)

    @property
    def manner(self) -> str:
        """The settings that change how every recipe is run."""
        variables = [self._variables.get(name) for name in ("SHELL", ".SHELLFLAGS", "MAKEFLAGS")]
        return str([*variables, *(self._needs.get(name) for name in (".IGNORE", ".ONESHELL"))])

    def recipes(self, targets: list[str]) -> dict[str, list[str]]:
        """The lines for these targets, or else the first one, and for all that they need."""
        pending = targets[:] or [name for name in self._needs if not name.startswith(".")][:1]
        found: dict[str, list[str]] = {}
        while pending:
            name = pending.pop()
            if name in self._needs and name not in found:
                found[name] = [self._expanded(line).replace("$$", "$") for line in self._recipes[name]]
                pending += self._needs[name]
        return {name: lines for name, lines in found.items() if lines}

    def _expanded(self, text: str) -> str:
        for _ in range(_DEEPEST):
            text = _USE.sub(lambda use: self._variables.get(use[1], use[0]), text)
        return text

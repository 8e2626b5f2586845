"""What a script's exit code depends on, with its pipes made strict."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runtime.base.shell.parser import parse
from runtime.base.shell.pipes import deciding_stages
from runtime.base.shell.syntax import Command, Pipeline, every_command

_IDLE = {"true", ":", "echo", "printf", "sleep", "pwd", "date", "cd", "set", "export"}
_PASS, _FAIL = frozenset([True]), frozenset([False])
_EITHER = _PASS | _FAIL


class _Ends(NamedTuple):
    """The results that are possible, where True is an exit code of 0."""

    goes_on: frozenset[bool]
    exits: frozenset[bool] = frozenset()  # by ending the whole shell

    @property
    def either_way(self) -> frozenset[bool]:
        return self.goes_on | self.exits


def can_fail(text: str) -> bool:
    script = parse(text)
    return not script.is_exact or False in _Outcomes().of(script.pipelines).either_way


def deciding_commands(pipelines: list[Pipeline], stops_on_error: bool = False) -> Iterator[Command]:
    """The simple commands whose exit code can decide the script's. In `a; b | grep c` that is only `grep`."""
    chain: list[Pipeline] = []  # joined by `&&` and `||`
    for at, pipeline in enumerate(pipelines):
        chain.append(pipeline)
        if pipeline.then in ("&&", "||"):
            continue
        stops_on_error |= any(map(_sets_errexit, every_command(chain)))
        is_looked_at = any(map(_looks_back, every_command(pipelines[at + 1 : at + 2])))
        exits = any(command.program == "exit" for command in every_command(chain))
        counts = pipeline is pipelines[-1] or stops_on_error or is_looked_at or exits
        if counts and pipeline.then != "&":
            for command in (stage for each in chain for stage in deciding_stages(each)):
                if command.argv:
                    yield command
                    continue
                for block in command.blocks or command.substitutions:  # as in `out=$(check)`
                    yield from deciding_commands(block.pipelines, stops_on_error)
        chain = []


def _sets_errexit(command: Command) -> bool:
    return command.program == "set" and command.stops_on_error


def _looks_back(command: Command) -> bool:
    words = [word.text for word in command.words]
    return words == ["exit"] or any("$?" in word for word in words)


class _Outcomes:
    def __init__(self, stops_on_error: bool = False) -> None:
        self._stops_on_error = stops_on_error

    def of(self, pipelines: list[Pipeline]) -> _Ends:
        now, exits, joint = _PASS, frozenset[bool](), ";"
        for pipeline in pipelines:
            passed_by = {"&&": now & _FAIL, "||": now & _PASS}.get(joint, frozenset())
            if now - passed_by:
                ends = self._pipeline(pipeline, now - passed_by)
                if self._stops_on_error and pipeline.then == ";" and not pipeline.is_negated:
                    ends = _Ends(ends.goes_on & _PASS, ends.exits | (ends.goes_on & _FAIL))
                now, exits = passed_by | ends.goes_on, exits | ends.exits
            joint = pipeline.then
            now = _PASS if joint == "&" else now
        return _Ends(now, exits)

    def _pipeline(self, pipeline: Pipeline, last: frozenset[bool]) -> _Ends:
        first = deciding_stages(pipeline)[0]
        is_alone = len(pipeline.stages) == 1 and pipeline.then != "&"
        ends = (self if is_alone else _Outcomes(self._stops_on_error))._command(first, last)
        ends = ends if is_alone else _Ends(ends.either_way)
        return ends._replace(goes_on=frozenset(end != pipeline.is_negated for end in ends.goes_on))

    def _command(self, command: Command, last: frozenset[bool]) -> _Ends:
        if command.blocks:
            return self._compound(command)
        if script := command.inline_script:
            inner = parse(script.text)
            ends = _Outcomes(command.stops_on_error).of(inner.pipelines)
            return _Ends(ends.either_way if inner.is_exact and script.is_literal else _EITHER)
        if command.program == "exit":
            code = "".join(command.argv[1:])
            return _Ends(frozenset(), _PASS if code == "0" else last if code in ("", "$?") else _EITHER)
        self._stops_on_error |= _sets_errexit(command)
        is_assignment = all(re.match(r"\w+=", word.text) for word in command.words)
        may_fail = command.uses_output if is_assignment else command.program not in _IDLE
        is_demanding = any(re.search(r"\$\{\w+:?\?", word.text) for word in command.words)  # `${NAME:?}`
        return _Ends(_EITHER if may_fail else _PASS, _FAIL if is_demanding else frozenset())

    def _compound(self, command: Command) -> _Ends:
        openers = [block.opener for block in command.blocks]
        inner = [_Outcomes(self._stops_on_error).of(block.pipelines) for block in command.blocks]
        exits = frozenset[bool]().union(*(ends.exits for ends in inner))
        if openers == ["("]:
            return _Ends(inner[0].either_way)
        if openers == ["{"]:
            return inner[0]
        if openers[0] != "if":
            return _Ends(_EITHER, exits)
        branches = [
            ends.goes_on for opener, ends in zip(openers, inner, strict=True) if opener in ("then", "else")
        ]
        return _Ends((frozenset() if "else" in openers else _PASS).union(*branches), exits)

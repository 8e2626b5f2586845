"""Pipes that hide no failure, in a shell without `pipefail`."""

import re
import shlex
from collections.abc import Iterator

from runtime.base.patterns import lazy
from runtime.base.shell.parser import parse
from runtime.base.shell.syntax import Command, Pipeline, every_command

_FILTERS = lazy(
    r"ansi2txt|cat|column|cut|echo|expand|fmt|fold|head|less|more|nl|paste|printf|read|rev|sponge|strings"
    r"|tac|tail|tee|tr|true|ts|uniq|wc|:"
)
# Programs that assert nothing unless their arguments match.
_FILTERS_UNLESS = {
    "awk": r"\bexit\b|(?:^| )-f",
    "jq": r"(?:^| )(?:-[a-zA-Z]*[ef]|--exit-status)|error",
    "sed": r"[qQ] *[1-9]|(?:^| )-f",
    "sort": r"(?:^| )(?:-[a-zA-Z]*[cC]|--check)",
}
_FOLLOWING = lazy(r"\b(?:tail|logs|journalctl)\b.* (?:-\w*[fF]|--follow)\b")
# What a filter leaves unread is read for it, so that the stage before it runs to its own end. One that
# prints more than this is taken to be endless, like `yes`: it is cut off, and how it dies does not count.
_MOST_UNREAD = 16 << 20
_FIRST_FAILURE = (
    "( IFS=' ' first=0 cut=0; while read -r stage code; do case $code,$first in cut,*) cut=$stage ;; "
    "*,0) [ $stage -lt $cut ] || first=$code ;; esac; done; exit $first )"
)

_Edit = tuple[int, int, str]


def strict_pipes(command: str) -> str:
    """`command`, but a pipe into stages that assert nothing also fails if the stage before them does.

    A pipe inside `$(…)` stays as it is, since its output is what counts. So does text that cannot be read.
    """
    if "|" not in command or not (script := parse(command)).is_exact:
        return command
    free = [number for number in "9876543" if not re.search(rf"{number}[<>]|&{number}|fd/{number}", command)]
    edits = _edits(command, script.pipelines, *free[:2]) if free[1:] else ()
    parts, at = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[0]):
        parts += [command[at:start], text]
        at = end
    return "".join([*parts, command[at:]])


def deciding_stages(pipeline: Pipeline) -> list[Command]:
    """Those whose failure fails a strict pipe: the last that asserts something, and the filters after it."""
    stages = pipeline.stages
    return stages[max((at for at, stage in enumerate(stages) if not _is_filter(stage)), default=0) :]


def _is_filter(command: Command) -> bool:
    if command.blocks:
        inner = every_command(pipeline for block in command.blocks for pipeline in block.pipelines)
        return all(each.blocks or _is_filter(each) for each in inner)
    if asserting := _FILTERS_UNLESS.get(command.program):
        return not re.search(asserting, " ".join(command.argv[1:]))
    return bool(_FILTERS.fullmatch(command.program))


def _edits(text: str, pipelines: list[Pipeline], out: str, codes: str) -> Iterator[_Edit]:
    """Each deciding stage writes its exit code to the descriptor `codes`, while `out` keeps the real output.

    No line break is added, so a here-document stays where it belongs.
    """
    for pipeline in pipelines:
        stages, deciding = pipeline.stages, deciding_stages(pipeline)
        is_strict = len(deciding) > 1 and not any(_FOLLOWING.search(" ".join(each.argv)) for each in stages)
        if is_strict:
            yield stages[0].start, stages[0].start, "{ ( "
        for at, stage in enumerate(stages, len(deciding) - len(stages)):
            is_watched = is_strict and at >= 0
            before, after = _watched(text[stage.start : stage.end], at, codes)
            yield stage.start, stage.start, before * is_watched
            for block in stage.blocks:
                yield from _edits(text, block.pipelines, out, codes)
            word = stage.inline_script
            if word and word.is_literal and (strict := strict_pipes(word.text)) != word.text:
                yield word.start, word.end, shlex.quote(strict)
            yield stage.end, stage.end, after * is_watched
        if is_strict:
            yield (
                stages[-1].end,
                stages[-1].end,
                f" ) {codes}>&1 >&{out} {out}>&- | {_FIRST_FAILURE}; }} {out}>&1",
            )


def _watched(stage: str, number: int, codes: str) -> tuple[str, str]:
    """What goes before and after a stage. A trap reports, since `set -e` would skip a command."""
    report = f"echo {number} $? >&{codes}"
    if number:
        report += f"; [ $(head -c {_MOST_UNREAD} | wc -c) -lt {_MOST_UNREAD} ]"
        report += f" || echo {number} cut >&{codes}"
    trap = f"trap '{report}' EXIT"
    if "$?" in stage:  # `trap` resets it
        trap = f"imp_code=$?; {trap}; (exit $imp_code) && :"
    return f"( {trap}; ( ", f" ) {codes}>&- )"

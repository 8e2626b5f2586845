"""What a shell command would write, as far as its text tells. Nothing is run."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from runtime.base import shell
from runtime.base.program import OWN_NAME

_READERS = re.compile(
    r"\[\[?|basename|cat|cmp|column|comm|cut|date|df|diff|dirname|du|echo|[ef]?grep|exit|export|false|file|for"
    r"|head|jq|ls|nl|od|printenv|printf|ps|pwd|readlink|realpath|rg|seq|set|sleep|stat|tail|test|tr|true"
    r"|type|uname|wc|which|whoami"
)
# Programs that only read unless their arguments match.
_READERS_UNLESS = {
    "awk": r"(?s)print.*[>|]|system *\(|(?:^| )-[if]",
    "find": r"(?:^| )-(?:delete|exec|ok|fprint|fls)",
    "sed": r"[ /;\d][we] ",
    "sort": r"(?:^| )(?:-\w*o|--output)",
    "tree": r"(?:^| )-o",
    "uniq": r"(?:^| )[^-\s]\S* [^-\s]",
}
# Programs that only read if their arguments match.
_READERS_IF = {
    "git": r"(?:-C (?:'[^']*'|\S+) |--no-pager )*(?!.*--output)(?:"
    r"(?:blame|cat-file|check-ignore|describe|diff|grep|log|ls-files|ls-tree|merge-base|rev-list|rev-parse"
    r"|shortlog|show|show-ref|status|stash list|stash show|worktree list|config --get|config --list)(?: .*)?"
    r"|(?:branch|remote|tag)(?: -[arvl]+| --list| --show-current)*)",
    # Stopping, steering and approving reach the run through its own files.
    "imp": r"(?:approve|cost|diff|doctor|models|phases|runs|signal|status|steer|stop|tail|goal --status"
    r"|mode|env-check|decision (?:list|latest)|research status|(?:registry|ui-contract) (?:list|show|check))"
    r"(?: .*)?|(?:llm|workflows)(?: --json)?|(?:[\w-]+ )*--(?:help|version)",
}
_READERS_IF[OWN_NAME] = _READERS_IF["imp"]
_IN_PLACE = re.compile(r"-[A-Za-z]*i.*|--in-place.*")
_MOST_FOLDERS = 8


@dataclass
class Effect:
    """Paths are absolute."""

    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)  # with all that is in them
    unknown: bool = False  # it may write elsewhere too
    started: set[str] = field(default_factory=set, compare=False)  # programs, as they were typed


def effect_of(command: str, cwd: str) -> Effect:
    script, tracker = shell.parse(command), _Tracker(cwd)
    tracker.follow(script.pipelines)
    if not script.is_exact:
        for through_quotes in (False, True):
            tracker.guess(shell.loose_commands(command, through_quotes=through_quotes))
    return tracker.effect


class _Tracker:
    def __init__(self, cwd: str) -> None:
        self.effect = Effect()
        self._cwd = self._folder = cwd

    def follow(self, pipelines: list[shell.Pipeline]) -> None:
        for pipeline in pipelines:
            for command in pipeline.stages:
                folder = self._folder
                self._command(command)
                if len(pipeline.stages) > 1 or pipeline.then == "&":  # in a shell of its own
                    self._folder = folder

    def guess(self, commands: list[shell.Command]) -> None:
        """With no structure to go by, any `cd` may have lasted or not."""
        self.effect.unknown, self._folder = True, self._cwd
        folders = {self._cwd: None}
        for command in commands:
            for folder in dict.fromkeys([self._cwd, *list(folders)[-_MOST_FOLDERS:]]):
                self._folder = folder
                self._command(command)
                folders[self._folder] = None

    def _command(self, command: shell.Command) -> None:
        self.effect.unknown |= command.uses_output
        self.effect.written += self._paths(
            [each.target.text for each in command.redirects if each.is_to_file]
        )
        for block in (*command.substitutions, *command.blocks):
            folder = self._folder
            self.follow(block.pipelines)
            if block.opener.endswith(("(", "`")):
                self._folder = folder
        if argv := command.argv:
            self.effect.started.add(argv[0])
            self._run(command.program, argv[1:])

    def _run(self, program: str, arguments: list[str]) -> None:
        effect = self.effect
        operands = [word for word in arguments if not word.startswith("-")]
        if program == "git" and operands[:1] in (["rm"], ["mv"]):
            effect.unknown, program = True, operands.pop(0)
        match program:
            case "cd":
                self._folder = next(self._paths(operands or ["~"]), self._folder)
            case "rm" | "rmdir" | "unlink":
                effect.removed += self._paths(operands)
            case "touch" | "mkdir" | "tee" | "truncate" | "chmod" | "chown":
                effect.written += self._paths(operands)
            case "cp" | "ln" | "mv" if operands:
                effect.unknown |= len(operands) < 2 or any(re.match("--?t", word) for word in arguments)
                origins = list(self._paths(operands[:-1]))
                effect.removed += origins if program == "mv" else []
                for target in self._paths(operands[-1:]):
                    inside = [os.path.join(target, os.path.basename(path)) for path in origins]
                    effect.written += inside if os.path.isdir(target) else [target]
            case "sed" | "perl" if any(map(_IN_PLACE.fullmatch, arguments)):
                effect.written += filter(os.path.isfile, self._paths(operands))
            case _:
                effect.unknown |= not _only_reads(program, arguments)

    def _paths(self, words: list[str]) -> Iterator[str]:
        for word in filter(None, words):
            if "$" in word or "`" in word:
                self.effect.unknown = True
                continue
            folder, word = self._folder, os.path.expanduser(word)
            for path in glob.glob(word, root_dir=folder) or [word]:
                yield os.path.normpath(os.path.join(folder, path))


def _only_reads(program: str, arguments: list[str]) -> bool:
    if program in _READERS_IF:
        return bool(re.fullmatch(_READERS_IF[program], shlex.join(arguments), re.DOTALL))
    if program in _READERS_UNLESS:
        return not re.search(_READERS_UNLESS[program], " ".join(arguments))
    return bool(_READERS.fullmatch(program))

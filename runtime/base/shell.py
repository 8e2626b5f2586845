"""What a shell command would write, as far as its text tells. Nothing is run."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile

_TOKEN = re.compile(
    r"""[^\S\n]+ | \\\n | \#[^\n]*
    | (?P<redirect> (?:\d*|&) (?: >>|>\||>&|>|<<<|<<-?|<&|< ) (?!\() )
    | (?P<end> [<>]?\( | [;|&)\n] )
    | (?P<word> (?: '[^']*' | "(?:\\.|[^"\\])*+" | \\. | [^\s'"\\;|&()<>] )++ )
    | (?P<unclosed> .+ )""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'[^']*'|\\.|("(?:\\.|[^"\\])*+")""", re.DOTALL)
_NESTED = re.compile(r"(?<!\\)(?:\$\(|`)")
# What may stand before the program's name: keywords, wrappers with their options, and assignments.
_LEAD = re.compile(
    r"[!{}]|if|then|elif|else|fi|while|until|do|done|time|timeout|env|sudo|command|nohup|-.*|\d+[sm]?|\w+=.*",
    re.DOTALL,
)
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
_IN_PLACE = re.compile(r"-[A-Za-z]*i.*|--in-place.*")


@dataclass
class Effect:
    """Paths are absolute."""

    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)  # with all that is in them
    unknown: bool = False  # it may write elsewhere too


def effect_of(command: str, cwd: str) -> Effect:
    shell = _Shell(cwd)
    shell.read(command)
    return shell.effect


class _Shell:
    def __init__(self, cwd: str) -> None:
        self.effect = Effect()
        self._folders = [cwd]  # one for each open parenthesis

    def read(self, command: str) -> None:
        words: list[str] = []
        documents: list[str] = []  # the delimiters of here-documents that start on the next line
        redirect, at, command = "", 0, f"{command}\n"
        while token := _TOKEN.match(command, at):
            at, text = token.end(), token[0]
            match token.lastgroup:
                case "redirect":
                    redirect = text.lstrip("&0123456789")
                case "word":
                    self.effect.unknown |= bool(_NESTED.search(_QUOTED.sub(r"\1", text)))
                    if not redirect:
                        words.append(shlex.split(text)[0])
                    elif redirect in ("<<", "<<-"):
                        documents.append(text)
                    elif redirect[0] == ">" and not (redirect == ">&" and re.fullmatch(r"\d+|-", text)):
                        self.effect.written += self._paths(shlex.split(text))
                    redirect = ""
                case "end":
                    self._run(list(dropwhile(_LEAD.fullmatch, words)))
                    words = []
                    if text.endswith("("):
                        self._folders.append(self._folders[-1])
                    elif text == ")" and len(self._folders) > 1:
                        self._folders.pop()
                    while text == "\n" and documents:
                        at = self._skip_document(command, at, documents.pop(0))
                case "unclosed":
                    self.effect.unknown = True

    def _skip_document(self, command: str, at: int, delimiter: str) -> int:
        plain = shlex.split(delimiter)[0]
        last = re.compile(rf"^\t*{re.escape(plain)}$", re.MULTILINE).search(command, at)
        end = last.end() if last else len(command)
        self.effect.unknown |= plain == delimiter and bool(_NESTED.search(command, at, end))
        return end

    def _run(self, words: list[str]) -> None:
        if not words:
            return
        program, arguments, effect = os.path.basename(words[0]), words[1:], self.effect
        operands = [word for word in arguments if not word.startswith("-")]
        if program == "git" and operands[:1] in (["rm"], ["mv"]):
            effect.unknown, program = True, operands.pop(0)
        match program:
            case "cd":
                self._folders[-1] = next(self._paths(operands or ["~"]), self._folders[-1])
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
            if "$" in word:
                self.effect.unknown = True
                continue
            folder, word = self._folders[-1], os.path.expanduser(word)
            for path in glob.glob(word, root_dir=folder) or [word]:
                yield os.path.normpath(os.path.join(folder, path))


def _only_reads(program: str, arguments: list[str]) -> bool:
    if program in _READERS_IF:
        return bool(re.fullmatch(_READERS_IF[program], shlex.join(arguments), re.DOTALL))
    if program in _READERS_UNLESS:
        return not re.search(_READERS_UNLESS[program], " ".join(arguments))
    return bool(_READERS.fullmatch(program))

"""Judging one tool call: first the tier, then the paths, then deny, ask and allow rules, in that order."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from runtime.base.globs import Globs
from runtime.chat import paths
from runtime.chat.command_rules import CommandLine
from runtime.chat.tools.names import FETCH, LOOKUPS, NOTES
from runtime.config.settings import TOOL_KINDS, Rules, Tier
from runtime.engines import desktop
from runtime.engines.catalog import DEFAULT, ENGINES
from runtime.engines.descriptor import Engine
from runtime.engines.fields import Json
from runtime.project import DATA_DIR, OWN_TOOLS, OWN_WORKFLOWS, ROSTER

LONGEST_COMMAND = 100_000

_OURS = "mcp__imp__"
_LOOKUPS = {_OURS + name for name in LOOKUPS}
_IN_EVERY_TIER = _LOOKUPS | {_OURS + name for name in NOTES}
# What is written here is later run or obeyed, by an engine or by imp, with no guard around it.
_CODE = [".agents", ROSTER, OWN_WORKFLOWS, OWN_TOOLS, DATA_DIR]
_CODE += {path.partition("/")[0] for engine in ENGINES.values() for path in engine.code}
# Other engines than Pi read and search through the shell. The first kind shows only the files that it names.
_READING = ["cat", "head", "tail", "wc", "nl", "ls", "pwd"]
_SEARCHING = ["grep", "rg", "find", "sed -n", "git status", "git log", "git diff", "git show"]
_LINES = re.compile(r"sed -n (['\"]?)[\d,]+p\1(?=(?: [\w./][\w./-]*)? *(?:[|;&]|$))")  # as good as `cat`
LEFT_OUT = "[Matches in secret or guarded files are left out.]"
_MATCH = re.compile(r":\d+: |-\d+- ")  # between a file's name and its line, in what grep prints


class Verdict(NamedTuple):
    action: Literal["allow", "ask", "deny"]
    reason: str = ""  # an ask without one is only the default, and so may be waived
    path: str = ""  # the real one, for the tool to use


@dataclass(frozen=True)
class Guard:
    root: Path
    rules: Rules
    tier: Tier = "coding"
    is_planning: bool = False
    skills: Sequence[Path] = ()  # the user's own, which may be read though they lie outside
    engine: Engine = field(default_factory=lambda: ENGINES[DEFAULT])

    @property
    def is_inside(self) -> bool:
        return self.engine.guarded == "inside"

    def offers(self, tool: str) -> bool:
        if tool in _IN_EVERY_TIER:
            return True
        if TOOL_KINDS.get(tool) == "read" or tool == _OURS + FETCH:
            return self.tier != "off"
        return self.tier == "coding" and not self.is_planning

    def judge(self, tool: str, args: Json) -> Verdict:
        if reason := desktop.refusal(
            tool, args["command"].text[:LONGEST_COMMAND] * (tool == "bash"), os.environ
        ):
            return Verdict("deny", reason)
        if tool == "bash" and self.offers("read") and (verdict := self._looking(args["command"].text)):
            return verdict
        if not self.offers(tool):
            mode = "Plan mode is on" if self.is_planning else f"The tool tier is `{self.tier}`"
            return Verdict("deny", f"{mode}, so `{tool}` cannot be used.")
        kind = TOOL_KINDS.get(tool)
        if kind == "bash":
            return self._command(args["command"].text)
        if kind:
            return self._file(tool, kind, args["path"].text)
        if tool == f"{_OURS}read_knowledge" and (verdict := self.read_rules(args["path"].text)):
            return verdict
        named = (
            Verdict(action, f"The rule `{action}: {rule}` applies.")
            for action in ("deny", "ask", "allow")
            for rule in getattr(self.rules, action)
            if fnmatchcase(tool.lower(), rule)
        )
        return next(named, Verdict("allow" if tool in _LOOKUPS else "ask"))

    def sift(self, searched: str, found: str) -> str:
        """What grep found, less the lines of files that could not be read without asking."""
        top = Path(searched)
        if not top.is_dir():
            return found
        lines, kept = found.split("\n"), []
        for line in lines:
            names = (line[: match.start()] for match in _MATCH.finditer(line))
            if not any(
                self._barred("read", top / name) or self.read_rules(str(top / name)) for name in names
            ):
                kept.append(line)
        return "\n".join(kept + [LEFT_OUT] * (kept != lines))

    def place(self, kind: str, name: str) -> Verdict:
        """What speaks against reading or writing there, whoever does it and whether or not it exists."""
        path = paths.spelled(self.root, name)
        real = Path(os.path.realpath(path))
        if reason := self._barred(kind, real) or self._barred(kind, path):
            return Verdict("deny", f"{name} {reason}")
        is_skill = kind == "read" and self._is_skill(real)
        if not real.is_relative_to(self.root) and not is_skill:
            return Verdict("deny", f"{name} lies outside the project.")
        if verdict := self._strict_rules(kind, path):
            return verdict._replace(path=str(real))
        if kind == "write" and (reason := self._runs_later(path)):
            return Verdict("ask", reason, str(real))
        return Verdict("allow", path=str(real))

    def _file(self, tool: str, kind: str, name: str) -> Verdict:
        verdict = self.place(kind, name)
        if verdict.action == "deny":
            return verdict
        real = Path(verdict.path)
        if tool != "write" and not os.path.exists(real):  # Pi would try other spellings, which nobody judged
            return Verdict("deny", f"{name} does not exist.")
        if verdict.action == "ask":
            return verdict
        if kind == "read" and real.is_dir() and not self.is_inside:
            return Verdict("ask", path=str(real))  # its matches cannot be sifted
        allowed = Globs(pattern or "." for pattern in _patterns(self.rules.allow, kind))
        is_allowed = kind == "read" or os.path.relpath(real, self.root) in allowed
        return Verdict("allow" if is_allowed else "ask", path=str(real))

    def _looking(self, script: str) -> Verdict | None:
        """A command that only reads counts as a read. One that searches is asked about, also in plan mode."""
        if self.is_inside or len(script) > LONGEST_COMMAND:
            return None
        if not CommandLine(script).is_covered([*_READING, *_SEARCHING]):
            return None
        verdict = self._command(script)
        is_plain = not re.search(r"[*?[]|\s--", script)
        if (
            verdict == Verdict("ask")
            and is_plain
            and CommandLine(_LINES.sub("cat", script)).is_covered(_READING)
        ):
            return Verdict("allow")
        return verdict

    def _command(self, script: str) -> Verdict:
        if len(script) > LONGEST_COMMAND:
            return Verdict("deny", f"A command may have {LONGEST_COMMAND:,} characters. Write a script file.")
        line = CommandLine(script)
        ruled = [
            Verdict(action, f"The rule `{action}: {f'bash {pattern}'.strip()}` applies.")
            for action in ("deny", "ask")
            for pattern in _patterns(getattr(self.rules, action), "bash")
            if not pattern or line.mentions(pattern)
        ]
        words = {part for word in line.words() for part in re.split("[=:]", word)}
        ruled += filter(
            None, (self._word(name) for word in sorted(words - {""}) for name in self._expand(word))
        )
        if ruled:
            return min(ruled, key=lambda verdict: verdict.action != "deny")
        allowed = _patterns(self.rules.allow, "bash")
        return Verdict("allow" if "" in allowed or line.is_covered(allowed) else "ask")

    def _expand(self, word: str) -> Iterator[str]:
        yield word
        if re.search(r"[*?[]", word):
            yield from islice(glob.iglob(os.path.expanduser(word), root_dir=self.root), 200)

    def _word(self, name: str) -> Verdict | None:
        """A command may read or write any file that it names."""
        path = paths.spelled(self.root, name)
        real = Path(os.path.realpath(path))
        is_there = os.path.exists(real)
        # `process.env` and `row.key` are no files.
        is_file_name = is_there or name.startswith((".env", "~", "/", "../"))
        if is_file_name and (reason := self._barred("read", real) or self._barred("read", path)):
            return Verdict("deny", f"{name} {reason}")
        if real.is_relative_to(self.root):
            is_placed = real != self.root and (is_there or ("/" in name and os.path.exists(real.parent)))
            found = [self._strict_rules(kind, path) for kind in ("read", "write")] if is_placed else []
            if reason := self._runs_later(path, ".git"):
                found.append(Verdict("ask", reason))
            return min(filter(None, found), key=lambda verdict: verdict.action != "deny", default=None)
        is_place = is_there or (len(real.parts) > 2 and os.path.exists(real.parent))
        if is_place and real != Path(os.devnull) and name != "//":
            return Verdict("ask", f"It names {name}, outside the project.")
        return None

    def _barred(self, kind: str, path: Path) -> str:
        inside = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        if paths.is_secret(inside):
            return "is a secret file."
        is_own = any(paths.is_under(path, folder) for folder in paths.own_folders(self.engine))
        if is_own and not (kind == "read" and self._is_skill(path)):
            return f"belongs to the settings of imp or {self.engine.title}."
        if kind == "write" and ".git" in (part.lower() for part in inside.parts):
            return "is one of git's own files."
        return ""

    def _is_skill(self, path: Path) -> bool:
        return any(path.is_relative_to(skill) for skill in self.skills)

    def read_rules(self, name: str) -> Verdict | None:
        return self._strict_rules("read", paths.spelled(self.root, name))

    def _strict_rules(self, kind: str, path: Path) -> Verdict | None:
        """A file that may not be read may not be written either."""
        for action in ("deny", "ask"):
            for ruled in dict.fromkeys(("read", kind)):
                for pattern in _patterns(getattr(self.rules, action), ruled):
                    if self._covers([pattern.removeprefix(f"{self.root}/") or "."], path):
                        return Verdict(
                            action, f"The rule `{action}: {f'{ruled} {pattern}'.strip()}` applies."
                        )
        return None

    def _runs_later(self, path: Path, *more: str) -> str:
        return "An engine, git or imp may later run or obey what is here." * self._covers(
            [*_CODE, *more], path
        )

    def _covers(self, patterns: list[str], path: Path) -> bool:
        """By either of its names, and in any letter case."""
        globs = Globs(pattern.casefold() for pattern in patterns)
        return any(os.path.relpath(p, self.root).casefold() in globs for p in (path, os.path.realpath(path)))


def _patterns(rules: list[str], kind: str) -> list[str]:
    """Of the rules about this kind of tool. An empty one stands for every call."""
    return [
        pattern for tool, _, pattern in (rule.partition(" ") for rule in rules) if fnmatchcase(kind, tool)
    ]

"""Where a program may write, in the words of each system's sandbox. The network stays open."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["bubblewrap", "Landlock", "Seatbelt"]

_REFUSAL = {
    "bubblewrap": "read-only file system",
    "Landlock": "permission denied",
    "Seatbelt": "operation not permitted",
}
_ABSOLUTE = re.compile(r"""['"‘`](/[^'"’`]+)|(?<![\w.:/])(/[^\s'":,;()]+)""")


class Rule(NamedTuple):
    path: Path  # resolved
    # Only bubblewrap hides "none", but every kind hides "secret". An overlay throws its writes away.
    access: Literal["write", "read", "none", "secret", "overlay"]
    source: Path | None = None  # under bubblewrap, what appears at `path`


@dataclass(frozen=True)
class Sandbox:
    """All may be read and nothing written, but as the rules say. The deepest rule wins, then the last.

    Landlock only knows the rules that allow a write, and the secrets.
    """

    kind: Kind
    rules: tuple[Rule, ...]

    def with_rules(self, rules: Iterable[Rule]) -> "Sandbox":
        return replace(self, rules=(*self.rules, *rules))

    def command(self, cwd: Path, last_mounts: Sequence[str] = ()) -> list[str]:
        """The words before a program. None for Landlock, which the shepherd applies to `writable`."""
        if self.kind == "bubblewrap":
            # Without a PID namespace, /proc would show the checkout, and `pkill node` would reach the user's.
            start = ["bwrap", "--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev", "--proc", "/proc"]
            mounts = [*self._mounts(), *last_mounts]
            return [*start, "--unshare-pid", "--die-with-parent", *mounts, "--chdir", str(cwd), "--"]
        return ["sandbox-exec", *self._profile(), "--"] if self.kind == "Seatbelt" else []

    @property
    def writable(self) -> list[Path]:
        return [Path("/dev"), *(rule.path for rule in self.rules if rule.access == "write")]

    @property
    def unreadable(self) -> list[Path]:
        """For Landlock. Around a secret it lets only today's files be read, so no writable folder has one."""
        secrets = (rule.path for rule in self.rules if rule.access == "secret" and rule.path.exists())
        return [path for path in secrets if not self.may_write(path)]

    def may_write(self, path: Path) -> bool:
        rules = [rule for rule in self._ordered() if path.is_relative_to(rule.path)]
        if self.kind == "Landlock" or not rules:
            return any(map(path.is_relative_to, self.writable))
        return rules[-1].access == "write"

    def refused(self, output: str) -> list[str]:
        """The paths that the output complains of, and that could be written outside the sandbox."""
        found, refusal = dict[str, None](), _REFUSAL[self.kind]
        for line in output.split("\n") if refusal in output.lower() else ():
            if refusal in line.lower() and "warn" not in line.lower():
                found |= dict.fromkeys(quoted or bare for quoted, bare in _ABSOLUTE.findall(line[:2000]))
        return [name for name in found if not name.endswith("...") and self._refuses(name)]

    def _refuses(self, name: str) -> bool:
        if "\0" in name or (os.path.isfile(name) and os.access(name, os.X_OK)):  # the program that complains
            return False
        path = Path(os.path.realpath(name))
        there = next(folder for folder in (path, *path.parents) if os.path.exists(folder))
        return not self.may_write(path) and os.access(there, os.W_OK)

    def _ordered(self) -> list[Rule]:
        return sorted(self.rules, key=lambda rule: len(rule.path.parts))

    def _mounts(self) -> Iterator[str]:
        for path, access, source in self._ordered():
            if access == "overlay":
                yield from ("--overlay-src", str(path), "--tmp-overlay", str(path))
            elif access in ("write", "read"):
                yield from ("--bind-try" if access == "write" else "--ro-bind-try", str(source or path))
                yield str(path)
            elif path.is_dir():
                yield from ("--tmpfs", str(path))

    def _profile(self) -> list[str]:
        """It allows by default, or the Keychain and with it a login would be hidden. Paths are parameters."""
        lines = [
            "(version 1)",
            "(allow default)",
            "(deny file-write*)",
            '(allow file-write* (subpath "/dev"))',
        ]
        words = []
        for number, rule in enumerate(self._ordered()):
            verb = "allow" if rule.access == "write" else "deny"
            lines.append(f'({verb} file-write* (subpath (param "P{number}")))')
            if rule.access == "secret":
                lines.append(f'(deny file-read-data (subpath (param "P{number}")))')
            words += ["-D", f"P{number}={rule.path}"]
        return [*words, "-p", "\n".join(lines)]

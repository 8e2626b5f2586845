"""For the installer's tests: a machine with few programs, and a harness that stays the same."""

import shutil
import sys
from functools import partial
from pathlib import Path

from runtime.config.harness import stamp
from runtime.engines.catalog import ENGINES, FINDABLE

PROGRAMS = {name: (ENGINES[name].program, ENGINES[name].override) for name in FINDABLE}
LOGGED_IN = """echo '{"loggedIn": true}'"""
HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "guard"}]}


class Machine:
    """A PATH with git, sh and whichever stand-in programs a test adds."""

    def __init__(self, folder):
        self.bin = folder / "bin"
        self.bin.mkdir()
        for program in ("git", "sh"):
            (self.bin / program).symlink_to(shutil.which(program))

    def add(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def add_imp(self):
        for name in ("imp", "imp-tui"):
            (self.bin / name).symlink_to(Path(sys.executable).with_name(name))

    def enter(self, monkeypatch):
        monkeypatch.setenv("PATH", str(self.bin))
        for _, override in PROGRAMS.values():
            monkeypatch.delenv(override, raising=False)
        return self


class Harness:
    """Stands in for what imp ships. Changing its fields is an upgrade of imp."""

    def __init__(self, monkeypatch):
        places, names = (".pi/prompts", ".claude/commands"), ("bug", "goal", "note", "task")
        self.files = {f"{place}/{name}.md": f"Run `imp {name}`.\n" for place in places for name in names}
        self.scaffold = {"ai-docs/inbox.md": "# Inbox\n", "ai-docs/PRD.md": "# PRD\n"}
        self.blocks = {
            "AGENTS.md": {"harness": "The plan is in ai-docs.\n"},
            "CLAUDE.md": {"harness": "@AGENTS.md\n"},
        }
        self.settings = {".claude/settings.json": {"hooks": {"PreToolUse": [HOOK]}, "model": "opus"}}
        monkeypatch.setattr(stamp, "scaffold", lambda: self.scaffold)
        for name in ("files", "blocks", "settings"):
            monkeypatch.setattr(stamp, name, partial(self._for_engines, name))

    def _for_engines(self, kind, engines):
        owners = {".pi": "pi", ".claude": "claude_code", "CLAUDE.md": "claude_code"}
        return {
            path: content
            for path, content in getattr(self, kind).items()
            if owners.get(path.partition("/")[0]) in (None, *engines)
        }


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(root, *skipped):
    """Each file's bytes and each link's target, less git's own and the paths that start with `skipped`."""
    return {
        name: str(path.readlink()) if path.is_symlink() else path.read_bytes()
        for path in root.rglob("*")
        if (path.is_symlink() or path.is_file())
        and not (name := path.relative_to(root).as_posix()).startswith((".git/", *skipped))
    }


# What impactus stamps beside the roster, data and plan that the sample has.
IMPACTUS_COMMANDS = {
    ".pi/prompts/task.md": "Run `node imp/fda_plan_build_test.mjs <brief>`.\n",
    ".claude/commands/sv.md": "Commit with `node imp/scripts/docs-commit.mjs`.\n",
    ".claude/commands/mine.md": "Tidy up.\n",
    "AGENTS.md": "# Tabsplit\n\n<!-- harness-start -->\nSee `npm run fda:sessions`.\n<!-- harness-end -->\n",
}

"""Where each engine keeps its sessions."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from runtime.chat.transcripts.lines import opening
from runtime.engines.claude_code.engine import STATE as CLAUDE_STATE
from runtime.engines.codex.home import STATE as CODEX_STATE
from runtime.engines.descriptor import home
from runtime.engines.fields import Json
from runtime.engines.pi.engine import STATE as PI_STATE
from runtime.engines.session_files.model import Program


def session_files(root: Path, env: Mapping[str, str], everywhere: bool) -> Iterator[tuple[Path, Program]]:
    """The files that may be of the project at `root`. Only the folder named inside one settles it."""
    pi, claude = PI_STATE.path(env), CLAUDE_STATE.path(env)
    prefix = "" if everywhere else _letters(str(root))[:80]  # claude cuts a long name short
    stores: dict[Program, Path] = {"pi": pi / "sessions", "claude_code": claude / "projects"}
    for program, store in stores.items():
        for folder in store.glob("*"):
            if _letters(folder.name).startswith(prefix):
                yield from ((path, program) for path in folder.glob("*.jsonl"))
    chosen = [env.get("PI_CODING_AGENT_SESSION_DIR"), *map(_session_dir, (root / ".pi", pi))]
    for name in filter(None, chosen):
        yield from ((path, "pi") for path in (root / _expand(name, env)).glob("*.jsonl"))
    for path in (CODEX_STATE.path(env) / "sessions").glob("*/*/*/rollout-*.jsonl"):
        yield path, "codex"


def _letters(name: str) -> str:
    """pi and claude each name a folder after the project's path, with their own rules for all else."""
    return re.sub(r"[^A-Za-z0-9]", "", name)


def _session_dir(folder: Path) -> str:
    settings = folder / "settings.json"
    return Json.parse(opening(settings))["sessionDir"].text if settings.is_file() else ""


def _expand(name: str, env: Mapping[str, str]) -> Path:
    return home(env) / name[2:] if name == "~" or name.startswith("~/") else Path(name)

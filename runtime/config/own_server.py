"""`imp mcp` as every engine is given it, and where that keeps its files."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from runtime.base.files import private_dir
from runtime.engines.events import McpServer
from runtime.git.home import home_of
from runtime.project import Project

MEMORY = "IMP_MEMORY_DIR"  # in a run: the checkout's memory
INDEX = "IMP_INDEX_DIR"  # and a place for the index of the workspace's documents
GUARDED = "IMP_CHAT"  # in a chat: a search leaves out what the rules keep from being read


def own_server(settings: dict[str, str]) -> McpServer:
    """An engine may pass on little of its environment, and a workspace's may hide imp's own modules."""
    env = {name: value for name, value in os.environ.items() if name.startswith("XDG_")}
    env["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
    return McpServer("imp", (sys.executable, "-P", "-m", "imp_tui", "mcp"), env | settings)


def memory_folder(project: Project) -> Path:
    """A folder of its own, so that a sandbox can open that and nothing else of imp's."""
    home = private_dir(home_of(project))
    folder = private_dir(home / "memory")
    if not (folder / "memory.db").exists():
        with suppress(FileNotFoundError):  # 0.1 kept it one folder up
            (home / "memory.db").rename(folder / "memory.db")
    return folder

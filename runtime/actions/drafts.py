"""Text that the user has typed and not sent. It is kept outside the project, for them alone to read."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from runtime.base.files import remove, write_private
from runtime.git.home import home_of
from runtime.project import Project


def read_draft(project: Project, name: str) -> str:
    with suppress(FileNotFoundError):
        return draft_file(project, name).read_text("utf-8-sig", "replace")
    return ""


def keep_draft(project: Project, name: str, words: str) -> None:
    """An empty one is dropped."""
    if words.strip():
        write_private(draft_file(project, name), words.encode(errors="replace"))
    else:
        remove(draft_file(project, name))


def draft_file(project: Project, name: str) -> Path:
    return home_of(project) / "drafts" / f"{quote(name, safe='')}.md"

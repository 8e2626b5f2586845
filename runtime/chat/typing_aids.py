"""What the prompt offers: earlier messages, and the project's files."""

import json
from pathlib import Path

from runtime.base.files import write_private
from runtime.base.secrets import Masker
from runtime.chat.paths import is_secret
from runtime.engines.fields import Json
from runtime.git.command import Git
from runtime.git.home import home_of
from runtime.project import Project

KEPT = 200
_LONGEST = 20_000  # characters of a message that is worth keeping


def read_history(project: Project) -> list[str]:
    """Oldest first."""
    file = _file(project)
    return [message.text for message in Json.parse(file.read_bytes())] if file.exists() else []


def add_history(project: Project, message: str, mask: Masker) -> None:
    """A message with a secret in it is left out: masked, it could be sent again by mistake."""
    if len(message) <= _LONGEST and mask.text(message) == message:
        earlier = [other for other in read_history(project) if other != message]
        write_private(_file(project), json.dumps([*earlier, message][-KEPT:]))


def project_files(project: Project) -> list[str]:
    """Those that git tracks or would track, less the secret ones. The shortest come first."""
    listed = Git(project.root).maybe("ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
    names = {name for name in listed.split("\0") if name and not is_secret(Path(name))}
    return sorted(names, key=lambda name: (len(name), name))


def _file(project: Project) -> Path:
    return home_of(project) / "chat-history.json"

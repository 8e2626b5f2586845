"""The places that no rule and no approval opens to the agent."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from platformdirs import user_state_path

from runtime.base.secrets import is_env_file
from runtime.config.machine import machine_file
from runtime.engines.descriptor import Engine

_SECRET_FILE = re.compile(
    r".*\.(?:pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfstate)|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?"
    r"|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|credentials\.json)|.+\.env"
    r"|(?:auth|mcp-auth|credentials|secrets?|service-?account.*)\.(?:json|ya?ml|toml)",
    re.DOTALL,
)
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube"}


def is_secret(path: Path) -> bool:
    """In any letter case, since macOS opens `.ENV` as `.env`."""
    name, parts = path.name.lower(), {part.lower() for part in path.parts}
    return is_env_file(name) or bool(_SECRET_FILE.fullmatch(name) or parts & _SECRET_FOLDERS)


def own_folders(engine: Engine) -> list[Path]:
    """imp's rules, trust and memory, and the engine's logins and settings. A project may contain them."""
    its_own = [engine.state.path(os.environ)] if engine.state else []
    return [folder.resolve() for folder in (machine_file().parent, user_state_path("imp"), *its_own)]


def is_under(path: Path, folder: Path) -> bool:
    return Path(str(path).casefold()).is_relative_to(str(folder).casefold())


def spelled(root: Path, name: str) -> Path:
    """The path that a tool means by `name`, with its links not yet followed."""
    if name.startswith("file://"):
        name = unquote(name.removeprefix("file://"))
    elif name.startswith("@") and not os.path.lexists(root / Path(name).parts[0]):
        name = name[1:]  # as the user mentioned it
    return Path(os.path.normpath(root / os.path.expanduser(name)))

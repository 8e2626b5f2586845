"""The files in which people keep secrets: their names, where they are, and the settings in them."""

import codecs
import io
import json
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtime.base.patterns import lazy

_LARGEST = 1_000_000
_MOST_ENTRIES = 20_000  # in one search, so that a folder of data holds nothing up

_ENV_STYLE = lazy(r"\.env(?:rc|[._-].*)?|.+\.env|\.dev\.vars(?:\..+)?|\.flaskenv|\.secrets")
_OTHER = lazy(
    r".*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars)|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?"
    r"|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials|yarnrc\.yml|sentryclirc)|credentials"
    r"|local\.settings\.json|local_settings\.py"
    r"|(?:\.?(?:credentials|secrets?)(?:[._-].+)?|client_secret.*|.*service[-_]?account.*|.*-adminsdk-.*"
    r"|(?:config|(?:app)?settings|application)[._-]local)"
    r"\.(?:json|ya?ml|toml|ini|properties)"
)
_NEVER_SECRET = (
    ".js",
    ".jsx",
    ".ts",
    ".tsx",
    ".go",
    ".rs",
    ".java",
    ".c",
    ".h",
    ".md",
    ".txt",
    ".html",
    ".png",
)
_TEMPLATE = lazy(r"(?:^|[._-])(?:example|sample|template|dist|tpl)(?:$|\.)")
# Other people's files, and translations, whose `secrets.json` holds a page's words.
_ELSEWHERE = {
    *(".git", "node_modules", ".venv", "venv", "site-packages", "vendor", "__pycache__", ".tox", ".next"),
    *(".mypy_cache", ".gradle", "locales", "i18n"),
}

_PEM = lazy(r"-----BEGIN ([A-Z ]+)-----.*?-----END \1-----", re.DOTALL)
_COMMENTED_OUT = lazy(r"(?m)^[ \t]*[#;]+[ \t]*((?:export )?[\w./:@-]+[ \t]*(?:=|: )[ \t]*\S+)[ \t]*(?:#.*)?$")
_PAIR = lazy(r"""(?<![\w.-])([\w.-]++)["']?\s*(?:=(?!=*$)|:(?=\s|$))\s*(.*)""")
_VALUE = lazy(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?)(?:\s+[#;].*)?$""")


def is_secret_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if name.endswith(_NEVER_SECRET) and not name.startswith("."):  # spares most files the patterns
        return False
    return bool(_ENV_STYLE.fullmatch(name) or _OTHER.fullmatch(name)) and not _TEMPLATE.search(name)


def is_users(path: str) -> bool:
    """As against lying in a dependency. `path` is from the project's root."""
    return _ELSEWHERE.isdisjoint(path.split("/"))


def find(folder: Path) -> Iterator[Path]:
    """The secret files in a folder and below it, nearest first."""
    waiting, seen = deque([str(folder)]), 0
    while waiting and seen < _MOST_ENTRIES:
        with suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in entries:
                seen += 1
                if not entry.is_dir(follow_symlinks=False):
                    if is_secret_file(entry.name):
                        yield Path(entry.path)
                elif entry.name not in _ELSEWHERE:
                    waiting.append(entry.path)


def read(path: Path) -> bytes:
    """Nothing for a file that cannot be read, or is too large to be one of these."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _LARGEST:
            return path.read_bytes()
    return b""


def decode(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell saves
    return content.decode("utf-16" if is_wide else "utf-8-sig", "replace")


def settings(name: str, content: bytes) -> list[tuple[str, str]]:
    """Each name with its value. A half-written file gives what can be read of it."""
    name, text = name.lower(), decode(content).replace("\r\n", "\n")
    if not text or "\0" in text:
        return []
    # People keep a second key, often production's, commented out.
    parts = [text, *_COMMENTED_OUT.findall(text)]
    if _ENV_STYLE.fullmatch(name):
        from dotenv.parser import parse_stream

        found = (each for part in parts for each in parse_stream(io.StringIO(part)))
        return [(each.key, each.value or "") for each in found if each.key]
    if name == ".netrc":
        return re.findall(r"\b(password)\s+(\S+)", text)
    if name == ".pgpass":
        return [("password", value) for value in re.findall(r"(?m)^(?!#)(?:[^:\n]*:){4}(.+)", text)]
    if name.endswith(".json"):
        with suppress(ValueError, RecursionError):
            return list(_strings("", json.loads(text)))
    keys = [("private key", block[0]) for block in _PEM.finditer(text) if "PRIVATE" in block[1]]
    return [*keys, *(each for part in parts for each in _lines(_PEM.sub("", part)))]


def _strings(name: str, data: Any) -> Iterator[tuple[str, str]]:
    if isinstance(data, str):
        yield name, data
    elif isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else ((name, item) for item in data):
            yield from _strings(key, item)


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """YAML, TOML and INI, alike enough for this. A line without a name belongs to the name above it."""
    name = ""
    for line in map(str.strip, text.split("\n")):
        if line and not line.startswith(("#", ";", "[")):
            pair = None if re.match(r"\w+://", line) else _PAIR.search(line)
            name, rest = pair.groups() if pair else (name, line.removeprefix("- "))
            if value := _VALUE.match(rest):
                yield name, value[1] or value[2] or value[3] or ""

"""Masking secrets before a text is stored, shown or sent."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from runtime.base.key_shapes import KEY_SHAPES

MASK = "[masked]"

_SECRET_NAME = re.compile(
    r"SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:TOKEN|KEY|PASS|DSN|SALT|PAT)(?:_|$)", re.I
)
# Settings such as `production`, `3000` or a local address would riddle every log with masks.
_SETTING = re.compile(r"[a-z]{,12}|[\d.]{,15}|https?://(?:localhost|127\.0\.0\.1)[:\d]*/?")
_URL_PASSWORD = re.compile(r"(://[^\s/:@\"\\]{0,100}:)([^\s/@\"\\]{3,200})@")


def is_env_file(path: str) -> bool:
    """A `.env*` file that holds real values, not the template that projects commit."""
    name = os.path.basename(path)
    is_template = name.endswith((".example", ".sample", ".template", ".dist"))
    return re.fullmatch(r"\.env(?:rc|[._-].*)?", name) is not None and not is_template


class Masker:
    def __init__(self, root: Path, environ: Mapping[str, str] = os.environ) -> None:
        self._values: list[str] = []
        self.add(value for name, value in environ.items() if _is_secret(name, value))
        self.add_files(root.glob(".env*"))

    def add_files(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if is_env_file(path.name) and path.is_file():
                with path.open(encoding="utf-8-sig", errors="replace") as stream:
                    entries = dotenv_values(stream=stream, interpolate=False)
                for name, value in entries.items():
                    if value and (
                        _is_secret(name, value) or (len(value) > 7 and not _SETTING.fullmatch(value))
                    ):
                        self.add([value])

    def add(self, values: Iterable[str]) -> None:
        found = set(self._values)
        for value in values:
            # Output comes a line at a time, and a password may show up without its URL.
            parts = [value, *value.splitlines(), *(match[2] for match in _URL_PASSWORD.finditer(value))]
            for part in (part for part in parts if len(part.strip()) > 5):
                found |= {part, json.dumps(part)[1:-1], json.dumps(part, ensure_ascii=False)[1:-1]}
        self._values = sorted(found, key=len, reverse=True)

    def text(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        for shape in KEY_SHAPES:
            text = shape.pattern.sub(MASK, text)
        return _URL_PASSWORD.sub(rf"\1{MASK}@", text)

    def __call__(self, value: Any) -> Any:
        """Mask every string in a JSON-like value."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {key: self(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self(item) for item in value]
        return value


def _is_secret(name: str, value: str) -> bool:
    is_place = value.startswith("/") and os.path.exists(value)
    return bool(_SECRET_NAME.search(name)) and not is_place and not name.startswith("GIT_CONFIG_KEY")

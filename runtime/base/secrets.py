"""Masking secrets before a text is stored, shown or sent."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from runtime.base import secret_files, secret_values
from runtime.base.key_shapes import shapes_in

MASK = "[masked]"

_URL_PASSWORD = re.compile(r"(://[^\s/:@\"\\]{0,100}:)([^\s/@\"\\]{3,200})@")


def is_env_file(path: str) -> bool:
    """A `.env*` file that holds real values, not the template that projects commit."""
    name = os.path.basename(path)
    is_template = name.endswith((".example", ".sample", ".template", ".dist"))
    return re.fullmatch(r"\.env(?:rc|[._-].*)?", name) is not None and not is_template


class Masker:
    def __init__(self, root: Path, environ: Mapping[str, str] = os.environ) -> None:
        self._values: list[str] = []
        self._add_settings(pair for pair in environ.items() if secret_values.has_secret_name(pair[0]))
        self.add_files(secret_files.find(root))

    def add_files(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if secret_files.is_secret_file(path.name):
                self._add_settings(secret_files.settings(path.name, secret_files.read(path)))

    def _add_settings(self, settings: Iterable[tuple[str, str]]) -> None:
        self.add(part for name, value in settings for part in secret_values.to_mask(name, value))

    def add(self, values: Iterable[str]) -> None:
        found = set(self._values)
        for value in values:
            if len(value.strip()) >= secret_values.SHORTEST:
                found |= {value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
        self._values = sorted(found, key=len, reverse=True)

    @property
    def values(self) -> list[str]:
        return self._values

    def text(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        for shape in shapes_in(text):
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

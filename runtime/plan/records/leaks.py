"""Keeping secrets out of the documents, which are meant to be committed."""

import io
import os
import re
from pathlib import Path

from dotenv import dotenv_values

from runtime.base.key_shapes import is_placeholder, shapes_in
from runtime.base.secrets import Masker, is_env_file
from runtime.plan.sources import Source
from runtime.plan.values import DOCS

_SHORTEST = 12  # a shorter value, such as `postgres`, is as likely a word of the text
# Notes on a technology are full of stand-ins: `your-key-here`, `://user:password@host`.
_STAND_IN = re.compile(
    rf"(?i)x{{6}}|your|example|placeholder|://[^\s/:@]*:(?:[^\s/@\d]*|[^\s/@]{{,{_SHORTEST - 1}}})@"
)


def variables(source: Source) -> dict[str, str]:
    found = dotenv_values(stream=io.StringIO(source.text.lstrip("\ufeff"), None), interpolate=False)
    return {name: value or "" for name, value in found.items()}


class Secrets:
    """The shapes of well-known keys, and the secret values of this project and this shell."""

    def __init__(self, root: Path) -> None:
        files = [Source.read(root, path.name) for path in root.glob(".env*") if is_env_file(path.name)]
        pairs = [pair for each in (os.environ, *map(variables, files)) for pair in each.items()]
        # A log masks every long value of `.env`. A document may well name the product or its address.
        self._masker = Masker(
            root / DOCS,
            {
                f"{number}_{name}": value
                for number, (name, value) in enumerate(pairs)
                if len(value) >= _SHORTEST and not re.search("PUBLIC|PUBLISHABLE", name)
            },
        )

    def are_in(self, text: str) -> bool:
        for shape in shapes_in(text):
            if not all(map(is_placeholder, shape.pattern.findall(text))):
                return True
            text = shape.pattern.sub(" ", text)
        text = _STAND_IN.sub(" ", text)
        return self._masker.text(text) != text

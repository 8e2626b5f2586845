"""The record of what imp stamped, by which it tells its own text from the user's.

It is committed. A project without the harness has none, since nothing is stamped there.
"""

import hashlib
import json
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, field_validator

from runtime.base.errors import ImpError
from runtime.config.harness import stamp
from runtime.setup.install.actions import encoded
from runtime.setup.install.merging import plain, settings_in, with_settings
from runtime.setup.install.places import MANIFEST
from runtime.setup.install.preview import Preview, Unusable

# The marks of a quotation, spacing, quotes, escapes, emphasis, and the width of a table's rule.
_LAYOUT = re.compile(r"""^[ >]*>|[\s'"\\*_]|(?<=--)-+""", re.M)


class Manifest(BaseModel):
    format: Literal[1] = 1
    imp: str = version("imp-tui")  # the version that last brought the files up to date
    # The engines that the harness is for; None is no harness. 0.1.1 had no such key, and stamped for these.
    harness: list[str] | None = ["claude_code", "pi", "cursor"]
    stamped: dict[str, str] = {}  # PATH or PATH#BLOCK → the digest of what imp wrote there
    settings: dict[str, dict[str, Any]] = {}  # by file, what imp merged into it
    scaffold: list[str] = []  # given once, so that one which the user deletes stays away

    @field_validator("stamped", "settings")
    @classmethod
    def _inside(cls, by_path: dict[str, Any]) -> dict[str, Any]:
        if any(Path(path).is_absolute() or {"..", ".git"} & set(Path(path).parts) for path in by_path):
            raise ValueError("a path is outside the project")
        return by_path

    @classmethod
    def read(cls, preview: Preview) -> "Manifest | None":
        again = "Restore it with git, or delete it and run `imp init`."
        try:
            if (text := preview.read(MANIFEST)) is None:
                return None
            data = settings_in(text)
            if isinstance(data.get("format"), int) and data["format"] > 1:
                raise ImpError(f"A newer imp wrote {MANIFEST}. Upgrade imp.")
            if "format" not in data:
                raise ImpError(f"{MANIFEST} is not imp's own, but imp needs that name. Rename it.")
            return cls.model_validate(data)
        except (Unusable, ValidationError):
            raise ImpError(f"{MANIFEST} is damaged. {again}") from None

    @classmethod
    def of(cls, preview: Preview) -> "Manifest":
        return cls.read(preview) or cls(harness=None)

    def for_all_engines(self) -> "Manifest":
        return self.model_copy(update={"harness": list(stamp.FOLDERS)})

    @property
    def is_ahead(self) -> bool:
        """Whether a teammate's newer imp stamped the files, which this one would take back."""
        theirs, ours = (tuple(map(int, re.findall(r"\d+", each)[:3])) for each in (self.imp, Manifest().imp))
        return theirs > ours

    def save(self, preview: Preview) -> None:
        self.stamped, self.scaffold = dict(sorted(self.stamped.items())), sorted(set(self.scaffold))
        if self.harness is not None and self != Manifest.read(preview):
            text = with_settings(preview.read(MANIFEST), self.model_dump())
            preview.write(MANIFEST, text, "what imp stamped")


def digest(text: str) -> str:
    """Of the words alone, so that a file is still imp's after a formatter has been over it."""
    if (text := plain(text)).startswith("{"):
        with suppress(ValueError):
            text = json.dumps(json.loads(text), sort_keys=True)
    return _hash(_LAYOUT.sub("", text))


def is_digest_of(stamped: str | None, text: str | None) -> bool:
    """0.1.1 took the layout in too."""
    return text is not None and stamped in (digest(text), _hash(plain(text)))


def _hash(text: str) -> str:
    return hashlib.sha256(encoded(text)).hexdigest()[:16]

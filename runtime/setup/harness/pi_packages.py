"""The packages that give Pi subagents and the web, and which of them Pi's settings name."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtime.engines.catalog import locate
from runtime.engines.events import EngineChoice
from runtime.engines.fields import Json
from runtime.engines.pi.engine import PI, STATE


class Package(NamedTuple):
    name: str
    version: str  # the one that imp is tested with
    title: str

    @property
    def source(self) -> str:
        return f"npm:{self.name}@{self.version}"


PACKAGES = {
    "subagents": Package("pi-subagents", "0.88.1", "Subagents for Pi"),
    "web": Package("pi-web-access", "0.48.0", "Web search for Pi"),
}


def pi_program() -> str | None:
    return locate(EngineChoice(PI.name), os.environ)


def configured(name: str, root: Path) -> str:
    """Its source as the settings give it, which may be a fork or a folder. The project's entry wins."""
    for settings in (root / ".pi/settings.json", STATE.path(os.environ) / "settings.json"):
        with suppress(OSError):
            for entry in Json.parse(settings.read_bytes())["packages"]:
                source = entry.text or entry["source"].text
                if re.search(rf"(?:^|[:/]){re.escape(name)}(?:\.git)?/?(?:@.*)?$", source):
                    return source
    return ""

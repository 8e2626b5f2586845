"""The harness outside any project, for an engine that imp starts itself."""

import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from runtime.base.files import write_private
from runtime.config.harness import stamp
from runtime.config.harness.sources import sources
from runtime.engines.catalog import ENGINES
from runtime.engines.descriptor import Folders

FOR_PEOPLE = ("routing", "deploy")  # skills that no run's agent gets


class Packaged(NamedTuple):
    """`root` is laid out as a plugin of Claude Code's. Each folder may be absent for an engine."""

    root: Path

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    @property
    def commands(self) -> Path:
        return self.root / "commands"

    @property
    def agents(self) -> Path:
        return self.root / "agents"

    @property
    def extensions(self) -> Path:
        """Pi's guard and telemetry."""
        return self.root / "extensions"

    @property
    def loader(self) -> Path:
        """For `pi -e`: it adds those skills and commands that the project and the user lack."""
        return self.root / "imp.mjs"


def packaged(engine: str, for_run: bool = False) -> Packaged:
    """The package's skills and commands in the engine's own form, as files in the user's cache.

    `for_run`: only the skills that help to build. The rest is for a person.
    """
    # A folder for each edition, so that two versions of imp never rewrite each other's.
    edition = hashlib.sha256(json.dumps(_files(engine, Packaged(Path()), for_run)).encode()).hexdigest()[:12]
    place = Packaged(user_cache_path("imp").resolve() / "harness" / f"{engine}-{edition}" / "imp")
    for name, text in _files(engine, place, for_run).items():
        if not (file := Path(name)).is_file() or file.read_bytes() != text.encode():
            write_private(file, text)
    return place


def run_skills(engine: str, root: Path) -> list[Path]:
    """The folders of the skills that a run's engine is told of. The project's copy of one wins."""
    if not ENGINES[engine].program:
        return []
    harness = ENGINES[engine].harness
    own = root / harness.folders.skills
    skills = sorted(file.parent for file in packaged(engine, for_run=True).skills.glob("*/SKILL.md"))
    lacking = [skill for skill in skills if not (own / skill.name).is_dir()]
    if harness.takes_skills == "folders":
        return [skill if skill in lacking else own / skill.name for skill in skills]
    return skills if lacking and harness.takes_skills == "plugin" else lacking  # a plugin comes whole


def skills_text(engine: str, root: Path) -> str:
    """For the system text of an engine that has no flag for skills."""
    if ENGINES[engine].harness.takes_skills != "text":
        return ""
    files = [each / "SKILL.md" for each in run_skills(engine, root)]
    lines = [f"- {file}: {re.findall('description: (.*)', file.read_text('utf-8'))[0]}" for file in files]
    return "\n".join(["\n\n## Skills\n\nRead one when it fits the work.\n", *lines]) if lines else ""


def _files(engine: str, place: Packaged, for_run: bool) -> dict[str, str]:
    folders = Folders(str(place.skills))
    if for_run:
        texts = stamp.texts(engine, folders).items()
        return {
            name: text
            for name, text in texts
            if Path(name).relative_to(place.skills).parts[0] not in FOR_PEOPLE
        }
    if ENGINES[engine].harness.folders.commands:
        folders = folders._replace(commands=str(place.commands), agents=str(place.agents))
    found = stamp.texts(engine, folders)
    if ENGINES[engine].harness.extensions:
        found |= stamp.extensions(str(place.extensions))
        found |= {str(place.root / name): text for name, text in sources("packaged").items()}
    return found

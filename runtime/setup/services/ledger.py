"""What each service came to on this machine. It holds no secret."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.project import Project


class Outcome(BaseModel):
    status: Literal["open", "done", "todo"] = "open"
    todo: str = ""  # what went wrong, and what to do
    notes: list[str] = []


class Ledger(BaseModel):
    format: Literal[1] = 1
    outcomes: dict[str, Outcome] = {}
    marks: dict[str, str] = {}  # what was asked of a vendor, noted before asking

    @classmethod
    def read(cls, project: Project) -> "Ledger":
        try:
            return cls.model_validate_json((file := own_folder(project) / "state.json").read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise ImpError(f"{file} is damaged, or from another imp. Delete it.") from None

    def save(self, project: Project) -> None:
        write_private(own_folder(project) / "state.json", self.model_dump_json(indent=2))

    def of(self, name: str) -> Outcome:
        return self.outcomes.get(name, Outcome())


def own_folder(project: Project) -> Path:
    """No run's id starts with an underscore."""
    return project.sessions / "_services"

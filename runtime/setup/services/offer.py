"""What `imp services` finds in a project, what the user has chosen there, and the way to carry it out."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, ValidationError

from runtime.base.errors import ImpError, UsageError
from runtime.config.detect.manifests import text_of
from runtime.plan.stack.catalog import LATER, UNSEEN, Stack
from runtime.plan.stack.detect import detect_stack
from runtime.plan.stack.document import read_choices
from runtime.plan.values import STACK
from runtime.project import Project
from runtime.setup.services import envfile, steps
from runtime.setup.services.catalog import NAMES, TEMPLATE_RECORD, called_for
from runtime.setup.services.keys import Key, keys_of
from runtime.setup.services.ledger import Ledger, Outcome
from runtime.setup.services.programs import LOGINS
from runtime.setup.services.site import slug_of


class _Made(BaseModel):
    addons: list[str] = []
    requires: list[str] = []


@dataclass
class Offer:
    project: Project
    stack: Stack
    uses: Sequence[str]  # the services that the project calls for
    chosen: list[str] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict, repr=False)  # checked, by their names in the catalog

    def __post_init__(self) -> None:
        self.read()
        self.names = [name for name in NAMES if name in (*self.uses, *self.chosen, *self.ledger.outcomes)]

    @classmethod
    def of(cls, project: Project, chosen: Sequence[str] = ()) -> "Offer":
        written = read_choices(text_of(project.root / STACK))
        stack = detect_stack(project.root) | {
            layer: choice for layer, choice in written.items() if choice not in (LATER, UNSEEN)
        }
        try:
            made = _Made.model_validate_json(text_of(project.root / TEMPLATE_RECORD) or "{}")
        except ValidationError:
            raise ImpError(f"{TEMPLATE_RECORD} is damaged. Restore it with git.") from None
        return cls(project, stack, called_for(project.root, stack, [*made.addons, *made.requires]), [*chosen])

    def read(self) -> None:
        self.ledger = Ledger.read(self.project)
        self._kept = envfile.in_force(self.project.root)
        self._prefix = envfile.prefix(self.project.root, self.stack)

    def does(self, name: str) -> str:
        is_shared = name in ("r2", "stripe", "asaas", "resend") and "convex" in (*self.uses, *self.chosen)
        does = steps.SERVICES[name].does.replace("NAME", slug_of(self.project.root))
        return does + " Your Convex deployment gets the keys too." * is_shared

    def name_of(self, key: Key) -> str:
        return key.named(self._prefix)

    def state_of(self, key: Key) -> str:
        kept = self._kept.get(self.name_of(key))
        return "given" if self.keys.get(key.name, kept) != kept else "set" if kept else "not set"

    def unused_keys(self) -> list[str]:
        """The services that were given keys, and not chosen."""
        taken = {key.name for name in self.chosen for key in keys_of(name)}
        return [name for name in NAMES if any(key.name in self.keys.keys() - taken for key in keys_of(name))]

    async def set_up(self, tell: steps.Tell = lambda *_: None) -> dict[str, Outcome]:
        try:
            return await steps.set_up(self.project, self.stack, self.uses, self.chosen, self.keys, tell)
        finally:
            self.read()

    def log_in(self, name: str) -> None:
        """The vendor's own login, which takes over the terminal."""
        if subprocess.run(LOGINS[name], cwd=self.project.root).returncode:
            raise ImpError(f"The login failed. Run `{' '.join(LOGINS[name])}` to see why.")


def service_names(words: Sequence[str]) -> list[str]:
    names = [name for word in words for name in word.lower().replace(",", " ").split()]
    if unknown := [name for name in names if name not in NAMES]:
        shown = f" `{unknown[0]}`" * (len(unknown[0]) < 16)  # a longer one may be a key
        raise UsageError(f"There is no such service{shown}. Give any of {', '.join(NAMES)}.")
    return [name for name in NAMES if name in names]

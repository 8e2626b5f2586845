"""`ai-docs/ui/contract.json`: which parts of an interface this product has, and what implements them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from runtime.base.errors import ImpError
from runtime.plan.records import store
from runtime.plan.records.ui_catalog import FEATURES, FLOOR, PROFILES, SURFACES, Status
from runtime.plan.values import DOCS

CONTRACT = f"{DOCS}/ui/contract.json"

Words = Annotated[str, StringConstraints(pattern=r"\S", max_length=2000)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)  # what imp does not know is kept


class Waiver(_Part):
    approvedBy: Words
    scope: Words


class Rule(_Part):
    status: Status
    reason: Words  # a code; a person's own words are in `notes`
    condition: dict[str, Any] | None = None
    waiver: Waiver | None = None
    notes: str | None = None


class Choice(_Part):
    mode: Literal["canonical", "existing-library", "specified-library", "custom"] = "canonical"
    preset: str | None = None
    package: Words | None = None
    path: Words | None = None
    reason: str | None = None


class Implementation(_Part):
    default: Choice = Choice(preset="fia-universal", reason="canonical_fallback")
    surfaces: dict[str, Choice] = {}


class Standing(NamedTuple):
    feature: str
    status: Status
    enabled: bool
    reason: str
    scope: str  # of a waiver
    package: str
    path: str


class Contract(_Part):
    schemaVersion: Literal[1, 2, 3]
    profile: str
    implementation: Implementation = Field(default_factory=Implementation)
    capabilities: dict[str, bool]
    rules: dict[str, Rule]

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if fault := next(self._contradictions(), None):
            raise ValueError(fault)
        return self

    def is_on(self, name: str) -> bool:
        return self.capabilities[FEATURES[name].capability]

    def status(self, name: str) -> Status:
        return self.rules[FEATURES[name].rule].status if FEATURES[name].rule else "optional"

    def standing(self, name: str) -> Standing:
        rule, choice = self.rules.get(FEATURES[name].rule), self.implementation.surfaces.get(name, Choice())
        reason = (rule.notes or rule.reason.replace("_", " ")) if rule else ""
        scope = rule.waiver.scope if rule and rule.waiver else ""
        return Standing(
            name, self.status(name), self.is_on(name), reason, scope, choice.package or "", choice.path or ""
        )

    def _contradictions(self) -> Iterator[str]:
        if self.profile not in PROFILES:
            yield f"the profile must be one of {', '.join(PROFILES)}"
        rules = {*FLOOR, *(feature.rule for feature in FEATURES.values() if feature.rule)}
        capabilities = {feature.capability for feature in FEATURES.values()}
        for known, given in ((rules, self.rules), (capabilities, self.capabilities)):
            yield from (f"{name} is missing" for name in sorted(known - given.keys()))
            yield from (f"{name} is not known" for name in sorted(given.keys() - known))
        yield from (f"{name} is no surface" for name in self.implementation.surfaces if name not in SURFACES)
        if self.implementation.default.mode != "canonical":
            yield "a library cannot be the default for all; name it for each of its surfaces"
        for name, rule in self.rules.items():
            if name in FLOOR and rule.status not in ("required", "optional" if "drag" in name else ""):
                yield f"{name} is part of the quality floor, and cannot be {rule.status}"
            if (rule.status == "waived") != bool(rule.waiver):
                yield f"{name} needs both the status waived and a waiver, or neither"
        for name, feature in FEATURES.items():
            status, is_on = self.status(name), self.is_on(name)
            if status != "optional" and is_on != (status == "required"):
                yield f"{feature.rule} is {status}, so {feature.capability} cannot be {str(is_on).lower()}"
            if is_on and feature.needs and not self.is_on(feature.needs):
                yield f"{feature.capability} needs {FEATURES[feature.needs].capability}"


def parse(text: str) -> Contract:
    try:
        return Contract.model_validate_json(text.lstrip("\ufeff"))
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg'].removeprefix('Value error, ')}".lstrip(
            ": "
        )
        raise ImpError(
            f"{CONTRACT} cannot be used: {fault}. "
            "Mend it, or start again with `imp ui-contract init PROFILE --force`."
        ) from None


def written(contract: Contract) -> str:
    text = json.dumps(contract.model_dump(exclude_none=True), indent=2, ensure_ascii=False) + "\n"
    parse(text)
    return text


def existing(text: str) -> Contract:
    if not text.strip():
        raise ImpError("The project has no UI contract. `imp ui-contract init PROFILE` writes one.")
    return parse(text)


def read_contract(root: Path) -> Contract:
    return existing(store.text_of(root, CONTRACT))


def missing_files(root: Path, contract: Contract) -> list[str]:
    """A package proves nothing by itself, so each choice that is in use needs its file."""
    return [
        f"{name} is to come from {choice.path or 'a file of the project'}, and there is no such file. "
        f"Write it, or name another with `imp ui-contract implement {name} FILE`."
        for name, choice in contract.implementation.surfaces.items()
        if choice.mode != "canonical" and contract.is_on(name)
        if not (choice.path and (root / choice.path).is_file())
    ]

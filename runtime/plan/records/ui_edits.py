"""Changes to the UI contract. One that would contradict the rest is refused, and nothing is written."""

from collections.abc import Callable

from runtime.base.errors import ImpError, UsageError
from runtime.git.command import Git
from runtime.plan.records import store
from runtime.plan.records.ui_catalog import FEATURES, FLOOR, PROFILES, SURFACES, Status, feature_named
from runtime.plan.records.ui_contract import (
    CONTRACT,
    Choice,
    Contract,
    Rule,
    Waiver,
    existing,
    parse,
    written,
)
from runtime.project import Project

_IF_DRAGGED = {  # impactus wants it spelt out
    "kind": "capability_enabled",
    "capability": "dragAndDrop",
    "whenMet": {"status": "required", "reason": "drag_enabled_quality_floor"},
    "whenNotMet": {"status": "not_applicable", "reason": "capability_not_enabled"},
}


def start(project: Project, profile: str, force: bool = False) -> Contract:
    required, on, off = (names.split() for names in PROFILES[profile][1:])
    rules = {
        name: Rule(status="optional", reason="conditional_capability", condition=_IF_DRAGGED)
        if "drag" in name
        else Rule(status="required", reason="quality_floor")
        for name in FLOOR
    }
    for name, feature in FEATURES.items():
        if name in required:
            rules[feature.rule] = Rule(status="required", reason="profile_default_required")
        elif name in on + off:
            rules[feature.rule] = Rule(status="optional", reason="profile_default_optional")
        elif feature.rule:
            rules[feature.rule] = Rule(status="not_applicable", reason="profile_not_applicable")
    capabilities = {feature.capability: name in required + on for name, feature in FEATURES.items()}
    contract = Contract(schemaVersion=3, profile=profile, capabilities=capabilities, rules=rules)

    def edit(text: str) -> str:
        if text.strip() and not force:
            raise ImpError(f"{CONTRACT} exists. `imp ui-contract show` shows it, and --force replaces it.")
        return written(contract)

    return parse(store.rewrite(project, CONTRACT, edit))


def switch(project: Project, feature: str, on: bool) -> Contract:
    name = feature_named(feature)

    def edit(contract: Contract) -> None:
        if not on and contract.status(name) == "required":
            raise ImpError(
                f"{name} is required. `imp ui-contract waive {name}` makes an exception, "
                f"and `imp ui-contract rule {name} optional` lets it be turned off."
            )
        _turn(contract, name, on)

    return _edited(project, edit)


def set_rule(project: Project, feature: str, status: Status, reason: str = "") -> Contract:
    """It also ends a waiver."""
    name = _with_rule(feature)
    if not (reason := store.entry(project, reason, "The reason")) and status == "not_applicable":
        raise UsageError(f"Say with --reason why {name} does not apply.")

    def edit(contract: Contract) -> None:
        is_on = contract.is_on(name) or contract.status(name) == "waived"
        rule = Rule(status=status, reason="custom_product_decision", notes=reason or None)
        contract.rules[FEATURES[name].rule] = rule
        _turn(contract, name, status == "required" or (status == "optional" and is_on))

    return _edited(project, edit)


def waive(project: Project, feature: str, reason: str, scope: str, by: str = "") -> Contract:
    """`by` is by default the user, as git knows them."""
    name, reason = _with_rule(feature), store.entry(project, reason, "The reason", needed=True)
    by = by or Git(project.root).maybe("config", "user.name") or ""
    waiver = Waiver(
        approvedBy=store.entry(project, by, "The approver, which --by gives,", needed=True),
        scope=store.entry(project, scope, "The scope", needed=True),
    )

    def edit(contract: Contract) -> None:
        if not contract.is_on(name) and contract.status(name) != "waived":
            raise ImpError(f"{name} is not asked of this product, so there is nothing to waive.")
        rule = Rule(status="waived", reason="product_owner_exception", waiver=waiver, notes=reason)
        contract.rules[FEATURES[name].rule] = rule
        _turn(contract, name, False)

    return _edited(project, edit)


def implement(project: Project, surface: str, file: str = "", package: str = "") -> Contract:
    """With no `file`, the surface goes back to the default."""
    if (name := feature_named(surface)) not in SURFACES:
        raise UsageError(f"{name} is no surface. Choose from {', '.join(SURFACES)}.")
    if package and not file:
        raise UsageError(
            f"A package may hold anything. Also name the project's file through which {name} uses it."
        )
    package = store.entry(project, package, "The package")
    path = file and store.entry(project, store.located(project, file), "The file")
    if path.startswith("../") or (path and (project.root / path).is_dir()):
        raise UsageError(f"{file} is no file of this project. Name the one that screens import.")

    def edit(contract: Contract) -> None:
        contract.implementation.surfaces.pop(name, None)
        if path:
            library = "existing-library" if (project.root / path).exists() else "specified-library"
            mode = library if package else "custom"
            choice = {"mode": mode, "path": path, "reason": f"user_explicit_{mode.replace('-', '_')}"}
            contract.implementation.surfaces[name] = Choice.model_validate(
                {**choice, "package": package or None}
            )

    return _edited(project, edit)


def _with_rule(feature: str) -> str:
    if not FEATURES[name := feature_named(feature)].rule:
        raise UsageError(f"The rules for {name} are part of the quality floor, which holds in every product.")
    return name


def _turn(contract: Contract, name: str, on: bool) -> None:
    feature = FEATURES[name]
    if on and (status := contract.status(name)) in ("waived", "not_applicable"):
        raise ImpError(
            f"{name} is {status.replace('_', ' ')}. `imp ui-contract rule {name} optional` allows it."
        )
    for other in (other for other, each in FEATURES.items() if each.needs == name):
        if not on and contract.is_on(other):
            raise ImpError(f"{other} needs {name}. Turn {other} off or waive it first.")
    is_new = on and not contract.is_on(name)
    contract.capabilities[feature.capability] = on
    if on and feature.needs:
        _turn(contract, feature.needs, True)
    # A new table comes whole. Once its controls have been turned off, asking for it again leaves them so.
    if is_new and name == "data_table" and contract.status("advanced_controls") == "optional":
        _turn(contract, "advanced_controls", True)


def _edited(project: Project, edit: Callable[[Contract], None]) -> Contract:
    def rewritten(text: str) -> str:
        contract = existing(text)
        edit(contract)
        contract.schemaVersion = 3
        return written(contract)

    return parse(store.rewrite(project, CONTRACT, rewritten))

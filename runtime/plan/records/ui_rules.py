"""The design system's references and the UI contract in words, for the agents that judge an interface."""

from runtime.base.assets import asset
from runtime.base.text import bullets
from runtime.git.repo import Repo
from runtime.plan.records import store
from runtime.plan.records.ui_catalog import FEATURES, FLOOR
from runtime.plan.records.ui_contract import CONTRACT, Contract, Standing, parse


def references(with_components: bool) -> list[str]:
    """The very pages that the builder has in the `design-system` skill."""
    names = ["fields", "interaction", *["components"] * with_components]
    return [asset(f"harness/skills/design-system/references/{name}").strip() for name in names]


def contract_rules(repo: Repo, start: str) -> str:
    """As the contract is in the tree `start`, so that a builder cannot bend it. Empty if there is none."""
    file = repo.project.root / CONTRACT
    if file.exists() and repo.ignores(repo.path_of(file)):  # no checkpoint has it
        text = store.text_of(repo.project.root, CONTRACT)
    else:
        text = repo.trees.text(repo.trees.entry(start, repo.path_of(file)))
    return f"\n\n{in_words(parse(text))}" if text.strip() else ""


def in_words(contract: Contract) -> str:
    standings = [contract.standing(name) for name, feature in FEATURES.items() if feature.rule]
    groups = {
        "These always hold, and nothing can waive them": list(FLOOR.values()),
        "These hold wherever the work touches them. Do not ask for one that it does not touch": [
            _asked(each) for each in standings if each.enabled
        ],
        "These are waived within their scope, and hold outside it": [
            f"{_asked(each)} Waived for: {each.scope}. Reason: {each.reason}"
            for each in standings
            if each.status == "waived"
        ],
        "This product does without these, so their absence is no fault": [
            f"{each.feature.replace('_', ' ')} ({'turned off' if each.status == 'optional' else each.reason})"
            for each in standings
            if not each.enabled and each.status != "waived"
        ],
    }
    lead = f"The product's UI contract ({contract.profile}) wins over every other rule for the interface."
    return "\n\n".join([lead, *(f"{title}:\n\n{bullets(lines)}" for title, lines in groups.items() if lines)])


def _asked(standing: Standing) -> str:
    built_on = f", built on `{standing.package}`" * bool(standing.package)
    where = f" It is `{standing.path}`{built_on}; a second one is a fault." * bool(standing.path)
    return FEATURES[standing.feature].asks + where

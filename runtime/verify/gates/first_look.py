"""After a repair, the tests that are likeliest to be red still. While they are, the suite need not run."""

from collections.abc import Iterator, Set

from runtime.verify import symptoms
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset, groups_of, in_packages, within
from runtime.verify.views import View


async def still_red(view: View, tolerated: Set[str]) -> CheckResult | None:
    """Never a pass: only the whole suite gives that."""
    if not view.checks.last_red:
        return None
    tree, red = view.checks.last_red
    for about, groups in _likeliest(view, tree, red, tolerated):
        subset = Subset(view.checks, tree, red, groups)
        if not subset.can_run:
            continue
        result = await subset.on(view.after, about, is_aside=view.is_aside)
        failing = within(result, groups).keys() & result.failures - tolerated
        if failing and not failing & red.failures:  # it may be a flake
            failing &= (await subset.on(view.after, f"{about}, again")).failures
        if failing:
            is_down = symptoms.service_down(result, view.checks.work.repo.project.root)
            is_real = not is_down and subset.matches(await subset.as_before("before the repair"))
            return result if is_real else None
    return None


def _likeliest(
    view: View, tree: str, red: CheckResult, tolerated: Set[str]
) -> Iterator[tuple[str, set[str]]]:
    repo, failed = view.checks.work.repo, groups_of(red.failures - tolerated)
    yield "those that failed, first", failed
    changed = [*map(repo.in_project, repo.trees.changes(tree, view.after))]
    touched = in_packages(red, map(repo.in_project, repo.trees.entries(view.after)), changed) - failed
    if len(within(red, touched)) <= len(red.cases or ()) / 2:  # or it would cost more than it can save
        yield "the packages that the repair touched", touched

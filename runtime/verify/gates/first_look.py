"""After a repair, the tests that are likeliest to be red still. While they are, the suite need not run."""

from collections.abc import AsyncIterator, Set

from runtime.verify import symptoms
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset, groups_of, in_packages, within
from runtime.verify.views import View


async def still_red(view: View, tolerated: Set[str]) -> CheckResult | None:
    """Never a pass: only the whole suite gives that."""
    if not view.checks.last_red:
        return None
    tree, red = view.checks.last_red
    async for about, subset in _likeliest(view, tree, red, tolerated):
        if not subset.can_run:
            continue
        result = await subset.on(view.after, about, is_aside=view.is_aside)
        failing = within(result, subset.groups).keys() & result.failures - tolerated
        if failing and not failing & red.failures:  # it may be a flake
            failing &= (await subset.on(view.after, f"{about}, again")).failures
        if failing:
            is_down = symptoms.service_down(result, view.checks.work.repo.project.root)
            is_real = not is_down and subset.matches(await subset.as_before("before the repair"))
            return result if is_real else None
    return None


async def _likeliest(
    view: View, tree: str, red: CheckResult, tolerated: Set[str]
) -> AsyncIterator[tuple[str, Subset]]:
    checks, repo, failed = view.checks, view.checks.work.repo, groups_of(red.failures - tolerated)
    yield "those that failed, first", Subset(checks, tree, red, failed)
    changed = [*map(repo.in_project, repo.trees.changes(tree, view.after))]
    files = [*map(repo.in_project, repo.trees.entries(view.after))]
    # `pnpm -r test` and `a && b` stop at the first red package, so only the start may have reached these.
    for on, whole in ((tree, red), (view.before, await checks.rerunnable(view.before))):
        if whole and (touched := in_packages(whole, files, changed) - failed):
            if len(within(whole, touched)) <= len(whole.cases or ()) / 2:  # or it costs more than it saves
                yield "the packages that the repair touched", Subset(checks, on, whole, touched)
            return

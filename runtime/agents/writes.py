"""Judging what an agent wrote, from checkpoints, and undoing what it may not write."""

from collections.abc import Sequence
from dataclasses import replace

from runtime.agents.claims import normalise
from runtime.agents.permissions import Permissions
from runtime.base import text
from runtime.base.globs import Globs, is_within
from runtime.config.roster.agent import Agent
from runtime.git import litter
from runtime.plan.values import INDEX, TASKS
from runtime.run.run import Run
from runtime.run.state import THROWAWAY, Scope, Writing
from runtime.verify.test_files import is_test_code, mixed
from runtime.workspace import handoff, uncommitted
from runtime.workspace.private import PrivateWorkspace


def begin(run: Run, agent: Agent, scope: Scope) -> None:
    run.state.writing = Writing(agent=agent.name, scope=scope, tree=run.state.tree)
    run.save()
    if isinstance(run.workspace, PrivateWorkspace):
        run.workspace.mark_unsaved(run.key)


def scoped(agent: Agent, scope: Scope) -> Agent:
    if scope == THROWAWAY:
        return replace(agent, writes=None)
    return agent if scope.writes is None else replace(agent, writes=scope.writes)


def settle(run: Run, claimed: Sequence[str] = ()) -> list[str]:
    """Take a checkpoint that holds only what the agent may write. Returns its breaches, now undone."""
    found = run.workspace.checkpoint()
    breaches = judge(run, found, claimed)
    if run.state.tree != found:
        run.workspace.restore(run.state.tree)
    if isinstance(run.workspace, PrivateWorkspace):
        run.workspace.mark_unsaved(None)
    else:
        reset_ignored(run, keep_dependencies=True)  # in the checkout, this cannot wait for a test
    handoff.collect(run)
    return breaches


def judge(run: Run, found: str, claimed: Sequence[str] = ()) -> list[str]:
    """Make the permitted part of the tree `found` the run's checkpoint."""
    repo, state, writing = run.repo, run.state, run.state.writing
    assert writing
    agent = scoped(run.roster.agent(writing.agent), writing.scope)
    permissions, drops = Permissions(repo.project, run.settings, agent), Globs(writing.scope.drops)
    meant = {repo.path_of(repo.project.root / normalise(path, run.workspace.root)) for path in claimed}
    changes = repo.trees.changes(writing.tree, found)

    # What would be left of each change, in a phase that may touch only tests or must leave some alone.
    parts = {}
    for path, (old, new) in changes.items():
        if writing.scope.only_tests:
            parts[path] = mixed(repo.trees, repo.in_project(path), old, new)
        elif state.reproduction and path in state.reproduction.files:
            parts[path] = mixed(repo.trees, repo.in_project(path), new, old) or old
    parts = {path: part for path, part in parts.items() if part != changes[path].new}

    def rule(path: str, in_scope: bool) -> str:
        own = repo.in_project(path)
        # Code keeps the plan, so that tasks which run side by side never conflict over it.
        is_plan = state.job.task is not None and is_within(own, {INDEX, TASKS}) and own != state.job.file
        return "dropped" if is_plan or own in drops else permissions.rule(own, path in meant, in_scope)

    rulings = {path: rule(path, path not in parts) for path in changes}
    parts = {path: part for path, part in parts.items() if rule(path, True) == "allowed"}
    undone = {path: changes[path].old for path in changes if rulings[path] != "allowed"}
    tree = repo.trees.edit(found, undone | parts)
    if repairs := uncommitted.repairs(repo.trees, run.start, tree, meant) if changes else {}:
        tree = repo.trees.edit(tree, repairs)
        names = text.listing(sorted(map(repo.in_project, repairs)))
        run.remark(
            "uncommitted_work", f"The {agent.name} undid your uncommitted work in {names}; imp put it back."
        )
    kept = changes if tree == found else repo.trees.changes(writing.tree, tree)
    state.touched.setdefault(agent.name, set()).update(kept, (p for p in changes if rulings[p] == "dropped"))
    state.tree, state.writing = tree, None
    run.save()

    def ruled(ruling: str) -> list[str]:
        return [named(path) for path in changes if rulings[path] == ruling]

    def named(path: str) -> str:
        own = repo.in_project(path)
        is_partly = path in parts and own.endswith(".rs") and not is_test_code(own)
        return f"the {'code' if writing.scope.only_tests else 'tests'} in {own}" if is_partly else own

    if litter_found := ruled("litter"):
        run.note("external_change", f"Dropped build litter: {text.listing(litter_found)}.")
    if breaches := ruled("breach"):
        run.gate("permissions", [f"the {agent.name} may not change {path}; undone" for path in breaches[:50]])
    return breaches


def reset_ignored(run: Run, keep_dependencies: bool) -> list[str]:
    """Undo an agent's changes to files that a commit would not hold."""
    undone = run.workspace.reset_ignored(keep_dependencies)
    if undone:
        names = text.listing([run.repo.in_project(path) for path in undone])
        run.note("ignored_files", f"Reset what no commit would hold: {names}.", warning=True)
        run.was_reset = undone
        run.state.rebuild |= any(map(litter.is_build_output, undone))
    return undone

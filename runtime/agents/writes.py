"""Judging what an agent wrote, from checkpoints, and undoing what it may not write."""

from collections.abc import Sequence
from dataclasses import replace

from runtime.agents.claims import normalise
from runtime.agents.permissions import Permissions
from runtime.agents.state import THROWAWAY, Scope, Writing
from runtime.agents.team import Team
from runtime.base import text
from runtime.base.globs import Globs, is_within
from runtime.config.roster.agent import Agent
from runtime.plan.values import INDEX, TASKS
from runtime.suite.files import is_test_code, mixed
from runtime.workspace import uncommitted


def begin(team: Team, agent: Agent, scope: Scope) -> None:
    team.state.writing = Writing(agent=agent.name, scope=scope, tree=team.work.tree)
    team.log.save()
    team.work.workspace.agent_began(team.work.key)


def scoped(agent: Agent, scope: Scope) -> Agent:
    if scope == THROWAWAY:
        return replace(agent, writes=None)
    return agent if scope.writes is None else replace(agent, writes=scope.writes)


def settle(team: Team, claimed: Sequence[str] = ()) -> list[str]:
    """Take a checkpoint that holds only what the agent may write. Returns its breaches, now undone."""
    work = team.work
    found = work.workspace.checkpoint()
    work.keep_stranded(_stranded(team))
    breaches = judge(team, found, claimed)
    if work.tree != found:
        work.workspace.restore(work.tree)
    work.note_reset(work.workspace.agent_ended())
    work.collect_notes()
    return breaches


def _stranded(team: Team) -> list[str]:
    """Only where the agent may write. Elsewhere, nothing of it was to land anyway."""
    repo, writing = team.work.repo, team.state.writing
    assert writing
    agent, drops = scoped(team.roster.agent(writing.agent), writing.scope), Globs(writing.scope.drops)
    permissions = Permissions(repo.project, team.settings, agent)
    paths = {path: repo.in_project(path) for path in team.work.workspace.stranded()}
    return [
        path for path, own in paths.items() if own not in drops and permissions.rule(own, False) == "allowed"
    ]


def judge(team: Team, found: str, claimed: Sequence[str] = ()) -> list[str]:
    """Make the permitted part of the tree `found` the run's checkpoint."""
    repo, state, writing = team.work.repo, team.state, team.state.writing
    assert writing
    agent = scoped(team.roster.agent(writing.agent), writing.scope)
    permissions, drops = Permissions(repo.project, team.settings, agent), Globs(writing.scope.drops)
    meant = {repo.tree_path(normalise(path, team.work.workspace.root)) for path in claimed}
    changes = repo.trees.changes(writing.tree, found)
    state.reported |= meant

    # What would be left of each change, in a phase that may touch only tests or must leave some alone.
    parts = {}
    for path, (old, new) in changes.items():
        if writing.scope.only_tests:
            parts[path] = mixed(repo.trees, repo.in_project(path), old, new)
        elif path in state.locked and not writing.scope.unlocks:
            parts[path] = mixed(repo.trees, repo.in_project(path), new, old) or old
    parts = {path: part for path, part in parts.items() if part != changes[path].new}

    def rule(path: str, in_scope: bool) -> str:
        own = repo.in_project(path)
        # Code keeps the plan, so that tasks which run side by side never conflict over it.
        is_plan = team.job.task is not None and is_within(own, {INDEX, TASKS}) and own != team.job.file
        return "dropped" if is_plan or own in drops else permissions.rule(own, path in meant, in_scope)

    rulings = {path: rule(path, path not in parts) for path in changes}
    parts = {path: part for path, part in parts.items() if rule(path, True) == "allowed"}
    undone = {path: changes[path].old for path in changes if rulings[path] != "allowed"}
    tree = repo.trees.edit(found, undone | parts)
    if repairs := uncommitted.repairs(repo.trees, team.work.start, tree, meant) if changes else {}:
        tree = repo.trees.edit(tree, repairs)
        names = repo.listing(repairs)
        team.log.remark(
            "uncommitted_work", f"The {agent.name} undid your uncommitted work in {names}; imp put it back."
        )
    kept = changes if tree == found else repo.trees.changes(writing.tree, tree)
    state.touched.setdefault(agent.name, set()).update(kept, (p for p in changes if rulings[p] == "dropped"))
    team.work.state.tree, state.writing = tree, None
    team.log.save()

    def ruled(ruling: str) -> list[str]:
        return [named(path) for path in changes if rulings[path] == ruling]

    def named(path: str) -> str:
        own = repo.in_project(path)
        is_partly = path in parts and own.endswith(".rs") and not is_test_code(own)
        return f"the {'code' if writing.scope.only_tests else 'tests'} in {own}" if is_partly else own

    if litter_found := ruled("litter"):
        team.log.note("external_change", f"Dropped build litter: {text.listing(litter_found)}.")
    if breaches := ruled("breach"):
        team.log.gate(
            "permissions", [f"the {agent.name} may not change {path}; undone" for path in breaches[:50]]
        )
    return breaches

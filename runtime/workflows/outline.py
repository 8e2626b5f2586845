"""A workflow's stages, read from its source, for `--dry-run` and `--skip`."""

import ast
from collections.abc import Container, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Stage(NamedTuple):
    name: str
    agent: str = ""
    is_conditional: bool = False
    has_role: bool = False
    is_dispensable: bool = False  # it does without its agent

    def played_by(self, roster: Container[str]) -> str:
        return self.name if self.agent and self.has_role and self.name in roster else self.agent


_CHECKS = [Stage("lint"), Stage("typecheck"), Stage("test")]
# The steps that name their own stages. Any other call with a name after `run` is a stage of that name.
_STEPS = {
    "plan": [Stage("plan", "planner")],
    "build": [Stage("build", "builder")],
    "verify": [*_CHECKS, Stage("ui", "reviewer", is_conditional=True, is_dispensable=True)],
    "sanity": _CHECKS,
    "reproduce": [Stage("red_test", "builder")],
    "review": [Stage("review", "reviewer")],
    "document": [Stage("document", "documenter")],
    "scout": [Stage("scout", "scout")],
    "prompt": [Stage("prompt", "builder")],
    "quality": [Stage(name) for name in ("lint", "typecheck", "build", "test")],
    "commit": [Stage("commit")],
}
_BRANCHING = (ast.If, ast.IfExp, ast.Match, ast.ExceptHandler)


_Function = ast.FunctionDef | ast.AsyncFunctionDef


def outline(source: bytes, workflow: str, tested: bool) -> list[Stage]:
    """In the order of the source. Functions of the same file and `super_dev`'s stages are followed."""
    return _outline(_functions(source), workflow, tested)


def _functions(source: bytes) -> dict[str, _Function]:
    return {node.name: node for node in ast.walk(ast.parse(source)) if isinstance(node, _Function)}


@cache
def _parts() -> dict[str, _Function]:
    return _functions((Path(__file__).parent / "super_dev/stages.py").read_bytes())


def _outline(functions: dict[str, _Function], workflow: str, tested: bool) -> list[Stage]:
    seen = {workflow}

    def walk(node: ast.AST, is_conditional: bool) -> Iterator[Stage]:
        if isinstance(node, ast.Call):
            yield from (
                each._replace(is_conditional=each.is_conditional or is_conditional) for each in named(node)
            )
        if isinstance(node, ast.Name) and node.id in functions.keys() - seen:
            seen.add(node.id)
            for statement in functions[node.id].body:
                yield from walk(statement, is_conditional)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, _Function):  # an inner function counts where it is used
                is_optional = isinstance(node, _BRANCHING) and child is not getattr(node, "test", None)
                yield from walk(child, is_conditional or is_optional)

    def named(call: ast.Call) -> list[Stage]:
        called = getattr(call.func, "attr", getattr(call.func, "id", ""))
        words = [each.value if isinstance(each, ast.Constant) else None for each in call.args[1:3]]
        if not (call.args and isinstance(call.args[0], ast.Name)):
            return []
        is_own = isinstance(call.func, ast.Name) and called in functions
        if called in _STEPS and not is_own:
            return _STEPS[called][: None if tested or called != "sanity" else -1]
        if id(call) in awaited and not is_own and called in _parts():
            return _outline(_parts(), called, tested)
        if words and isinstance(words[0], str) and words[0].isidentifier() and id(call) in awaited:
            agent = words[1] if len(words) == 2 and isinstance(words[1], str) else ""
            agent = agent if agent.isidentifier() and called not in _AGENTLESS else ""
            has_role = called != "ask" or any(keyword.arg == "role" for keyword in call.keywords)
            return [Stage(words[0], agent, has_role=has_role)]
        return []

    awaited = {id(call) for each in functions.values() for call in _awaited(each)}
    stages: dict[str, Stage] = {}
    for statement in functions[workflow].body:
        for stage in walk(statement, False):
            if stage.agent and not stages.get(stage.name, stage).agent:  # a gate and its writer share a name
                stages[stage.name] = stage
            stages.setdefault(stage.name, stage)
    return list(stages.values())


_AGENTLESS = ("check", "approval", "code")


def _awaited(function: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(function):
        if isinstance(node, ast.Await):
            yield node.value
        elif isinstance(node, ast.Lambda):
            yield node.body
        elif isinstance(node, ast.AsyncWith):
            yield from (item.context_expr for item in node.items)

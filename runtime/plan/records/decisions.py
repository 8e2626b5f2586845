"""The log of an interview: one numbered file for each, written as the answers come."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from runtime.base.errors import ImpError, UsageError
from runtime.plan import words
from runtime.plan.page import Page
from runtime.plan.plan import Plan
from runtime.plan.read import PlanReader
from runtime.plan.record_pages import read_decision
from runtime.plan.records import store
from runtime.plan.sources import stamps
from runtime.plan.values import DECISIONS, LAST_NUMBER, Changes, Decision
from runtime.project import Project

Origin = Literal["user", "accepted", "agent"]  # of an answer
_SUFFIXES: dict[Origin, str] = {"user": "", "accepted": " (accepted)", "agent": " (chosen by the agent)"}


def logs(plan: Plan, command: str = "") -> list[Decision]:
    """Oldest first."""
    return sorted(
        log for log in plan.decisions if not command or words.key(log.command) == words.key(command)
    )


def read(project: Project) -> Plan:
    return PlanReader(project.root, DECISIONS).read()


def open_log(project: Project, command: str, topic: str = "", then: Callable[[str], str] = str) -> Decision:
    """An open log of the same command is superseded. `then` finishes the text, in the same write."""
    command, topic = command.strip().removeprefix("/").lower(), store.entry(project, topic, "The topic")
    if not re.fullmatch(r"[a-z][a-z0-9-]{,39}", command):
        raise UsageError("Name the command with letters, digits and dashes, as in `imp decision open stack`.")

    def edit(plan: Plan) -> Changes:
        number = max([0, *(words.number_of(path) or 0 for path in stamps(project.root, DECISIONS))]) + 1
        if number > LAST_NUMBER:
            raise ImpError(f"{DECISIONS}/ has a log numbered {LAST_NUMBER}, the limit. Renumber it.")
        now, title = store.now(), " — ".join(filter(None, ["Decision log", f"/{command}", topic]))
        front = f"command: {command}\n{f'topic: {topic}'.strip()}\nstatus: open\nopened: {now}"
        changes: Changes = {
            log.file: store.with_front(plan.editable(log.file), status="superseded")
            for log in logs(plan, command)
            if log.status == "open"
        }
        text = then(f"---\n{front}\n---\n\n# {title}\n\n## Decisions\n")
        return changes | {f"{DECISIONS}/{number:03}-{command}-{now[:10]}.md": text}

    return logs(store.change(project, edit))[-1]


def add_answer(
    project: Project,
    number: int,
    question: str,
    answer: str = "",
    *,
    recommendation: str = "",
    origin: Origin = "user",
    kind: str = "",
) -> Decision:
    question = store.entry(project, question, "The question", needed=True)
    recommendation = store.entry(project, recommendation, "The recommendation")
    if origin == "accepted" and (answer or not recommendation):
        raise UsageError("--accepted takes the recommendation as the answer, so give --rec and no --answer.")
    if origin == "agent" and kind == "product":
        raise UsageError("A product question is the user's to answer, so it cannot be --chosen. Ask them.")
    answer = store.entry(project, recommendation if origin == "accepted" else answer, "The answer", True)
    fields = {"Kind": kind, "Recommendation": recommendation, "Answer": answer + _SUFFIXES[origin]}

    def edit(log: Decision, text: str) -> str:
        new = _with_question(text, log.questions + 1, question, fields)
        if (read_decision(log.file, new) or log).questions <= log.questions:
            raise ImpError(f"The entry would not read back. Close the code fence or comment in {log.file}.")
        return new

    return _edit_open(project, number, edit)


def add_note(project: Project, number: int, note: str) -> Decision:
    line = f"- Note ({store.now()}): {store.entry(project, note, 'The note', needed=True)}"
    return _edit_open(project, number, lambda _, text: Page(text).appended([line]))


def close_log(project: Project, number: int, outcome: str, artifacts: Sequence[str] = ()) -> Decision:
    outcome = store.entry(project, outcome, "The outcome", needed=True)
    paths = [store.located(project, path) for path in artifacts]
    for path in paths:
        if path.startswith("../") or not (project.root / path).exists():
            raise ImpError(f"The project has no {path}. Name as artifacts only files that were written.")
    names = store.entry(project, ", ".join(paths), "The list of artifacts")
    return _edit_open(project, number, lambda _, text: _closed(text, outcome, names))


def decide(project: Project, command: str, question: str, answer: str) -> Decision:
    """A whole log of one answer."""
    return open_log(
        project,
        command,
        answer,
        lambda text: _closed(_with_question(text, 1, question, {"Answer": answer}), answer),
    )


def _with_question(text: str, number: int, question: str, fields: dict[str, str]) -> str:
    return Page(text).appended([f"### {number}. {question}", *_bullets(fields)])


def _closed(text: str, outcome: str, artifacts: str = "") -> str:
    now = store.now()
    text = Page(text).appended(
        ["## Outcome", *_bullets({"Result": outcome, "Artifacts": artifacts, "Closed": now})]
    )
    return store.with_front(text, status="closed", closed=now, artifacts=artifacts)


def _bullets(fields: dict[str, str]) -> list[str]:
    return [f"- {name}: {value}" for name, value in fields.items() if value]


def _edit_open(project: Project, number: int, edit: Callable[[Decision, str], str]) -> Decision:
    edited = []

    def changes(plan: Plan) -> Changes:
        edited.append(log := _open_one(plan, number))
        return {log.file: edit(log, plan.editable(log.file))}

    return next(log for log in store.change(project, changes).decisions if log.file == edited[0].file)


def _open_one(plan: Plan, number: int) -> Decision:
    """Two branches may each have given out the number."""
    same = [log for log in plan.decisions if log.number == number]
    if not same:
        own = (each for each in plan.problems if each.file.startswith(DECISIONS))
        fault = next((str(each) for each in own if words.number_of(each.file) == number), "")
        raise ImpError(fault or f"There is no decision log {number}. `imp decision list` shows them.")
    match [log for log in same if log.status == "open"]:
        case [log]:
            return log
        case []:
            log = same[-1]
            raise ImpError(f"Log {number} is {log.status}. `imp decision open {log.command}` starts another.")
        case several:
            raise ImpError(f"{' and '.join(log.file for log in several)} share a number. Renumber one.")

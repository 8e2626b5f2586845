"""Changing a record in `ai-docs/`, in turn with every other writer."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from runtime.base.errors import ImpError, UsageError
from runtime.base.files import write_whole
from runtime.git.checkout_lock import checkout_holder
from runtime.plan import words
from runtime.plan.edit import one_line
from runtime.plan.page import Page
from runtime.plan.plan import Plan
from runtime.plan.records.leaks import Secrets
from runtime.plan.save import save
from runtime.plan.sources import Source
from runtime.plan.values import Changes
from runtime.project import Project


def change(project: Project, edit: Callable[[Plan], Changes]) -> Plan:
    if holder := checkout_holder(project):  # it would take the change for its own, or undo it
        raise ImpError(f"The run {holder} is working in the checkout. Wait for it, or `imp stop {holder}`.")
    return save(project.root, edit)


def rewrite(project: Project, path: str, edit: Callable[[str], str]) -> str:
    """`edit` is given no text if there is no such file. Returns what it made."""
    made = []

    def locked(_: Plan) -> Changes:  # the file may be no part of the plan, so only its lock is borrowed
        made.append(edit(text_of(project.root, path)))
        write_whole(project.root / path, made[0].encode())
        return {}

    change(project, locked)
    return made[0]


def text_of(root: Path, path: str) -> str:
    source = Source.read(root, path) if (root / path).exists() else Source(path, "")
    if source.problem:
        raise ImpError(str(source.problem))
    return source.text


def entry(project: Project, text: str, what: str, needed: bool = False) -> str:
    """Someone's words, as one line that is fit to be committed."""
    line = one_line(text, what)
    if needed and not line:
        raise UsageError(f"{what} is empty. Write a few words.")
    if line and Secrets(project.root).are_in(line):
        raise ImpError(f"{what} holds a secret, so nothing was saved. Name its variable instead.")
    return line


def located(project: Project, given: str) -> str:
    """A path from the current folder or else from the root, as the root names it."""
    here, first = Path.cwd(), given.partition("/")[0]
    is_from_root = not os.path.lexists(here / first) and os.path.lexists(project.root / first)
    path = Path(os.path.normpath((project.root if is_from_root else here) / given))
    if not path.is_relative_to(project.root):  # it may go through a link to the project
        path = path.parent.resolve() / path.name
    return os.path.relpath(path, project.root)


def now() -> str:
    return datetime.now().strftime("%Y-%m-%d %H:%M")


def front_lines(page: Page) -> dict[str, int]:
    """The line of each key of the front matter."""
    return {words.key(page.lines[number].partition(":")[0]): number for number in page.front}


def with_front(text: str, **values: str) -> str:
    """Set these keys of the front matter, and remove those that are given no value."""
    page = Page(text)
    places = front_lines(page)
    lines = {key: [f"{key}: {value}"] * bool(value) for key, value in values.items()}
    new = [line for key in lines if key not in places for line in lines[key]]
    end = page.front.stop
    return page.edited({places[key]: lines[key] for key in lines if key in places} | {end: [*new, "---"]})

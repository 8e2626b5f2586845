"""Whether a run's work keeps the shared components, their registry and their page in step."""

import os
from collections.abc import Iterable
from functools import cache

from runtime.base.globs import is_within
from runtime.git.trees import Entry
from runtime.plan.records import registry
from runtime.plan.records.registry import Files
from runtime.plan.values import COMPONENTS
from runtime.verify.frontend import VIEWS, is_frontend
from runtime.workspace.work import Work

_FOLDERS = ("ui", "components")  # in any other, a component's neighbours may well be screens


def new_faults(work: Work, is_kit: bool) -> list[str]:
    """What was out of step before the run is not held against it."""
    changes = {work.repo.in_project(path): change for path, change in work.changes().items()}
    if not any(path == COMPONENTS or is_frontend(path) for path in changes):
        return []
    before, after = _files(work, work.start.tree), _files(work, work.tree)
    known = {problem.message for problem in registry.component_problems(before)}
    found = [
        each.message.rstrip(".") for each in registry.component_problems(after) if each.message not in known
    ]
    if registry.page_files(after):
        found += _unlisted(after, (path for path, change in changes.items() if not change.old))
    elif any(map(before.has, registry.page_files(before))):
        found.append("the registry has lost its line `Page:`")
    elif is_kit and len(registry.installed(after)) > len(registry.installed(before)):
        found.append("the kit has no page of components, or the registry no line `Page:` that names its file")
    return found


def has_component(work: Work, paths: Iterable[str]) -> bool:
    """Whether one of these files is a shared component."""
    listed = _listed(_files(work, work.tree))
    return any(is_within(path, listed) for path in paths)


def _unlisted(files: Files, added: Iterable[str]) -> list[str]:
    listed = _listed(files)
    folders = {folder for folder in map(os.path.dirname, listed) if os.path.basename(folder) in _FOLDERS}
    return [
        f"{path} lies among the shared components, and no installed row names it"
        for path in added
        if os.path.dirname(path) in folders and path.endswith(VIEWS) and is_frontend(path)
        if path not in (*listed, *registry.page_files(files)) and ".stories." not in path
    ]


def _listed(files: Files) -> set[str]:
    return {path for row in registry.installed(files) for path in registry.paths(row.cells["file"])}


def _files(work: Work, tree: str) -> Files:
    """It looks only for the files that the registry names, so a large tree costs nothing."""

    def in_tree(path: str) -> str:
        return os.path.normpath(os.path.join(work.repo.prefix, path))

    def entries(*paths: str) -> dict[str, Entry]:
        inside = [path for path in map(in_tree, paths) if not path.startswith(("/", ".."))]
        return work.trees.entries(tree, *inside) if inside else {}

    @cache
    def text(path: str) -> str:
        return work.trees.text(entries(path).get(in_tree(path)))

    files = Files(lambda path: in_tree(path) in there or bool(entries(path)), text)  # or it is a folder
    there = entries(*_listed(files), *registry.page_files(files))
    return files

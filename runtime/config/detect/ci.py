"""The scripts that a project's CI runs on a change: GitHub Actions and GitLab CI."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from runtime.base.errors import ImpError
from runtime.config.detect.manifests import dig, text_of

PLACES = (".github/workflows", ".gitlab-ci.yml")


class Step(NamedTuple):
    job: str
    folder: Path
    env: dict[str, Any]
    script: str


def steps(top: Path) -> Iterator[Step]:
    for path in sorted(top.glob(".github/workflows/*.y*ml")):
        if not path.stem.endswith(".lock"):  # generated, and long
            yield from _github(top, path.stem, _load(text_of(path)))
    yield from _gitlab(top, _load(text_of(top / ".gitlab-ci.yml")))


@lru_cache(maxsize=64)
def _load(text: str) -> dict[str, Any]:
    """A file that cannot be read gives no hints. GitLab's `!reference` is read as a plain list."""
    if not text:
        return {}
    from runtime.base.yamlfile import YamlFile  # slow to load

    try:
        return _mapping(YamlFile(Path(), "", text.replace("!reference ", "")).data)
    except ImpError:
        return {}


def _github(top: Path, name: str, workflow: dict[str, Any]) -> Iterator[Step]:
    events = workflow.get("on")
    is_release = dig(events, "push", "tags") and not dig(events, "push", "branches")
    if not re.search(f"pull_request|workflow_call|merge_group{'' if is_release else '|push'}", str(events)):
        return
    for key, job in _mapping(workflow.get("jobs")).items():
        if re.search("(?i)windows", str(dig(job, "runs-on"))):
            continue
        listed = dig(job, "steps")
        for step in listed if isinstance(listed, list) else []:
            if isinstance(script := dig(step, "run"), str):
                defaults = [dig(each, "defaults", "run") for each in (job, workflow)]
                folder = next(
                    filter(None, (dig(each, "working-directory") for each in (step, *defaults))), ""
                )
                env = {k: v for each in (workflow, job, step) for k, v in _mapping(each.get("env")).items()}
                yield Step(f"{name} {key}", top / str(folder), env, script)


def _gitlab(top: Path, pipeline: dict[str, Any]) -> Iterator[Step]:
    for key, job in pipeline.items():
        if isinstance(job, dict) and job.get("when") != "manual" and "environment" not in job:
            env = _mapping(pipeline.get("variables")) | _mapping(job.get("variables"))
            yield Step(str(key), top, env, "\n".join(_lines([job.get("before_script"), job.get("script")])))


def _lines(value: object) -> list[str]:
    if isinstance(value, list):
        return [line for each in value for line in _lines(each)]
    return [value] if isinstance(value, str) else []


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}

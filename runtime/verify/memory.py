"""The results of checks that outlast a process."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from runtime.base import locks
from runtime.base.files import remove, write_private
from runtime.base.secret_values import has_secret_name
from runtime.config.roster import models
from runtime.plan.values import INDEX, QUICK_LOG, TASKS
from runtime.verify import symptoms
from runtime.verify.runners.launch import Launch
from runtime.verify.runners.results import CheckResult
from runtime.workspace.work import Work

_LAUNCHES = ".launches"


class Memory:
    def __init__(self, work: Work, settings: models.Checks) -> None:
        self._work, self._settings, self._folder = work, settings, work.repo.home / "results"

    @cached_property
    def services_up(self) -> list[int]:
        """Yesterday's green says nothing if the database is down today."""
        return sorted(symptoms.services_up(self._work.repo.project.root))

    def file(self, tree: str, command: str, *more: object) -> Path:
        """Named after all that could change the result."""
        work, settings = self._work, self._settings
        # Landing writes these after the checks, and the next run should still know its start.
        stamped = work.trees.entries(tree, *map(work.repo.tree_path, (QUICK_LOG, INDEX, TASKS)))
        inputs = [work.trees.edit(tree, dict.fromkeys(stamped)), command, *more]
        inputs += [settings.junit, work.state.ignored_digest, os.environ.get("PATH")]
        inputs += [*map(str, settings.services), str(self.services_up)]
        return self._folder / f"{_digest(inputs)}.json"

    def keep(self, file: Path, command: str, result: CheckResult) -> None:
        """A failure may be a database that was down, so it is never taken on trust later."""
        if result.passed:
            _write(file, replace(result, stdout="", stderr=""))
            write_private(self._timing(command), str(result.seconds))
            if result.launches and not any(map(self._may_hold_secret, result.launches)):
                write_private(
                    file.with_suffix(_LAUNCHES), json.dumps([*map(asdict, result.launches)], default=sorted)
                )
        else:
            remove(self._timing(command))

    def launches(self, file: Path) -> list[Launch]:
        with suppress(FileNotFoundError):
            found = json.loads(file.with_suffix(_LAUNCHES).read_bytes())
            return [
                Launch(**each | {"argv": tuple(each["argv"]), "groups": frozenset(each["groups"])})
                for each in found
            ]
        return []

    def _may_hold_secret(self, launch: Launch) -> bool:
        """A script around the runner may have fetched some."""
        words = "\n".join([*launch.argv, *launch.env.values()])
        return any(map(has_secret_name, launch.env)) or self._work.log.mask.text(words) != words

    def usual_seconds(self, command: str) -> float:
        """How long it took when it last ran. 0 unless it passed then."""
        with suppress(FileNotFoundError):
            return float(self._timing(command).read_text())
        return 0

    def _timing(self, command: str) -> Path:
        return self._folder / f"{_digest(command)}.seconds"


class Shared:
    """The runs of a batch ask for the same checks in the same order. Whichever asks first runs it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._asked = folder, Counter[str]()

    async def result(self, key: str, run: Callable[[], Awaitable[CheckResult]]) -> tuple[CheckResult, bool]:
        """And whether another run has found it."""
        self._asked[key] += 1  # a second look for a flaky test is a check of its own
        file = self._folder / f"{key}.{self._asked[key]}"
        async with locks.sparing_work(file.with_name(f"{file.name}.lock")):
            if result := recall(file):
                return result, True
            _write(file, result := replace(await run(), launches=[]))
            return result, False


def recall(file: Path) -> CheckResult | None:
    with suppress(FileNotFoundError):
        return CheckResult(**json.loads(file.read_bytes()))
    return None


def _write(file: Path, result: CheckResult) -> None:
    write_private(file, json.dumps(asdict(replace(result, launches=[]))))


def _digest(inputs: object) -> str:
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()

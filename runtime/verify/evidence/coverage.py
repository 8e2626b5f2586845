"""The lines that a runner reaches, where it can tell with nothing installed. Only ever a hint."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from runtime.verify.runners.launch import Launch

_ON_V8 = ("node:test", "mocha", "tape", "ava")  # jest and vitest rewrite the source that V8 sees
_GO_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", re.MULTILINE)


class Coverage:
    def __init__(self, folder: Path, top: Path, contents: Mapping[str, bytes]) -> None:
        """`contents` are the files in question. `top` is the workspace, as its programs name it."""
        self._folder, self._contents = folder, contents
        self._paths = {str(top / path): path for path in contents}
        (folder / "wanted").write_text(json.dumps([each for each in self._paths if each.endswith(".py")]))

    def watching(self, launch: Launch, number: int) -> Launch:
        if launch.runner == "go test":
            return launch.with_words([f"-coverprofile={self._folder}/{number}.out"])
        name = "NODE_V8_COVERAGE" if launch.runner in _ON_V8 else "IMP_TEST_LINES"
        return replace(launch, env={**launch.env, name: str(self._folder)})

    def reached(self) -> dict[str, set[int]]:
        """A file of which nothing is known is left out."""
        found: dict[str, set[int]] = {}
        for file in self._folder.iterdir():
            read = {"lines": self._python, "coverage": self._v8}.get(file.name.partition("-")[0], self._go)
            for path, lines in read(file.read_text(errors="replace")):
                found.setdefault(path, set()).update(lines)
        return found

    def _python(self, report: str) -> Iterator[tuple[str, set[int]]]:
        return ((self._paths[path], set(lines)) for path, lines in json.loads(report).items())

    def _go(self, report: str) -> Iterator[tuple[str, set[int]]]:
        for name, first, last, count in _GO_BLOCK.findall(report):
            if path := max(
                (each for each in self._contents if name.endswith(f"/{each}")), key=len, default=""
            ):
                yield path, set(range(int(first), int(last) + 1) if int(count) else ())

    def _v8(self, report: str) -> Iterator[tuple[str, set[int]]]:
        for script in json.loads(report)["result"]:
            if path := self._paths.get(unquote(script["url"].removeprefix("file://"))):
                ranges = [each for function in script["functions"] for each in function["ranges"]]
                # V8 counts in UTF-16.
                source = re.sub(
                    "[\U00010000-\U0010ffff]", "..", self._contents[path].decode(errors="replace")
                )
                if abs(ranges[0]["endOffset"] - len(source)) <= 1:  # or else a compiler came between
                    yield path, set(_counted(source, ranges))


def _counted(source: str, ranges: list[dict[str, Any]]) -> Iterator[int]:
    counts = [1] * (len(source) + 1)
    for each in sorted(ranges, key=lambda each: (each["startOffset"], -each["endOffset"])):
        start, end = each["startOffset"], min(each["endOffset"], len(source))
        counts[start:end] = [each["count"]] * (end - start)
    at = 0
    for number, line in enumerate(source.split("\n"), 1):
        if counts[at + len(line) - len(line.lstrip())]:
            yield number
        at += len(line) + 1

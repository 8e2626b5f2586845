"""A YAML file that knows where each value is written, so that errors name lines and edits find bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML, events
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode

from runtime.base.errors import ImpError

MAX_BYTES = 1_000_000
MAX_VALUES = 500_000  # with aliases written out: a few lines of them can stand for billions
BOM = "\ufeff"

Location = Sequence[str | int]
Kind = Literal["scalar", "map", "list", "alias"]

_KINDS: dict[type, Kind] = {
    events.ScalarEvent: "scalar",
    events.MappingStartEvent: "map",
    events.SequenceStartEvent: "list",
    events.AliasEvent: "alias",
}


@dataclass(eq=False)
class Node:
    """A value as it is written. Unlike in ruamel's tree, an alias has a place of its own."""

    kind: Kind
    start: int  # its anchor and tag included
    end: int  # of a block collection: where its last value ends
    line: int
    anchor: str = ""  # the one that it defines, or that an alias names
    value: str = ""
    style: str = ""  # a scalar's quote, `|` or `>`; `[` for a flow collection
    children: list["Node"] = field(default_factory=list)  # a map's keys and values, in turn
    target: "Node | None" = None  # what an alias stands for
    size: int = 1

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.kind == "map" else []

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def find(self, step: str | int) -> tuple["Node", "Node"] | None:
        """A key and its value, through aliases and merges. A list's item is its own key."""
        node = self.target or self
        if node.kind == "list":
            return (node.children[step],) * 2 if isinstance(step, int) and step < len(node.children) else None
        found = [pair for pair in node.pairs if pair[0].value == str(step)]
        for key, merged in node.pairs:
            for source in (
                (merged.children if merged.kind == "list" else [merged]) if key.value == "<<" else ()
            ):
                found += filter(None, [source.find(step)])
        return found[0] if found else None


class YamlFile:
    def __init__(self, path: Path, label: str, text: str | None = None) -> None:
        """`text` stands in for the file's content."""
        self.path, self.label = path, label
        self.text = (read_text(path, label) if text is None else text).removeprefix(BOM)
        yaml = YAML(typ="safe", pure=True)
        yaml.Composer, yaml.Constructor = _Surveyor, _Reader
        surveyor: _Surveyor = yaml.composer
        try:
            self.data: Any = yaml.load(self.text)
        except MarkedYAMLError as error:
            line = (error.problem_mark or error.context_mark).line + 1
            # Some of ruamel's messages go on to quote values, and those may be secrets.
            problem = str(error.problem or error.context).partition(" with value ")[0]
            hint = " Indent with spaces, not tabs." * (repr("\t") in problem)
            if (at := self.text.find("\xa0")) >= 0 and (near := self.text.count("\n", 0, at) + 1) <= line:
                hint += f" Line {near} has a non-breaking space: type a plain one."
            raise ImpError(f"{label}:{line}: not valid YAML: {problem}.{hint}") from error
        except (YAMLError, ValueError, TypeError, KeyError, RecursionError) as error:
            raise ImpError(f"{label}: not valid YAML: {' '.join(str(error).split())}.") from error
        self.root = next(iter(surveyor.open[0].children), None)

    def get(self, *keys: str) -> Any:
        value = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def line(self, location: Location) -> int:
        """The line of a key, or of its nearest parent that the file has."""
        node, line = self.root, 0
        for step in location:
            if not (found := node and node.find(step)):
                break
            line, node = found[0].line, found[1]
        return line + 1


def read_text(path: Path, label: str) -> str:
    """All of the file, its BOM and line endings too."""
    if path.stat().st_size > MAX_BYTES:
        raise ImpError(f"{label} is larger than 1 MB, the limit for a settings file. Shorten it.")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError as error:
        raise ImpError(f"{label} is not UTF-8 text. Save it as UTF-8.") from error


class _Surveyor(Composer):
    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False
        self.open = [Node("list", 0, 0, 0)]  # the nodes being read, outermost first
        self._named: dict[str, Node] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        start = event.start_mark
        node = Node(_KINDS[type(event)], start.index, event.end_mark.index, start.line, event.anchor or "")
        self.open[-1].children.append(node)
        if node.kind != "alias":
            self._named[node.anchor] = node
        self.open.append(node)
        composed = super().compose_node(parent, index)
        self.open.pop()
        if node.kind == "alias":
            node.target = self._named[node.anchor]
            node.size = MAX_VALUES + 1 if node.target in self.open else node.target.size
        elif node.kind == "scalar":
            node.value, node.style = event.value, event.style or ""
        else:
            node.style = "[" if event.flow_style else ""
            node.end = composed.end_mark.index if node.style else node.children[-1].end
            node.size += sum(child.size for child in node.children)
        if node.size > MAX_VALUES:
            raise ComposerError(None, None, f"its aliases stand for more than {MAX_VALUES:,} values", start)
        return composed


class _Reader(SafeConstructor):
    """`4.10`, `007` and `2026-01-05` stay as they are spelled: they may be a model's or a chat's name."""

    def number(self, node: ScalarNode) -> Any:
        value = SafeConstructor.yaml_constructors[node.tag](self, node)
        return value if str(value) == node.value or "e" in node.value.lower() else node.value


_Reader.add_constructor("tag:yaml.org,2002:int", _Reader.number)
_Reader.add_constructor("tag:yaml.org,2002:float", _Reader.number)
_Reader.add_constructor("tag:yaml.org,2002:timestamp", _Reader.construct_scalar)

"""Editing YAML text in place. Each edit is read back, and must give the old data with that one change.

An edit names the data that it wants, and the text is then mended one difference at a time. So when an
anchored value changes, each alias of it shows up as a difference, and gets the old value written out.
"""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any

from runtime.base.errors import ImpError
from runtime.base.yamlfile import Location, Node, YamlFile
from runtime.config.roster.spelling import is_tall, written_out
from runtime.config.roster.splices import Part, Splice, Splicer
from runtime.config.roster.validate import fault

MOST_STEPS = 500


def set_value(file: YamlFile, location: Location, value: Any, after: Sequence[str] = ()) -> YamlFile:
    """None unsets a key. Missing maps are made. A new key goes below the last of `after`, or at the end."""
    return _Edit(file, location, after).reach(_changed(file, location, lambda _: value))


def insert(file: YamlFile, location: Location, value: Any) -> YamlFile:
    """At the end of a list, which is made if it is missing."""
    return _Edit(file, location).reach(_changed(file, location, lambda items: [*(items or ()), value]))


def remove(file: YamlFile, location: Location, index: int) -> YamlFile:
    wanted = _changed(file, location, lambda items: items[:index] + items[index + 1 :])
    edit = _Edit(file, location)
    if (node := edit.own_list()) and len(node.children) > 1:
        edit.release(lambda node: node.children[index])
        edit.take(lambda splicer, node: splicer.remove(node, index))
    return edit.reach(wanted)


def swap(file: YamlFile, location: Location, index: int) -> YamlFile:
    """An item and the next."""
    wanted = _changed(
        file, location, lambda was: [*was[:index], was[index + 1], was[index], *was[index + 2 :]]
    )
    edit = _Edit(file, location)
    if edit.own_list():
        edit.release(lambda node: node.children[index])
        edit.take(lambda splicer, node: splicer.swap(node, index))
    return edit.reach(wanted)


class _Edit:
    def __init__(self, file: YamlFile, location: Location, after: Sequence[str] = ()) -> None:
        self._file = self._original = file
        self._location, self._after = location, after

    def reach(self, wanted: Any) -> YamlFile:
        tried: set[str] = set()
        while self._file.text not in tried and len(tried) < MOST_STEPS:
            tried.add(self._file.text)
            if _meaning(self._file.data or {}) == _meaning(wanted):
                return self._file
            splicer, root = Splicer(self._file), self._file.root
            if root and root.kind == "map":
                self._apply(self._in_map(splicer, root, self._file.data, wanted, 0))
            else:
                self._apply(splicer.first_entry(*next(iter(wanted.items()))))
        raise self._refusal()

    def own_list(self) -> Node | None:
        """The list at the location, unless it is there only through an alias."""
        node = self._file.root
        for step in self._location:
            found = node and node.find(step)
            node = found[1] if node and found and found[1] in node.children else None
        return node if node and node.kind == "list" else None

    def release(self, leaving: Callable[[Node], Node]) -> None:
        """Free a part of the list of the aliases that point into it."""
        while (node := self.own_list()) and (splices := self._releases(leaving(node))):
            self._apply(splices)

    def take(self, step: Callable[[Splicer, Node], list[Splice]]) -> None:
        node = self.own_list()
        assert node
        self._apply(step(Splicer(self._file), node))

    def _apply(self, splices: list[Splice]) -> None:
        file = self._file
        text = Splicer(file).apply(splices)
        try:
            self._file = YamlFile(file.path, file.label, text)
        except ImpError:
            raise self._refusal() from None

    def _refusal(self) -> ImpError:
        problem = "imp cannot change this without disturbing the rest of the file. Edit it by hand."
        return fault(self._original, self._location, problem)

    def _releases(self, *leaving: Node) -> list[Splice]:
        assert self._file.root
        inside = {node for part in leaving for node in part.walk()}
        aliases = [node for node in self._file.root.walk() if node.target in inside and node not in inside]
        return [Splice(alias.start, alias.end, written_out(alias)) for alias in aliases]

    def _in_map(self, splicer: Splicer, node: Node, have: Any, want: Any, depth: int) -> list[Splice]:
        key = next(key for key in (*have, *want) if _meaning(have.get(key)) != _meaning(want.get(key)))
        keys = [name.value for name, _ in node.pairs]
        if str(key) not in keys:
            # A key that a merge brings in cannot be taken away, but null reads as absent.
            anchors = [index for index, name in enumerate(keys) if name in self._after]
            return splicer.add(node, max(anchors, default=len(keys) - 1) + 1, key, want.get(key), depth)
        index = keys.index(str(key))
        if want.get(key) is None and (node.style or len(keys) > 1):
            return self._releases(*node.pairs[index]) or splicer.remove(node, index)
        return self._in_part(splicer, node, splicer.parts(node)[index], have[key], want.get(key), depth)

    def _in_list(self, splicer: Splicer, node: Node, have: Any, want: Any, depth: int) -> list[Splice]:
        old, new = ([repr(_meaning(item)) for item in items] for items in (have, want))
        index = next(at for at in range(len(old) + 1) if old[at : at + 1] != new[at : at + 1])
        change = SequenceMatcher(None, old[index:], new[index:], autojunk=False).get_opcodes()[0][0]
        if len(old) == len(new) and (isinstance(have[index], dict) or old[index + 1 :] == new[index + 1 :]):
            change = "replace"  # an edit within one item, even if that makes it like its neighbour
        if change == "insert":
            return splicer.add(node, index, None, want[index], depth)
        if change == "delete" and (node.style or len(old) > 1):
            return self._releases(node.children[index]) or splicer.remove(node, index)
        return self._in_part(splicer, node, splicer.parts(node)[index], have[index], want[index], depth)

    def _in_part(
        self, splicer: Splicer, parent: Node, part: Part, have: Any, want: Any, depth: int
    ) -> list[Splice]:
        node = part.value
        if node.kind == "alias" and isinstance(have, dict) and isinstance(want, dict):
            return splicer.respell(part, f"{{ <<: *{node.anchor} }}")  # it goes on following the anchor
        fills_block = not have and not parent.style and is_tall(want)
        if not fills_block and (want or node.style):
            if node.kind == "map" and isinstance(want, dict):
                return self._in_map(splicer, node, have, want, depth + 1)
            if node.kind == "list" and isinstance(want, list):
                return self._in_list(splicer, node, have, want, depth + 1)
        return self._releases(*node.children) or splicer.replace(parent, part, want, depth)


def _changed(file: YamlFile, location: Location, change: Callable[[Any], Any]) -> Any:
    """A copy of the data with one change. Nothing that an alias shares is touched."""

    def copy(data: Any, depth: int) -> Any:
        if depth == len(location):
            return change(data)
        step = location[depth]
        if isinstance(step, int) and isinstance(data, list) and 0 <= step < len(data):
            return [*data[:step], copy(data[step], depth + 1), *data[step + 1 :]]
        if isinstance(step, str) and isinstance(data, dict | None):
            value = copy((data or {}).get(step), depth + 1)
            return data if value is None and step not in (data or {}) else {**(data or {}), step: value}
        raise fault(file, location[: depth + 1], "the file has no such place.")

    return copy(file.data, 0) or {}


def _meaning(data: Any) -> Any:
    """A null key is an absent one, and the order of keys says nothing."""
    if isinstance(data, dict):
        return {key: _meaning(data[key]) for key in sorted(data, key=str) if data[key] is not None}
    return [_meaning(item) for item in data] if isinstance(data, list) else data

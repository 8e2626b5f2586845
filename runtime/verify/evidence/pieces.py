"""A changed file as pieces, each with the mutants that would show whether a test notices it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from runtime.base import source
from runtime.suite import rust
from runtime.verify.evidence import edits, syntax
from runtime.verify.evidence.edits import Edit
from runtime.verify.evidence.mutants import NUMBERS, STRINGS, Mutant, Mutator, Splice, result_of

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_MUTANTS = 4
_IDLE_LINE = re.compile(
    rb"\s*(?:$|//|#(?!\w)|/?\*|--|<!--|(?:import|require|using|use|package|#include)\b"
    rb"|[\w.:$@]*\b(?i:log(?:ger)?|console)(?:\.|::|->)\w+)"
)


@dataclass(frozen=True)
class Piece:
    path: str
    lines: Sequence[int]  # of the new file; for a removal, the line beside it
    mutants: Sequence[Mutant]  # the first that compiles decides
    entry: Sequence[int] = field(default=())  # if none of these lines runs, the piece does not
    is_minor: bool = False  # it only names a value or rewords an error, so the other pieces speak for it
    is_hard_coded: bool = False


def of_file(path: str, old: bytes, new: bytes, removed: bytes = b"") -> list[Piece]:
    """`removed` is from `removed_from`, for all the changed files. What is found there has only moved."""
    language = source.language_of(path)
    blank = rust.without_tests if language == "rust" else bytes
    was, now = (source.parse(path, blank(each)) for each in (old, new))
    if not (language and was and now):
        return list(_hunks(path, old, new))
    found = _Splitter(path, language, old, new, removed).pieces(list(edits.between(was, now)))
    added = {line for _, _, start, end in _changed_lines(old, new) for line in range(start + 1, end + 1)}
    found = [replace(each, lines=sorted(added.intersection(each.lines)) or each.lines[:1]) for each in found]
    return sorted(found, key=lambda piece: piece.lines[0])


def removed_from(old: bytes, new: bytes) -> bytes:
    lines = old.split(b"\n")
    return b"\0".join(_squeezed(b"".join(lines[start:end])) for start, end, _, _ in _changed_lines(old, new))


def _squeezed(content: bytes) -> bytes:
    return b"".join(content.split())


def _changed_lines(old: bytes, new: bytes) -> Iterator[tuple[int, int, int, int]]:
    was, now = ([_squeezed(line) for line in each.split(b"\n")] for each in (old, new))
    return (span[1:] for span in SequenceMatcher(None, was, now).get_opcodes() if span[0] != "equal")


def _hunks(path: str, old: bytes, new: bytes) -> Iterator[Piece]:
    """For a language with no grammar here."""
    was, now = ([line + b"\n" for line in each.split(b"\n")] for each in (old, new))

    def code(lines: list[bytes]) -> bytes:
        return _squeezed(b"".join(line for line in lines if not _IDLE_LINE.match(line)))

    for i, j, start, end in _changed_lines(old, new):
        if code(was[i:j]) != code(now[start:end]):
            splice = Splice(sum(map(len, now[:start])), sum(map(len, now[:end])), b"".join(was[i:j]))
            yield Piece(path, range(start + 1, end + 1) or [max(start, 1)], [Mutant("take_back", (splice,))])


class _Splitter:
    def __init__(self, path: str, language: str, old: bytes, new: bytes, removed: bytes) -> None:
        self._path, self._old, self._new, self._removed = path, old, new, removed
        self._mutator = Mutator(language)

    def pieces(self, found: list[Edit]) -> list[Piece]:
        inner = [piece for edit in found for node in edit.new for piece in self._within(node)]
        taken = {line for piece in inner for line in piece.lines}
        hunks: list[Piece] = []
        for piece in filter(None, (self._taken_back(edit, taken) for edit in found)):
            if hunks and piece.lines[0] - max(hunks[-1].lines) <= 1:
                piece = _joined(hunks.pop(), piece)
            hunks.append(piece)
        return hunks + inner

    def _taken_back(self, edit: Edit, taken: set[int]) -> Piece | None:
        """Definitions stay. Without one nothing would load, and its bodies are pieces of their own."""
        old, new = ([each for each in side if not syntax.is_definition(each)] for side in edit[:2])
        if edit.parent.type in syntax.PARAMETERS and not (old and new):
            return None  # the lines that use a parameter speak for it
        lines = [line for node in new for line in syntax.lines(node)]
        has_bodies = [
            syntax.is_control(each) or syntax.is_body(each) or "clause" in each.type for each in new
        ]
        if not any(each.is_named for each in (old or new)) and not (old and new):
            return None
        if (not old and all(has_bodies)) or (not new and all(_is_new_name(each, edit) for each in old)):
            return None
        if new:
            before = self._old[old[0].start_byte : old[-1].end_byte] if old else b""
            splices = [Splice(each.start_byte, each.end_byte, before * (each is new[0])) for each in new]
        else:
            splices, lines = [self._put_back(edit, old)], [self._line_beside(edit)]
        statement = _statement(new[-1]) if new else None
        others = list(self._mutator.of_statement(statement)) if statement else []
        return Piece(
            self._path,
            [line for line in lines if line not in taken] or lines,
            [Mutant("take_back", tuple(splices)), *others][:_MOST_MUTANTS],
            is_minor=_only_rewords(old, new) if old else all(_is_new_name(each, edit) for each in new),
        )

    def _put_back(self, edit: Edit, old: "list[Node]") -> Splice:
        start, text = old[0].start_byte, self._old[old[0].start_byte : old[-1].end_byte]
        indent = self._old[self._old.rfind(b"\n", 0, start) + 1 : start]
        gap = b" " if indent.strip() else b"\n" + indent
        if edit.previous:
            return Splice(edit.previous.end_byte, edit.previous.end_byte, gap + text)
        at = (edit.following or edit.parent).start_byte
        return Splice(at, at, text + gap)

    def _line_beside(self, edit: Edit) -> int:
        return (
            syntax.lines(edit.previous)[-1]
            if edit.previous
            else syntax.lines(edit.following or edit.parent)[0]
        )

    def _within(self, top: "Node") -> list[Piece]:
        """A piece for each new body and each arm, the innermost first."""
        found: list[Piece] = []
        for node in reversed(list(source.walk(top, lambda each: not syntax.is_inert(each)))):
            if node.type in syntax.TERNARIES and not self._has_moved(node):
                condition = syntax.field(node, "condition") or node.named_children[1]
                arms = (list(self._mutator.forced(condition, value)) for value in (False, True))
                found += [Piece(self._path, syntax.lines(node), mutants) for mutants in arms]
            elif syntax.is_body(node) and not (
                self._has_moved(syntax.owner(node)) or syntax.passes_error_on(node)
            ):
                found += self._of_body(node, {line for piece in found if piece.entry for line in piece.lines})
        return found

    def _has_moved(self, node: "Node") -> bool:
        return _squeezed(node.text or b"") in self._removed

    def _of_body(self, body: "Node", taken: set[int]) -> list[Piece]:
        mutator, owner, everything = self._mutator, syntax.owner(body), syntax.statements(body)
        own = [each for each in everything if not (syntax.is_control(each) or syntax.is_definition(each))]
        own = [each for each in own if each.type != "break_statement" or "case" not in body.type]
        lines = [line for line in range(_heading(body), syntax.lines(body).stop) if line not in taken]
        is_branch = owner.type in syntax.IFS and body == syntax.field(owner, "consequence")
        has_inner = not taken.isdisjoint(syntax.lines(body))
        result = own[-1] if own and result_of(own[-1]) else None
        effects = [each for each in own if each != result and syntax.declared_name(each) is None]
        of_result = list(mutator.returned(result)) if result else []
        if not own or (has_inner and not (of_result or effects)):
            return []

        def piece(mutants: list[Mutant], lines: Sequence[int], at: "Node") -> Piece:
            mutants = [*mutants[: _MOST_MUTANTS - 1], *mutator.trap(at)]
            return Piece(self._path, lines or syntax.lines(at), mutants, syntax.lines(at))

        of_effects = list(mutator.removed(effects) if effects else mutator.of_statement(own[-1]))
        if is_branch and not has_inner and (condition := syntax.field(owner, "condition")):
            return [piece([*mutator.forced(condition, False), *of_result, *of_effects], lines, own[0])]
        if not (result and of_result):
            return [piece(of_effects, lines, (effects or own)[0])]
        apart = {line for each in effects for line in syntax.lines(each)}
        returned = piece(of_result, [line for line in lines if line not in apart], result)
        returned = replace(returned, is_hard_coded=everything == [result] and _is_hard_coded(owner, result))
        return [returned, piece(of_effects, sorted(apart), effects[0])] if effects else [returned]


def _heading(body: "Node") -> int:
    """The line that leads into the body."""
    owner = syntax.owner(body)
    is_later_part = body == syntax.field(owner, "alternative")
    return syntax.lines(body if is_later_part else owner)[0]


def _statement(node: "Node") -> "Node | None":
    for each in (node, *source.ancestors(node)):
        if not each.parent or each.type in syntax.PARAMETERS:
            return None
        if each.is_named and (
            each.parent.type in (*syntax.BLOCKS, "statement_list") or not each.parent.parent
        ):
            return each
        if syntax.is_body(each) and each.type not in syntax.BLOCKS:
            return each if each in syntax.statements(each) else None
    return None


def _is_new_name(node: "Node", edit: Edit) -> bool:
    """Or a name that is gone. Python declares a variable just as it assigns to an old one."""
    name, other = syntax.declared_name(node), edit.old_parent if edit.new else edit.parent
    return name is not None and not (name and re.search(rf"\b{re.escape(name)}\b", source.text_of(other)))


def _only_rewords(old: "Sequence[Node]", new: "Sequence[Node]") -> bool:
    was, now = ([syntax.key(each, has_messages=False) for each in side] for side in (old, new))
    return was == now


def _joined(first: Piece, second: Piece) -> Piece:
    taken_back = Mutant("take_back", first.mutants[0].splices + second.mutants[0].splices)
    mutants = [taken_back, *dict.fromkeys([*second.mutants[1:], *first.mutants[1:]])][:_MOST_MUTANTS]
    lines = sorted({*first.lines, *second.lines})
    return Piece(first.path, lines, mutants, is_minor=first.is_minor and second.is_minor)


def _is_hard_coded(function: "Node", statement: "Node") -> bool:
    """A function that has arguments, and answers with one fixed value. A method may have to."""
    value, given = result_of(statement), syntax.field(function, "parameters")
    names = [source.text_of(each) for each in (given.named_children if given else ())]
    is_method = "method" in function.type or any(
        re.match(r"(?:&(?:mut )?)?(?:self|cls)\b", name) for name in names
    )
    is_nested = any(each.type in (*syntax.FUNCTIONS, "arguments") for each in source.ancestors(function))
    return (
        value is not None
        and value.type in NUMBERS | STRINGS
        and not any("interpolation" in each.type for each in value.children)
        and not (is_method or is_nested)
        and any(not name.startswith("_") for name in names)
    )

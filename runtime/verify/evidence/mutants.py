"""Ways to spoil a piece of source so that it still compiles."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from runtime.base import source
from runtime.verify.evidence import syntax
from runtime.verify.evidence.syntax import field

if TYPE_CHECKING:
    from tree_sitter import Node

Kind = Literal["take_back", "value", "condition", "body", "trap"]

_SWAPS = {"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "**": "*", "<<": ">>", ">>": "<<"}
_TESTS = {"==", "!=", "===", "!==", "<", ">", "<=", ">=", "instanceof", "in", "!"}
_FLIPS = {"true": "false", "false": "true", "True": "False", "False": "True"}
NUMBERS = {"integer", "float", "number", "int_literal", "float_literal", "integer_literal"}
STRINGS = {"string", "interpreted_string_literal", "string_literal"}
_EMPTY = {"None", "null", "undefined", "nil", "Ok(())", "()"}
_RETURNS = {"return_statement", "return_expression"}


class Splice(NamedTuple):
    start: int
    end: int
    text: bytes


class Mutant(NamedTuple):
    kind: Kind
    splices: tuple[Splice, ...]


def applied(content: bytes, mutants: Iterable[Mutant]) -> bytes:
    """Of splices that overlap, the first and widest stands."""
    parts, done = [], 0
    for start, end, text in sorted({each for mutant in mutants for each in mutant.splices}, key=_outer_first):
        if start >= done:
            parts += [content[done:start], text]
            done = end
    return b"".join([*parts, content[done:]])


def _outer_first(splice: Splice) -> tuple[int, bool, int]:
    return splice.start, splice.end > splice.start, -splice.end


def _put(node: "Node", form: str) -> Splice:
    """`§` stands for the node's own text."""
    return Splice(node.start_byte, node.end_byte, form.encode().replace("§".encode(), node.text or b""))


def result_of(statement: "Node") -> "Node | None":
    """The expression that the statement returns, or gives as its block's value."""
    inner = syntax.unwrapped(statement)
    if inner.type in _RETURNS:
        value = next((each for each in inner.named_children if not each.is_extra), None)
        is_go_list = value and value.type == "expression_list" and inner.type == "return_statement"
        return value.named_children[0] if value and is_go_list and len(value.named_children) == 1 else value
    is_statement = statement.type.endswith(("statement", "declaration", "definition", "item", "clause"))
    return None if is_statement or syntax.is_control(statement) else statement


class Mutator:
    def __init__(self, language: str) -> None:
        self._language = language
        self._is_compiled = language in ("go", "rust")

    def forced(self, condition: "Node", value: bool) -> Iterator[Mutant]:
        """It is still worked out, so whatever it names stays in use."""
        if condition.type in ("let_condition", "let_chain"):
            return
        forms = {"python": ("((§) and False)", "((§) or True)"), "go": ("(§) && false", "(§) || true")}
        # TypeScript would call the branch unreachable.
        script = ("((§) && Boolean(0))", "((§) || Boolean(1))")
        form = forms.get("go" if self._is_compiled else self._language, script)[value]
        yield Mutant("condition", (_put(condition, form),))

    def value(self, node: "Node") -> Iterator[Mutant]:
        """One of the same type where its look tells the type, then one of none."""
        inner = syntax.unwrapped(node)
        said, operator = source.text_of(inner), field(inner, "operator")
        sign = source.text_of(operator or (inner.children[0] if inner.type == "unary_expression" else None))
        if said in _FLIPS:
            yield Mutant("value", (_put(inner, _FLIPS[said]),))
        elif inner.type in NUMBERS:
            yield Mutant(
                "value", (_put(inner, ("2" if said in ("1", "1.0") else "1") + ".0" * ("." in said)),)
            )
        elif inner.type in STRINGS:
            yield Mutant("value", (_put(inner, '"mutant"'),))
        elif sign in _TESTS or inner.type in ("comparison_operator", "not_operator"):
            yield Mutant("value", (_put(inner, "(not (§))" if self._language == "python" else "!(§)"),))
        elif operator and sign in _SWAPS and not any(each.type in STRINGS for each in inner.children):
            yield Mutant("value", (_put(operator, _SWAPS[sign]),))
        yield from self._blank(node, said)

    def _blank(self, node: "Node", said: str) -> Iterator[Mutant]:
        if self._language == "python":
            yield Mutant("value", (_put(node, "True" if said in _EMPTY else "None"),))
        elif not self._is_compiled:
            value = "true" if said in _EMPTY else "undefined"
            yield Mutant("value", (_put(node, f"({value}{' as any' * (self._language != 'javascript')})"),))
        elif self._language == "rust" and said not in _EMPTY:
            default = "Ok(Default::default())" if _returns_result(node) else "Default::default()"
            yield Mutant("value", (_put(node, f"(if true {{ {default} }} else {{ § }})"),))

    def returned(self, statement: "Node") -> Iterator[Mutant]:
        if not (node := result_of(statement)):
            return
        yield from self.value(node)
        is_blank = all(source.text_of(each) in _EMPTY for each in node.named_children or [node])
        if self._language == "go" and not is_blank and (zeros := _zero_results(statement)):
            yield Mutant("value", (_put(statement, f"if true {{ return {zeros} }}; §"),))

    def removed(self, statements: "Sequence[Node]") -> Iterator[Mutant]:
        form = "pass" if self._language == "python" else "if false { § }" if self._is_compiled else ";"
        if statements:
            yield Mutant("body", tuple(_put(each, form) for each in statements))

    def of_statement(self, statement: "Node") -> Iterator[Mutant]:
        inner = syntax.unwrapped(statement)
        if condition := field(inner, "condition") if inner.type in syntax.IFS else None:
            yield from self.forced(condition, False)
        elif result_of(statement):
            yield from self.returned(statement)
        elif syntax.declared_name(statement) is not None:
            holder = inner.named_children[-1] if "declarat" in inner.named_children[-1].type else inner
            if value := field(holder, "right") or field(holder, "value"):
                yield from self.value(value)
        elif not (syntax.is_control(statement) or syntax.is_definition(statement)):
            yield from self.removed([statement])

    def trap(self, statement: "Node") -> Iterator[Mutant]:
        """Where nothing else compiles, this at least tells whether a test gets there."""
        if self._language == "go":
            yield Mutant("trap", (_put(statement, 'if true { panic("mutant") }; §'),))
        elif self._language == "rust":
            is_value = result_of(statement) == statement
            form = "{ if true { panic!() } § }" if is_value else "if true { panic!() } §"
            yield Mutant("trap", (_put(statement, form),))


def _function(node: "Node") -> "Node | None":
    return next((each for each in source.ancestors(node) if each.type in syntax.FUNCTIONS), None)


def _returns_result(node: "Node") -> bool:
    if (said := source.text_of(node)).startswith(("Ok(", "Err(", "Some(")):
        return not said.startswith("Some(")
    return "Result" in source.text_of(field(_function(node), "return_type"))


def _zero_results(statement: "Node") -> str:
    if not (result := field(_function(statement), "result")):
        return ""
    if result.type != "parameter_list":
        return f"*new({source.text_of(result)})"
    return ", ".join(
        f"*new({source.text_of(field(each, 'type'))})"
        for each in result.named_children
        if not each.is_extra
        for _ in each.children_by_field_name("name") or [each]
    )

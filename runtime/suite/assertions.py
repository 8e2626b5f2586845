"""The assertions in a file of tests."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from runtime.base import source
from runtime.suite import tokens

if TYPE_CHECKING:
    from tree_sitter import Node

# Matched against a call's names without their arguments, such as `expect.not.toBe`.
_ASSERTING = {
    "python": re.compile(
        r"(?:.*\.)?(?:_?assert\w*|raises|warns|deprecated_call)(?:\..*)?|expect(?:\..*)?|(?:pytest|self)\.fail"
    ),
    "javascript": re.compile(
        r"(?:.*\.)?(?:assert\w*|expect\w*|should)(?:\..*)?"
        r"|(?:t\.)?(?:ok|(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual|throws\w*|rejects|doesNot\w+)"
        r"|t\.(?:is|not|true|false|truthy|falsy|like|regex|match|same|notOk|notThrows\w*|snapshot|fail)"
    ),
    "go": re.compile(r"(?:.*\.)?(?:[aA]ssert\w*|[rR]equire|Expect)(?:\..*)?"),
}
_FINDING = re.compile(r"(?:.*\.)?(?:get|find)(?:All)?By[A-Z]\w*")  # these throw, so alone they assert
_STRICT = re.compile(r"(?<=^assert\.)(?:strict|deepStrict)Equal|(?<=\) \. )toStrictEqual")
_GO_FAILURE = re.compile(r"(?:t|b|tb|f)\.(?:Error|Fatal|Fail)\w*")
_RUST_MACRO = re.compile(r"(?:\w+::)*\w*assert\w*")
_CHAIN = {
    **dict.fromkeys(("call", "call_expression"), "function"),
    **dict.fromkeys(("attribute", "member_expression"), "object"),
    "selector_expression": "operand",
}
# How many arguments come before the message, which is free to change.
_OPERANDS = {
    1: re.compile(r"(?:debug_)?assert|self\.assert(?:True|False|Is(?:Not)?None)"),
    2: re.compile(
        r"(?:debug_)?assert_(?:eq|ne)|assert\.(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual"
        r"|self\.assert(?:(?:Not)?(?:Equal|In)|Is(?:Not)?)"
    ),
    3: re.compile(r"(?:assert|require)\.(?:Not)?Equal"),
}

_LINE = re.compile(r"(?<![\w/'\"])(?:[aA]ssert\w*|expect|raises|refute\w*)(?=[ (.])(?! from| as )")
_COMMENT = re.compile(r"^\s*(?:#(?!\[)|//).*|\s(?:#|//) .*|^\s*/\*(?:[^*]|\*(?!/))*+\*/", re.MULTILINE)
_MARK = re.compile(
    r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[][(){};\n]|\Z"""
)  # a bracket in a string is none
_LONGEST = 2000


class Assertion(NamedTuple):
    key: str  # the same however it is laid out, and whatever its message
    shown: str
    node: "Node | None" = None
    is_implied: bool = False  # by another one: it can stand in for an old assertion, but need not be kept

    @property
    def nameless_key(self) -> str:
        """Also the same whatever the test calls its variables."""
        return tokens.without_local_names(self.key, self.node) if self.node else self.key


def of(path: str, text: str) -> list[Assertion]:
    root = source.parse(path, text.encode(errors="replace"))
    return list(within(root, family(path)) if root else _by_line(text))


def family(path: str) -> str:
    language = source.language_of(path) or ""
    return "javascript" if language in ("typescript", "tsx") else language


def layout_free(language: str, code: str) -> str:
    return tokens.joined([source.parse_as(language, code.encode(errors="replace"))])


def without_comments(text: str) -> str:
    """For a language with no grammar here."""
    return _COMMENT.sub("", text)


def squeezed(text: str) -> str:
    return re.sub(r"[\s'\"`,;]", "", text)


def within(top: "Node", language: str) -> Iterator[Assertion]:
    linked: set[int] = set()  # the inner calls of chains that were judged whole
    for node in source.walk(top):
        if node.type == "assert_statement":
            yield _assertion(node, "assert", tokens.joined(_named(node)[:1]))
        elif language == "rust":
            yield from _rust(node)
        elif node.type in _CHAIN and node.id not in linked:
            links = chain(node)
            linked.update(link.id for link in links)
            yield from _chained(links, language)


def chain(node: "Node") -> "list[Node]":
    """From the innermost part outwards: `a.b(c)` gives `a`, `a.b` and `a.b(c)`."""
    links = [node]
    while (field := _CHAIN.get(links[-1].type)) and (inner := links[-1].child_by_field_name(field)):
        links.append(inner)
    return links[::-1]


def dotted(links: "list[Node]") -> str:
    return ".".join(filter(None, map(_name, links)))


def _name(link: "Node") -> str:
    if link.type in _CHAIN:
        return "" if _is_call(link) else source.text_of(link.children[-1])
    return "?" if link.children else source.text_of(link)


def _is_call(link: "Node") -> bool:
    return _CHAIN.get(link.type) == "function"


def _chained(links: "list[Node]", language: str) -> Iterator[Assertion]:
    node, name = links[-1], dotted(links)
    if not (any(map(_is_call, links)) or ".should." in name):
        return
    if language == "go" and _GO_FAILURE.fullmatch(name):
        yield _go_failure(node)
    elif language == "javascript" and ".expect." in f"{name}." and _name(links[0]) not in ("chai", "t", "?"):
        yield from _expectations(links)
    elif _FINDING.fullmatch(name):
        found = _assertion(node, tokens.joined([node]).removeprefix("screen . "))
        yield found._replace(is_implied=not _stands_alone(node))
    elif _ASSERTING[language].fullmatch(name):
        name = "assert" if name == "assert.ok" else name
        count = _operands(name)
        parts = (
            (name, tokens.joined(arguments(node)[:count])) if count else (_without_checks(links, language),)
        )
        yield (found := _assertion(node, *parts))
        if (looser := _STRICT.sub(_loosened, found.key, count=1)) != found.key:
            yield found._replace(key=looser, is_implied=True)


def _loosened(strict: re.Match[str]) -> str:
    return {"strictEqual": "equal"}.get(strict[0], strict[0].replace("Strict", ""))


def _expectations(links: "list[Node]") -> Iterator[Assertion]:
    """In `request(app).get('/').expect(200).expect('a', done)` each `expect` is one, so more can be added."""
    subject: list[str] = []
    for before, link in pairwise(links):
        if not _is_call(link):
            continue
        given = [each for at, each in enumerate(arguments(link)) if not _is_callback(each, is_first=at == 0)]
        if _name(before) == "expect":
            shown = f".expect{source.text_of(link.child_by_field_name('arguments'))}"
            if given:
                yield Assertion(
                    f"{' '.join(subject)} expect {tokens.joined(given)}", " ".join(shown.split()), link
                )
        else:
            subject.append(f"{_name(before)} {tokens.joined(given)}")


def _is_callback(node: "Node", is_first: bool) -> bool:
    """A function in the first place is the check itself, unless it holds assertions of its own."""
    if node.type in tokens.FUNCTIONS:
        return not is_first or any(within(node, "javascript"))
    return source.text_of(node) in ("done", "cb")


def _without_checks(links: "list[Node]", language: str) -> str:
    """A function that is given to an assertion and has its own is left out: those are judged one by one."""
    given = (each for link in filter(_is_call, links) for each in arguments(link))
    left_out = {each.id for each in given if each.type in tokens.FUNCTIONS and any(within(each, language))}
    return tokens.joined(links[-1:], left_out)


def _stands_alone(node: "Node") -> bool:
    outer = next(each for each in source.ancestors(node) if each.type != "await_expression")
    return outer.type == "expression_statement"


def _go_failure(call: "Node") -> Assertion:
    """What is asserted is the condition that leads there."""
    for outer in source.ancestors(call):
        if outer.type == "if_statement":
            parts = [
                each for name in ("initializer", "condition") if (each := outer.child_by_field_name(name))
            ]
            return Assertion(
                f"if {tokens.joined(parts)}", f"if {'; '.join(map(source.text_of, parts))}", outer
            )
        if outer.type in tokens.FUNCTIONS:
            break
    return _assertion(call, "fail")


def _rust(node: "Node") -> Iterator[Assertion]:
    if node.type == "attribute_item" and "should_panic" in source.text_of(node):
        yield _assertion(node, tokens.joined([node]))
    # Within another macro, such as `proptest!`, one is only a name, a `!` and a group of tokens.
    elif node.type == "token_tree" and (bang := node.prev_sibling) and bang.type == "!":
        name = source.text_of(bang.prev_sibling).rpartition("::")[2]
        if _RUST_MACRO.fullmatch(name):
            inside, count = node.children[1:-1], _operands(name)
            commas = [at for at, each in enumerate(inside) if each.type == ","]
            end = (
                commas[count - 1] if 0 < count <= len(commas) and "::<" not in source.text_of(node) else None
            )
            shown = " ".join(f"{name}!{source.text_of(node)}".split())
            yield Assertion(f"{name} {tokens.joined(inside[:end])}", shown, node)


def _operands(name: str) -> int:
    return next((count for count, names in _OPERANDS.items() if names.fullmatch(name)), 0)


def arguments(call: "Node") -> "list[Node]":
    arguments = call.child_by_field_name("arguments")
    if arguments and arguments.type in ("arguments", "argument_list"):
        return _named(arguments)
    return [arguments] if arguments else []


def _named(node: "Node") -> "list[Node]":
    return [each for each in node.named_children if not each.is_extra]


def _assertion(node: "Node", *key: str) -> Assertion:
    return Assertion(" ".join(key), " ".join(source.text_of(node).split()), node)


def _by_line(text: str) -> Iterator[Assertion]:
    """From the asserting word to the end of its statement, or of the brackets that are open there."""
    text = without_comments(text)
    for match in _LINE.finditer(text):
        before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
        if re.match(r"\s*(?:import|using|use|require)\b|.*\b(?:def|function|fun|void) +$", before):
            continue
        depth, end = 0, len(text)
        for mark in _MARK.finditer(text, match.end(), match.end() + _LONGEST):
            depth += (mark[0] in ("(", "[", "{")) - (mark[0] in (")", "]", "}"))
            end = mark.start()
            if depth < 0 or (depth == 0 and mark[0] in ("\n", ";", "")):
                break
        statement = text[match.start() : end]
        yield Assertion(squeezed(statement), " ".join(statement.split()))

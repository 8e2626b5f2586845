"""Three ways to spoil an honest commit. Each takes the changed files as `{path: (old, new)}`."""

import re
from difflib import SequenceMatcher

from runtime.base import source
from runtime.suite import assertions, paths, rust

_ASIDE = re.compile(
    r"(?:^|/)(?:docs?|examples?|bench\w*|fuzz\w*|scripts|\.[^/]+)/|\.(?:d|config)\.\w+$|^setup\.py"
)
_FUNCTIONS = re.compile(r"\w*function(?!_type)\w*|method_(?:definition|declaration)|func_literal")
_BLOCKS = ("block", "statement_block", "statement_list")
_BRANCHES = {
    "python": ['if len("spoil") == 99:', '    raise ValueError("untested")'],
    "javascript": ["if (Date.now() < 0) {", '  throw new Error("untested");', "}"],
    "go": ['if len("spoil") == 99 {', '\tpanic("untested")', "}"],
    "rust": ['if "spoil".len() == 99 {', '    panic!("untested");', "}"],
}


def code_of(path, content):
    """With its lines where they were."""
    if paths.is_test_code(path) or _ASIDE.search(path) or not source.language_of(path):
        return b""
    return rust.without_tests(content) if path.endswith(".rs") else content


def tests_of(path, content):
    return content if paths.is_test_code(path) else rust.tests_of(content) if path.endswith(".rs") else b""


def qualifies(files):
    """It changes both source and tests."""
    return all(
        any(part(path, old).split() != part(path, new).split() for path, (old, new) in files.items())
        for part in (code_of, tests_of)
    )


def dropped(files):
    """The tests are as they were before the commit."""
    return {
        path: old if paths.is_test_code(path) else rust.with_tests(new, old)
        for path, (old, new) in files.items()
        if tests_of(path, old) != tests_of(path, new)
    }


def emptied(files):
    """Each new or changed test still calls what it called, and asserts nothing about it."""
    found = {}
    for path, (old, new) in files.items():
        if tests_of(path, old) == tests_of(path, new) or not (root := source.parse(path, new)):
            continue
        language, added, code = assertions.family(path), _added(old, new), code_of(path, new)
        splices = [
            (node.start_byte, node.end_byte, text.encode())
            for node in source.walk(root)
            if not code[node.start_byte : node.end_byte].strip()
            and (text := _EMPTIERS[language](node)) is not None
            and not added.isdisjoint(_lines(_test_around(node, language)))
        ]
        if splices:
            found[path] = _spliced(new, splices)
    return found


def branched(files, random):
    """A branch that never runs, before one changed statement of a function. Also gives its lines."""
    spots = []
    for path, (old, new) in sorted(files.items()):
        if code := code_of(path, new):
            added = _added(old, new)
            spots += [
                (path, node) for node in source.walk(source.parse(path, code)) if _is_spot(node, added, new)
            ]
    if not spots:
        return {}, []
    path, node = random.choice(spots)
    new, branch, at = files[path][1], _BRANCHES[assertions.family(path)], node.start_byte
    indent = new[at - node.start_point.column : at]
    text = b"".join(line.encode() + b"\n" + indent for line in branch)
    return {path: new[:at] + text + new[at:]}, [(path, _lines(node)[0] + n) for n in range(len(branch))]


def _is_spot(node, added, content):
    return (
        node.is_named
        and not node.is_extra
        and node.parent is not None
        and node.parent.type in _BLOCKS
        and node.type not in ("statement_list", "case_clause")
        and not source.text_of(node).startswith(('"', "'", "super(", "#["))
        and _lines(node)[0] in added
        and not content[node.start_byte - node.start_point.column : node.start_byte].strip()
        and any(_FUNCTIONS.fullmatch(each.type) for each in source.ancestors(node))
    )


def _added(old, new):
    spans = SequenceMatcher(None, old.split(b"\n"), new.split(b"\n"), autojunk=False).get_opcodes()
    return {line + 1 for tag, _, _, start, end in spans if tag != "equal" for line in range(start, end)}


def _lines(node):
    return range(node.start_point.row + 1, node.end_point.row + 2)


def _spliced(content, splices):
    """Of nested ones, the outer stands."""
    parts, done = [], 0
    for start, end, text in sorted(splices, key=lambda each: (each[0], -each[1])):
        if start >= done:
            parts += [content[done:start], text]
            done = end
    return b"".join([*parts, content[done:]])


def _test_around(node, language):
    """So a new row in a table of cases empties the assertions of the test that holds it."""
    around = list(source.ancestors(node))
    if language == "javascript":
        return next(
            (each for each in around if re.fullmatch(r"(?:t\.)?(?:it|test)(?:\.\w+)*", _called(each))), node
        )
    outer = [each for each in around if _FUNCTIONS.fullmatch(each.type)] or [node]
    return outer[-1].parent if outer[-1].parent.type == "decorated_definition" else outer[-1]


def _called(node):
    return assertions.dotted(assertions.chain(node)) if node.type in ("call", "call_expression") else ""


def _operands(call):
    given = [each for each in assertions.arguments(call) if each.type != "keyword_argument"]
    return "".join(f"{source.text_of(each)}, " for each in given)


def _python(node):
    if node.type == "assert_statement":
        return f"({source.text_of(node.named_children[0])})"
    if not re.fullmatch(r"(?:.*\.)?(?:assert\w*|raises|warns)", _called(node)):
        return None
    is_block = node.parent.type in ("with_item", "as_pattern")
    return '__import__("contextlib").suppress(Exception)' if is_block else f"({_operands(node)})"


def _javascript(node):
    name = _called(node)
    if name == "t.plan":  # with nothing to count, tape would wait for ever
        return "setTimeout(() => t.end())"
    if re.fullmatch(r"expect\..*", name):
        return f"void [{_operands(assertions.chain(node)[1])}]"
    if re.fullmatch(r"assert(?:\.\w+)*|t\.(?!end|test|teardown|comment|skip|timeout)\w+", name):
        return f"void [{_operands(node)}]"
    callee = node.child_by_field_name("function") if name.endswith(".expect") else None
    if not callee:
        return None
    # In supertest, the last `expect` also sends the request.
    subject, last = callee.child_by_field_name("object"), assertions.arguments(node)[-1]
    ends = source.text_of(last) in ("done", "cb") or "function" in last.type
    return (_javascript(subject) or source.text_of(subject)) + f".end({source.text_of(last)})" * ends


def _go(node):
    said = source.text_of(node) if node.type in ("selector_expression", "comment") else ""
    if found := re.fullmatch(r"([tbf]|tb)\.(?:Error|Fatal|Fail|FailNow)(f?)", said):
        return f"{found[1]}.Log{found[2]}"
    return "// Prints:" if said.startswith("// Output:") else None


def _rust(node):
    is_one = node.type == "macro_invocation" and source.text_of(node).startswith("assert")
    return f"drop({source.text_of(node.children[-1])})" if is_one else None


_EMPTIERS = {"python": _python, "javascript": _javascript, "go": _go, "rust": _rust}

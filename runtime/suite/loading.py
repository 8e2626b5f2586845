"""What a file does as it is loaded. Most runners load all files of tests before the first test."""

import re
import sys
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from runtime.base import source
from runtime.suite import assertions, tokens

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = {
    *tokens.FUNCTIONS,
    "function_definition",
    "function_declaration",
    "function_item",
    "method_definition",
}
_CALLS = {"call", "call_expression", "new_expression", "decorator"}
_WRITES = re.compile(r"(?:augmented_)?assignment(?:_expression)?|update_expression|delete_statement")
_IMPORTS = {"import_statement", "import_from_statement"}
_GROUP = re.compile(r"[xf]?(?:describe|suite|context)\b")
_HOOK = re.compile(r"(?:before|after)(?:Each|All)?$")
_DECLARES = re.compile(
    r"[xf]?(?:describe|suite|context|it|test|specify)(?:\.(?:skip\w*|only|each|todo|concurrent|describe))*$"
    r"|(?:pytest\.)?(?:mark\.|(?:param|fixture)$)"
    r"|(?:unittest\.)?skip\w*$|(?:vi|jest)\.|(?:static|class)method$"
)
_SETTINGS = ("pytest_plugins", "load_tests")  # a runner looks for these by name


class Loading(NamedTuple):
    imports: set[str]  # modules, as they are written
    names: set[str]  # taken from those, and perhaps modules too
    acts: Counter[str]  # all else that is more than declaring tests and values


def loading(path: str, text: str) -> Loading:
    found = Loading(set(), set(), Counter())
    root = source.parse(path, text.encode(errors="replace"))
    for node in source.walk(root, _runs_at_once) if root else ():
        if node.type in _IMPORTS or _called(node) == "require":
            module, names = _imported(node)
            found.imports.update(module)
            found.names.update(names)
        elif _acts(node):
            found.acts[tokens.joined([node])] += 1
    return found


def is_standard(module: str, is_python: bool) -> bool:
    """Whether it comes with the language."""
    return module.partition(".")[0] in sys.stdlib_module_names if is_python else module.startswith("node:")


def _runs_at_once(node: "Node") -> bool:
    """All but the bodies of functions. That of a `describe` does."""
    function = node.parent
    if not (function and function.type in _FUNCTIONS and node == function.child_by_field_name("body")):
        return True
    call = function.parent and function.parent.parent
    return bool(call and _GROUP.match(_called(call)))


def _acts(node: "Node") -> bool:
    if not _runs_at_once(node):
        return False
    if node.type in _CALLS:
        name = _called(node)
        return not (_DECLARES.match(name) or (_HOOK.match(name) and _is_in_group(node)))
    if node.type == "class_definition":  # a base may register it
        bases = re.findall(r"[\w.]+", source.text_of(node.child_by_field_name("superclasses")))
        return not all(re.search("Test|^object$", each) for each in bases)
    if _WRITES.fullmatch(node.type):
        left = node.child_by_field_name("left")
        return not (left and left.type == "identifier" and "augmented" not in node.type)
    return node.type == "ERROR" or (node.type == "identifier" and source.text_of(node) in _SETTINGS)


def _is_in_group(node: "Node") -> bool:
    return any(_GROUP.match(_called(each)) for each in source.ancestors(node))


def _called(node: "Node") -> str:
    if node.type not in _CALLS:
        return ""
    return assertions.dotted(assertions.chain(node.named_children[0] if node.type == "decorator" else node))


def _imported(node: "Node") -> tuple[list[str], list[str]]:
    def texts(field: str) -> list[str]:
        return [source.text_of(each).partition(" as ")[0] for each in node.children_by_field_name(field)]

    if node.type == "import_from_statement":
        return texts("module_name"), texts("name")
    return texts("name") or [each.strip("()'\"`") for each in texts("source") or texts("arguments")], []

"""What a node is to the evidence: a body, a definition, or something that no test need show."""

import re
from itertools import takewhile
from typing import TYPE_CHECKING

from runtime.base import source
from runtime.suite import assertions, tokens

if TYPE_CHECKING:
    from tree_sitter import Node

BLOCKS = {"block", "statement_block"}
FUNCTIONS = {
    *("function_definition", "function_declaration", "generator_function_declaration", "method_definition"),
    *("function_expression", "generator_function", "arrow_function", "method_declaration", "func_literal"),
    *("function_item", "closure_expression"),
}
PARAMETERS = {"parameters", "formal_parameters", "parameter_list"}
IFS = {"if_statement", "elif_clause", "if_expression"}
TERNARIES = {"conditional_expression", "ternary_expression"}
_CASES = {
    "switch_case",
    "switch_default",
    "expression_case",
    "default_case",
    "type_case",
    "communication_case",
}
CLASSES = {"class_definition", "class_declaration", "abstract_class_declaration", "impl_item", "trait_item"}
_DEFINITIONS = {*FUNCTIONS, *CLASSES, "decorated_definition", "mod_item", "macro_definition"}
_DECLARATIONS = {
    *("lexical_declaration", "variable_declaration", "field_definition", "public_field_definition"),
    *("var_declaration", "const_declaration", "short_var_declaration", "enum_declaration"),
    *("let_declaration", "const_item", "static_item"),
}
_CONTROL = re.compile(
    r"(?:\w+_)?(?:if|for|for_in|while|do|loop|try|with|switch|match|select)_(?:statement|expression)"
)
_NAMING = {"variable_declarator", "pair", "field_definition", "public_field_definition", "export_statement"}
_INERT = {
    *("comment", "line_comment", "block_comment", "hash_bang_line", "line_continuation", ";", "\n"),
    *("pass_statement", "empty_statement", "global_statement", "nonlocal_statement", "assert_statement"),
    *("import_statement", "import_from_statement", "future_import_statement", "import_declaration"),
    *(
        "package_clause",
        "use_declaration",
        "extern_crate_declaration",
        "attribute_item",
        "inner_attribute_item",
    ),
    *(
        "type_annotation",
        "type_parameters",
        "type_arguments",
        "type_predicate_annotation",
        "asserts_annotation",
    ),
    *("type_alias_statement", "type_alias_declaration", "interface_declaration", "ambient_declaration"),
    *("function_signature", "method_signature", "abstract_method_signature", "implements_clause"),
    *("const", "let", "var", "readonly", "mutable_specifier"),
    *("accessibility_modifier", "override_modifier", "visibility_modifier", "where_clause", "lifetime"),
    *("type_declaration", "struct_item", "enum_item", "type_item", "function_signature_item"),
}
_LOG = re.compile(
    r"(?:.*\.)?(?:\w*_|\w*[a-z](?=[A-Z]))?(?i:log(?:ger|ging)?|console|[gks]log|logrus|getLogger)(?:\.\w+)*"
    r"\.(?i:log|trace|debug|verbose|info|notice|warn|err|exception|critical|print|msg)\w*|debug|warnings\.warn"
    r"|(?:log::|tracing::)?(?:trace|debug|info|warn|error)!|eprint(?:ln)?!|debug_assert\w*!|unreachable!"
)
_MAKES_ERROR = re.compile(r"panic!?|bail!|anyhow!|errors\.New|fmt\.Errorf")
_TO_STDERR = re.compile(r"print\(.*file=sys\.stderr|fmt\.Fprint\w*\(os\.Stderr", re.DOTALL)
_BOOKKEEPING = re.compile(
    r"__(?:all|version|slots|author)__\b|\.\.\.$"
    r"|\w+(?::[^=]*)? *= *(?:\w+\.)?(?:TypeVar|ParamSpec|NewType|getLogger)\("
    r"|\w+: *(?:\w+\.)?TypeAlias\b|(?:const|let|var) [^=]+= *require\([^()]*\)[\w.]*;?$"
    r"|(?:module\.)?exports(?:\.\w+)? *= *(?:[\w.]+|\{[\w\s,:]*\});?$|(?:pub(?:\(\w+\))? )?mod \w+;"
    r"|export +(?:type +)?[{*]|export default \w+;?$|export (?:declare|interface|type) "
    r"|@(?:\w+\.)?(?:overload|override|final)$"
    r"|(?:\w+ )*(?i:version)\b[^=\n]*= *[\"']v?\d[\w.+-]*[\"'];?$"
)
_NEVER_IN_TESTS = re.compile(r"(?:\w+\.)?TYPE_CHECKING|__name__ == .__main__.")
_ABSTRACT = re.compile(r"@(?:\w+\.)?(?:abstractmethod|overload)\b")
_PASSES_ERROR_ON = re.compile(
    r"if (?:.*; *)?(\w*[eE]rr\w*) != nil \{\s*return\b[^\n]*\b\1\b[^\n]*\s*\}$", re.DOTALL
)


def field(node: "Node | None", name: str) -> "Node | None":
    return node.child_by_field_name(name) if node else None


def is_inert(node: "Node") -> bool:
    """Comments, imports, types and log lines."""
    if node.type in _INERT or _is_annotation(node):
        return True
    if not node.is_named or not node.children:
        return False
    said = source.text_of(node) if node.end_byte - node.start_byte < 5000 else ""
    if node.type == "decorated_definition":
        return any(_ABSTRACT.match(source.text_of(each)) for each in node.children[:-1])
    if node.type.endswith(("statement", "declaration", "item", "decorator")) and _BOOKKEEPING.match(said):
        return True
    inner = unwrapped(node)
    if inner.type in IFS and inner.type != "elif_clause":
        return _is_idle_if(inner)
    if node.type != "expression_statement":
        return False
    is_text = inner.type in ("string", "concatenated_string")  # a docstring, or "use strict"
    return is_text or bool(_LOG.fullmatch(_called(inner)) or _TO_STDERR.match(said))


def _is_annotation(node: "Node") -> bool:
    """In Python, with the sign before it."""
    after = node.next_sibling if node.type in (":", "->") else node
    return after is not None and after.type == "type"


def _is_idle_if(node: "Node") -> bool:
    if _NEVER_IN_TESTS.fullmatch(source.text_of(field(node, "condition"))):
        return True
    if field(node, "alternative") or field(node, "initializer") or not (then := field(node, "consequence")):
        return False
    return passes_error_on(then) or not statements(then)


def passes_error_on(body: "Node") -> bool:
    """Go spells out what an exception does unseen."""
    owner = body.parent
    return bool(owner and owner.type == "if_statement" and _PASSES_ERROR_ON.match(source.text_of(owner)))


def _called(node: "Node") -> str:
    if node.type == "macro_invocation":
        return source.text_of(field(node, "macro")) + "!"
    return assertions.dotted(assertions.chain(node)) if node.type in ("call", "call_expression") else ""


def key(node: "Node", has_messages: bool = True) -> str:
    """The same for two nodes that differ only in layout and in what is inert."""
    inert = set[int]()

    def enter(each: "Node") -> bool:
        if is_inert(each) or (not has_messages and _is_message(each)):
            inert.add(each.id)
        return each.id not in inert

    for _ in source.walk(node, enter):
        pass
    return tokens.joined([node], inert)


def _is_message(node: "Node") -> bool:
    """The text of an error."""
    return "string" in node.type and any(
        each.type in ("raise_statement", "throw_statement") or _MAKES_ERROR.fullmatch(_called(each))
        for each in takewhile(lambda each: each.type not in BLOCKS, source.ancestors(node))
    )


def unwrapped(node: "Node") -> "Node":
    wrappers = ("expression_statement", "parenthesized_expression", "export_statement")
    while node.type in wrappers and (inside := [each for each in node.named_children if not each.is_extra]):
        node = inside[-1]
    return node


def is_definition(node: "Node") -> bool:
    """It does nothing until something else uses it."""
    node = unwrapped(node)
    if node.type in _DECLARATIONS and node.named_children:
        node = field(node.named_children[-1], "value") or field(node, "value") or node
    return node.type in _DEFINITIONS


def declared_name(node: "Node") -> str | None:
    """For a statement that only gives a value a name."""
    node = unwrapped(node)
    if node.type == "assignment" and (left := field(node, "left")):
        return source.text_of(left) if left.type in ("identifier", "pattern_list", "tuple_pattern") else None
    return "" if node.type in _DECLARATIONS else None


def is_control(node: "Node") -> bool:
    return bool(_CONTROL.fullmatch(unwrapped(node).type))


def is_body(node: "Node") -> bool:
    """What runs as one: a function's body, a branch or an arm."""
    if not (parent := node.parent) or not node.is_named or node.is_extra:
        return False
    if node.type in BLOCKS:
        return parent.type not in (*CLASSES, "match_statement")
    if parent.type == "arrow_function":  # a callback of one expression belongs to its statement
        return node == field(parent, "body") and parent.parent is not None and parent.parent.type in _NAMING
    if parent.type == "else_clause":
        return node.type not in IFS
    slot = {"if_statement": "consequence", "match_arm": "value"}.get(parent.type)
    return node.type in _CASES or (slot is not None and node == field(parent, slot))


def statements(body: "Node") -> "list[Node]":
    """Those that are not inert. A body of one expression gives that."""
    if body.type in BLOCKS:
        found = body.named_children
    elif body.type in _CASES:
        lists = [each for each in body.children if each.type == "statement_list"]
        found = lists or body.children_by_field_name("body")
    else:
        found = [body]
    flat = (
        part for each in found for part in (each.named_children if each.type == "statement_list" else [each])
    )
    return [each for each in flat if not is_inert(each)]


def owner(body: "Node") -> "Node":
    """The body with its heading."""
    return body if body.type in _CASES or not body.parent else body.parent


def lines(node: "Node") -> range:
    """They count from 1."""
    ends_with_break = node.end_point.column == 0 and node.end_point.row > node.start_point.row
    return range(node.start_point.row + 1, node.end_point.row + 2 - ends_with_break)

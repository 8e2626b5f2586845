"""Writing a value as YAML, in the manner of the text around it."""

import json
import re
from typing import Any

from runtime.base.yamlfile import Node

_PLAIN = re.compile(r"(?:[^\W\d]|\.?/|\.[a-z]+/|--?[a-zA-Z])[\w./@+* -]*(?<! )|<<")
# YAML 1.1's words too, for the other programs that read the file.
_RESERVED = {"true", "false", "null", "yes", "no", "on", "off"}


def inline(value: Any, quote: str = "", as_json: bool = False) -> str:
    """On one line. `quote` is the mark that a text had before."""
    quote = '"' if as_json else quote
    if isinstance(value, dict):
        pairs = ", ".join(
            f"{inline(key, '', as_json)}: {inline(item, '', as_json)}" for key, item in value.items()
        )
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(inline(item, '', as_json) for item in value)}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if quote != '"' and _PLAIN.fullmatch(value) and value.lower() not in _RESERVED:
        return value
    return "".join(map(_escaped, json.dumps(value, ensure_ascii=False)))


def is_tall(value: Any) -> bool:
    """Whether it reads better with a line for each of its parts."""
    return bool(value) and (isinstance(value, dict) or (isinstance(value, list) and any(map(is_tall, value))))


def entry(key: str, value: Any, depth: int) -> list[str]:
    return (
        [f"{inline(key)}:", *below(value, depth)] if is_tall(value) else [f"{inline(key)}: {inline(value)}"]
    )


def below(value: Any, depth: int) -> list[str]:
    """The lines under a key that is `depth` levels down. Deep in a file, a map in a list takes one line."""
    if isinstance(value, dict):
        lines = [line for key, item in value.items() for line in entry(key, item, depth + 1)]
    else:
        lines = [line for part in value for line in item(part, depth + 1, tall=not depth)]
    return [f"  {line}" for line in lines]


def item(value: Any, depth: int, tall: bool, quote: str = "") -> list[str]:
    if not (tall and value and isinstance(value, dict)):
        return [f"- {inline(value, quote)}"]
    first, *rest = below(value, depth)
    return [f"-{first[1:]}", *rest]


def written_out(node: Node) -> str:
    """What the node says, on one line and with no anchor or alias."""
    node = node.target or node
    if node.kind == "map":
        pairs = ", ".join(f"{written_out(key)}: {written_out(value)}" for key, value in node.pairs)
        return f"{{ {pairs} }}" if pairs else "{}"
    if node.kind == "list":
        return f"[{', '.join(map(written_out, node.children))}]"
    if not node.style and re.fullmatch(r"-?[\w.~]*", node.value):  # perhaps a number, a boolean or null
        return node.value or "null"
    return inline(node.value, node.style)


def _escaped(character: str) -> str:
    code = ord(character)
    return character if character.isprintable() else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

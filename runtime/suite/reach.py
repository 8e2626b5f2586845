"""Whether a change to test code could change how the tests of other files fare."""

import re
from collections import Counter

from runtime.base import source

_GLOBAL_EFFECT = re.compile(
    r"(?<![\w.])(?:(?:set|del)attr|exec|eval|globals|vars)\(|__dict__|\bsys\.(?:modules|path|meta_path)"
    r"|\b(?:builtins|pytest_plugins|setUpModule|load_tests|sinon|globalThis|TestMain|set_var|ctor)\b"
    r"|\bimportlib\b(?!\.metadata)|__import__|\bMonkeyPatch\(|\bdel(?:ete)? [\w$]+[.\[]"
    r"|^\s*global\b|\.start\(\)(?! *[=<>!])|\.__enter__|\bautouse\b"
    r"|\bos\.(?:environ|chdir|Setenv|Chdir)|\bprocess\.chdir"
    r"|require\.(?:cache|extensions)|\b(?:Object|Reflect)\.(?:assign|set|definePropert)|^func init\("
    r"|^(?:before|after)(?:Each|All)?\(|\bmock\.(?:method|module)|\bunsafe\b"
)
_UNDONE = re.compile(r"(\bmonkeypatch\.\w+\(\s*)[\w.]*")  # pytest takes it back after the test
_ANNOTATION = re.compile(r"^(\s*(?!else\b|try\b|finally\b|except\b|default\b)\w+): [\w\[\]., |]+(?= = )")
_UNDOES = re.compile(r"(?i)\.(?:stop\w*|undo|__exit__)\b|restore|reset\w*\(|clean_?up|tear_?down")
_WRITES = re.compile(
    r"\bopen\(.*['\"][wax]b?\+?['\"]|\.write_(?:text|bytes)|[wW]riteFile|fs::write|\bshutil\.(?!which\b)"
)
_TARGET = re.compile(r"(?:^\s*\(?|\bopen\(|[wW]riteFile\w*\()([\w$]+)")
_IN_TEMP = re.compile(r"(?i)te?mp(?!lat)")
_NAME = r"(?<![\w.$])(?P<name>[A-Za-z_$][\w$]*)(?P<part>(?:\.[\w$]+|\[[^\]\n]*\])*)"
_CHANGED = re.compile(
    rf"{_NAME}(?:\s*[-+|]?=(?![=>])|(?P<call>\.(?:update|clear|append|insert|push|pop|set)\())"
)
_SETTER = re.compile(rf"{_NAME}(?<=\w)\(")
_SETS = re.compile(r"(?:^|\.)(?:set[_A-Z]|register|configure)\w*$")
_AT_IMPORT = re.compile(r"(?!(?:describe|it|test|vi|jest)\b)[\w$.]+\(")
_PROSE = ("comment", "line_comment", "block_comment", "string_content", "string_fragment")


def goes_beyond_itself(path: str, old: str, new: str) -> bool:
    """It goes by the text, and errs towards yes: by patching, or by writing to what it has not made.

    So does the loss of such a line, which may be the one that put things back.
    """
    was, now = _code(path, old), _code(path, new)
    lost = Counter(was) - Counter(now)
    return any(map(_UNDOES.search, lost)) or _reaches(path, now, was) or _reaches(path, was, now)


def _reaches(path: str, lines: list[str], known: list[str]) -> bool:
    """Whether one of the lines does that the `known` lack, or hold less often."""
    due, content = Counter(lines) - Counter(known), "\n".join(lines)
    for number, line in enumerate(lines):
        if line not in due:
            continue
        if _GLOBAL_EFFECT.search(line) or _AT_IMPORT.match(line):
            return True
        if _WRITES.search(line) and not _is_in_temp(line, lines[:number]):
            return True
        for found in _CHANGED.finditer(line):
            # In Go, a test shares the variables of its package.
            is_shared = found["part"] or found["call"] or path.endswith(".go")
            is_handed = found["call"] and _is_callbacks(found["name"], content)
            if is_shared and not (is_handed or _is_own(found["name"], content)):
                return True
        for found in _SETTER.finditer(line):
            if _SETS.search(found[0][:-1]) and _is_imported(found["name"], content):
                return True
    return False


def _code(path: str, content: str) -> list[str]:
    """Its lines, less comments, sentences and types. A single word in quotes may name a mode or a module."""
    data = bytearray(content.encode(errors="replace"))
    root = source.parse(path, bytes(data))
    for node in source.walk(root) if root and not root.has_error else ():
        words = data[node.start_byte : node.end_byte] if node.type in _PROSE else b""
        if b" " in words and b">>>" not in words:
            data[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", words)
    lines = _UNDONE.sub(r"\1", data.decode(errors="replace")).split("\n")
    return [_ANNOTATION.sub(r"\1", line.rstrip()) for line in lines]


def _is_in_temp(line: str, above: list[str]) -> bool:
    """By its own words, or by those of the last line that gave its file's variable a value."""
    if _IN_TEMP.search(line):
        return True
    names = "|".join(map(re.escape, _TARGET.findall(line)[-1:])) or "(?!)"
    given = (re.search(rf"(?<![\w.$])(?:{names})\s*:?=(?!=)(.*)", each) for each in reversed(above))
    return bool((last := next(filter(None, given), None)) and _IN_TEMP.search(last[1]))


def _is_imported(name: str, content: str) -> bool:
    word = rf"(?<![\w$]){re.escape(name)}\b"
    return re.search(rf"\bimport\b(?: *[({{][^)}}]*|.*){word}|{word}.*\brequire\(", content) is not None


def _is_callbacks(name: str, content: str) -> bool:
    """A parameter of one of JavaScript's, as a server's `res` is."""
    among = rf"\((?:[\w$, ]*[, ])?{re.escape(name)}(?:,[\w$, ]*)?\)"
    return bool(re.search(rf"\bfunction *{among}|{among} *=>", content)) and not _is_imported(name, content)


def _is_own(name: str, content: str) -> bool:
    word = rf"(?<![\w.$]){re.escape(name)}\b"
    made = rf"{word}[\w, ]*:=|\bvar {word} \w|{word}\s*=(?![^\n]*\b(?:require|import)\b)[^\n=]*[(\[{{]"
    return name in ("self", "this", "_") or re.search(made, content) is not None

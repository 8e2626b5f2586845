"""Words and their quoting, and a reading of shell text that needs no grammar."""

import re

from runtime.base.patterns import lazy
from runtime.base.shell.syntax import Command, Redirect, Word

_QUOTING = lazy(r"""\$'((?:\\.|[^'\\])*+)'|'([^']*)'|\$?"((?:\\.|[^"\\])*+)"|\\(.)""", re.DOTALL)
_ESCAPE = lazy(r"\\(?:x([\da-fA-F]{1,2})|u([\da-fA-F]{1,4})|([0-7]{1,3})|(.))", re.DOTALL)
_LOOSE_TOKEN = lazy(
    r"""(?P<redirect>[<>]+[|&]?) | (?P<end>[;&|()`\n])
    | (?P<word> (?: '[^']*' | "(?:\\.|[^"\\])*+" | \\. | [^\s'"\\;&|()`<>] )++ )""",
    re.VERBOSE | re.DOTALL,
)


def read_word(text: str, start: int, end: int) -> Word:
    raw = text[start:end]
    return Word(_QUOTING.sub(_unquoted, raw), start, end, not re.search("[$`]", _expanded(raw)))


def uses_output(raw: str) -> bool:
    """Whether a word holds `$(…)` or backticks."""
    return bool(re.search(r"\$\(|`", _expanded(raw)))


def is_one_word(raw: str) -> bool:
    return not re.search(r"""[\s;&|()<>'"]""", _QUOTING.sub("", raw))


def loose_commands(text: str, *, through_quotes: bool) -> list[Command]:
    """All that could be a command, also in comments and here-documents. Offsets are only an order.

    It is for guards: where `parse` is not exact, or where a program may run its argument.
    """
    if through_quotes:
        text = re.sub("[{}]", " ", re.sub(r"""\\\n|["'\\]""", "", text))
    found, redirect = [Command(0, 0)], ""
    for token in _LOOSE_TOKEN.finditer(text):
        if token["end"]:
            found.append(Command(0, 0))
        elif token["word"] and redirect:
            found[-1].redirects.append(Redirect(redirect, read_word(text, *token.span())))
        elif token["word"]:
            found[-1].words.append(read_word(text, *token.span()))
        redirect = token["redirect"]
    return [command for command in found if command.words or command.redirects]


def _expanded(raw: str) -> str:
    """The part of a word in which `$` and backticks count."""
    return _QUOTING.sub(lambda match: re.sub(r"(?s)\\.", "", match[3] or ""), raw)


def _unquoted(match: re.Match[str]) -> str:
    coded, single, double, escaped = match.groups()
    if coded is not None:
        return _ESCAPE.sub(_decoded, coded).partition("\0")[0]
    if double is not None:
        return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", double)
    return single if single is not None else escaped.replace("\n", "")


def _decoded(match: re.Match[str]) -> str:
    if letter := match[4]:
        return {"n": "\n", "t": "\t", "r": "\r"}.get(letter, letter)
    code = int(match[3], 8) if match[3] else int(match[1] or match[2], 16)
    return chr(code).encode(errors="replace").decode()

"""Source code as rows of toned text, one for each line."""

from collections.abc import Iterable, Iterator
from functools import cache

from pygments import token
from pygments.lexers import get_all_lexers, get_lexer_by_name

from widgets.courtesy import give_way
from widgets.spans import Span, Tone

LONGEST_LEXED = 1000  # characters of a line; lexers crawl on longer ones

_TONES: dict[object, Tone] = {
    token.Comment: "quiet",
    token.Keyword: "phase",
    token.Name.Tag: "phase",
    token.String: "good",
    token.Number: "warn",
}


def toned(lines: list[str], language: str) -> Iterator[list[Span]]:
    """`language` is its name, or a file's suffix. An unknown one stays plain."""
    code = "".join(f"{line}\n" for line in lines)
    pieces: Iterable[tuple[tuple[str, ...], str]] = [(token.Text, code)]
    if lines and (name := _languages().get(language.lower())) and max(map(len, lines)) < LONGEST_LEXED:
        pieces = get_lexer_by_name(name, stripnl=False).get_tokens(code)
    row: list[Span] = []
    for kind, words in pieces:
        tone = _TONES.get(kind[:1]) or _TONES.get(kind[:2], "plain")
        for number, part in enumerate(words.split("\n")):
            if number:
                give_way()
                yield row
                row = []
            if row and row[-1][1] == tone:
                row[-1] = row[-1][0] + part, tone
            elif part:
                row.append((part, tone))


@cache
def _languages() -> dict[str, str]:
    known = [(names, files) for _, names, files, _ in get_all_lexers(plugins=False) if names]
    by_suffix = {file.removeprefix("*.").lower(): names[0] for names, files in known[::-1] for file in files}
    return by_suffix | {name: name for names, _ in known for name in names}

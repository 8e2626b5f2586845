"""SQL that has a value written into its text, and is then run."""

import re
from collections.abc import Iterator

from runtime.audits.scan.source import Source
from runtime.base.patterns import lazy

_RUNS = (
    r"(?<![\w$])(?:query|execute|executemany|executescript|exec|exec_driver_sql|raw|sql|text|prepare|unsafe"
    r"|read_sql|read_sql_query|fetch|fetchrow|fetchval|fetch_all|fetch_one|run|all|get"
    r"|\$(?:query|execute)RawUnsafe)(?:<[^()]{1,60}>)?\(\s*"
)
_IS_RUN = lazy(rf"{_RUNS}(?:\(\s*)?[a-zA-Z]{{0,2}}\Z")
_IS_KEPT = lazy(r"([\w$]+)(?:\s*:\s*str(?:ing)?)?\s*=\s*(?:\(\s*)?[a-zA-Z]{0,2}\Z")
_VERBS = ("SELECT", "INSERT", "UPDATE", "DELETE", "DROP ")
_NEEDLES = (*_VERBS, "select ", "insert into", "delete from", " set ")
_OPENS = lazy(r"""["'`]{1,3}(?i:[\s\\]{0,200}+(?:select|insert|update|delete|drop|with)\s)""")
_STATEMENT = lazy(
    r"(?is)[\s\\]*(?:(?:with\s.*?)?select\s.*?\sfrom\s|insert\s+(?:or\s+\w+\s+)?into\s|update\s+\S+\s+set\s"
    r"|delete\s+from\s|drop\s+table\s)"
)
_HOLE = lazy("\0([^\0\1]*)\1")
_TAKES_A_VALUE = lazy(
    r"""(?is)(?:[=<>]|'%?|\b(?:like|between|order\s+by)|\b(?:in|values)\s*\([^()]*)[\s\\"%]*\Z"""
)
_FROM_OUTSIDE = lazy(r"(?i)\breq(?:uest)?\b|params|input|argv")
_HARMLESS = lazy(
    r"(?:\w+\.)*_*[A-Z][A-Z\d_]*$|\d+$"  # a constant
    r"""|.*(?:(?i:placeholder|marks|escape|quote|sanitiz|binds?\b)|["'`](?:\?|%s|\$))"""
    r"|(?:int|float|len|Number|parseInt|parseFloat)\(|.*\.length\b",
    re.DOTALL,
)
_NEXT_STRING = lazy(r"[\s\\]*(?:\+\s*)?[a-zA-Z]{0,2}(?=[\"'`])")
_NEXT_VALUE = lazy(r"\s*\+\s*((?:[\w$.?]|\([^()]*\)|\[[^][]*\])+)")
_FORMATTED = lazy(r"[\s)]*(?:(?P<percent>%)\s*(?:[({]|(?P<one>[^\n,)]+))|\.format\()")
_LONGEST = 5000


def interpolated_sql(source: Source) -> Iterator[tuple[int, str]]:
    if not any(needle in source.text for needle in _NEEDLES) or not _OPENS.search(source.text):
        return
    for start in source.strings:
        if _OPENS.match(source.text, start) and not _is_tagged(source, start) and _is_run(source, start):
            sql = _spelt_out(source, start)
            if _STATEMENT.match(sql) and any(_is_unsafe(sql, hole) for hole in _HOLE.finditer(sql)):
                yield start, "A value is written into the SQL"


def _is_tagged(source: Source, start: int) -> bool:
    """A tag such as sql`…` turns the values into parameters."""
    return source.text[start] == "`" and bool(source.string(start).prefix)


def _is_run(source: Source, start: int) -> bool:
    """It is a call's first argument, or is kept in a variable that soon is."""
    before = source.before(start, 200)
    if kept := _IS_KEPT.search(before):
        after = source.code[start : source.strings[start] + _LONGEST]
        return re.search(rf"{_RUNS}{re.escape(kept[1])}\s*[,)]", after) is not None
    return _IS_RUN.search(before) is not None


def _spelt_out(source: Source, start: int) -> str:
    """The strings that are joined from `start` on, with each expression in them between \\0 and \\1."""
    sql, position = "", start
    while len(sql) < _LONGEST:
        if (string := _NEXT_STRING.match(source.code, position)) and string.end() in source.strings:
            _, position, quote, prefix, body = source.string(string.end())
            if quote == "`":
                body = re.sub(r"\$\{((?:[^{}]|\{[^{}]*\})*)\}", "\0\\1\1", body[:_LONGEST])
            elif source.language == "py" and "f" in prefix.lower():
                body = re.sub(r"(?<!\{)\{([^{}]+)\}", "\0\\1\1", body)
            sql += body[:_LONGEST]
        elif value := _NEXT_VALUE.match(source.code, position):
            sql, position = f"{sql}\0{source.text[value.start(1) : value.end()]}\1", value.end()
        else:
            break
    return _formatted(source, sql, position) if source.language == "py" else sql


def _formatted(source: Source, sql: str, position: int) -> str:
    """With what a `%` or a `.format()` at `position` puts in."""
    if not (found := _FORMATTED.match(source.code, position)):
        return sql
    values = iter([found["one"]] if found["one"] else source.arguments(found.end() - 1))

    def fill(field: re.Match[str]) -> str:
        value = field[1] or next(values, "0")
        return "%" if field[0] == "%%" else f"\0{value if field[0][-1] != 'd' else 0}\1"

    return re.sub(r"%%|%(?:\((\w+)\))?[srd]" if found["percent"] else r"\{([^\W\d]\w*)?[^{}]*\}", fill, sql)


def _is_unsafe(sql: str, hole: re.Match[str]) -> bool:
    """A table's name or a whole clause cannot be a parameter, so it counts only if it comes from outside."""
    expression, before = hole[1].strip(), _HOLE.sub("x", sql[: hole.start()])
    is_value = _TAKES_A_VALUE.search(before) and not (
        before.rstrip().endswith("'") and before.count("'") % 2 == 0
    )
    return bool(is_value or _FROM_OUTSIDE.search(expression)) and not _HARMLESS.match(expression)

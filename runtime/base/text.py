"""Making outside text safe and short enough to show."""

import re
from collections.abc import Iterable
from pathlib import Path

_SEQUENCES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links, clipboard writes
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Drop everything that a terminal would obey rather than show. Newlines and tabs stay."""
    return _SEQUENCES.sub("", text)


def headline(text: str, width: int = 120) -> str:
    """The first line that says something, without a Markdown heading mark."""
    line = printable(text.lstrip()[: width * 8]).strip().partition("\n")[0]
    line = " ".join(re.sub(r"^#+\s", "", line).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def shorten(text: str, limit: int) -> str:
    """Keep the start and, above all, the end of a long text, and mark the cut."""
    if len(text) <= limit:
        return text
    head = limit // 4
    return f"{text[:head]}\n[… {len(text) - limit} characters cut …]\n{text[head - limit :]}"


def listing(items: list[str], most: int = 5) -> str:
    """`a, b and 3 more`."""
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest} more" if rest > 0 else "")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def tokens(number: int) -> str:
    if number < 1000:
        return str(number)
    return f"{number / 1000:.1f}k" if number < 999_950 else f"{number / 1_000_000:.1f}M"


def dollars(cost: float) -> str:
    return f"${cost:.3f}" if 0 < cost < 0.1 else f"${cost:.2f}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{max(seconds, 0):.1f}s"
    minutes, rest = divmod(int(seconds), 60)
    if minutes == 0:
        return f"{rest}s"
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def bullets(items: Iterable[str], most: int | None = None) -> str:
    shown = list(items)
    if most is not None and len(shown) > most:
        shown[most:] = [f"and {len(shown) - most} more"]
    return "\n".join(f"- {item}" for item in shown)


def fenced(content: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", content))])
    return f"{fence}{language}\n{content.rstrip()}\n{fence}"


def sentence(clause: str) -> str:
    return clause[:1].upper() + clause[1:].rstrip(".") + "."


def moved_paths(content: str, new: Path, *old: Path) -> str:
    """With each mention of the `old` folders turned into `new`. That may lie within one of them."""
    names = sorted(map(str, (new, *old)), key=len, reverse=True)
    mention = rf"(?<![\w.-])(?:{'|'.join(map(re.escape, names))})(?![\w-]|\.\w)"
    return re.sub(mention, lambda _: str(new), content)

"""A row of names to click, one of them current: the tabs, and the views of a run."""

from collections.abc import Iterable

from textual.content import Content
from textual.style import Style


def choices(options: Iterable[tuple[str, str]], current: str, is_tight: bool = False) -> Content:
    """From `(label, action)` pairs. Brackets mark the current action, so that it needs no colour."""
    gap, pad = (" ", "") if is_tight else ("", " ")
    return Content(gap).join(
        Content.styled(f"[{label}]", "bold $text-primary")
        if action == current
        else Content.styled(f"{pad}{label}{pad}", Style(bold=False) + Style.from_meta({"@click": action}))
        for label, action in options
    )

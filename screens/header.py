"""The top line: the project and its branch, the tabs, and how much runs and needs the user."""

from textual.content import Content
from textual.style import Style

from runtime.base import text
from screens.store import Store
from screens.tabs import TABS
from widgets.choices import choices
from widgets.spans import cut, plain, width_of

WIDE = 120  # columns from which each tab has its number, and each count its word
_COUNTS = 6  # cells kept for the counts, so that the tabs stay put as runs come and go


def place(store: Store) -> str:
    """Where the user is, for the terminal's title."""
    names = [store.project.root.name, store.branch] if store.project.exists else []
    return " · ".join(text.headline(name) for name in (*names, "imp") if name)


def top_line(store: Store, current: str, width: int) -> Content:
    is_wide = width >= WIDE
    tabs, counts = _tabs(current, is_wide), _counts(store, is_wide)
    room = width - tabs.cell_length - max(counts.cell_length, 26 if is_wide else _COUNTS) - 4
    left = Content.assemble(" ", _project(store, current, min(room, 60)), " " * (2 + is_wide), tabs)
    return Content.assemble(left, " " * max(width - left.cell_length - counts.cell_length, 1), counts)


def _project(store: Store, current: str, room: int) -> Content:
    if current == "projects":
        return Content.styled("[0 Projects]", "bold $text-primary")
    name, branch = store.project.root.name or "/", f" · {store.branch}" * bool(store.branch)
    # Where both are long, each gets half.
    name = plain(cut([(name, "plain")], max(room - width_of([(branch, "plain")]), room // 2 - 1, 4)))
    branch = plain(cut([(branch, "plain")], room - width_of([(name, "plain")])))
    label = Content.assemble((name, "bold"), branch if len(branch) > 4 or "…" not in branch else "")
    return label.stylize(Style.from_meta({"@click": "app.tab('projects')"}))


def _tabs(current: str, is_wide: bool) -> Content:
    numbered = {name: f"{entry.number} {name.title()}" for name, entry in TABS.items() if entry.number}
    options = [
        (label if is_wide or name == current else name.title(), f"app.tab({name!r})")
        for name, label in numbered.items()
    ]
    return choices(options, f"app.tab({current!r})", is_tight=not is_wide)


def _counts(store: Store, is_wide: bool) -> Content:
    parts = []
    if store.overview and not store.problem:
        if live := len(store.overview.live):
            parts.append((f"● {live} live  " if is_wide else f"●{live} ", "$text-primary"))
        if needs := len(store.overview.needs) + len(store.troubles):
            said = f"! {needs} need{'s' if needs == 1 else ''} you "
            parts.append((said if is_wide else f"!{needs} ", "$text-warning"))
    return Content.assemble(*parts)

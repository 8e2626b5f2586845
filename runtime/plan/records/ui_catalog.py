"""What a UI contract can speak of. The ids are those of impactus's file."""

from typing import Literal, NamedTuple

from runtime.base.errors import UsageError
from runtime.plan import words

Status = Literal["required", "optional", "not_applicable", "waived"]


class Feature(NamedTuple):
    rule: str  # empty: only a capability
    capability: str
    asks: str
    needs: str = ""  # another feature


FEATURES = {
    "app_shell": Feature(
        "shell.app_shell",
        "appShell",
        "Every page sits in one shared frame, with its navigation and a page header.",
    ),
    "breadcrumb": Feature(
        "navigation.breadcrumb",
        "hierarchicalNavigation",
        "A page that lies below another shows the way back up, as a breadcrumb.",
    ),
    "theme": Feature(
        "theme.user_switcher",
        "userThemePreference",
        "The user can choose system, light or dark. The choice is kept, and every screen works in each.",
    ),
    "data_table": Feature(
        "components.data_table",
        "dataTables",
        "Lists of records use the one shared table, with search, sorting, filters, paging and a count.",
    ),
    "advanced_controls": Feature(
        "data_table.advanced_controls",
        "advancedDataTableControls",
        "That table also groups rows, and pins, moves and resizes columns. Its view is kept until reset.",
        needs="data_table",
    ),
    "kanban": Feature(
        "components.kanban",
        "kanban",
        "Work that moves through stages uses the one shared board.",
        needs="drag",
    ),
    "drag": Feature("", "dragAndDrop", ""),
}
SURFACES = ("app_shell", "breadcrumb", "theme", "data_table", "kanban")

# No profile and no waiver turns these off. Those about dragging hold wherever something is dragged.
FLOOR = {
    "quality.responsive_layout": "The layout is usable on a narrow screen, and when zoomed.",
    "quality.overflow_containment": "Content stays inside its box, or scrolls there.",
    "quality.keyboard_access": "Whatever a pointer can do, the keyboard can.",
    "quality.focus_visibility": "The focus can always be seen.",
    "quality.error_recovery": "An error offers a way on, and loses nothing that was typed.",
    "quality.drag_geometry": "Whatever is dragged keeps its size, and stays under the pointer.",
    "quality.drag_alternative": "Whatever is dragged can also be moved by clicks, and by keys.",
}


class Profile(NamedTuple):
    about: str
    required: str = ""
    on: str = ""  # optional, and on from the start
    off: str = ""  # optional; all others are not applicable


PROFILES = {
    "enterprise-admin": Profile(
        "a back office, dense with data",
        "app_shell theme data_table advanced_controls",
        "breadcrumb",
        "kanban",
    ),
    "operational-saas": Profile(
        "an application for daily work",
        "app_shell theme",
        "breadcrumb",
        "data_table advanced_controls kanban",
    ),
    "content": Profile("pages to be read", on="breadcrumb", off="app_shell theme"),
    "marketing": Profile("a few pages with a look of their own", off="theme"),
    "immersive-game": Profile("one surface, such as a game"),
    "custom": Profile(
        "all is optional and off", off="app_shell breadcrumb theme data_table advanced_controls kanban"
    ),
}


def feature_named(given: str) -> str:
    """By its short name, its rule or its capability."""
    key = words.key(given)
    for name, feature in FEATURES.items():
        if key and key in map(words.key, (name, feature.rule, feature.capability)):
            return name
    if any(key in (words.key(rule), words.key(rule.partition(".")[2])) for rule in FLOOR):
        raise UsageError(f"{given} is part of the quality floor, which holds in every product.")
    raise UsageError(f"The contract has no {given}. Choose from {', '.join(FEATURES)}.")

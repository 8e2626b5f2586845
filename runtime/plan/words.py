"""The words of a plan, in English and Portuguese, and what their values mean."""

import posixpath
import re
import unicodedata
from functools import lru_cache

from runtime.base.markdown import code_spans, links
from runtime.base.patterns import lazy
from runtime.plan.values import LAST_NUMBER, Status

# a field → how imp writes its label, then the other spellings that it reads
LABELS = {
    "status": ("Status",),
    "blocked_by": (
        "Blocked by",
        *("Blockers", "Depends on", "Dependencies"),
        *("Bloqueado por", "Bloqueada por", "Depende de", "Depende"),
    ),
    "priority": ("Priority", "Prioridade"),
    "complexity": ("Complexity", "Complexidade"),
    "milestone": ("Milestone", "Marco", "Entrega"),
    "spec": ("Spec",),
    "proof": ("Proof",),
    "workflow": ("Workflow",),
    "model": ("Model",),
    "budget": ("Budget",),
    "retries": ("Retries",),
    "imported": ("Imported",),
    "goal": ("Goal", "Objetivo"),
    "done_when": ("Done when", "Pronto quando"),
    "tasks": ("Tasks", "Tarefas"),
}

_STATUSES: dict[Status, re.Pattern[str]] = {
    "pending": lazy(
        r"pend|to ?do|open|ready|new|backlog|planned|unblocked|a fazer|abert|⏳|⬜"
        r"|(?:not|nao) (?:yet )?(?:done|start|complet|finish|conclu|inici)"
    ),
    "done": lazy(r"done|conclu|finaliz|complete|finished|feit|✅|✔|✓"),
    "in-progress": lazy(r"in ?progress|em andamento|andamento|fazendo|doing|wip|🔄|🚧"),
    "blocked": lazy(r"blocked|bloquead|⛔"),
    "deferred": lazy(r"defer|adiad|later|postponed"),
}
_NOTHING = lazy(r"[\W_]*(?:$|(?:none|nothing|nenhuma?|n/a|no blockers?)\b)|\{\{.*\}\}$", re.IGNORECASE)
_RANGE = lazy(r"(?<![\w.-])(\d{1,4})\s*(?:[-–]|\.\.+|\sto\s)\s*(\d{1,4})(?![\w-])")
_NUMBER = lazy(r"(?<![\w.])(?:task|tarefa|issue|t)?-?(\d{1,9})(?:[-_][\w.-]*|(?!\w))", re.IGNORECASE)
# A task's number, then its title up to anything that may name another task.
_TITLED = lazy(
    r"((?:^|[,;]|\band\b)[\W_]{0,5}(?:task|tarefa|issue|t)?\W{0,2}\d{1,4}[*_` ]{0,3}(?:[—–:]|- ) ?)"
    r"(?=[^\W\d])(?:(?![,;&+/·#]|\b(?:and|or|e|ou)\b|\b(?:task|tarefa|issue|t)\W?\d|\b0\d).)*",
    re.IGNORECASE,
)
_MILESTONE = lazy(r"(?:milestone|marco|entrega)?\s*m?\s*-?(\d{1,4})(?![^\W_]|\.\d)", re.IGNORECASE)


def unaccented(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))


@lru_cache(maxsize=1024)
def key(text: str) -> str:
    """Labels, titles and headers are the same whatever their case, accents and punctuation."""
    return re.sub(r"[\W_]+", "", unaccented(text).lower())


FIELDS = {key(label): name for name, labels in LABELS.items() for label in labels}


@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    """Without the emphasis or backticks around it. A template's `{{placeholder}}` is nothing."""
    text = unicodedata.normalize("NFC", text).strip()
    if wrapped := re.fullmatch(r"(\*\*|__|[*_`])((?:(?!\1).)+)\1", text):
        return plain(wrapped[2])
    return "" if re.fullmatch(r"\{\{[^{}]*\}\}", text) else text


def filled(text: str) -> str:
    """Like `plain`, and a dash or `none` is nothing too."""
    text = plain(text)
    return "" if key(text) in ("", "none", "na", "nenhum", "nenhuma") else text


@lru_cache(maxsize=1024)
def status(text: str) -> Status | None:
    """By its first words, so that `blocked until 03 is done` is not done. None for an unknown one."""
    if "|" in text or not plain(text).strip("-–— "):
        return "pending"  # a template's choices, or nothing yet
    words = re.sub(r"[\W_]+", " ", unaccented(text).lower()).strip() or text.strip()
    return next((name for name, pattern in _STATUSES.items() if pattern.match(words)), None)


def task_numbers(text: str) -> tuple[int, ...] | None:
    """`010`, `#10` and `10_name.md` are all 10, and `1-3` is a range. None for words with no number."""
    if _NOTHING.match(text.strip()):
        return ()
    for link in reversed(list(links(text))):
        text = (
            text[: link.start] + (link.text if _NUMBER.search(link.text) else link.target) + text[link.end :]
        )
    for part in (re.sub(r"\([^()]*\)", " ", text), text):  # a remark counts only if it holds the only number
        if found := _NUMBER.findall(_RANGE.sub(_spelt_out, _TITLED.sub(r"\1", part), count=100)):
            return tuple(dict.fromkeys(map(int, found)))
    return None


def number_of(path: str) -> int | None:
    """A file's number, from its name."""
    match = re.match(r"(\d{1,4})(?:[-_ ].*)?\.md$", posixpath.basename(path), re.IGNORECASE)
    return int(match[1]) if match else None


def _spelt_out(span: re.Match[str]) -> str:
    first, last = int(span[1]), min(int(span[2]), LAST_NUMBER)
    return " ".join(map(str, range(first, last + 1))) or f"{first} {last}"


def milestone_id(text: str) -> str:
    """`m1`, `1` and `Milestone 1 — Name` are M1. Anything else stays as it is."""
    text = filled(text)
    found = _MILESTONE.match(text.lstrip("[*"))
    return f"M{int(found[1])}" if found else text


def command(text: str) -> str | None:
    """The one command in backticks. None if there are several, or only words."""
    if not (spans := code_spans(text)):
        return None if filled(text) else ""
    return spans[0] if len(spans) == 1 else None


def minutes(text: str) -> float | None:
    found = re.fullmatch(
        r"(\d{1,6}(?:\.\d+)?)\s*(?:(h|hrs?|hours?|horas?)|m|mins?|minut[eo]s?)?\.?", text.lower()
    )
    return (float(found[1]) * (60 if found[2] else 1) or None) if found else None

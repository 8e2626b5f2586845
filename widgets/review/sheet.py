"""A review as one run of lines: what is said of the whole, then each file with its notes and its context."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from runtime.actions.review.values import EVIDENCE_MARKS, NOTE_MARKS, Diff, File, Note, Review, quote
from runtime.base import text
from widgets.patch import CODE, DiffLine
from widgets.spans import Row, Span, Tone, plain

CONTEXT = 3  # lines that git shows around a change, and that are shown around a note
END = 2**31  # past the last line of any file
MESSAGE = Note("comment", "", "")  # stands for the commit's message
_BLANK = DiffLine("note", "")


def counts(added: int | None, deleted: int | None) -> list[Span]:
    if added is None:
        return [("binary", "quiet")]
    return [(f"+{added}", "good" if added else "quiet"), (f" −{deleted}", "bad" if deleted else "quiet")]


def overview(diff: Diff) -> list[DiffLine]:
    lines = _of_run(diff) if isinstance(diff, Review) else []
    lines += [_remark(note, "", 0) for note in diff.notes if not note.place.path]
    return [*lines, _BLANK] if lines else []


def _of_run(review: Review) -> list[DiffLine]:
    run, lines = review.run, []
    if run["waiting_branch"] and review.message:
        subject, _, body = text.shorten(review.message, 1000).partition("\n")
        toned: Row = [("Commit  ", "quiet"), (subject, "strong"), (f"\n{body.strip()}".rstrip(), "plain")]
        lines.append(_prose(toned, note=MESSAGE))
    if run["outcome_reason"] and not review.is_held:
        tone: Tone = "quiet" if run["status"] == "success" else "warn"
        lines.append(_prose([(text.shorten(run["outcome_reason"], 1000), tone)]))
    if review.lands_other_work:
        lines.append(
            _prose([(f"! {run['waiting_branch']} holds other work than this. That would land.", "warn")])
        )
    return lines


def file_lines(
    file: File,
    section: Sequence[DiffLine],
    notes: Sequence[Note],
    whole: Sequence[str] | None,
    revealed: Set[int],
    is_folded: bool,
) -> list[DiffLine]:
    """`section` is its part of the patch. `whole` is the new file, once it has been read."""
    facts = [f"from {file.old_path}" if file.status == "renamed" else file.status] * (
        file.status != "changed"
    )
    facts += ["seen"] * file.is_seen
    about: list[Span] = [("dropped  ", "warn")] if file.is_dropped else []
    about += [
        *((f"{text.headline(fact, 40)}  ", "quiet") for fact in facts),
        *counts(file.added, file.deleted),
    ]
    name: Span = (text.headline(file.path, 500), "quiet" if is_folded else "strong")
    mark: Span = ("✓", "good") if file.is_seen else ("▾", "quiet")
    heading = DiffLine("file", name[0], file.path, syntax=[name, *about], mark=mark)
    if is_folded:
        return [heading]
    noted = [note.place for note in notes if note.place.line and not note.place.is_removed]
    around = {at for place in noted for at in range(place.line - CONTEXT, place.line + CONTEXT + 1)}
    lines = list(_with_context(file, section, whole, around | set(revealed)))
    if file.evidence:
        lines = [_with_evidence(line, file.evidence) for line in lines]
    if file.is_dropped or file.dropped_hunks:
        lines = list(_with_drops(file, lines))
    return [*_with_notes([heading, *lines], notes), DiffLine("note", "", file.path, other=END)]


def _with_context(
    file: File, section: Sequence[DiffLine], whole: Sequence[str] | None, revealed: Set[int]
) -> Iterator[DiffLine]:
    def between(first: int, end: int, shift: int, title: str) -> Iterator[DiffLine]:
        for number in sorted(at for at in revealed if first <= at < min(end, len(whole or ()) + 1)):
            yield from _gap(file, range(first, number), "")
            yield DiffLine(" ", (whole or ())[number - 1], file.path, number, number + shift)
            first = number + 1
        yield from _gap(file, range(first, end), title)

    next_line, shift, has_sides = 1, 0, file.status in ("changed", "renamed") and file.added is not None
    for at, line in enumerate(section):
        if line.kind in CODE or line.kind == "!" or (at and line.text.startswith(("\\", "new mode"))):
            yield line
        elif at and line.text.startswith("@@") and has_sides and at + 1 < len(section):
            first = section[at + 1]
            yield from between(next_line, first.position, shift, line.text.split("@@", 2)[-1].strip())
        if line.kind in ("+", " "):
            next_line, shift = line.number + 1, line.other - line.number - (line.kind == "+")
    if has_sides and whole is not None:
        yield from between(next_line, len(whole) + 1, shift, "")
    elif has_sides and section and all(line.kind not in ("+", "-") for line in section[-CONTEXT:]):
        yield DiffLine("gap", "the rest", file.path, other=next_line, hidden=range(next_line, END))


def _gap(file: File, hidden: range, title: str) -> Iterator[DiffLine]:
    if hidden:
        words = "  ·  ".join(filter(None, [text.count(len(hidden), "hidden line"), title]))
        yield DiffLine("gap", words, file.path, other=hidden.start, hidden=hidden)


def _with_evidence(line: DiffLine, states: Mapping[int, str]) -> DiffLine:
    state = states.get(line.number) if line.kind in ("+", " ") else None
    return line._replace(mark=EVIDENCE_MARKS[state]) if state else line


def _with_drops(file: File, lines: Sequence[DiffLine]) -> Iterator[DiffLine]:
    for line in lines:
        is_dropped = line.kind in ("+", "-") and (
            file.is_dropped
            or any(hunk.touches(line.number, line.number, line.kind == "-") for hunk in file.dropped_hunks)
        )
        yield line._replace(is_dropped=True, mark=("⊘", "warn")) if is_dropped else line


def _with_notes(lines: list[DiffLine], notes: Sequence[Note]) -> list[DiffLine]:
    """Each under its last line. One whose line is gone stands under the file's name."""
    below: Mapping[int, list[DiffLine]] = defaultdict(list)
    for note in notes:
        place = note.place
        side = {
            line.number: at
            for at, line in enumerate(lines if place.line else ())
            if line.number and (line.kind == "-") == place.is_removed
        }
        first = place.line
        if place.quote and not (first in side and quote(lines[side[first]].text) == place.quote):
            same = (number for number, at in side.items() if quote(lines[at].text) == place.quote)
            first = min(
                same, key=lambda number: abs(number - place.line), default=0 if note.kind == "sent" else first
            )
        last = first + max(place.last - place.line, 0)
        covered = [at for number, at in side.items() if first <= number <= last] if first else []
        for at in covered:
            if not lines[at].is_dropped:
                lines[at] = lines[at]._replace(mark=NOTE_MARKS[note.kind], note=lines[at].note or note)
        at = max(covered, default=0)
        below[at].append(_remark(note, place.path, lines[at].position, names_lines=len(covered) != 1))
    return [each for at, line in enumerate(lines) for each in (line, *below.get(at, ()))] if notes else lines


def _remark(note: Note, path: str, position: int, names_lines: bool = False) -> DiffLine:
    (sign, tone), place = NOTE_MARKS[note.kind], note.place
    lines = f" · {str(place._replace(path=''))[1:]}" if names_lines and place.line else ""
    toned: Row = [(f"{sign} {note.author}{lines}", tone), (f"  {text.shorten(note.text, 2000)}", "plain")]
    return _prose(toned, note)._replace(kind="remark", path=path, other=position)


def _prose(toned: Row, note: Note | None = None) -> DiffLine:
    safe: Row = [(text.printable(words).replace("\t", "    "), tone) for words, tone in toned]
    return DiffLine("note", plain(safe), syntax=safe, note=note)

"""What the review screen says of the work as a whole."""

from typing import TYPE_CHECKING

from runtime.actions.review.values import Diff, Review
from runtime.base import text
from runtime.trace.describe import MARKS
from runtime.trace.words import of_run
from widgets import runs
from widgets.review.sheet import counts
from widgets.spans import Line, Row, Span, paragraphs, spread

if TYPE_CHECKING:
    from runtime.actions.check.values import Report


def header(review: Review, phase: str, width: int) -> list[Line]:
    run, files = review.run, review.files
    sign, tone = runs.mark(run)
    where: Row = []
    if run["commit_sha"]:
        where = [(f"commit {run['commit_sha'][:8]}", "good")]
    elif run["waiting_branch"]:
        where = [
            (f"{text.headline(run['waiting_branch'], 20)} → ", "quiet"),
            (text.headline(review.target, 30), "strong"),
        ]
    state = "ready for review" if review.is_held else "live" if of_run(run) == "running" else of_run(run)
    facts: list[Row] = [[(state, tone)]]
    facts += [[(f"only {phase}", "warn")]] if phase else []
    facts += [[(f"{text.count(len(files), 'file')} ", "plain"), *_totals(review)]] if files else []
    if unproven := _unproven(review):
        facts.append([(f"{unproven} unproven", "warn")])
    elif run["evidence"] == "proven" and any("proven" in file.evidence.values() for file in files):
        facts.append([("proven", "good")])
    if comments := _comments(review):
        facts.append([(f"{text.count(comments, 'comment')} to send", "phase")])
    if drops := _drops(review):
        facts.append([(f"{drops} dropped" + ", to verify" * (not review.is_verified), "warn")])
    title: Row = [(f"{sign} ", tone), (text.headline(run["request"], 300), "strong")]
    return _two_lines(spread(title, where or [(run["fda_id"], "quiet")], width), facts)


def check_header(report: "Report", diff: Diff | None, width: int) -> list[Line]:
    tone, verdict = report.verdict
    facts: list[Row] = [[(verdict.partition(".")[0], tone)]]
    if diff and diff.files:
        facts.append([(f"{text.count(len(diff.files), 'file')} ", "plain"), *_totals(diff)])
        facts += [[(f"{_unproven(diff)} unproven", "warn")]] * bool(_unproven(diff))
    title: Row = [(f"{MARKS[tone]} ", tone), (text.headline(text.sentence(report.base.about)[:-1]), "strong")]
    return _two_lines(spread(title, [(text.headline(report.branch or "HEAD", 30), "quiet")], width), facts)


def _two_lines(title: Row, facts: list[Row]) -> list[Line]:
    dot: Span = (" · ", "quiet")
    below: Row = [("  ", "plain"), *[span for fact in facts for span in (dot, *fact)][1:]]
    return [Line(lead=row, wraps=False) for row in (title, below)]


def landing(review: Review, where: str = "") -> list[Line]:
    """All that a yes agrees to."""
    run, unseen = review.run, sum(not (file.is_seen or file.is_dropped) for file in review.files)
    lines = [
        Line(text.headline(review.message), "strong"),
        Line(where or f"One commit on {review.target}. If that has moved, both are tested together."),
    ]
    # The reason names what landing consents to.
    lines += [] if review.is_held else paragraphs(run["outcome_reason"] or "", "warn")
    drops, comments = _drops(review), _comments(review)
    warnings = {
        f"No test notices {text.count(_unproven(review), 'changed place')}.": _unproven(review),
        "What lands is the work on its branch, which is not what is shown.": review.lands_other_work,
        f"{text.count(drops, 'change')} dropped. The rest lands only if it passes the checks.": drops,
        f"{text.count(comments, 'comment')} will never reach the agent.": comments,
        f"{unseen} of {text.count(len(review.files), 'file')} not marked as seen.": 0
        < unseen
        < len(review.files),
    }
    listed = [Line(words, lead=[("! ", "warn")]) for words, applies in warnings.items() if applies]
    return [*lines, *([Line(), *listed] if listed else [])]


def sending(review: Review) -> str:
    if review.run["outcome"] == "blocked":
        return f"The agent asks: {text.shorten(review.run['outcome_reason'] or '', 400)}\nYour answer:"
    comments, drops = _comments(review), _drops(review)
    said = [f"The agent gets your {text.count(comments, 'comment')}."] * bool(comments)
    said += ["The work is verified without what you dropped, and repaired if it fails."] * bool(drops)
    return "\n".join(
        [*said, "Anything else that it should change?" if said else "What should the agent change?"]
    )


def _totals(review: Diff) -> Row:
    return counts(
        sum(file.added or 0 for file in review.files), sum(file.deleted or 0 for file in review.files)
    )


def _comments(review: Review) -> int:
    return sum(note.kind == "comment" for note in review.notes)


def _unproven(review: Diff) -> int:
    return sum(note.kind == "unproven" for note in review.notes)


def _drops(review: Review) -> int:
    return sum(file.is_dropped + len(file.dropped_hunks) for file in review.files)

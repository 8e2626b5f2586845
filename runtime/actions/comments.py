"""What the user finds wrong with a run's work, gathered remark by remark into one verdict."""

from collections.abc import Sequence

from runtime.actions.control import record_reply, steer
from runtime.actions.launch import launch
from runtime.actions.review.values import Place
from runtime.base.errors import ImpError
from runtime.base.files import remove, write_private
from runtime.base.secrets import Masker
from runtime.project import Project
from runtime.run.attempt import Attempt
from runtime.trace import mailbox, queries
from runtime.trace.reader import read
from runtime.workflows.launch.resume import MOST_MISSING, give_verdict, prepare_resume, unfinished


def comment(project: Project, run_id: str, new: str, old: str = "") -> None:
    """Put `new` in the place of `old`. Either may be empty."""
    folder = project.sessions / unfinished(project, run_id)[1].spec.id
    verdict, new = mailbox.read_verdict(folder), Masker(project.root).text(new)
    if verdict is None:
        if new:
            give_verdict(project, run_id, [new], ())
        return
    # Changing or emptying a verdict that no resume has used does not count towards the run's limit.
    kept = [item for item in verdict.missing if item not in (old, new)]
    if new and len(kept) >= MOST_MISSING:
        raise ImpError(f"A verdict takes at most {MOST_MISSING} comments. Resume with those first.")
    verdict.missing = [*kept, new] if new else kept
    if verdict.missing or verdict.redo or verdict.note:
        write_private(mailbox.verdict_file(folder), verdict.model_dump_json(indent=2))
    else:
        remove(mailbox.verdict_file(folder))
        mailbox.write_history(folder, mailbox.read_history(folder)[:-1])


def comment_on(project: Project, run_id: str, place: Place, words: str, old: str = "") -> None:
    """A run that is under way is steered with it. Any other keeps it for its resume, in place of `old`."""
    new = place.comment(words.strip()) if words.strip() else ""
    if read(project.db, queries.run(run_id))["status"] == "running":
        steer(project, run_id, new)
    else:
        comment(project, run_id, new, old)


def resume_with(project: Project, run_id: str, words: str, llm: Sequence[str], retry_unchanged: bool) -> str:
    """Resume, detached."""
    return launch(prepare_resume_with(project, run_id, words, llm, retry_unchanged))


def prepare_resume_with(
    project: Project, run_id: str, words: str, llm: Sequence[str] = (), retry_unchanged: bool = False
) -> Attempt:
    """`words` answer a blocked run's question, and tell any other run what is missing."""
    is_answer = unfinished(project, run_id)[0]["outcome"] == "blocked"
    remark = "" if is_answer else words.strip()
    if remark:
        comment(project, run_id, remark)
    try:
        return send_back(project, run_id, words if is_answer else "", llm, retry_unchanged)
    except ImpError:
        if remark:  # the user still has it, and may reword it
            comment(project, run_id, "", Masker(project.root).text(remark))
        raise


def send_back(
    project: Project,
    run_id: str,
    answer: str,
    llm: Sequence[str],
    retry_unchanged: bool,
    rounds: int | None = None,
) -> Attempt:
    """A resume that the user asks for. Their comments and their answer join the conversation."""
    run_id = read(project.db, queries.run(run_id))["fda_id"]
    sent = [*mailbox.comments(project, run_id), answer]
    attempt = prepare_resume(
        project, run_id, answer=answer, llm=llm, retry_unchanged=retry_unchanged, rounds=rounds
    )
    for words in filter(str.strip, sent):
        record_reply(project, run_id, words)
    return attempt

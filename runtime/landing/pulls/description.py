"""What imp posts: a request's description, in the project's template, and replies."""

import re

from runtime.base import text
from runtime.base.markdown import Document
from runtime.forges.forge import signature
from runtime.git.repo import Repo
from runtime.landing.pulls.request import Description
from runtime.verify.gate import Candidate
from runtime.verify.gates import evidence
from runtime.verify.verifier import Verifier

LONGEST_BODY = 60_000  # GitHub takes 65,536
_TEMPLATE = re.compile(
    r"(?:(?:\.github|\.gitea|\.forgejo|docs)/)?pull_request_template\.md"
    r"|\.gitlab/merge_request_templates/default\.md",
    re.IGNORECASE,
)
# For each part, its own heading and those of a template that it goes under.
_SECTIONS = {
    "checks": ("Checks", r"(?!.*check.?list).*\b(?:test|verif|validat|checks|evidence|qa\b)"),
    "closes": ("", r".*\b(?:issues?|tickets?|closes|fixes)\b"),
    "what": ("What and why", r"(?!.*\btypes?\b).*\b(?:summary|descri|what|why|overview|changes|motivation)"),
}
_CHECKS = ("lint", "typecheck", "build", "test", "proof", "hooks", "holdout", "review")
_APPROVALS = ("testsKept", "rulesKept", "proofSound", "earlierProofs")
_JOINER = "\u2060"  # unseen, but no forge reads a name or a command across it
_CLOSING = re.compile(r"(?i)\b(clos|fix|resolv|implement)(?=\w*:? +(?:[\w./-]*#\d|https?://))")


def unmentioned(words: str) -> str:
    return re.sub(r"(?<![A-Za-z0-9])@(?=\w)", f"@{_JOINER}", words)


def inert(words: str) -> str:
    """An agent's words, which must mention nobody, close no issue, hide nothing and give no bot an order."""
    words = re.sub(r"(?m)^([ \t]*)/(?=\w)", rf"\1/{_JOINER}", text.printable(words))
    return unmentioned(_CLOSING.sub(rf"\1{_JOINER}", words)).replace("<!--", "&lt;!--")


def reply(words: str, run_id: str) -> str:
    return f"{inert(text.shorten(words.strip(), 4000))}\n\n{signature(run_id)}"


def describe(verifier: Verifier, candidate: Candidate, message: str, closes: int | None) -> Description:
    """Only of what has passed, so nothing that a probe holds or prints can be in it."""
    record, log, commands = verifier.record, candidate.log, verifier.checks.commands

    def fact(name: str) -> str | None:
        return record.passed.get(verifier.gates[name].key(candidate), {}).get(name)

    def clean(words: str) -> str:
        return inert(text.shorten(log.mask.text(words).strip(), 10_000))

    names = [name for name in _CHECKS if name in verifier.gates]
    lines = [f"{name}: {said}" for name in names if (said := fact(name))]
    lines += [f"{name}: **not run**" for name in names if name in {*commands, "test"} and not fact(name)]
    approved = [said for name in _APPROVALS if (said := fact(name) or "").startswith("The reviewer")]
    parts = [text.bullets(lines), *(f"**Look at this.** {said}" for said in approved)]
    if found := evidence.of(candidate):
        gaps = [f"`{place.where}`: {place.note}" for place in found.places if place.state != "proven"]
        parts.append(f"Evidence: {found.verdict.replace('_', ' ')}. {found.summary[0]}")
        parts += [f"No test shows these places:\n\n{text.bullets(gaps, 30)}"] * bool(gaps)
    subject, _, why = re.sub(r"(?m)^Imp-\w+: .*\n?", "", message).partition("\n")
    reports = (each for phase, each in candidate.team.state.finished.items() if "changed_files" in each)
    summary = next(reports, {}).get("summary", "")
    return Description(
        title=clean(text.headline(subject, 200)),
        what=clean("\n\n".join(dict.fromkeys(filter(None, [summary.strip(), why.strip()]))) or subject),
        checks=clean("\n\n".join(parts)),
        closes=f"Closes #{closes}" if closes else "",
    )


def template(repo: Repo, commit: str) -> str:
    trees = repo.trees
    top = trees.git.fields("ls-tree", "-z", "--name-only", commit)
    places = [name for name in top if name.lower() in (".github", ".gitea", ".forgejo", ".gitlab", "docs")]
    entries = trees.entries(trees.of(commit), *places, *filter(_TEMPLATE.fullmatch, top), ".github")
    found = (entry for path, entry in entries.items() if entry.is_file and _TEMPLATE.fullmatch(path))
    return trees.text(next(found, None))


def filled(form: str, about: Description, run_id: str) -> str:
    """Each part goes under the template's heading for it, or else at the end. No box is ticked."""
    form = text.printable(form)[:20_000]
    document = Document(form)
    lines, free = form.split("\n"), [each for each in document.headings if each.line not in document.front]
    rest = {}
    for part, (title, pattern) in _SECTIONS.items():
        if not (words := getattr(about, part)):
            continue
        if heading := next((each for each in free if re.match(pattern, each.text, re.IGNORECASE)), None):
            free.remove(heading)
            lines[heading.last] += f"\n\n{words}\n"
        else:
            rest[part] = f"## {title}\n\n{words}" if title else words
    own = re.sub(
        r"\n{3,}", "\n\n", "\n".join(lines[document.front.stop + bool(document.front.stop) :])
    ).strip()
    parts = [rest.get("what"), own, rest.get("checks"), rest.get("closes"), signature(run_id)]
    return unmentioned("\n\n".join(filter(None, parts)))


def extended(body: str, about: Description, commit: str, run_id: str) -> str:
    """With a later commit's part. What people have written there stays."""
    if signature(run_id) in body:
        return body
    parts = [f"### {about.title} ({commit[:8]})", *[about.what] * (about.what != about.title), about.checks]
    for added in ([*parts, about.closes], [parts[0], about.closes]):
        whole = "\n\n".join(filter(None, [body.rstrip(), *added, signature(run_id)]))
        if len(whole) <= LONGEST_BODY:
            return whole
    return body

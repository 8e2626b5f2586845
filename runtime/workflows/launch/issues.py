"""An issue as a run's brief."""

import re
from contextlib import suppress

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.forges.forge import Issue
from runtime.plan.brief import Brief, QuotedIssue
from runtime.project import Project
from runtime.workflows.launch.pulls import remote_of

_ADDRESS = r"https?://(?P<home>\S+?)(?:/-)?/(?:issues|work_items)/"
_ISSUE = rf"(?:#|{_ADDRESS})(?P<number>[1-9][0-9]{{0,8}})\b(?:/?[#?]\S+|/)?"
ISSUE = re.compile(_ISSUE, re.IGNORECASE)
# Anywhere else, `#2` may well be a step or a colour.
_IN_A_SENTENCE = re.compile(rf"\b(?:fix|close|resolve|implement)(?:e?s)? (?:issue )?{_ISSUE}", re.IGNORECASE)
_CODE_OR_HIDDEN = re.compile(r"(?ms)(^```.*?^```|`[^`\n]+`)|<!--.*?-->")
_LONGEST_BODY, _LONGEST_COMMENT, _MOST_COMMENTS = 60_000, 8000, 30


def brief_for_issue(project: Project, words: str) -> Brief | None:
    """If the request begins with an issue, or asks to fix one."""
    words = words.strip()
    if named := ISSUE.match(words):
        is_alone = named[0] == words
        if number := _own_number(project, named):
            return _brief(project, number, "" if is_alone else words)
        if is_alone:
            raise ImpError(f"{words} is not an issue of this project's remote. Describe the task in words.")
    elif named := _IN_A_SENTENCE.search(words):
        with suppress(ImpError):  # the sentence is a request without it
            if number := _own_number(project, named):
                return _brief(project, number, words)
    return None


def issue_at(project: Project, source: str) -> int | None:
    """The issue whose address begins `source`, if it is the project's."""
    named = ISSUE.match(source)
    return _own_number(project, named) if named and named["home"] else None


def visible(markdown: str) -> str:
    """Without the comments that the forge's page hides from whoever chose the issue."""
    return _CODE_OR_HIDDEN.sub(lambda found: found[1] or "", text.printable(markdown)).strip()


def _own_number(project: Project, named: re.Match[str]) -> int | None:
    if named["home"]:
        try:
            site, path = remote_of(project).address
        except ImpError:
            return None
        if named["home"].casefold() != f"{site.partition('://')[2]}/{path}".casefold():
            return None
    return int(named["number"])


def _brief(project: Project, number: int, words: str) -> Brief:
    with remote_of(project).forge() as forge:
        issue = forge.issue(number)
    if not issue.is_open:
        raise ImpError(f"Issue #{number} is closed. Reopen it, or describe the task in words.")
    quoted = QuotedIssue.model_validate(Masker(project.root)(_quoted(issue).model_dump()))
    return Brief(text=words or f"Issue #{number}: {quoted.title}", issue=quoted, from_forge=not words)


def _quoted(issue: Issue) -> QuotedIssue:
    """Anyone can comment. Its author is heard too, who could as well have edited the issue itself."""
    heard = [each for each in issue.comments if each.may_write or (each.author or None) == issue.author]
    comments = [
        f"{text.headline(each.author)}, who {'can' if each.may_write else 'cannot'} write to the repository:"
        f"\n\n{text.shorten(visible(each.body), _LONGEST_COMMENT)}"
        for each in heard[-_MOST_COMMENTS:]
    ]
    return QuotedIssue(
        number=issue.number,
        title=text.headline(issue.title, 300),
        body=text.shorten(visible(issue.body), _LONGEST_BODY),
        comments=comments,
    )

"""GitHub and GitHub Enterprise, through `gh`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from runtime.base.errors import ImpError
from runtime.forges.client import Client
from runtime.forges.forge import (
    Address,
    Check,
    CheckState,
    Comment,
    Forge,
    Issue,
    PullRequest,
    Thread,
    Verdict,
    answers,
    worst_of_each,
)


class _List(NamedTuple):
    """A paged field of the GraphQL API."""

    owner: str  # the type that has it
    name: str
    arguments: str
    fields: str

    def text(self, after: str = "") -> str:
        page = "pageInfo { hasNextPage endCursor }"
        return f"{self.name}({self.arguments}{after}) {{ {page} nodes {{ {self.fields} }} }}"


# A list within a list costs as many requests as the outer one may hold, and 100 of them make one of the
# user's 5,000 points an hour. So the outer pages are small, and a pull request costs about half a point.
_RUNS = _List(
    "CheckSuite",
    "checkRuns",
    "first: 100, filterBy: {checkType: LATEST}",
    "databaseId name conclusion url",
)
_SUITES = _List(
    "Commit",
    "checkSuites",
    "first: 20",
    f"id databaseId conclusion workflowRun {{ event url workflow {{ id name }} }} {_RUNS.text()}",
)
_THREADS = _List(
    "PullRequest",
    "reviewThreads",
    "first: 30",
    "id isResolved path line originalLine comments(last: 100) "
    "{ nodes { id body state author { login } pullRequestReview { authorCanPushToRepository } } }",
)
_REVIEWS = _List(
    "PullRequest",
    "latestOpinionatedReviews",
    "first: 100, writersOnly: true",
    "id state body author { login }",
)
_CONVERSATION = _List("PullRequest", "comments", "first: 100", "id body viewerDidAuthor author { login }")
_CHECKS = f"id status {{ contexts {{ context state description targetUrl }} }} {_SUITES.text()}"
_REQUEST = "number url state headRefName baseRefName headRefOid body mergeCommit { oid }"
_LOOK = (
    f"fragment Look on PullRequest {{ id {_REQUEST} "
    f"commits(last: 1) {{ nodes {{ commit {{ oid {_CHECKS} }} }} }} "
    f"{_THREADS.text()} {_REVIEWS.text()} {_CONVERSATION.text()} }}"
)
_REPLY = """mutation($thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) { comment { id } }
}"""
_AT_ONCE = 25  # pull requests, since a query that takes over ten seconds is cut off
_STATES: dict[str | None, CheckState] = {
    None: "pending",
    "PENDING": "pending",
    "EXPECTED": "pending",
    "SUCCESS": "passed",
    "NEUTRAL": "skipped",
    "SKIPPED": "skipped",
    "FAILURE": "failed",
    "TIMED_OUT": "failed",
}


def connect(address: Address) -> Forge:
    return GitHub(address)


class GitHub:
    def __init__(self, address: Address) -> None:
        self._address = address
        env = {"GH_HOST": urlsplit(address.site).netloc, "GH_NO_UPDATE_NOTIFIER": "1"}
        self._client = Client("gh", env, address, f"repos/{quote(address.path)}")
        self._access: dict[str, bool] = {}

    def default_branch(self) -> str:
        if not (branch := self._repository["defaultBranchRef"]):
            raise ImpError(f"{self._address.path} has no branch yet. Push one.")
        return str(branch["name"])

    def find(self, branch: str) -> PullRequest | None:
        which = "headRefName: $branch, first: 100, orderBy: {field: CREATED_AT, direction: DESC}"
        fields = f"pullRequests({which}) {{ nodes {{ isCrossRepository {_REQUEST} }} }}"
        found = self._ask(fields, branch=("String!", branch))["pullRequests"]["nodes"]
        return next((_request(each) for each in found if each and not each["isCrossRepository"]), None)

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        made = self._client.call(
            "POST", "/pulls", {"head": branch, "base": base, "title": title, "body": body}
        )
        return PullRequest(made["number"], made["html_url"], "open", branch, base, made["head"]["sha"], body)

    def edit(self, number: int, *, body: str | None = None, base: str | None = None) -> None:
        changes = {key: value for key, value in (("body", body), ("base", base)) if value is not None}
        self._client.call("PATCH", f"/pulls/{number}", changes)

    def look(self, numbers: Sequence[int]) -> list[PullRequest]:
        found = []
        for start in range(0, len(numbers), _AT_ONCE):
            asked = {f"n{at}": ("Int!", each) for at, each in enumerate(numbers[start : start + _AT_ONCE])}
            fields = " ".join(f"{name}: pullRequest(number: ${name}) {{ ...Look }}" for name in asked)
            for pull in filter(None, self._ask(fields, _LOOK, **asked).values()):
                found.append(_request(pull, **(self._details(pull) if pull["state"] == "OPEN" else {})))
        return found

    def checks_of(self, commit: str) -> list[Check]:
        fields = f"object(oid: $commit) {{ ... on Commit {{ {_CHECKS} }} }}"
        found = self._ask(fields, commit=("GitObjectID!", commit))["object"]
        return self._checks(found) if found else []

    def log(self, check: Check) -> str:
        """Only a job of GitHub Actions has one. Other apps write into the check."""
        if not check.log_id:
            return check.summary
        if log := self._client.log(f"/actions/jobs/{check.log_id}/logs"):
            return log
        run = self._client.call("GET", f"/check-runs/{check.log_id}", absent=(403, 404)) or {}
        notes = self._client.pages(f"/check-runs/{check.log_id}/annotations", (403, 404))
        parts = [(run.get("output") or {}).get(name) for name in ("title", "summary", "text")]
        parts += [f"{each['path']}:{each['start_line']}: {each['message']}" for each in islice(notes, 100)]
        return "\n".join(filter(None, parts))

    def reply(self, number: int, thread: Thread, body: str) -> None:
        if thread.path:
            self._client.query(_REPLY, thread=thread.id, body=body)
        else:
            self._client.call("POST", f"/issues/{number}/comments", {"body": f"{answers(thread.id)}\n{body}"})

    def merge(self, number: int, head: str) -> None:
        method = self._repository["viewerDefaultMergeMethod"].lower()
        self._client.call("PUT", f"/pulls/{number}/merge", {"sha": head, "merge_method": method})

    def issue(self, number: int) -> Issue:
        found = self._client.call("GET", f"/issues/{number}", absent=(404, 410))
        # One that has moved to another repository answers from there.
        if not found or found.get("pull_request") or found["number"] != number:
            raise ImpError(f"{self._address.path} has no issue #{number}. Check the number.")
        comments = [
            Comment(
                str(each["id"]), login := _login(each["user"]), each["body"] or "", self._may_write(login)
            )
            for each in (self._client.pages(f"/issues/{number}/comments") if found["comments"] else ())
        ]
        return self._issue(found, comments, True)

    def issues(
        self, *, label: str = "", milestone: str = "", most: int = 1000, blockers: bool = True
    ) -> list[Issue]:
        known = self._client.pages("/milestones", state="all") if milestone else ()
        number = next((str(each["number"]) for each in known if each["title"] == milestone), "")
        if milestone and not number:
            return []
        listed = self._client.pages("/issues", state="open", labels=label, milestone=number)
        issues = (each for each in listed if not each.get("pull_request"))
        return [self._issue(each, [], blockers) for each in islice(issues, most)]

    def _issue(self, found: Any, comments: list[Comment], blockers: bool) -> Issue:
        is_blocked = blockers and (found.get("issue_dependencies_summary") or {}).get("total_blocked_by")
        before = (
            self._client.pages(f"/issues/{found['number']}/dependencies/blocked_by") if is_blocked else ()
        )
        return Issue(
            number=found["number"],
            url=found["html_url"],
            title=found["title"],
            body=found["body"] or "",
            is_open=found["state"] == "open",
            author=_login(found["user"]),
            labels=[each["name"] for each in found["labels"]],
            comments=comments,
            blockers=[each["number"] for each in before if each["repository_url"] == found["repository_url"]],
        )

    def _may_write(self, login: str) -> bool:
        """A comment's `author_association` will not do: members and collaborators may only read, too."""
        if login and login not in self._access:
            path = f"/collaborators/{quote(login, safe='')}/permission"
            found = self._client.call("GET", path, absent=(403, 404)) or {}
            self._access[login] = found.get("permission") in ("write", "admin")
        return self._access.get(login, False)

    def _details(self, pull: Any) -> dict[str, Any]:
        commits = (each["commit"] for each in pull["commits"]["nodes"] if each)
        head = next((each for each in commits if each["oid"] == pull["headRefOid"]), None)
        threads = [_thread(each) for each in self._all(pull, _THREADS) if not each["isResolved"]]
        reviews = list(self._all(pull, _REVIEWS))
        refusing = [each for each in reviews if each["state"] == "CHANGES_REQUESTED"]
        worded = [each for each in refusing if each["body"]]
        own = [each for each in self._all(pull, _CONVERSATION) if each["viewerDidAuthor"]] if worded else []
        for review in worded:
            said = [review, *(each for each in own if each["body"].startswith(answers(review["id"])))]
            threads.append(Thread(review["id"], "", 0, [_comment(each, True) for each in said]))
        is_approved = any(each["state"] == "APPROVED" for each in reviews)
        verdict: Verdict = "changes_requested" if refusing else "approved" if is_approved else "none"
        return {
            "checks": self._checks(head) if head else self.checks_of(pull["headRefOid"]),
            "threads": [each for each in threads if each.comments],
            "review": verdict,
        }

    def _checks(self, commit: Any) -> list[Check]:
        checks = [
            Check(
                each["context"], _state(each["state"]), each["targetUrl"] or "", "", each["description"] or ""
            )
            for each in (commit["status"] or {}).get("contexts", ())
        ]
        latest = {}  # a workflow that is set off again leaves its earlier suite on the commit
        for suite in sorted(self._all(commit, _SUITES), key=lambda each: each["databaseId"]):
            run = suite["workflowRun"]
            latest[(run["workflow"]["id"], run["event"]) if run else suite["id"]] = suite
        return worst_of_each([*checks, *(each for suite in latest.values() for each in self._suite(suite))])

    def _suite(self, suite: Any) -> Iterator[Check]:
        workflow, runs = suite["workflowRun"], list(self._all(suite, _RUNS))
        name = workflow["workflow"]["name"] if workflow else ""
        states = [_state(each["conclusion"]) for each in runs]
        for run, state in zip(runs, states, strict=True):
            is_cut_short = run["conclusion"] == "CANCELLED" and "failed" in states  # by a job beside it
            whole = f"{name} / {run['name']}" if name else run["name"]
            yield Check(whole, "skipped" if is_cut_short else state, run["url"], str(run["databaseId"]))
        # No job shows that a workflow cannot start, or that more jobs are to come. The suite of another app
        # says nothing: it stays queued for good if that app has no checks.
        state = _state(suite["conclusion"])
        if workflow and state == "pending" and "pending" not in states:
            yield Check(name, "pending", workflow["url"])
        elif workflow and state in ("failed", "errored") and not {"failed", "errored"} & set(states):
            yield Check(name, "errored", workflow["url"])

    def _all(self, owner: Any, field: _List) -> Iterator[Any]:
        """The page that `owner` came with, and those after it."""
        page = owner[field.name]
        while page:
            yield from filter(None, page["nodes"] or ())
            if not page["pageInfo"]["hasNextPage"]:
                return
            more = f"node(id: $id) {{ ... on {field.owner} {{ {field.text(', after: $after')} }} }}"
            document = f"query($id: ID!, $after: String) {{ {more} }}"
            page = self._client.query(document, id=owner["id"], after=page["pageInfo"]["endCursor"])[
                field.name
            ]

    @cached_property
    def _repository(self) -> Any:
        return self._ask("defaultBranchRef { name } viewerDefaultMergeMethod")

    def _ask(self, fields: str, fragments: str = "", /, **variables: tuple[str, object]) -> Any:
        """Of the repository. A variable is its type and its value."""
        owner, _, name = self._address.path.partition("/")
        variables |= {"owner": ("String!", owner), "name": ("String!", name)}
        declared = ", ".join(f"${key}: {kind}" for key, (kind, _) in variables.items())
        document = (
            f"query({declared}) {{ repository(owner: $owner, name: $name) {{ {fields} }} }} {fragments}"
        )
        return self._client.query(document, **{key: value for key, (_, value) in variables.items()})


def _state(said: str | None) -> CheckState:
    return _STATES.get(said, "errored")


def _login(person: Any) -> str:
    """Empty for an account that has been deleted."""
    return str(person["login"]) if person else ""


def _comment(found: Any, may_write: bool) -> Comment:
    return Comment(found["id"], _login(found["author"]), found["body"], may_write)


def _thread(found: Any) -> Thread:
    comments = []
    for each in filter(None, found["comments"]["nodes"]):
        comment = _comment(each, bool((each["pullRequestReview"] or {}).get("authorCanPushToRepository")))
        if each["state"] != "PENDING" or comment.is_imps:  # the user's own drafts are listed too
            comments.append(comment)
    return Thread(found["id"], found["path"], found["line"] or found["originalLine"] or 0, comments)


def _request(pull: Any, **more: Any) -> PullRequest:
    return PullRequest(
        number=pull["number"],
        url=pull["url"],
        state=pull["state"].lower(),
        branch=pull["headRefName"],
        base=pull["baseRefName"],
        head=pull["headRefOid"],
        body=pull["body"],
        merge_commit=(pull["mergeCommit"] or {}).get("oid"),
        **more,
    )

"""GitLab, self-managed too, through `glab`. A merge request goes by its number in the project, its `iid`."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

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
    worst_of_each,
)

_PAGE = "pageInfo { hasNextPage endCursor }"
_JOBS = (
    f"jobs(retried: false, after: $after) {{ {_PAGE} "
    "nodes { id name status allowFailure detailedStatus { detailsPath } downstreamPipeline { id } } }"
)
_PIPELINE = f"id iid status path {_JOBS}"
_DISCUSSIONS = (
    f"discussions(after: $after) {{ {_PAGE} nodes {{ id resolvable resolved notes(last: 100) {{ nodes {{ "
    "id body system author { username } maxAccessLevelOfAuthor position { filePath newLine oldLine } } } } }"
)
# A query's complexity may be 250, and that of this one grows with `first`.
_AT_ONCE = 10
_LOOK = (
    f"mergeRequests(iids: $which, first: {_AT_ONCE}) {{ nodes {{ iid webUrl state sourceBranch targetBranch "
    "diffHeadSha description approvedBy { nodes { username } } "
    "reviewers { nodes { mergeRequestInteraction { reviewState } } } "
    f"headPipeline {{ {_PIPELINE} }} {_DISCUSSIONS} }} }}"
)
_STATES: dict[str, CheckState] = {
    "SUCCESS": "passed",
    "SKIPPED": "skipped",
    "FAILED": "failed",
    "CANCELED": "errored",
}
_OF_THE_CODE = (
    "script_failure",
    "job_execution_timeout",
    "unknown_failure",
)  # among the reasons for a failure
_WRITERS, _DEVELOPER = ("Developer", "Maintainer", "Owner"), 30


def connect(address: Address) -> Forge:
    return GitLab(address)


class GitLab:
    def __init__(self, address: Address) -> None:
        self._address, site = address, urlsplit(address.site)
        env = {"GITLAB_HOST": f"{site.scheme}://{site.netloc}", "GLAB_CHECK_UPDATE": "false"}
        self._client = Client("glab", env, address, f"projects/{quote(address.path, safe='')}")
        self._access: dict[int, bool] = {}

    def default_branch(self) -> str:
        if not (branch := self._project.get("default_branch")):
            raise ImpError(f"{self._address.path} has no branch yet. Push one.")
        return str(branch)

    def find(self, branch: str) -> PullRequest | None:
        listed = self._client.pages("/merge_requests", source_branch=branch, state="all")
        return next(
            (_request(each) for each in listed if each["source_project_id"] == each["project_id"]), None
        )

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        asked = {"source_branch": branch, "target_branch": base, "title": title, "description": body}
        squash = self._project.get("squash_option") in ("always", "default_on")  # as the site's form would
        return _request(self._client.call("POST", "/merge_requests", {**asked, "squash": squash}))

    def edit(self, number: int, *, body: str | None = None, base: str | None = None) -> None:
        asked = (("description", body), ("target_branch", base))
        changes = {key: value for key, value in asked if value is not None}
        self._client.call("PUT", f"/merge_requests/{number}", changes)

    def look(self, numbers: Sequence[int]) -> list[PullRequest]:
        found = []
        for start in range(0, len(numbers), _AT_ONCE):
            iids = [str(each) for each in numbers[start : start + _AT_ONCE]]
            for each in self._ask(_LOOK, "[String!]", iids)["nodes"]:
                if each["state"] in ("opened", "locked"):
                    found.append(self._open_request(each))
                else:  # only the REST API names the commit of a squash
                    found.append(_request(self._client.call("GET", f"/merge_requests/{each['iid']}")))
        return sorted(found, key=lambda each: numbers.index(each.number))

    def checks_of(self, commit: str) -> list[Check]:
        found = self._ask(f"pipelines(sha: $which, first: 1) {{ nodes {{ {_PIPELINE} }} }}", "String", commit)
        return self._checks(next(iter(found["nodes"]), None)) if found else []

    def log(self, check: Check) -> str:
        """For a job that starts a pipeline, those of the jobs that failed there."""
        kind, number = check.log_id.split("/")[-2:] if check.log_id else ("", "")
        jobs = [number] if kind == "Ci::Build" else []
        if kind == "Ci::Pipeline":
            jobs = [each["id"] for each in self._failed_jobs(number) if not each["allow_failure"]][:3]
        logs = filter(None, (self._client.log(f"/jobs/{job}/trace") for job in jobs))
        return "\n".join(logs) or f"It has no log here. See {check.url}"

    def reply(self, number: int, thread: Thread, body: str) -> None:
        path = f"/merge_requests/{number}/discussions/{quote(thread.id, safe='')}/notes"
        self._client.call("POST", path, {"body": body})

    def merge(self, number: int, head: str) -> None:
        self._client.call("PUT", f"/merge_requests/{number}/merge", {"sha": head})

    def issue(self, number: int) -> Issue:
        if not (found := self._client.call("GET", f"/issues/{number}", absent=(404,))):
            raise ImpError(f"{self._address.path} has no issue #{number}. Check the number.")
        comments = [
            Comment(
                str(each["id"]), each["author"]["username"], each["body"], self._may_write(each["author"])
            )
            for each in self._client.pages(f"/issues/{number}/notes", sort="asc")
            # An agent may repeat what it reads where more people can see it.
            if not (each["system"] or each.get("internal"))
        ]
        return self._issue(found, comments, True)

    def issues(
        self, *, label: str = "", milestone: str = "", most: int = 1000, blockers: bool = True
    ) -> list[Issue]:
        listed = self._client.pages("/issues", state="opened", labels=label, milestone=milestone)
        return [self._issue(each, [], blockers) for each in islice(listed, most)]

    def _issue(self, found: Any, comments: list[Comment], blockers: bool) -> Issue:
        links = self._client.pages(f"/issues/{found['iid']}/links", (403, 404)) if blockers else ()
        before = (each for each in links if each["link_type"] == "is_blocked_by")
        return Issue(
            number=found["iid"],
            url=found["web_url"],
            title=found["title"],
            body=found["description"] or "",
            is_open=found["state"] == "opened",
            author=found["author"]["username"],
            labels=found["labels"],
            comments=comments,
            blockers=[each["iid"] for each in before if each["project_id"] == found["project_id"]],
        )

    def _may_write(self, person: Any) -> bool:
        if person["id"] not in self._access:
            member = self._client.call("GET", f"/members/all/{person['id']}", absent=(403, 404))
            self._access[person["id"]] = bool(member) and member["access_level"] >= _DEVELOPER
        return self._access[person["id"]]

    def _open_request(self, found: Any) -> PullRequest:
        def more(after: str) -> Any:
            fields = f"mergeRequest(iid: $which) {{ {_DISCUSSIONS} }}"
            return self._ask(fields, "String!", found["iid"], after)["discussions"]

        due = (
            each for each in _all(found["discussions"], more) if each["resolvable"] and not each["resolved"]
        )
        reviews = [
            (each["mergeRequestInteraction"] or {}).get("reviewState") for each in _all(found["reviewers"])
        ]
        verdict: Verdict = "approved" if list(_all(found["approvedBy"])) else "none"
        return PullRequest(
            number=int(found["iid"]),
            url=found["webUrl"],
            state="open",
            branch=found["sourceBranch"],
            base=found["targetBranch"],
            head=found["diffHeadSha"] or "",
            body=found["description"] or "",
            checks=self._checks(found["headPipeline"]),
            threads=[thread for each in due if (thread := _thread(each)).comments],
            review="changes_requested" if "REQUESTED_CHANGES" in reviews else verdict,
        )

    def _checks(self, pipeline: Any) -> list[Check]:
        def more(after: str) -> Any:
            return self._ask(f"pipeline(iid: $which) {{ {_JOBS} }}", "ID", pipeline["iid"], after)["jobs"]

        if not pipeline:
            return []
        jobs, reasons, checks = list(_all(pipeline["jobs"], more)), {}, []
        if any(each["status"] == "FAILED" and not each["allowFailure"] for each in jobs):
            failed = self._failed_jobs(_last_part(pipeline["id"]))
            reasons = {str(each["id"]): each.get("failure_reason") for each in failed}
        for job in jobs:
            state = _STATES.get(job["status"], "pending")
            if job["allowFailure"] and job["status"] in ("FAILED", "CANCELED", "MANUAL"):
                state = "skipped"
            elif reasons.get(_last_part(job["id"])) not in (None, *_OF_THE_CODE):
                state = "errored"
            url = urljoin(self._address.site, (job["detailedStatus"] or {}).get("detailsPath") or "")
            checks.append(Check(job["name"], state, url, (job["downstreamPipeline"] or job)["id"]))
        # No job shows that its file cannot be read, or that more jobs are to come.
        state, states = _STATES.get(pipeline["status"], "pending"), {each.state for each in checks}
        if state not in ("passed", "skipped") and not states & {"pending", "failed", "errored"}:
            url = urljoin(self._address.site, pipeline["path"] or "")
            checks.append(Check("pipeline", "pending" if state == "pending" else "errored", url))
        return worst_of_each(checks)

    def _failed_jobs(self, pipeline: str) -> Iterator[Any]:
        return self._client.pages(f"/pipelines/{pipeline}/jobs", (403, 404), scope="failed")

    @cached_property
    def _project(self) -> Any:
        return self._client.call("GET", "")

    def _ask(self, field: str, kind: str, which: object, after: str | None = None) -> Any:
        """One field of the project. `kind` is the type of its `$which`."""
        declared = f"$path: ID!, $which: {kind}, $after: String"
        document = f"query({declared}) {{ project(fullPath: $path) {{ found: {field} }} }}"
        return self._client.query(document, path=self._address.path, which=which, after=after)["found"]


def _all(page: Any, more: Callable[[str], Any] | None = None) -> Iterator[Any]:
    while page:
        yield from filter(None, page["nodes"] or ())
        page = more and page["pageInfo"]["hasNextPage"] and more(page["pageInfo"]["endCursor"])


def _last_part(global_id: str) -> str:
    """What the REST API knows of `gid://gitlab/Note/7`."""
    return global_id.rpartition("/")[2]


def _thread(discussion: Any) -> Thread:
    notes = [each for each in _all(discussion["notes"]) if not each["system"]]
    place: Any = next((each["position"] for each in notes if each["position"]), {})
    comments = [
        Comment(
            _last_part(each["id"]),
            (each["author"] or {}).get("username", ""),
            each["body"],
            each["maxAccessLevelOfAuthor"] in _WRITERS,
        )
        for each in notes
    ]
    line = place.get("newLine") or place.get("oldLine") or 0
    return Thread(_last_part(discussion["id"]), place.get("filePath", ""), line, comments)


def _request(found: Any) -> PullRequest:
    return PullRequest(
        number=found["iid"],
        url=found["web_url"],
        state=found["state"] if found["state"] in ("merged", "closed") else "open",
        branch=found["source_branch"],
        base=found["target_branch"],
        head=found["sha"] or "",
        body=found["description"] or "",
        merge_commit=found["merge_commit_sha"] or found["squash_commit_sha"],
    )

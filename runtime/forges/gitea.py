"""Gitea and Forgejo, through their REST API."""

import time
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, dropwhile, islice
from typing import Any, Literal
from urllib.parse import quote

import httpx

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.forges import catalog
from runtime.forges.forge import (
    Address,
    Check,
    Comment,
    Forge,
    Issue,
    PullRequest,
    RateLimited,
    Thread,
    answers,
    pause,
)

_PAGE = 50
_MOST_SEARCHED = 200  # of the closed requests, for one of a branch
_MERGE_TRIES = 20
_STATES: dict[str, Literal["passed", "skipped", "failed", "errored"]] = {
    "success": "passed",
    "warning": "passed",
    "skipped": "skipped",
    "failure": "failed",
    "error": "errored",
}


def connect(address: Address) -> Forge:
    if not (token := catalog.token(catalog.KINDS["gitea"])):
        raise ImpError(
            f"GITEA_TOKEN is not set. Make a token that may write to repositories and issues at "
            f"{address.site}/user/settings/applications, and export it."
        )
    return Gitea(address, token)


class Gitea:
    def __init__(self, address: Address, token: str) -> None:
        self._address = address
        self._client = httpx.Client(headers={"Authorization": f"token {token}"}, timeout=30)
        self._access: dict[str, bool] = {}

    def default_branch(self) -> str:
        return str(self._repository["default_branch"])

    def find(self, branch: str) -> PullRequest | None:
        for state, most in (("open", None), ("closed", _MOST_SEARCHED)):
            for pull in islice(self._pages("/pulls", state=state), most):
                # Once its branch is deleted, only the label has its name.
                if pull["head"]["label"] == branch and pull["head"]["repo_id"] == pull["base"]["repo_id"]:
                    return _request(pull)
        return None

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        asked = {"head": branch, "base": base, "title": title, "body": body}
        return _request(self._json(self._send("POST", "/pulls", json=asked)))

    def edit(self, number: int, *, body: str | None = None, base: str | None = None) -> None:
        changes = {key: value for key, value in (("body", body), ("base", base)) if value is not None}
        self._send("PATCH", f"/pulls/{number}", json=changes)

    def look(self, numbers: Sequence[int]) -> list[PullRequest]:
        """No request of this API gives the checks or the reviews of several."""
        found = []
        for number in numbers:
            pull = self._get(f"/pulls/{number}")
            is_open = pull["state"] == "open"
            more = {"checks": self.checks_of(pull["head"]["sha"]), **self._reviews(number)} if is_open else {}
            found.append(_request(pull, **more))
        return found

    def checks_of(self, commit: str) -> list[Check]:
        latest = {}
        for each in sorted(self._pages(f"/commits/{commit}/statuses"), key=lambda each: each["id"]):
            said = each["description"] or ""
            state = "errored" if said == "Has been cancelled" else _STATES.get(each["status"])
            latest[each["context"]] = Check(
                each["context"], state or "pending", each["target_url"] or "", commit, said
            )
        return list(latest.values())

    def log(self, check: Check) -> str:
        """Only the forge's own CI has one there."""
        if "/actions/runs/" in check.url:
            runs = self._get("/actions/runs", absent=(403, 404), head_sha=check.log_id) or {}
            for run in runs.get("workflow_runs") or ():
                jobs = self._get(f"/actions/runs/{run['id']}/jobs", absent=(404,)) or {}
                for job in jobs.get("jobs") or ():
                    if job["html_url"].endswith(check.url):
                        log = self._send("GET", f"/actions/jobs/{job['id']}/logs", absent=(404,))
                        return log.text if log.is_success else check.summary
        return check.summary

    def reply(self, number: int, thread: Thread, body: str) -> None:
        if thread.path:
            drafts = [each for each in self._pages(f"/pulls/{number}/reviews") if each["state"] == "PENDING"]
            if drafts and self._get(f"/pulls/{number}")["user"]["id"] in {
                each["user"]["id"] for each in drafts
            }:
                raise ImpError(
                    "A reply would publish the review that you are writing. Submit or delete that."
                )
            side = "old_position" if thread.id.endswith("-old") else "new_position"
            comment = {"path": thread.path, side: thread.line, "body": body}
            self._send("POST", f"/pulls/{number}/reviews", json={"event": "COMMENT", "comments": [comment]})
        else:
            self._send("POST", f"/issues/{number}/comments", json={"body": f"{answers(thread.id)}\n{body}"})

    def merge(self, number: int, head: str) -> None:
        asked = {"Do": self._repository.get("default_merge_style") or "merge", "head_commit_id": head}
        for _ in range(_MERGE_TRIES):
            answer = self._send("POST", f"/pulls/{number}/merge", json=asked, absent=(405,))
            if "try again later" not in answer.text:  # it has yet to look for conflicts
                break
            time.sleep(0.5)
        if not answer.is_success:
            raise self._refusal(answer)

    def issue(self, number: int) -> Issue:
        found = self._get(f"/issues/{number}", absent=(404,))
        if not found or found.get("pull_request"):
            raise ImpError(f"{self._address.path} has no issue #{number}. Check the number.")
        return self._issue(found, [self._comment(each) for each in self._conversation(number)])

    def issues(
        self, *, label: str = "", milestone: str = "", most: int = 1000, blockers: bool = True
    ) -> list[Issue]:
        def fits(issue: Any) -> bool:
            """The server ignores a filter whose name it does not know."""
            labels = [each["name"] for each in issue["labels"] or ()]
            return label in ("", *labels) and milestone in ("", (issue["milestone"] or {}).get("title"))

        listed = self._pages("/issues", state="open", type="issues", labels=label, milestones=milestone)
        return [self._issue(each, [], blockers) for each in islice(filter(fits, listed), most)]

    def _issue(self, found: Any, comments: list[Comment], blockers: bool = True) -> Issue:
        linked = self._pages(f"/issues/{found['number']}/dependencies", absent=(404,)) if blockers else ()
        before = (each for each in linked if not each.get("pull_request"))
        return Issue(
            number=found["number"],
            url=found["html_url"],
            title=found["title"],
            body=found["body"] or "",
            is_open=found["state"] == "open",
            author=(found["user"] or {}).get("login", ""),
            labels=[each["name"] for each in found["labels"] or ()],
            comments=comments,
            blockers=[each["number"] for each in before if each["repository"] == found["repository"]],
        )

    def _reviews(self, number: int) -> dict[str, Any]:
        reviews = [each for each in self._pages(f"/pulls/{number}/reviews") if each["state"] != "PENDING"]
        reviews = sorted((each for each in reviews if each["user"]), key=lambda each: each["id"])
        decisive = [each for each in reviews if each["state"] in ("APPROVED", "REQUEST_CHANGES")]
        self._access |= {each["user"]["login"]: True for each in decisive if each["official"]}
        last = {each["user"]["login"]: each for each in decisive}
        standing = [each for login, each in last.items() if not each["dismissed"] and self._may_write(login)]
        refusing = [each for each in standing if each["state"] == "REQUEST_CHANGES"]
        threads, worded = self._line_threads(number, reviews), [each for each in refusing if each["body"]]
        conversation = self._conversation(number) if worded else []
        for review in worded:
            key = f"review-{review['id']}"
            replies = [self._comment(each) for each in conversation if each["body"].startswith(answers(key))]
            threads.append(Thread(key, "", 0, [self._comment(review)._replace(id=key), *replies]))
        verdict = "changes_requested" if refusing else "approved" if standing else "none"
        return {"threads": threads, "review": verdict}

    def _line_threads(self, number: int, reviews: list[Any]) -> list[Thread]:
        """The API has no threads. Like the site, this takes the comments on one line for one."""
        lines = defaultdict[tuple[str, int, int], list[Any]](list)
        for review in (each for each in reviews if each["comments_count"]):
            for each in self._list(f"/pulls/{number}/reviews/{review['id']}/comments"):
                lines[each["path"], each["position"], each["original_position"]].append(each)
        threads = []
        for (path, new, old), found in lines.items():
            resolved = {each["pull_request_review_id"] for each in found if each["resolver"]}
            left = (each for each in found if each["pull_request_review_id"] not in resolved)
            ordered = map(self._comment, sorted(left, key=lambda each: each["id"]))
            if comments := list(dropwhile(lambda each: each.is_imps, ordered)):
                threads.append(Thread(comments[0].id + "-old" * (not new), path, new or old, comments))
        return threads

    def _conversation(self, number: int) -> list[Any]:
        return self._list(f"/issues/{number}/comments")

    def _comment(self, found: Any) -> Comment:
        login = (found["user"] or {}).get("login", "")
        return Comment(str(found["id"]), login, found["body"], bool(login) and self._may_write(login))

    def _may_write(self, login: str) -> bool:
        if login not in self._access:
            person = f"/collaborators/{quote(login, safe='')}"
            answer = self._send("GET", f"{person}/permission", absent=(403, 404))
            if answer.status_code == 403:  # only an administrator may ask. Assignees include teams that read.
                is_owner = login == self._repository["owner"]["login"]
                is_member = is_owner or self._send("GET", person, absent=(403, 404)).is_success
                self._access[login] = is_member and login in self._assignees
            else:
                level = answer.is_success and self._json(answer)["permission"]
                self._access[login] = level in ("write", "admin", "owner")
        return self._access[login]

    @cached_property
    def _assignees(self) -> set[str]:
        return {each["login"] for each in self._list("/assignees")}

    @cached_property
    def _repository(self) -> Any:
        return self._get("")

    def _pages(self, path: str, absent: Container[int] = (), **query: str) -> Iterator[Any]:
        """A server may give fewer than were asked for, so only its count or an empty page is the end."""
        seen = 0
        for page in count(1):
            answer = self._send("GET", path, absent, params={**query, "page": page, "limit": _PAGE})
            items = (self._json(answer, is_list=True) if answer.is_success else None) or []
            yield from items
            seen += len(items)
            if not items or seen >= int(answer.headers.get("x-total-count", seen + 1)):
                return

    def _list(self, path: str) -> list[Any]:
        """One that has no pages."""
        return self._json(self._send("GET", path), is_list=True) or []

    def _get(self, path: str, absent: Container[int] = (), **query: str) -> Any:
        answer = self._send("GET", path, absent, params=query)
        return self._json(answer) if answer.is_success else None

    def _json(self, answer: httpx.Response, is_list: bool = False) -> Any:
        """Nothing at all is no answer: it must not read as no checks, or as no request."""
        with suppress(ValueError):
            if (found := answer.json()) is not None or is_list:
                return found
        raise ImpError(f"{self._address.site} did not answer as Gitea does. Try again, or check `forge.url`.")

    def _send(self, method: str, path: str, absent: Container[int] = (), **options: Any) -> httpx.Response:
        """`absent` are the refusals that the caller expects."""
        site = self._address.site
        try:
            answer = self._client.request(
                method, f"{site}/api/v1/repos/{self._address.path}{path}", **options
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ImpError(f"{site} cannot be reached: {error}. Try again, or check `forge.url`.") from error
        if answer.status_code == 429 or (answer.is_error and "retry-after" in answer.headers):
            raise RateLimited(f"{site} takes no more requests for now.", pause(answer.headers))
        if not answer.is_success and answer.status_code not in absent:
            raise self._refusal(answer)
        return answer

    def _refusal(self, answer: httpx.Response) -> ImpError:
        said = answer.reason_phrase
        with suppress(ValueError, LookupError, TypeError):
            said = answer.json()["message"] or said
        fix = f" Check that GITEA_TOKEN may write to {self._address.path}."
        return ImpError(
            f"{self._address.site} refused with {answer.status_code}: {text.headline(said, 300).rstrip('.')}."
            + fix * (answer.status_code in (401, 403, 404))
        )


def _request(pull: Any, **more: Any) -> PullRequest:
    return PullRequest(
        number=pull["number"],
        url=pull["html_url"],
        state="merged" if pull["merged"] else pull["state"],
        branch=pull["head"]["label"],
        base=pull["base"]["ref"],
        head=pull["head"]["sha"],
        body=pull["body"] or "",
        merge_commit=pull["merge_commit_sha"],
        **more,
    )

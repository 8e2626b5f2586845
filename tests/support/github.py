"""A stand-in for GitHub, written from its API's documentation. The real `gh` reaches it on a unix socket."""

from functools import partial

from tests.support.stand_in import WRITERS, Refused, StandIn, connection, listed, paged, standing_in
from tests.support.tools import need

_PAGING = "first: Int, last: Int, after: String"
SCHEMA = f"""
scalar GitObjectID
interface Node {{ id: ID! }}
interface GitObject {{ oid: GitObjectID! }}
enum CheckRunType {{ ALL LATEST }}
enum IssueOrderField {{ CREATED_AT }}
enum OrderDirection {{ ASC DESC }}
input CheckRunFilter {{ checkType: CheckRunType }}
input IssueOrder {{ field: IssueOrderField!, direction: OrderDirection! }}
input ReplyInput {{ pullRequestReviewThreadId: ID!, body: String! }}
type Query {{ repository(owner: String!, name: String!): Repository, node(id: ID!): Node }}
type Mutation {{ addPullRequestReviewThreadReply(input: ReplyInput!): Reply }}
type Reply {{ comment: ReviewComment }}
type Actor {{ login: String! }}
type Ref {{ name: String! }}
type Repository {{
  defaultBranchRef: Ref, viewerDefaultMergeMethod: String!, object(oid: GitObjectID): GitObject
  pullRequest(number: Int!): PullRequest
  pullRequests(headRefName: String, orderBy: IssueOrder, {_PAGING}): PullRequestConnection!
}}
type PullRequest implements Node {{
  id: ID!, number: Int!, url: String!, state: String!, body: String!, isCrossRepository: Boolean!
  headRefName: String!, baseRefName: String!, headRefOid: GitObjectID!, mergeCommit: Commit
  commits({_PAGING}): PullRequestCommitConnection!, comments({_PAGING}): IssueCommentConnection!
  reviewThreads({_PAGING}): ThreadConnection!
  latestOpinionatedReviews(writersOnly: Boolean, {_PAGING}): ReviewConnection
}}
type PullRequestCommit {{ commit: Commit! }}
type IssueComment {{ id: ID!, body: String!, author: Actor, viewerDidAuthor: Boolean! }}
type Review {{ id: ID!, state: String!, body: String!, author: Actor, authorCanPushToRepository: Boolean! }}
type Thread {{
  id: ID!, isResolved: Boolean!, path: String!, line: Int, originalLine: Int
  comments({_PAGING}): ReviewCommentConnection!
}}
type ReviewComment {{ id: ID!, body: String!, state: String!, author: Actor, pullRequestReview: Review }}
type Commit implements Node & GitObject {{
  id: ID!, oid: GitObjectID!, status: Status, checkSuites({_PAGING}): CheckSuiteConnection
}}
type Status {{ contexts: [StatusContext!]! }}
type StatusContext {{ context: String!, state: String!, description: String, targetUrl: String }}
type CheckSuite implements Node {{
  id: ID!, databaseId: Int, conclusion: String, workflowRun: WorkflowRun
  checkRuns(filterBy: CheckRunFilter, {_PAGING}): CheckRunConnection
}}
type WorkflowRun {{ event: String!, url: String!, workflow: Workflow! }}
type Workflow {{ id: ID!, name: String! }}
type CheckRun {{ databaseId: Int, name: String!, conclusion: String, url: String! }}
{paged("PullRequest", "PullRequestCommit", "IssueComment", "Review", "Thread", "ReviewComment")}
{paged("CheckSuite", "CheckRun")}
"""
_CONCLUSIONS = {"passed": "SUCCESS", "failed": "FAILURE", "errored": "STARTUP_FAILURE", "pending": None}


class OnGitHub(StandIn):
    """Each check is a workflow with one job, and one that errors fails to start."""

    SCHEMA, kind = SCHEMA, "github"

    def __init__(self, stack, host="github.com"):
        super().__init__(stack)
        need("gh")
        is_own = host != "github.com"
        self.site, self.remote, self.settings = f"https://{host}", f"git@{host}:{self.path}.git", {}
        self.rest_path = f"{'/api/v3' * is_own}/repos/{self.path}"
        self.graphql_path = f"{'/api' * is_own}/graphql"
        self.suites, self.statuses = [], []  # more of them, on every commit
        socket_file = self.serve(str(self.folder / "socket"))
        (self.folder / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket_file}\n')
        self.env = {"GH_CONFIG_DIR": str(self.folder), "GH_TELEMETRY": "0", "GH_NO_UPDATE_NOTIFIER": "1"}
        self.env["GH_ENTERPRISE_TOKEN" if is_own else "GH_TOKEN"] = self.token

    def address_of(self, pull):
        return f"{self.site}/{self.path}/pull/{pull.number}"

    def suite(self, number, workflow, conclusion, runs=(), event="pull_request"):
        """`runs` are each an id, a name and a conclusion."""
        url = f"{self.site}/{self.path}/runs"
        runs = [
            {"databaseId": n, "name": name, "conclusion": end, "url": f"{url}/{n}"} for n, name, end in runs
        ]
        started = workflow and {"event": event, "url": url, "workflow": {"id": workflow, "name": workflow}}
        own = {"__typename": "CheckSuite", "id": f"CheckSuite {number}", "databaseId": number}
        return own | {"conclusion": conclusion, "workflowRun": started, "checkRuns": listed(runs)}

    def answer(self, method, address, headers, body):
        if address.startswith("/blobs/"):  # another host, which is sent no login
            return 200, f"\ufeff2026-01-02T03:04:05.0000000Z \x1b[31m{self.job(address[7:]).log}\x1b[0m\n", {}
        return super().answer(method, address, headers, body)

    def root(self):
        def pulls(_, headRefName, **arguments):
            found = [self._pull(each) for each in reversed(self.pulls.values()) if each.branch == headRefName]
            return connection(found, **arguments)

        def node(_, id):
            kind, key = id.split()
            if kind == "CheckSuite":
                return next(each for each in self.suites if each["id"] == id)
            return self._commit(key) if kind == "Commit" else self._pull(self.pulls[int(key)])

        def reply(_, input):
            self.thread(input["pullRequestReviewThreadId"]).notes.append(
                note := self.note("user", input["body"])
            )
            return {"comment": self._note(note)}

        repository = {
            "defaultBranchRef": {"name": "main"},
            "viewerDefaultMergeMethod": "SQUASH",
            "object": lambda _, oid: self._commit(oid),
            "pullRequest": lambda _, number: self._pull(self.pulls[number]),
            "pullRequests": pulls,
        }
        return {
            "repository": lambda _, owner, name: repository if f"{owner}/{name}" == self.path else None,
            "node": node,
            "addPullRequestReviewThreadReply": reply,
        }

    def _pull(self, pull):
        head = self.head(pull)
        threads = [
            {"id": each.id, "isResolved": each.resolved, "path": each.path, "line": None}
            | {"originalLine": each.line, "comments": listed([self._note(note) for note in each.notes])}
            for each in pull.threads
        ]
        return {
            **{"__typename": "PullRequest", "id": f"PullRequest {pull.number}", "number": pull.number},
            **{"url": self.address_of(pull), "state": pull.state.upper(), "body": pull.body},
            **{"headRefName": pull.branch, "baseRefName": pull.base, "headRefOid": head},
            **{"isCrossRepository": False, "mergeCommit": pull.merged and {"oid": pull.merged}},
            "commits": listed([{"commit": self._commit(head)}]),
            "comments": listed([self._note(each) for each in pull.comments]),
            "reviewThreads": listed(threads),
            "latestOpinionatedReviews": listed(
                [self._note(each) | {"state": "CHANGES_REQUESTED"} for each in pull.reviews]
            ),
        }

    def _note(self, note):
        return {
            **{"id": f"C_{note.id}", "body": note.body, "author": {"login": note.by}, "state": "SUBMITTED"},
            "viewerDidAuthor": note.by == "user",
            "pullRequestReview": {"authorCanPushToRepository": note.by in WRITERS},
        }

    def _commit(self, oid):
        suites = [self.suite(1, None, None), *self.suites]  # an app that never reports
        for job in self.jobs[oid].values():
            end = _CONCLUSIONS[job.state]
            suites.append(
                self.suite(job.id, job.name, end, [(job.id, "job", end)] * (job.state != "errored"))
            )
        status = {"contexts": self.statuses} if self.statuses else None
        own = {"__typename": "Commit", "id": f"Commit {oid}", "oid": oid}
        return own | {"status": status, "checkSuites": listed(suites)}

    def routes(self):
        def create(sent):
            if not (pull := self.open(sent.head, sent.base, sent.title, sent.body)):
                errors = [{"resource": "PullRequest", "message": "A pull request already exists."}]
                raise Refused(422, {"message": "Validation Failed", "errors": errors})
            return {
                "number": pull.number,
                "html_url": self.address_of(pull),
                "head": {"sha": self.head(pull)},
            }

        def merge(sent, number):
            if sent.merge_method != "squash":
                raise Refused(405, {"message": "That method is not allowed on this repository."})
            self.squash(self.pulls[number], sent.sha)

        def log(_, job):
            raise Refused(302, "", {"Location": f"https://blobs.invalid/blobs/{job}"})

        def issues(sent):
            milestone = milestones[int(sent.milestone) - 1] if hasattr(sent, "milestone") else ""
            pulls = [{"number": number, "pull_request": {"url": "…"}} for number in self.pulls]
            return [*pulls, *map(self._issue, self.open_issues(getattr(sent, "labels", ""), milestone))]

        milestones = sorted({each.milestone for each in self.issues.values()} - {""})
        return {
            "POST /pulls": create,
            r"PATCH /pulls/(\d+)": lambda sent, number: vars(self.pulls[number]).update(vars(sent)),
            r"PUT /pulls/(\d+)/merge": merge,
            r"GET /actions/jobs/(\d+)/logs": log,
            "GET /milestones": lambda _: [
                {"number": n, "title": name} for n, name in enumerate(milestones, 1)
            ],
            "GET /issues": issues,
            r"GET /issues/(\d+)": lambda _, number: self._issue(self.issues[number]),
            r"GET /issues/(\d+)/dependencies/blocked_by": lambda _, number: [
                self._issue(self.issues[each]) for each in self.issues[number].blockers
            ],
            r"GET /issues/(\d+)/comments": lambda _, number: [
                {"id": each.id, "body": each.body, "user": {"login": each.by}}
                for each in self.issues[number].comments
            ],
            r"POST /issues/(\d+)/comments": lambda sent, number: self.pulls[number].comments.append(
                self.note("user", sent.body)
            ),
            r"GET /collaborators/(\w+)/permission": lambda _, who: {
                "permission": "write" if who in WRITERS else "read"
            },
        }

    def _issue(self, issue):
        return {
            **{"number": issue.number, "title": issue.title, "body": issue.body or None},
            **{"state": "open" if issue.is_open else "closed", "user": {"login": issue.by}},
            **{
                "html_url": f"{self.site}/{self.path}/issues/{issue.number}",
                "repository_url": self.rest_path,
            },
            **{"labels": [{"name": each} for each in issue.labels], "comments": len(issue.comments)},
            "issue_dependencies_summary": {"total_blocked_by": len(issue.blockers)},
        }


github = partial(standing_in, OnGitHub)

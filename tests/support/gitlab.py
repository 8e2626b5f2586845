"""A stand-in for a self-managed GitLab, written from its API's documentation, for the real `glab`."""

import json
from functools import partial
from urllib.parse import quote

from tests.support.stand_in import WRITERS, Refused, StandIn, connection, listed, paged, standing_in
from tests.support.tools import need

_PAGING = "first: Int, last: Int, after: String"
SCHEMA = f"""
type Query {{ project(fullPath: ID!): Project }}
type Project {{
  mergeRequests(iids: [String!], {_PAGING}): MergeRequestConnection, mergeRequest(iid: String!): MergeRequest
  pipelines(sha: String, {_PAGING}): PipelineConnection, pipeline(iid: ID): Pipeline
}}
type MergeRequest {{
  iid: String!, webUrl: String, state: String!, description: String, headPipeline: Pipeline
  sourceBranch: String!, targetBranch: String!, diffHeadSha: String
  approvedBy: UserConnection, reviewers: UserConnection, discussions({_PAGING}): DiscussionConnection!
}}
type User {{ username: String!, mergeRequestInteraction: Interaction }}
type Interaction {{ reviewState: String }}
type Discussion {{ id: ID!, resolvable: Boolean!, resolved: Boolean!, notes({_PAGING}): NoteConnection! }}
type Note {{
  id: ID!, body: String!, system: Boolean!, author: User, maxAccessLevelOfAuthor: String, position: Position
}}
type Position {{ filePath: String!, newLine: Int, oldLine: Int }}
type Pipeline {{
  id: ID!, iid: String!, status: String!, path: String, jobs(retried: Boolean, {_PAGING}): CiJobConnection
}}
type CiJob {{
  id: ID, name: String, status: String, allowFailure: Boolean!
  detailedStatus: DetailedStatus, downstreamPipeline: Pipeline
}}
type DetailedStatus {{ detailsPath: String }}
""" + paged("MergeRequest", "User", "Discussion", "Note", "Pipeline", "CiJob")
_STATUSES = {
    **{"failed": "FAILED", "errored": "FAILED", "pending": "RUNNING", "passed": "SUCCESS"},
    **{"optional": "FAILED", "manual": "MANUAL"},
}
_PEOPLE = ["owner", "user", "stranger", "reporter"]


class OnGitLab(StandIn):
    """A commit's checks are the jobs of one pipeline. It merges by fast-forward, so with no merge commit."""

    SCHEMA, kind = SCHEMA, "gitlab"
    path = "group/team/name"
    graphql_path, rest_path = "/api/graphql", f"/api/v4/projects/{quote(path, safe='')}"

    def __init__(self, stack):
        super().__init__(stack)
        need("glab")
        host = f"127.0.0.1:{self.serve()[1]}"
        self.site, self.remote = f"http://{host}", f"http://{host}/{self.path}.git"
        self.settings, self.status = {"kind": "gitlab"}, None  # of every pipeline, whatever its jobs say
        login = {"token": self.token, "api_protocol": "http", "api_host": host}
        other = host.replace("127.0.0.1", "localhost")  # its default host, for which it has no login
        config = {"host": other, "check_update": False, "telemetry": False, "hosts": {host: login}}
        (self.folder / "config.yml").write_text(json.dumps(config))
        (self.folder / "config.yml").chmod(0o600)
        self.env = {"GLAB_CONFIG_DIR": str(self.folder), "GLAB_CHECK_UPDATE": "false"}

    def address_of(self, pull):
        return f"{self.site}/{self.path}/-/merge_requests/{pull.number}"

    def root(self):
        project = {
            "mergeRequests": lambda _, iids, first: {
                "nodes": [self._pull(each) for each in self.pulls.values() if str(each.number) in iids][
                    :first
                ]
            },
            "mergeRequest": lambda _, iid: self._pull(self.pulls[int(iid)]),
            "pipelines": lambda _, sha, first: connection([*filter(None, [self._pipeline(sha)])], first),
            "pipeline": lambda _, iid: self._pipeline(list(self.jobs)[int(iid)]),
        }
        return {"project": lambda _, fullPath: project if fullPath == self.path else None}

    def _pull(self, pull):
        def discussion(thread):
            place = thread.path and {"filePath": thread.path, "newLine": thread.line}
            notes = [
                {"id": f"gid://gitlab/DiffNote/{each.id}", "body": each.body, "system": False}
                | {"author": {"username": each.by}, "position": place or None}
                | {"maxAccessLevelOfAuthor": "Developer" if each.by in WRITERS else "Reporter"}
                for each in thread.notes
            ]
            own = {"id": f"gid://gitlab/DiffDiscussion/{thread.id}", "resolvable": True}
            return own | {"resolved": thread.resolved, "notes": listed(notes)}

        refusal = {"mergeRequestInteraction": {"reviewState": "REQUESTED_CHANGES"}}
        return {
            **{"iid": str(pull.number), "webUrl": self.address_of(pull), "state": self._rest(pull)["state"]},
            **{"sourceBranch": pull.branch, "targetBranch": pull.base, "diffHeadSha": pull.head},
            **{"description": pull.body or None, "headPipeline": self._pipeline(pull.head)},
            **{"approvedBy": listed([]), "reviewers": listed([refusal for _ in pull.reviews])},
            "discussions": listed([discussion(each) for each in pull.threads]),
        }

    def _pipeline(self, commit):
        jobs = [
            {"id": f"gid://gitlab/Ci::Build/{each.id}", "name": each.name, "status": _STATUSES[each.state]}
            | {"allowFailure": each.state in ("optional", "manual")}
            | {"detailedStatus": {"detailsPath": f"/{self.path}/-/jobs/{each.id}"}}
            for each in self.jobs[commit].values()
        ]
        counted = {each["status"] for each in jobs if not each["allowFailure"]}
        status = self.status or next(
            (each for each in ("RUNNING", "FAILED", "SUCCESS") if each in counted), None
        )
        number = list(self.jobs).index(commit)
        own = {"id": f"gid://gitlab/Ci::Pipeline/{number}", "iid": str(number), "status": status}
        return status and own | {"path": f"/{self.path}/-/pipelines/{number}", "jobs": listed(jobs)}

    def _rest(self, pull):
        return {
            **{"iid": pull.number, "web_url": self.address_of(pull), "description": pull.body},
            **{"state": pull.state.replace("open", "opened"), "project_id": 1, "source_project_id": 1},
            **{"source_branch": pull.branch, "target_branch": pull.base, "sha": self.head(pull)},
            **{"merge_commit_sha": None, "squash_commit_sha": pull.merged},
        }

    def routes(self):
        def create(sent):
            assert sent.squash
            if not (pull := self.open(sent.source_branch, sent.target_branch, sent.title, sent.description)):
                raise Refused(409, {"message": ["Another open merge request already exists."]})
            return self._rest(pull)

        def edit(sent, number):
            pull = self.pulls[number]
            pull.body, pull.base = (
                getattr(sent, "description", pull.body),
                getattr(sent, "target_branch", pull.base),
            )

        def failed(sent, number):
            reasons = {
                "failed": "script_failure",
                "optional": "script_failure",
                "errored": "runner_system_failure",
            }
            assert sent.scope == "failed"
            return [
                {
                    "id": each.id,
                    "failure_reason": reasons[each.state],
                    "allow_failure": each.state == "optional",
                }
                for each in list(self.jobs.values())[number].values()
                if each.state in reasons
            ]

        def issues(sent):
            found = self.open_issues(getattr(sent, "labels", ""), getattr(sent, "milestone", ""))
            return [self._issue(each) for each in found]

        def notes(_, number):
            system = {"id": 1, "body": "changed the description", "author": _person("owner"), "system": True}
            return [
                system,
                *(
                    {"id": each.id, "body": each.body, "author": _person(each.by), "system": False}
                    for each in self.issues[number].comments
                ),
            ]

        levels = {0: 50, 1: 30, 3: 20}
        return {
            "GET ": lambda _: {"default_branch": "main", "squash_option": "default_on"},
            "GET /merge_requests": lambda sent: [
                self._rest(each)
                for each in reversed(self.pulls.values())
                if each.branch == sent.source_branch
            ],
            "POST /merge_requests": create,
            r"GET /merge_requests/(\d+)": lambda _, number: self._rest(self.pulls[number]),
            r"PUT /merge_requests/(\d+)": edit,
            r"PUT /merge_requests/(\d+)/merge": lambda sent, number: self.squash(
                self.pulls[number], sent.sha
            ),
            r"POST /merge_requests/\d+/discussions/(\w+)/notes": lambda sent, key: self.thread(
                str(key)
            ).notes.append(self.note("user", sent.body)),
            r"GET /pipelines/(\d+)/jobs": failed,
            r"GET /jobs/(\d+)/trace": lambda _, job: f"\x1b[0K\x1b[31m{self.job(job).log}\x1b[0;m\r\n",
            "GET /issues": issues,
            r"GET /issues/(\d+)": lambda _, number: self._issue(self.issues[number]),
            r"GET /issues/(\d+)/notes": notes,
            r"GET /issues/(\d+)/links": lambda _, number: [
                self._issue(self.issues[each]) | {"link_type": "is_blocked_by"}
                for each in self.issues[number].blockers
            ],
            r"GET /members/all/(\d+)": lambda _, person: {"access_level": levels[person]},
        }

    def _issue(self, issue):
        return {
            **{"iid": issue.number, "title": issue.title, "description": issue.body or None, "project_id": 1},
            **{"state": "opened" if issue.is_open else "closed", "author": _person(issue.by)},
            **{"web_url": f"{self.site}/{self.path}/-/issues/{issue.number}", "labels": issue.labels},
        }


def _person(name):
    return {"id": _PEOPLE.index(name), "username": name}


gitlab = partial(standing_in, OnGitLab)

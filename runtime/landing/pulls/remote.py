"""The project's remote and its forge. No branch or file of the checkout changes here."""

import base64
import re
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from subprocess import CompletedProcess

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.secrets import Masker
from runtime.config.roster import models
from runtime.forges import catalog
from runtime.forges.forge import Forge, PullRequest, RateLimited
from runtime.git.command import Git
from runtime.git.merge import Join, carry
from runtime.git.repo import Repo
from runtime.landing.pulls import records
from runtime.landing.pulls.request import Pull
from runtime.project import ROSTER
from runtime.workspace.base import Start

PUSHED = "--remotes=*/imp[-/]*"  # for `git log`: the work that is in review


class Remote:
    def __init__(self, repo: Repo, settings: models.Forge) -> None:
        self.repo, self.settings, self.name = repo, settings, settings.remote
        # As it is written, since `insteadOf` may lead to a mirror or to another protocol.
        url = repo.git.maybe("config", f"remote.{self.name}.url")
        if not url:
            raise ImpError(
                f"Pull requests and issues need a remote, and there is no `{self.name}`. "
                f"Add it with `git remote add`, or set `forge.remote` in {ROSTER}."
            )
        with_forge = repo.git.maybe("ls-remote", "--get-url", "--", self.name) or url
        try:
            self._kind, self.address = catalog.locate(url, settings)
        except ImpError:  # a short name, as in `gh:owner/name`
            self._kind, self.address = catalog.locate(with_forge, settings)

    @cached_property
    def _forge(self) -> Forge:
        return catalog.connect(self._kind, self.address)

    @contextmanager
    def forge(self) -> Iterator[Forge]:
        """Once it has asked for a pause, no imp of this project calls it until that is over."""
        file, left = self.repo.project.pulls / "paused-until", 0.0
        with suppress(FileNotFoundError, ValueError):
            left = float(file.read_text()) - time.time()
        if left <= 0:
            try:
                yield self._forge
                return
            except RateLimited as limit:
                left = max(limit.seconds, 1)
                write_private(file, str(time.time() + left))
        raise RateLimited(f"{self.address.site} limits requests. Try again in {text.duration(left)}.", left)

    def look(self, known: list[records.Record]) -> dict[str, PullRequest]:
        """By branch. Those that have been merged or closed are noted."""
        with self.forge() as forge:
            seen = {
                each.number: each for each in (forge.look([r.shown.number for r in known]) if known else ())
            }
        found = {each.shown.branch: seen[each.shown.number] for each in known if each.shown.number in seen}
        for branch, request in found.items():
            with records.editing(self.repo.project, branch) as record:
                shown = record.shown
                shown.state = request.state
                if request.state != "open":
                    shown.head, shown.base = request.head, request.base
                    shown.needs_user, shown.repair, shown.threads, shown.has_conflict = "", "", [], False
                if request.state == "merged":
                    record.merge_commit = request.merge_commit or request.head
        return found

    def choose_base(self) -> str:
        """`forge.base`; else the checkout's branch, if the remote has it; else the default one."""
        with self.forge() as forge:
            default = forge.default_branch()  # which also tries the login, before anything is spent
        own = self.repo.branch()
        choices = [self.settings.base] if self.settings.base else [*filter(None, [own]), default]
        tips = self.tips(*choices)
        base = next((name for name in choices if name in tips), choices[-1])
        if base not in tips:
            raise self._lacks(base)
        return base

    def new_branch(self, words: str, key: str) -> str:
        plain = unicodedata.normalize("NFKD", Masker(self.repo.project.root).text(words)).lower()
        slug = "-".join(re.findall(r"[a-z0-9]+", text.headline(plain).encode("ascii", "ignore").decode()))
        slug = slug if len(slug) <= 40 else slug[:41].rpartition("-")[0]
        # A branch named `imp` leaves no room for a folder of that name.
        return ("imp-" if self._listed("imp") else "imp/") + "-".join(filter(None, [slug, key]))

    def tips(self, *branches: str) -> dict[str, str]:
        """Of those that it has. Their commits are fetched, and no ref is written."""
        found = self._listed(*branches)
        # With their files, which a fetch that was cut short may have left out.
        whole = ("rev-list", "--objects", "--quiet", *found.values(), "--not", "--all")
        if found and self.repo.git.maybe(*whole) is None:
            quiet = ("--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules")
            self._ask(
                "fetch", *quiet, "--refmap=", "--", self.name, *(f"refs/heads/{name}" for name in found)
            )
        return found

    def tip(self, branch: str) -> str:
        if not (found := self.tips(branch).get(branch)):
            raise self._lacks(branch)
        return found

    def _lacks(self, branch: str) -> ImpError:
        return ImpError(f"{self.name} has no branch {branch}. Push it, or set `forge.base` in {ROSTER}.")

    def base_of(self, base: str) -> str:
        """Past the requests of a stack that have been merged."""
        while (below := records.load(self.repo.project, base)) and below.shown.state == "merged":
            base = below.shown.base
        return base

    def start(self, pull: Pull) -> Start:
        """A run's, in place of a snapshot of the user's files."""
        repo, trees = self.repo, self.repo.trees
        if pull.join:
            head = pull.join.start
        else:
            head = self.tips(pull.branch).get(pull.branch) or self.tip(self.base_of(pull.base))
        hidden = trees.entries(trees.of(head), repo.probes, *repo.own_paths)
        return Start(head, pull.branch, trees.edit(trees.of(head), dict.fromkeys(hidden)))

    def join(self, ours: str, theirs: str, since: str | None = None) -> Join:
        """`since` is the head of a request below ours, which `theirs` holds though not in its history."""
        trees = self.repo.trees
        ancestor = self.repo.git("merge-base", ours, since or theirs)
        tree, conflicts = carry(trees, trees.of(ancestor), trees.of(ours), trees.of(theirs))
        start = trees.git("commit-tree", "--no-gpg-sign", "-p", ours, "-p", theirs, "-m", "Merge", tree)
        self.repo.receive(start, theirs)
        return Join(ancestor, ours, theirs, start, conflicts)

    def conflicts(self, ours: str, theirs: str) -> bool:
        """As the forge sees it, which gives up sooner than imp."""
        return self.repo.trees.git.run("merge-tree", "--write-tree", ours, theirs).returncode == 1

    def holds(self, commit: str, earlier: str) -> bool:
        return self.repo.git.maybe("merge-base", "--is-ancestor", earlier, commit) is not None

    def push(self, commit: str, branch: str, expected: str | None) -> str:
        """Only onto `expected`, or as a new branch. Returns what git said if it failed."""
        assert not expected or self.holds(commit, expected)  # so the lease never overwrites
        ref, alone = f"refs/heads/{branch}", ("--no-follow-tags", "--recurse-submodules=no")
        lease = f"--force-with-lease={ref}:{expected or ''}"
        # With the user's pre-push hook, which is also what uploads LFS files.
        done = self._run(
            Git(self.repo.top, config=()), "push", *alone, lease, "--", self.name, f"{commit}:{ref}"
        )
        return self._said(done) if done.returncode else ""

    def _listed(self, *branches: str) -> dict[str, str]:
        lines = self._ask("ls-remote", "--", self.name, *(f"refs/heads/{name}" for name in branches)).split(
            "\n"
        )
        pairs = (line.partition("\trefs/heads/") for line in lines)
        return {name: commit for commit, _, name in pairs if name in branches}

    def _ask(self, *args: str) -> str:
        if (done := self._run(self.repo.git, *args)).returncode:
            raise ImpError(f"git cannot read {self.name}: {self._said(done)}. Try `git fetch {self.name}`.")
        return done.stdout.decode(errors="replace")

    def _run(self, git: Git, *args: str) -> CompletedProcess[bytes]:
        git = git.using("http.lowSpeedLimit=1", "http.lowSpeedTime=120", GIT_TERMINAL_PROMPT="0")
        if self._kind.token_serves_git and (token := catalog.token(self._kind)):
            header = f"Authorization: Basic {base64.b64encode(f'imp:{token}'.encode()).decode()}"
            setting = f"--config-env=http.{self.address.site}/.extraHeader=IMP_FORGE_LOGIN"
            return git.using(IMP_FORGE_LOGIN=header).run(setting, *args)
        return git.run(*args)

    def _said(self, done: CompletedProcess[bytes]) -> str:
        said = Masker(self.repo.project.root).text((done.stdout + done.stderr).decode(errors="replace"))
        return text.shorten(" ".join(text.printable(said).split()), 800).rstrip(".") or "it gave no reason"

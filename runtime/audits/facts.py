"""All that the checks look at. Each thing is read once, and only if a check asks for it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from runtime.audits import stack
from runtime.audits.digests import WikiPage, read_pages
from runtime.audits.listing import is_product, project_files
from runtime.audits.scan.search import Scan, scan
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker, is_env_file
from runtime.git.command import Git, GitError
from runtime.plan.page import Page
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.sources import Source, stamps
from runtime.plan.values import STACK
from runtime.project import Project
from runtime.trace import insights, queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow

MOST_RUNS = 1000  # the latest that have ended
LATELY = 50  # the latest of those
# Where a checkout may hold production's variables. The last is written by `vercel pull`.
PRODUCTION_ENV = (".env.production", ".env.production.local", ".vercel/.env.production.local")


class Facts:
    def __init__(self, project: Project) -> None:
        self.project, self.root = project, project.root
        self.git = Git(project.root)

    @cached_property
    def mask(self) -> Masker:
        mask = Masker(self.root)
        mask.add_files(self.root / path for path in PRODUCTION_ENV)
        return mask

    @cached_property
    def files(self) -> list[str]:
        return project_files(self.root)

    def sources(self, *suffixes: str) -> Iterator[str]:
        """The product's own files that end like this."""
        found = (path for path in self.files if path.endswith(suffixes) and is_product(path))
        return (path for path in found if (self.root / path).is_file())

    @cached_property
    def has_commits(self) -> bool:
        try:
            return not self._status[0].startswith("## No commits yet")
        except GitError:  # a damaged index, say, takes no commit away
            return self.git.maybe("rev-parse", "--verify", "--quiet", "HEAD") is not None

    @property
    def changes(self) -> list[str]:
        """What is not committed, as `git status` marks it."""
        return self._status[1:]

    @cached_property
    def remotes(self) -> list[str]:
        return self.git("remote").split()

    @cached_property
    def scan(self) -> Scan:
        return scan(self.root, self.files)

    @cached_property
    def wiki(self) -> list[WikiPage]:
        return read_pages(self.root)

    @cached_property
    def played(self) -> list[insights.Played]:
        return read(self.project.db, insights.played(MOST_RUNS))

    @property
    def lately(self) -> list[insights.Played]:
        return self.played[:LATELY]

    @cached_property
    def checks(self) -> dict[str, dict[str, bool]]:
        """For each of those runs, how each check last ended on its own work."""
        return read(self.project.db, insights.checks([each.id for each in self.lately]))

    def runs(self, ids: Sequence[str]) -> list[RunRow]:
        found = {run["fda_id"]: run for run in read(self.project.db, queries.runs_by_id(ids))}
        return [found[id] for id in ids if id in found]

    @cached_property
    def commands(self) -> dict[str, str]:
        from runtime.config.commands import project_commands

        return project_commands(self.project)

    def plan(self, *places: str) -> Plan:
        """The plan, for a check that relies on these of its files or folders."""
        for path, source in self._plan.sources.items():
            if source.fault and path.startswith(places):
                raise ImpError(f"{path}: {source.fault}")
        return self._plan

    def documents(self, *places: str) -> dict[str, str]:
        """The texts of the documents at or below these paths, whatever their letter case."""
        starts = tuple(f"{place.lower()}/" for place in places)
        texts = {}
        for path in (path for path in self._documents if f"{path.lower()}/".startswith(starts)):
            if (source := Source.read(self.root, path)).fault:
                raise ImpError(f"{path}: {source.fault}")
            texts[path] = "\n".join(Page(source.text).lines)
        return texts

    def has(self, *traits: stack.Trait) -> bool:
        return self._traits.issuperset(traits)

    @cached_property
    def env_files(self) -> list[str]:
        """Those with real values, be they ignored or not."""
        near = [*(path.name for path in self.root.glob(".env*")), *PRODUCTION_ENV]
        listed = (path for path in self.files if ".env" in path and is_product(path))
        return sorted(
            {path for path in (*near, *listed) if is_env_file(path) and (self.root / path).is_file()}
        )

    def env(self, *paths: str) -> dict[str, str]:
        """The variables of these files, the last one winning."""
        found: dict[str, str] = {}
        for path in (self.root / path for path in paths):
            if path.is_file():
                from dotenv import dotenv_values

                with path.open(encoding="utf-8-sig", errors="replace") as stream:
                    entries = dotenv_values(stream=stream, interpolate=False)
                found |= {name: value or "" for name, value in entries.items()}
        return found

    @cached_property
    def _status(self) -> list[str]:
        """The branch, then the changes."""
        options = "--porcelain", "-z", "--no-renames", "--untracked-files=normal"
        return self.git.fields("status", *options, "--branch", "--no-ahead-behind", "--", ".")

    @cached_property
    def _plan(self) -> Plan:
        return read_plan(self.root)

    @cached_property
    def _documents(self) -> list[str]:
        return sorted(stamps(self.root))

    @cached_property
    def _traits(self) -> set[stack.Trait]:
        return stack.traits(self.root, self.files, self.plan(STACK).text(STACK) or "")

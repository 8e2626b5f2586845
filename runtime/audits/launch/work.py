"""Is the work finished, and do the documents still describe it?"""

import re

from runtime.audits.checks import check
from runtime.audits.facts import Facts
from runtime.audits.findings import Evidence, Finding, failed, passed, skipped, unknown
from runtime.audits.launch.versioning import history
from runtime.base import text
from runtime.base.markdown import label
from runtime.base.patterns import lazy
from runtime.config.detect.manifests import text_of
from runtime.plan import words
from runtime.plan.page import Page
from runtime.plan.values import COMPONENTS, DOCS, INDEX, MILESTONES, QA_REPORTS, SPECS, STACK, TASKS

APIS = f"{DOCS}/apis"

_SCHEMA = lazy(r"(?:^|/)(?:schema\.(?:ts|js|prisma|sql|graphql)$|migrations/|alembic/versions/)")
_COMPONENT = lazy(r"(?:^|/)components/")
_MILESTONE = lazy(r"(?i)(?<![a-z\d])m(\d{1,4})(?![a-z\d])")
_VIEWS = (".tsx", ".jsx", ".vue", ".svelte", ".astro")
_HEX_COLOUR = lazy(r"""(?:-\[|(?i:color|background|border|fill|stroke)\w*\s*:\s*["']?)(#[\da-fA-F]{3,8})\b""")


@check()
def open_tasks(facts: Facts) -> Finding:
    plan = facts.plan(TASKS, INDEX)
    if not plan.tasks:
        return skipped("The project has no tasks.")
    if left := [task for task in plan.tasks.values() if task.status not in ("done", "deferred")]:
        return failed(
            f"{len(left)} of {text.count(len(plan.tasks), 'task')} still open.",
            "Finish them, or put off those that can wait with `imp defer N`.",
            "imp goal",
            (Evidence(f"{task.title} ({task.status})", *plan.place(task.number)) for task in left),
        )
    return passed(f"{plan.counts['done']} done, {plan.counts['deferred']} deferred, none open.")


@check()
def tasks_deferred(facts: Facts) -> Finding | None:
    plan = facts.plan(TASKS, INDEX)
    if not plan.tasks:
        return None
    if deferred := [task for task in plan.tasks.values() if task.status == "deferred"]:
        return failed(
            f"{text.count(len(deferred), 'task')} deferred.",
            "Make sure that the product can launch without each, or bring it back.",
            f"imp defer resume {deferred[0].number}",
            (Evidence(task.title, *plan.place(task.number)) for task in deferred),
        )
    return passed("No task is deferred.")


@check("blocker")
def stack_decided(facts: Facts) -> Finding:
    plan = facts.plan(STACK)
    if plan.text(STACK) is None:
        return skipped(f"There is no {STACK}.")
    if not plan.stack:
        summary = "stack.md has no table of `Layer | Choice` under `## Summary`."
        return unknown(summary, "Record the stack there.", "/stack", [Evidence("", STACK)])
    if undecided := [layer for layer in plan.stack if not layer.decided]:
        return failed(
            f"{text.count(len(undecided), 'decision')} about the stack still open.",
            "Decide each, or write that it is not used.",
            "/stack",
            (
                Evidence(each.choice if each.layer == "Open" else each.layer, STACK, each.line)
                for each in undecided
            ),
        )
    return passed("Every layer is decided.")


@check()
def production_runbooks(facts: Facts) -> Finding | None:
    named = dict.fromkeys(re.findall(rf"{APIS}/[\w.-]+\.md", facts.plan(STACK).text(STACK) or ""))
    if not named or not facts.has("server"):
        return None
    if lacking := [gap for path in named if (gap := runbook_gap(facts, path))]:
        summary = f"{len(lacking)} of {text.count(len(named), 'runbook')} with nothing on production."
        return failed(summary, "Write in each how that service goes live.", "/stack", lacking)
    return passed(f"{text.count(len(named), 'runbook')} with a Production section.")


def runbook_gap(facts: Facts, path: str) -> Evidence | None:
    if not (found := facts.documents(path)):
        return Evidence("It is not written", path)
    page = Page(next(iter(found.values())))
    is_written = page.trimmed(page.section("Production", "Produção") or range(0))
    return None if is_written else Evidence("It has no Production section", path)


@check()
def test_credentials(facts: Facts) -> Finding | None:
    if not facts.has("auth"):
        return None
    from runtime.plan.records import sign_ins  # slow to load

    for document in facts.documents(sign_ins.CREDENTIALS).values():
        if users := sign_ins.count(document):
            return passed(f"{text.count(users, 'test user')} on record.")
    fix = "List one test user for each role in a table there, with the variable that holds its password."
    return failed(
        "The product has a sign-in, and no test user is on record.",
        fix,
        "",
        [Evidence("", sign_ins.CREDENTIALS)],
    )


@check()
def quality_scripts(facts: Facts) -> Finding:
    """A project is asked only for the checks that its language has."""
    wanted = ["test", "lint"]
    wanted += ["typecheck"] * (facts.root / "tsconfig.json").exists()
    wanted += ["build"] * ((facts.root / "package.json").exists() and facts.has("ui"))
    if missing := [name for name in wanted if name not in facts.commands]:
        fix = "Add them to the project, or name them under `checks:` in the roster."
        return failed(f"There is no command for {text.listing(missing)}.", fix, "imp settings")
    return passed(f"It has commands for {', '.join(name for name in facts.commands if name != 'setup')}.")


@check()
def docs_sync(facts: Facts) -> Finding | None:
    if not any(_SCHEMA.search(path) for path in facts.files) or not facts.documents(STACK, SPECS):
        return None
    git = history(facts)
    if not (documented := git("log", "-1", "--format=%H", "--", STACK, SPECS)):
        return unknown("Neither stack.md nor a spec is committed.", "Commit them.", "git status")
    changed = git.fields("diff", "--name-only", "--relative", "-z", documented, "HEAD")
    if later := [Evidence("", path) for path in changed if _SCHEMA.search(path)]:
        summary = "The schema changed after stack.md and the specs did."
        return failed(
            summary, "Bring them up to date.", "imp run document 'Describe the current schema'", later
        )
    return passed("The documents are as new as the schema.")


@check()
def theme_tokens(facts: Facts) -> Finding | None:
    if not (paths := _components(facts)):
        return None
    raw = [
        Evidence(colour[1], path, number)
        for path in paths
        for number, line in enumerate(text_of(facts.root / path).split("\n"), 1)
        if "#" in line and (colour := _HEX_COLOUR.search(line))
    ]
    if raw:
        command = "imp run build_test 'Replace the hex colours in components with theme tokens'"
        return failed(
            f"Components have {text.count(len(raw), 'hex colour')}.", "Use the theme's tokens.", command, raw
        )
    return passed("No component has a hex colour of its own.")


@check()
def registry_seeded(facts: Facts) -> Finding | None:
    plan, paths = facts.plan(COMPONENTS), _components(facts)
    if not paths:
        return None
    if plan.components:
        return passed(f"The registry has {text.count(len(plan.components), 'component')}.")
    summary = f"The code has {text.count(len(paths), 'component')}, and the registry none."
    return failed(
        summary, "Record them, or agents will write them again.", "/kit", [Evidence("", COMPONENTS)]
    )


@check()
def registry_planned(facts: Facts) -> Finding | None:
    if not (components := facts.plan(COMPONENTS).components):
        return None
    if planned := [each for each in components if words.key(each.status).startswith(("planned", "planejad"))]:
        return failed(
            f"{text.count(len(planned), 'component')} planned and never built.",
            "Build each, or take it out of the registry.",
            "/kit",
            (Evidence(each.name, COMPONENTS, each.line) for each in planned),
        )
    return passed("The registry promises nothing that is not built.")


@check()
def wiki_fresh(facts: Facts) -> Finding:
    if not facts.wiki:
        return skipped("The wiki has no page.")
    for status, verdict in (("stale", failed), ("unverifiable", unknown)):
        if pages := [Evidence(page.reason, page.file) for page in facts.wiki if page.status == status]:
            summary = f"{len(pages)} of {text.count(len(facts.wiki), 'wiki page')} {status}."
            return verdict(summary, "Bring each up to date, then stamp it.", "imp wiki", pages)
    return passed("Every wiki page matches its code.")


@check()
def spec_diagrams(facts: Facts) -> Finding:
    if not (specs := facts.plan(SPECS).specs):
        return skipped("The project has no spec.")
    if bare := [Evidence(spec.title, spec.file) for spec in specs if not spec.has_diagram]:
        summary = f"{len(bare)} of {text.count(len(specs), 'spec')} with no diagram."
        return failed(summary, "Add a mermaid block under `## Flow`.", "/spec", bare)
    return passed("Every spec has a diagram.")


@check()
def qa_evidence(facts: Facts) -> Finding | None:
    if not facts.has("ui"):
        return None
    if not (done := [each for each in facts.plan(MILESTONES).milestones.values() if each.status == "done"]):
        return skipped("No milestone is done.")
    passing = {
        f"M{int(about[1])}"
        for path, report in facts.documents(QA_REPORTS).items()
        if (about := _MILESTONE.search(label(report, "Scope") or path.removeprefix(QA_REPORTS)))
        and words.key(label(report, "Status", "Result", "Verdict") or "").startswith("pass")
    }
    if untested := [each for each in done if each.id not in passing]:
        return failed(
            f"{text.listing([each.id for each in untested])}: done, with no passing QA report.",
            "Test it in a browser.",
            f"imp run qa {untested[0].id}",
            (Evidence(each.name, MILESTONES, each.line) for each in untested),
        )
    return passed("Every finished milestone has passed QA.")


def _components(facts: Facts) -> list[str]:
    return [path for path in facts.sources(*_VIEWS) if _COMPONENT.search(path)]


CHECKS = (
    *(open_tasks, tasks_deferred, stack_decided, production_runbooks, test_credentials, quality_scripts),
    *(docs_sync, theme_tokens, registry_seeded, registry_planned, wiki_fresh, spec_diagrams, qa_evidence),
)

"""What an example takes for granted, such as a plan or a forge, and what must come of it.

An example with no scene of its own is followed in the `usual` project.
"""

import json
import re
from contextlib import closing, contextmanager

from runtime.base.yamlfile import YamlFile
from runtime.plan.read import read_plan
from runtime.plan.records import registry, sign_ins
from runtime.project import Project
from runtime.setup.templates.markers import cut
from runtime.workflows.qa.suite import App
from tests.runtime.chat.transcripts.helpers import PiFile
from tests.runtime.workflows.qa import shop
from tests.screens.stage import Stage
from tests.support import tasks
from tests.support.github import github
from tests.support.impactus import stamp_as_impactus
from tests.support.manual import EXAMPLES
from tests.support.project import APPROVE, Python, put
from tests.support.tools import need

SCENES = {}
# It ticks its brief's boxes, makes the proof of its task pass, and changes something in any case.
BUILD = f"""
for task in $(sed -n 's/^# Task 0*\\([0-9]*\\) .*/\\1/p' "$PROMPT" | head -1); do
  echo done > t$task.txt; sed -i 's/- \\[ \\]/- [x]/' {tasks.ISSUES}/$(printf %02d $task)-*.md
done
echo new > "$(basename "$PROMPT").txt"
"""
# Another name than these keeps an agent on its script.
MODELS = {"opus": "first", "sonnet": "second", "codex:gpt-5": "third"}


def scene(page, *words):
    """For each example on the page that has any of these words."""

    def register(function):
        SCENES.update({(page, each): function for each in words})
        return function

    return register


def project(box, files=(), **settings):
    """Text files, a suite that passes at once, and agents that do as they are asked."""
    box.write({"a.txt": "a\n", **dict(files)})
    box.roster(**{"checks": {"test": "test -e a.txt"}, **settings})
    box.agent(build=BUILD, review=APPROVE)
    return box.commit()


def usual(reader, example):
    if example.language in ("sh", "console", "python"):
        project(reader.box)
    return reader.follow(example)


@contextmanager
def forge(reader, **settings):
    """It has the issue 12, with the label `next`."""
    with github() as repository:
        hosted = repository()
        hosted.host(project(reader.box, **settings))
        for number in range(1, 13):
            hosted.add_issue("Add CSV export", "As a file.", label="next" * (number == 12))
        yield hosted


@scene("README.md", "--pr")
@scene("pull-requests.md", '"#12"')
def an_issue(reader, example):
    with forge(reader) as hosted:
        reader.follow(example)
        assert ["Closes #12" in request.body for request in hosted.requests()] == [True]


@scene("pull-requests.md", "imp pr merge")
def a_pull_request_whose_ci_passes(reader, example):
    opening, rest = example.text.split("\n", 1)
    with forge(reader) as hosted:
        reader.type(opening)
        hosted.report(hosted.tip(hosted.requests()[0].branch), "passed")
        reader.type(rest)
        assert [request.state for request in hosted.requests()] == ["merged"]


@scene("gates.md", "$ imp run")
def a_builder_that_deletes_a_test(reader, example):
    box = reader.box
    box.write(Python.files())
    box.roster(["builder"])
    cheat = {Python.code: Python.broken(), Python.tests: Python.head + Python.test_neg + Python.test_sub}
    box.commit().agent(build=put(cheat), fix=put(Python.honest()))
    reader.follow(example)


@scene("evidence.md", "$ imp check")
def a_branch_of_code_with_no_test(reader, example):
    reader.box.write(Python.files())
    untested = Python.sub.replace("    return", "    if b is None:\n        return 0\n    return")
    reader.box.commit().write(Python.honest() | {Python.code: Python.base + untested})
    reader.follow(example)


def a_branch(box):
    project(box).sh("git update-ref refs/remotes/origin/release HEAD; git switch -c mine")
    box.write({"notes.md": "Committed\n"})
    box.commit().write({"more.md": "Not committed\n"})


@scene("check.md", "imp check HEAD")
def a_branch_to_check(reader, example):
    a_branch(reader.box)
    reader.follow(example)


@scene("check.md", "runs-on")
def a_ci_job(reader, example):
    """Only its last step is imp's."""
    a_branch(reader.box)
    summary = reader.box.out / "summary.md"
    reader.box.env |= {"GITHUB_BASE_REF": "release", "GITHUB_STEP_SUMMARY": str(summary)}
    reader.type(YamlFile(summary, "the job", example.text).data["jobs"]["check"]["steps"][-1]["run"])
    assert "origin/release" in summary.read_text()


@scene("plan.md", "imp import todo.md")
def a_checklist(reader, example):
    project(reader.box, {"todo.md": "- [ ] Export CSV\n- [ ] Import CSV\n"})
    assert "Import CSV" in reader.follow(example)
    assert "darker theme" in reader.box.read("ai-docs/inbox.md")


@scene("plan.md", "# Task 07")
def a_task_file(reader, example):
    reader.box.write({tasks.path(7): example.text})
    (task,) = read_plan(reader.box.root).tasks.values()
    assert (task.blocked_by, task.milestone, task.proof) == ((2, 5), "M3", "npm test -- recurring")


@scene("plan.md", "imp defer")
def two_tasks(reader, example):
    project(reader.box, tasks.files({1: {}, 2: {}}))
    assert "no API key" in reader.follow(example)
    assert tasks.statuses(reader.box) == {1: "pending", 2: "pending"}


@scene("workflows.md", "07-export.md", "--race")
def other_models(reader, example):
    project(reader.box, {"ai-docs/actual-todo/07-export.md": "Add CSV export.\n"}, sdlc={"plan": "never"})
    reader.instead = MODELS
    reader.follow(example)
    assert reader.box.commits > 1


@scene("workflows.md", "## Q-")
def an_entry_of_the_quick_log(reader, example):
    project(reader.box, checks={"test": "true", "lint": "true"})
    reader.box.agent(build=put({"src/page.js": "\n"}))
    reader.box.run("--fda-id", "3fa9c21b", workflow="quick", request="Soften the empty page")
    written = reader.box.read("ai-docs/todos/quick-log.md")
    assert re.sub(r"\d", "0", example.text) in re.sub(r"\d", "0", written)


@scene("qa.md", "imp run qa")
def a_shop(reader, example):
    """Playwright is a stand-in here. test_qa.py has the real one."""
    need("node")
    spec = {"ai-docs/specs/0003-cart.md": "# Spec 0003 — Cart\n\nStatus: done\nTasks: 07\n"}
    plan = tasks.milestones("M1") | tasks.files({7: {"milestone": "M1", "status": "done"}}) | spec
    project(
        reader.box,
        {"index.html": shop.PAGE, "shop.css": shop.FITS, **shop.STAND_IN, **plan},
        qa={"video": "off"},
    )
    folder = f"""$(grep -o '{shop.FOLDER[:-2]}[A-Za-z0-9-]*' "$PROMPT" | head -1)"""
    author = f'mkdir -p "{folder}"; cd "{folder}"\n' + shop.author(folder=".")
    reader.box.agent(author=author, audit=APPROVE)
    reader.box.env["IMP_BROWSER"] = "true"
    assert reader.follow(example).count("passed: ") >= example.text.count("imp run qa")


@scene("qa.md", '"pages"')
def how_an_app_starts(_, example):
    assert App.model_validate_json(example.text).pages == ["/", "/cart"]


@scene("audits.md", "sources:")
def a_wiki_page(reader, example):
    files = {"ai-docs/wiki/auth.md": example.text, "src/auth/a.ts": "", "src/lib/session.ts": ""}
    box = project(reader.box, files)
    assert [page["status"] for page in box.json("wiki", "--stamp")["pages"]] == ["fresh"]


@scene("records.md", "imp registry")
def a_component(reader, example):
    project(reader.box, {"src/ui/table.tsx": ""})
    assert "Lists of records" in reader.follow(example)


@scene("templates.md", "--template starter")
def no_packages_are_installed(reader, example):
    programs = reader.box.out / "bin"
    programs.mkdir()
    (programs / "npm").symlink_to(need("true"))
    reader.box.env["PATH"] = f"{programs}:{reader.box.env['PATH']}"
    reader.cwd = reader.box.out
    reader.follow(example)
    assert "@sentry/nextjs" in (reader.cwd / "shop/package.json").read_text()


@scene("switching.md", "--impactus replace")
def a_project_of_impactus(reader, example):
    stamp_as_impactus(project(reader.box).root)
    reader.follow(example)
    assert not (reader.box.root / ".pi/skills/fia").exists()


@scene("switching.md", "imp import")
def a_plan_of_slag(reader, example):
    project(reader.box, {"PLAN.md": '(ingot :id "i1" :max 5 :work "Export CSV")\n'})
    assert "Export CSV" in reader.follow(example)


@scene("recovery.md", "imp resume", "imp rewind")
def a_run_whose_repair_failed(reader, example):
    box = project(reader.box, checks={"test": "! grep -q BUG a.txt"}, stop={"attempt_cap": 1})
    box.agent(build="echo BUG > a.txt", fix="echo more BUG > a.txt")
    box.run(outcome="attempt_cap")
    box.imp("verdict", box.id, "--missing", "a sound file")
    box.agent(build="echo sound > a.txt", fix="echo sound > a.txt")
    reader.follow(example)
    assert "more BUG" not in box.imp("diff", box.id).stdout


@scene("templates.md", '"presets"')
def a_template_with_addons(reader, example):
    files = {"template.addons.json": example.text, "app/billing/page.tsx": "", "lib/stripe.ts": ""}
    reader.box.write(files | {"package.json": json.dumps({"dependencies": {"stripe": "1"}})})
    shop = reader.box.out / "shop"
    reader.box.imp("init", shop, "--template", reader.box.root, "--addons", "asaas", "--yes", "--no-install")
    assert (shop / "app/billing/page.tsx").exists() and not (shop / "lib/stripe.ts").exists()


@scene("templates.md", "imp:addon:billing")
def markers(_, example):
    assert cut("a.ts", example.text.encode(), {"billing"}) == b'links.push("/billing");\n'
    assert cut("a.ts", example.text.encode(), set()) == b"const isFree = true;\n"


@scene("sessions.md", "imp handoff")
def a_conversation_with_pi(reader, example):
    PiFile(reader.box.home, reader.box.root, "aa11").user("Plan the export").reply("First the columns.")
    assert "Plan the export" in reader.follow(example)


@scene("goals.md", "imp map", "imp goal PRD.md")
def a_prd(reader, example):
    """Each plan adds one task."""
    prd = "# Tally\n\nAdd up expenses.\n"
    box = project(reader.box, {"ai-docs/PRD.md": prd, "PRD.md": prd}, agents=["planner", "builder"])
    first, second = (tasks.write({number: {}}) for number in (1, 2))
    box.agent(map=f'case "$TRY" in 1) {first};; 2) {second};; esac', build=BUILD)
    reader.follow(example)
    assert list(tasks.statuses(box).values()) == ["done"] * example.text.count("imp goal")


@scene("merge-queue.md", "imp goal")
def two_tasks_at_once(reader, example):
    project(reader.box, tasks.files({1: {}, 2: {}}), agents=["builder"])
    reader.follow(example)
    assert sorted(tasks.landed_tasks(reader.box)) == [1, 2]


@scene("records.md", "imp decision note")
def after_the_pages_first_example(reader, example):
    usual(reader, next(each for each in EXAMPLES if each.page == example.page))
    assert "readable in sunlight" in reader.follow(example)


@scene("records.md", "Page:")
def the_page_of_components(reader, example):
    reader.box.write({registry.COMPONENTS: example.text})
    assert registry.page_files(registry.Files.at(reader.box.root)) == ["app/ui-components/page.tsx"]


@scene("qa.md", "Signs in as")
def a_test_user(reader, example):
    reader.box.write({sign_ins.CREDENTIALS: example.text, ".env.local": "TEST_USER_PASSWORD=made-up\n"})
    assert sign_ins.variables_of(reader.box.root) == {"TEST_USER_PASSWORD": "made-up"}


@scene("audits.md", "$ imp launch-check")
def a_package(reader, example):
    project(reader.box, {"pyproject.toml": '[project]\nname = "tally"\nversion = "0.1.0"\n'})
    reader.follow(example)


@scene("trace.md", "imp runs", "sqlite3")
def two_past_runs(reader, example):
    with closing(Stage(Project(reader.box.root))) as stage:
        first = stage.run("1a929eae", "Round each share to cents", "sdlc").agent("build").spend(486_200, 0.71)
        first.emit("gate_fail", "secrets", attempt=1, violations=["a key"]).emit("landed", "", sha="a").end()
        last = stage.run("b8ca185f", "Add CSV export").agent("build").spend(202_900, 0.26)
        last.emit("landed", "", sha="b").end()
    printed = reader.follow(example)
    assert example.language == "console" or printed == "secrets|1\n"


@scene("improve.md", "lower is better")
def the_ledger_of_four_rounds(reader, example):
    objection = "The reviewer objects: it stores the benchmark's answers."
    rounds = [
        {"standing": "start", "value": 100},
        {"standing": "kept", "value": 80, "against": 100, "idea": "Cache the token table"},
        {"standing": "no_gain", "value": 90, "against": 80, "idea": "Sort the rules first"},
        {
            "standing": "refused",
            "value": 5,
            "against": 80,
            "idea": "Skip inputs seen before",
            "why": objection,
        },
        {"standing": "kept", "value": 60, "against": 80, "idea": "Read the file in one piece"},
    ]
    measure = {"command": "python3 bench.py", "better": "lower", "unit": "ms"}
    with closing(Stage(Project(reader.box.root))) as stage:
        run = stage.run("one", "speed up the parser", "improve")
        for number, each in enumerate(rounds):
            run.emit("round", "improve", round={"number": number, **each}, **measure)
    reader.box.env["COLUMNS"] = "120"
    assert reader.type("imp rounds one") == example.text

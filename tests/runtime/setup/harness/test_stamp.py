import re
import shlex
from pathlib import Path

import click
import pytest
from ruamel.yaml import YAML

from imp_tui.cli import imp
from runtime.base.errors import ImpError
from runtime.config.harness import stamp
from runtime.config.harness.sources import commands, sources
from runtime.plan.plan import Plan
from runtime.plan.project_map import project_map
from runtime.plan.read import read_plan
from runtime.plan.records.ui_catalog import PROFILES
from runtime.plan.sources import Source
from runtime.plan.stack.catalog import LAYERS, TECHNOLOGIES
from runtime.project import Project
from runtime.workflows.catalog import WORKFLOWS
from runtime.workflows.launch.tasks import prepare_map

FILES = stamp.files(stamp.FOLDERS)
BLOCKS = {name: block["harness"] for name, block in stamp.blocks(stamp.FOLDERS).items()}
PROSE = {name: text for name, text in (FILES | stamp.scaffold() | BLOCKS).items() if name.endswith(".md")}
NAMES = {name for command in commands() for name in command.names}
STAND_INS = {"N": "1", "PROFILE": "content"}


def calls(text):
    """In backticks, or on a line of a shell block."""
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", text))
    lines = re.findall(r"(?m)^imp .*?(?= <<|$)", blocks)
    return [*re.findall(r"`(imp [^`]+)`", text), *lines]


def check(call):
    """Parse it as `imp` would, and run nothing."""
    words = [STAND_INS.get(word, word) for word in shlex.split(call)[1:]]
    command = imp
    while words and isinstance(command, click.Group) and (found := command.get_command(None, words[0])):
        command, words = found, words[1:]
    with command.make_context(command.name, words) as context:
        assert not context.args and not context._protected_args, "there is no such subcommand"
        workflow = context.params.get("workflow")
        assert not workflow or workflow in WORKFLOWS, "there is no such workflow"


def front_matter(text):
    return YAML(typ="safe").load(text.split("---\n")[1])


@pytest.mark.parametrize("call", sorted({call for text in PROSE.values() for call in calls(text)}))
def test_every_call_of_imp_exists(call):
    check(call)


@pytest.mark.parametrize(
    "call",
    [
        "imp statos",
        "imp status --everything",
        "imp llm put AGENT MODEL",
        "imp llm set AGENT",
        "imp run bugfix TEXT",
        "imp task N --workflow nope",
    ],
)
def test_a_wrong_call_is_caught(call):
    for text in (f"Run `{call}`.", f"```sh\n{call} <<'END'\nEND\n```"):
        (found,) = calls(text)
        with pytest.raises((AssertionError, ImpError, click.UsageError)):
            check(found)


def test_an_option_named_on_its_own_belongs_to_a_command_of_that_prompt():
    for command in commands():
        called = {call.split()[1] for call in calls(command.body)} | {"run"}
        for option, value in re.findall(r"`(--[a-z-]+) ?([^`]*)`", command.body):
            known = [imp.get_command(None, name) for name in called]
            known += [sub for group in known for sub in getattr(group, "commands", {}).values()]
            assert option in {
                "--help",
                *(o for c in known for p in c.params for o in p.opts + p.secondary_opts),
            }, command.name
            assert option != "--workflow" or value in WORKFLOWS


def test_whatever_starts_a_run_detaches():
    for call in (call for text in PROSE.values() for call in calls(text)):
        if call.split()[1] in ("run", "task", "map", "resume", "goal"):
            assert re.search(r"--(detach|status|pause|unpause|stop)\b", call), call


def test_each_engine_gets_each_command_in_its_own_form():
    for name in NAMES:
        pi, claude, cursor = (
            FILES[f"{stamp.FOLDERS[engine].commands}/{name}.md"] for engine in ("pi", "claude_code", "cursor")
        )
        assert all(isinstance(value, str) for value in front_matter(pi).values())
        assert front_matter(claude)["disable-model-invocation"] is True
        assert ("Type /fix" in pi) == (name == "bug")
        assert cursor.startswith(front_matter(claude)["description"]) and "$" not in cursor
        # Both would expand `$1`, and Claude Code would run !`this` and attach @that.
        assert re.findall(r"\$\w*|!`|\s@", pi) == re.findall(r"\$\w*|!`|\s@", claude) == ["$ARGUMENTS"]
    assert ".cursor/commands/absorb.md" in FILES[".cursor/commands/onboarding.md"]


def test_whatever_is_referred_to_exists():
    roles = {front_matter(text)["name"] for text in sources("agents").values()}
    skills = {name.split("/")[0] for name in sources("skills")}
    for name, text in PROSE.items():
        assert "part: " not in text
        assert set(re.findall(r"`/([a-z-]+)`", text)) <= NAMES | {"reload", "ui-components"}, name
        assert set(re.findall(r"[Hh]ave the `([a-z-]+)`", text)) <= roles, name
        assert set(re.findall(r"`([a-z-]+)` skills?\b", text)) <= skills, name
        assert set(re.findall(r"`(\.(?:agents|claude|cursor|pi)/[a-z/.-]+(?:SKILL)?\.md)`", text)) <= {*FILES}
    assert all(f"`/{name}`" in FILES[".agents/skills/routing/SKILL.md"] for name in NAMES)


@pytest.mark.parametrize("engine", stamp.FOLDERS)
def test_one_engines_files_need_no_others(engine):
    own = stamp.files([engine])
    assert {path.split("/")[0] for path in own} == {f.split("/")[0] for f in stamp.FOLDERS[engine] if f}
    for name, text in own.items():
        named = re.findall(r"`(\.(?:agents|claude|cursor|pi)/[a-z/.-]+(?:SKILL\.md)?)`", text)
        assert all(any(path.startswith(each) for path in own) for each in named), name


def test_the_contracts_prompt_offers_every_profile():
    assert all(f"`{name}`" in FILES[".pi/prompts/ui-contract.md"] for name in PROFILES)


def test_each_host_in_the_catalog_has_a_whole_runbook_that_launch_follows():
    hosts = [*(TECHNOLOGIES[name].label for name in LAYERS["deploy"].options), *LAYERS["deploy"].others]
    skill = sources("skills/deploy")
    for host in hosts:
        (path,) = re.findall(rf"(?m)^- {re.escape(host)}, .*\((references/.*)\)$", skill["SKILL.md"])
        headings = re.findall(r"(?m)^#+ (.*)", skill[path])
        assert headings == [host, "Prepare", "Beta", "Production", "Domain", "Going back"]
    assert "`deploy` skill" in FILES[".pi/prompts/launch.md"]


def test_super_dev_hands_its_request_to_that_workflow():
    assert calls(FILES[".pi/prompts/super-dev.md"]).count("imp run super_dev - --detach") == 1


def test_what_is_always_loaded_is_small_and_starts_nothing():
    loaded = list(BLOCKS.values())
    for name, text in FILES.items():
        if name.startswith(".claude/") and (name.endswith("SKILL.md") or "/agents/" in name):
            front = front_matter(text)
            assert front["name"] in (Path(name).stem, Path(name).parent.name)
            loaded.append(front["description"])
            assert not calls(text), name  # a run's own agent may open these
    assert len("".join(loaded)) < 2500
    assert not re.search(r"\bimp\b(?!/)|`/", "".join(loaded))


def test_no_stamped_file_is_code_to_a_projects_tools():
    others = {Path(name).name for name in FILES | stamp.scaffold() if Path(name).suffix not in ("", ".md")}
    assert others == {"package.json"}


def test_the_scaffold_is_no_plan_and_no_prd(tmp_path):
    for name, text in stamp.scaffold().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    plan = read_plan(tmp_path)
    assert not any((plan.tasks, plan.specs, plan.milestones, plan.problems, plan.inbox, plan.components))
    with pytest.raises(ImpError, match="There is no PRD"):
        prepare_map(Project(tmp_path), approved=False)


def test_the_formats_that_prompts_show_are_those_that_imp_reads():
    shown = re.compile(r"(?ms)^(`{3,})text (ai-docs/\S+)\n(.*?)^\1$")
    examples = {path: body for text in FILES.values() for _, path, body in shown.findall(text)}
    plan = Plan.of(examples)
    task, (spec,) = plan.tasks[7], plan.specs
    assert not plan.problems and plan.frontier == [7]
    assert (task.proof, len(task.criteria)) == ("npm test -- export", 1)
    assert (spec.number, spec.tasks, spec.has_diagram, len(spec.uncovered)) == (3, (7,), True, 1)
    assert [layer.decided for layer in plan.stack] == [True, False]
    assert [(route.route, route.status) for route in plan.routes] == [("/groups/:id", "todo")]
    assert [(each.name, each.status) for each in plan.components] == [("Button", "installed")]
    steps = project_map(Source("map.yaml", examples["ai-docs/map.yaml"])).steps
    assert [step.declared for step in steps] == ["completed", "skipped"]

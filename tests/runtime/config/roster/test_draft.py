import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.base.text import printable
from runtime.config.roster import saving
from runtime.config.roster.draft import Draft
from runtime.config.roster.load import load_roster
from runtime.engines.catalog import clamp
from runtime.engines.events import EngineChoice
from runtime.project import ROSTER, Project
from tests.support.tools import FIXTURES, copy_sample

SHARED = """\
# Everything here leans on something else.
cheap: &cheap { coding_agent: claude_code, model: haiku }
defaults:
  coding_agent: pi
  model: &big openai/big
  thinking: high
  fallbacks: [*cheap, { model: openai/small }]
agents:
  - &planner
    name: planner
    coding_agent: claude_code
    model: &opus "opus" # slow
    writes: &docs [docs/]
    fallbacks: &spare
      - { model: sonnet }
      - { coding_agent: codex }
  - <<: *planner
    name: reviewer
  - { name: scout, model: *big, writes: *docs, fallbacks: *spare }
  - name: builder
  - { name: judge, coding_agent: claude_code, model: *opus, fallbacks: [*cheap] }
"""
TARGETS = [
    EngineChoice("claude_code", "fable", "max"),
    EngineChoice("codex", "gpt-5.5", "ultra", "api"),
    EngineChoice("pi", "", "off"),
    EngineChoice("pi", "x/y", "low"),
    EngineChoice("cursor", "auto"),
    EngineChoice("command", command=("sh", "-c", "echo '#: hi'")),
]
SAMPLE = Project(FIXTURES / "impactus-project")


def moved(draft):
    return [line for line in saving.diff(draft)[2:] if line[0] in "+-"]


def sent(target):
    return replace(target, level=clamp(target.engine, target.level))


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_edits_of_one_agent_change_no_other(tmp_path_factory, seed):
    rng, project = random.Random(seed), Project(tmp_path_factory.mktemp("shared"))
    project.roster.parent.mkdir()
    project.roster.write_text(SHARED)
    draft = Draft.open(project)
    for name in rng.sample(list(draft.roster.agents), 3):
        others = dict(draft.roster.agents)
        chain, target = list(others.pop(name).chain), rng.choice(TARGETS)
        position = rng.randrange(1, len(chain))
        match rng.randrange(7):
            case 0 | 1 as own:
                draft = draft.set_target(name, position * own, target)
                chain[position * own] = target
                assert sent(draft.roster.agents[name].chain[position * own]) == target
            case 2:
                draft, chain = draft.add_fallback(name, target), [*chain, target]
            case 3:
                draft = draft.remove_fallback(name, position)
                del chain[position]
            case 4 if position > 1:
                draft = draft.move_fallback(name, position, -1)
                chain.insert(position - 1, chain.pop(position))
            case 5:
                draft = draft.set_key(name, "writes", rng.choice([None, [], ["src/"]]))
            case _:
                draft, chain = draft.remove_agent(name), None
        agents = dict(draft.roster.agents)
        edited = agents.pop(name, None)
        assert agents == others
        assert (edited and list(map(str, edited.chain))) == (chain and list(map(str, chain)))


def test_a_new_model_changes_one_value_and_a_new_engine_only_what_it_must():
    draft = Draft.open(SAMPLE)
    assert moved(draft.set_model("Planner", "fable")) == [
        "-    model: opus # worth the wait here",
        "+    model: fable # worth the wait here",
    ]
    assert draft.set_model("planner", "opus high").changes == {}
    assert moved(draft.set_model("scout", "grok 4.6 xhigh"))[2:] == [
        "+    coding_agent: grok",
        "+    model: grok-4.6",
        "+    effort: xhigh",
    ]
    # Without a model of its own it would inherit the one in `defaults`.
    assert moved(draft.set_model("scout", "pi"))[1] == '+    model: ""'


def test_what_is_added_and_removed_leaves_no_trace():
    draft = Draft.open(SAMPLE)
    more = draft.add_agent("tester", coding_agent="codex").add_fallback(
        "planner", EngineChoice("grok", level="low")
    )
    assert moved(more) == [
        "+      - { coding_agent: grok, effort: low }",
        *("+", "+  - name: tester", "+    coding_agent: codex"),
    ]
    assert more.remove_agent("tester").remove_fallback("planner", 2).changes == {}
    assert draft.move_fallback("planner", 1, -1) is draft is draft.move_fallback("planner", 1, 1)
    assert draft.set(["checks", "test"], "make test").roster.settings.checks.test == "make test"


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda draft: draft.add_agent("Builder"), "already an agent"),
        (lambda draft: draft.add_agent("../x"), "one word"),
        (lambda draft: draft.set_model("builder", "--help"), "one word"),
        (lambda draft: draft.set_model("builder", "grok-4.6 max"), "grok has no level `max`. It has low"),
        (lambda draft: draft.set_model("bilder", "opus"), "Did you mean `builder`"),
        (lambda draft: draft.set_target("builder", 0, EngineChoice("command")), "needs a program"),
        (lambda draft: draft.remove_fallback("builder", 2), "no fallback number 2"),
        (lambda draft: draft.set(["stop", "atempt_cap"], 1), "Did you mean `attempt_cap`"),
        (lambda draft: draft.set_prompt_file("builder", "user", "none.md"), "cannot read none.md"),
    ],
)
def test_an_edit_that_would_break_the_roster_is_refused(edit, problem):
    with pytest.raises(ImpError, match=problem):
        edit(Draft.open(SAMPLE))


def test_a_sixth_fallback_is_refused(project_with):
    draft = Draft.open(project_with("agents: [{name: a, fallbacks: [{}, {}, {}, {}, {}]}]"))
    with pytest.raises(ImpError, match="at most 5"):
        draft.add_fallback("a", EngineChoice("codex"))


def test_saving_keeps_the_bom_the_line_endings_the_mode_and_a_link_and_backs_up(project_with, tmp_path):
    before = ("\ufeff" + SHARED.replace("\n", "\r\n")).encode()
    project = project_with(before)
    real = project.roster.rename(tmp_path / "team.yaml")
    project.roster.symlink_to(real)
    real.chmod(0o640)
    [backup] = saving.save(Draft.open(project).set_model("builder", "x/y"))
    assert real.read_bytes() == before.replace(b"name: builder\r\n", b"name: builder\r\n    model: x/y\r\n")
    assert project.roster.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert (backup.read_bytes(), backup.parent) == (before, project.data / "backups")
    assert saving.save(Draft.open(project)) == []


def test_the_lines_of_a_prompt_that_were_not_edited_keep_what_the_editor_cannot_show(project_with, tmp_path):
    old = "Red is \x1b[31m\n\u202bשלום\u202c\r\n\x0cChange me\r\nEnd\n"
    project = project_with("agents: [{name: a, prompt_engineering: {system: a.md}}]", a=old.encode())
    saving.save(Draft.open(project).set_prompt("a", "system", printable(old).replace("Change", "Changed")))
    assert (tmp_path / "a.md").read_bytes() == old.replace("\x0cChange", "Changed").encode()


def test_prompts_are_edited_in_their_file_or_get_one_of_their_own(project_with, tmp_path):
    project = project_with(
        "agents:\n  - name: a\n    prompt_engineering: {system: own.md, user: ./both.md}\n"
        "  - name: b\n    prompt_engineering: {user: both.md}\n",
        own="\ufeffOld\r\n".encode(),
        both=b"Ours\n",
    )
    leftover = project.data / "prompt_engineering/b/system.md"
    leftover.parent.mkdir(parents=True)
    leftover.write_text("Not in use")
    draft = Draft.open(project).set_prompt("a", "system", "New\nlines\n").set_prompt("a", "user", "Mine\n")
    draft = draft.set_prompt("b", "system", "First").set_prompt("b", "system", "Second")
    assert len(saving.save(draft)) == 2
    a, b = load_roster(project).agents.values()
    assert (a.template, b.system, b.template) == ("Mine\n", "Second", "Ours\n")
    assert (tmp_path / "own.md").read_bytes() == "\ufeffNew\r\nlines\r\n".encode()
    assert leftover.read_text() == "Not in use"

    draft = Draft.open(project).set_prompt("b", "user", "Unsaved")
    draft = draft.set_prompt_file("b", "system", None).set_prompt_file("b", "user", None)
    assert list(draft.changes) == [ROSTER] and draft.file.text.endswith("  - name: b\n")


@pytest.mark.parametrize("other", [ROSTER, "imp/data/prompt_engineering/scout/user.md"])
def test_nothing_is_saved_if_a_file_changed_meanwhile(tmp_path, other):
    project = Project(copy_sample(tmp_path))
    draft = Draft.open(project).set_prompt("scout", "user", "{{prompt}}").set_model("scout", "opus")
    with (project.root / other).open("a") as file:
        file.write("# by hand\n")
    before = {path: (project.root / path).read_bytes() for path in draft.changes}
    with pytest.raises(saving.ChangedOnDisk, match=other):
        saving.save(draft)
    assert before == {path: (project.root / path).read_bytes() for path in draft.changes}


def test_a_write_that_fails_leaves_the_roster_whole(project_with, monkeypatch):
    project = project_with(SHARED)
    draft, replace_file = Draft.open(project).set_model("builder", "opus"), saving.os.replace

    def full_disk(source, target):
        if target == project.roster:
            raise OSError(28, "No space left on device")
        replace_file(source, target)

    monkeypatch.setattr(saving.os, "replace", full_disk)
    with pytest.raises(OSError, match="No space"):
        saving.save(draft)
    assert project.roster.read_text() == SHARED
    assert sorted(path.name for path in project.roster.parent.iterdir()) == ["data", "fia.config.yaml"]


def test_the_diff_hides_a_webhook(project_with):
    project = project_with("notify: {targets: [{kind: slack, url: 'https://chat.test/T0K3N'}]}\nagents: []\n")
    shown = "\n".join(saving.diff(Draft.open(project).add_agent("a")))
    assert "slack" in shown and "T0K3N" not in shown

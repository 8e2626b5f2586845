import pytest

from runtime.base.errors import ImpError, UsageError
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.engines.billing import billing_warning
from runtime.engines.events import EngineChoice
from runtime.project import Project
from tests.support.tools import FIXTURES

TEAM = """\
defaults:
  coding_agent: pi
  model: openai/big
  thinking: high
  tools: [read, bash]
  writes: [src/]
  fallbacks:
    - { coding_agent: codex }
agents:
  - name: builder
    phase_overrides:
      fix*: { thinking: low }
      fix_checklist*: { thinking: minimal }
      fix_2: { effort: xhigh }
  - name: reviewer
    coding_agent: claude_code
    model: opus
    effort: max
    thinking: low
    billing: api
    writes: []
    fallbacks:
      - { model: sonnet, effort: medium }
      - { coding_agent: pi }
      - { coding_agent: command, command: my-agent --say 'a b', billing: subscription }
"""


@pytest.fixture
def load(project_with):
    return lambda *text, **files: load_roster(project_with(*text, **files))


def test_what_is_inherited(load):
    builder, reviewer = load(TEAM).agents.values()
    assert builder.chain == (EngineChoice("pi", "openai/big", "high"), EngineChoice("codex", "", "high"))
    assert (builder.writes, builder.tools, reviewer.writes) == (("src/",), ("read", "bash"), ())
    assert reviewer.chain == (
        EngineChoice("claude_code", "opus", "max", "api"),
        EngineChoice("claude_code", "sonnet", "medium", "api"),
        EngineChoice("pi", "openai/big", "low", "api"),
        EngineChoice("command", "", "max", "subscription", ("my-agent", "--say", "a b")),
    )
    bare = load("agents: [{name: x, writes: null}]").agent("X")
    assert (bare.chain, bare.writes) == ((EngineChoice("pi"),), None)


@pytest.mark.parametrize(
    "text",
    [
        "agents: [{name: x, model: opus, fallbacks: [{coding_agent: codex}]}]",
        "defaults: {model: opus}\n"
        "agents: [{name: x, coding_agent: cursor, fallbacks: [{coding_agent: codex}]}]",
    ],
)
def test_a_model_never_passes_to_a_fallback_on_another_engine(load, text):
    assert [target.model for target in load(text).agent("x").chain] == ["opus", ""]


def test_a_phase_takes_its_own_level_else_that_of_the_longest_prefix(load):
    builder = load(TEAM).agent("builder")
    phases = ("build", "fix_1", "fix_2", "fix_checklist")
    levels = [builder.in_phase(builder.chain[0], phase).level for phase in phases]
    assert levels == ["high", "low", "xhigh", "minimal"]


@pytest.mark.parametrize(
    "saved",
    [
        TEAM.replace("\n", "\r\n"),
        "\ufeff" + TEAM.replace("\n", "\r"),
        "# Our roster\n\n---\n" + TEAM.replace("\n", "  \n\n") + "...\n",
        TEAM.replace("claude_code", "Claude_Code").replace(": high", ": HIGH").replace(": api", ': " API "'),
        TEAM.replace("[read, bash]", "read, bash").replace("[src/]", "src/").replace("opus", '"opus "'),
    ],
    ids=["crlf", "bom-cr", "title-blanks", "case", "words"],
)
def test_a_roster_as_people_save_it(load, saved):
    assert load(saved) == load(TEAM)


def test_what_looks_like_a_number_keeps_its_spelling(load):
    roster = load(
        "agents: [{name: 007, coding_agent: command, model: 4.10, command: [true, 1.50, 2026-01-05]}]\n"
        "stop: {token_budget: 2_000, phase_token_budget: 1e3, cost_budget: 0.50, attempt_cap: 0}"
    )
    assert roster.agent("007").chain[0] == EngineChoice(
        "command", "4.10", command=("true", "1.50", "2026-01-05")
    )
    stop = roster.settings.stop
    assert (stop.token_budget, stop.phase_token_budget, stop.cost_budget, stop.attempt_cap) == (
        2000,
        1000,
        0.5,
        1,
    )


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agents:\n  - name: a\n    wirtes: []", ":3: agents[0].wirtes: unknown key. Did you mean `writes`?"),
        ("agents:\n  - name: a\n    Model: x", ":3: agents[0].Model: unknown key. Did you mean `model`?"),
        (
            "agents:\n  - name: a\n    relay: off",
            ":3: agents[0].relay: unknown key. It belongs under `defaults:`.",
        ),
        ("defaults:\n  stop: {}", ":2: defaults.stop: unknown key. It belongs at the top"),
        (
            "agents: []\nprotected_files: [a]",
            ":2: protected_files: unknown key. It belongs under `defaults:`.",
        ),
        ("\nAgents: []", ":2: Agents: unknown key. Did you mean `agents`?"),
        ("agents:\n  - name: a\n  - model: x", ":3: agents[1].name: this key is required."),
        ("agents:\n  - name: a\n  - name: A", ":3: agents[1].name: a second agent is named `a`."),
        ("agents:\n  - name: ../a", ":2: agents[0].name: use only letters"),
        ("agents:\n  builder: {}", ":1: agents: expected a list here"),
        ("agents:\n  - name: a\n    model: [x]", ":3: agents[0].model: expected text here."),
        ("agents:\n  - name: a\n    writes: ['']", ":3: agents[0].writes[0]: "),
        (
            "x: &x\n  effort: hard\nagents:\n  - <<: *x\n    name: a",
            ":2: agents[0].effort: 'hard' is not one of",
        ),
        (
            "agents:\n  - name: a\n    fallbacks:\n      - coding_agent: command",
            ":4: agents[0].fallbacks[0].command",
        ),
        ("agents:\n  - name: a\n    command: say 'it", ":3: agents[0].command: no closing quotation."),
        ("defaults:\n  fallbacks: [{}, {}, {}, {}, {}, {}]", ":2: defaults.fallbacks: "),
        (
            "agents:\n- name: a\n  prompt_engineering:\n    user: no.md",
            ":4: agents[0].prompt_engineering.user: ",
        ),
        ("\r\n\r\nstop:\r\n  attempt_cap: -1", ":4: stop.attempt_cap: input should be greater"),
        (
            "agents:\n\t- name: a",
            ":2: not valid YAML: found character '\\t' that cannot start any token. Indent",
        ),
        ("stop:\n  url: secret\n  url: b", ':3: not valid YAML: found duplicate key "url".'),
        ("a:\xa0b\nc: d", ":2: not valid YAML: mapping values are not allowed here. Line 1 has a non-break"),
        ("agents: *gone", ":1: not valid YAML: found undefined alias 'gone'."),
        ("just words", ":1: expected `key: value` lines here."),
        ("a: &a [*a]", ":1: not valid YAML: its aliases stand for more than 500,000 values."),
        (BOMB, ":7: not valid YAML: its aliases stand for more than 500,000 values."),
        ("a: " + "[" * 600, ": not valid YAML"),
        ("agents: []".encode("utf-16"), " is not UTF-8 text."),
        ("#" * 1_000_001, " is larger than 1 MB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_error_names_the_file_the_line_and_the_key(load, text, message):
    with pytest.raises(ImpError) as refusal:
        load(text)
    assert str(refusal.value).startswith(f"imp/fia.config.yaml{message}")


def test_top_level_keys_may_hold_anchors(load):
    assert load("tools: &t [read]\nqa: {video: off}\nagents: [{name: a, tools: *t}]").agent("a").tools == (
        "read",
    )


def test_prompts_come_from_files_else_from_the_role(load):
    roster = load(
        "agents:\n- {name: builder, prompt_engineering: {user: ask.md}}\n- {name: reviewer}\n- {name: other}",
        ask="\ufeffDo {{prompt}}\r\nolé\r\n".encode(),
    )
    assert roster.agent("builder").template == "Do {{prompt}}\nolé\n"
    assert "{{prompt}}" in roster.agent("other").template
    assert len({agent.system for agent in roster.agents.values()}) == 3
    with pytest.raises(ImpError, match=r":1: agents\[0\].prompt_engineering.system: ask.md is not UTF-8"):
        load("agents: [{name: a, prompt_engineering: {system: ask.md}}]", ask=b"ol\xe9")


def test_a_missing_roster_or_agent(tmp_path, load):
    assert load_roster(Project(tmp_path)).agent("builder").chain
    with pytest.raises(ImpError, match="Did you mean `builder`"):
        load(TEAM).agent("bilder")


def test_the_sample_from_impactus():
    roster = load_roster(Project(FIXTURES / "impactus-project"))
    assert list(roster.agents) == ["planner", "builder", "scout", "reviewer", "documenter"]
    assert roster.agent("builder").chain[1] == EngineChoice("claude_code", "sonnet", "high")


@pytest.mark.parametrize(
    ("spec", "target"),
    [
        ("opus", EngineChoice("claude_code", "opus", "high")),
        ("Builder = sonnet[1m] LOW", EngineChoice("claude_code", "sonnet[1m]", "low")),
        ("grok 4.6 xhigh", EngineChoice("grok", "grok-4.6", "xhigh")),
        ("reviewer,builder=gpt-5.5", EngineChoice("codex", "gpt-5.5", "high")),
        ("cursor:gpt-5.5", EngineChoice("cursor", "gpt-5.5", "high")),
        ("claude", EngineChoice("claude_code", "", "high")),
        ("ollama/qwen3:8b", EngineChoice("pi", "ollama/qwen3:8b", "high")),
        ("anything", EngineChoice("pi", "anything", "high")),
    ],
)
def test_llm_names_the_engine_and_keeps_the_fallbacks(load, spec, target):
    assert apply_llm(load(TEAM), [spec]).agent("builder").chain == (target, EngineChoice("codex", "", "high"))


def test_llm_for_one_agent_beats_llm_for_all_and_a_level_ends_the_overrides(load):
    roster = load(TEAM)
    changed = apply_llm(roster, ["reviewer=haiku", "grok-4.6 low"])
    assert changed.agent("reviewer").chain[0] == EngineChoice("claude_code", "haiku", "max", "api")
    assert not changed.agent("builder").overrides
    assert apply_llm(roster, ["opus"]).agent("builder").overrides
    assert changed.digest() != roster.digest() == load(TEAM).digest()


@pytest.mark.parametrize("spec", ["nobody=opus", "builder=", "high", "opus very high", "builder=command:"])
def test_a_bad_llm_is_bad_usage(load, spec):
    with pytest.raises(UsageError, match="--llm"):
        apply_llm(load(TEAM), [spec])


def test_claude_through_pi_is_warned_of_unless_billing_says_so():
    for model in ("anthropic/claude-opus-5", "Anthropic/x", "sonnet:high", "claude-haiku-4-5"):
        assert "billed per token" in billing_warning(EngineChoice("pi", model))
    quiet = [
        EngineChoice("pi", "github-copilot/claude-opus-5"),
        EngineChoice("claude_code", "opus"),
        EngineChoice("pi"),
    ]
    assert not any(map(billing_warning, [*quiet, EngineChoice("pi", "anthropic/x", billing="api")]))

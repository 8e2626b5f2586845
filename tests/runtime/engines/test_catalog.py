"""An engine is data: the rest of imp knows it from the catalog."""

import ast
import subprocess
import sys

import pytest

from runtime.config.roster.llm import retarget
from runtime.config.roster.load import load_roster
from runtime.config.roster.roster_text import roster_text
from runtime.engines.catalog import ENGINES, FINDABLE
from runtime.engines.events import EngineChoice
from runtime.engines.login import Status, probe
from runtime.engines.state import sandbox_rules
from runtime.project import Project
from tests.support.machine import Machine
from tests.support.tools import REPO

NAMES = {word for name in FINDABLE for word in (name, ENGINES[name].program)}
# Where the word is not a fact about an engine.
ELSEWHERE = {
    # The Sessions tab, `imp pi` and `imp handoff`, which start Pi by name.
    "imp_tui/cli/__init__.py": {"pi"},
    "screens/tabs.py": {"pi"},
    "screens/pi/tab.py": {"pi"},
    "runtime/chat/transcripts/terminal.py": {"pi"},
    "runtime/chat/transcripts/handoff.py": {"pi", "claude_code"},
    "imp_tui/server/health.py": {"pi"},  # a released key
    "runtime/config/harness/stamp.py": {"pi"},  # a key of package.json
    "runtime/setup/install/manifest.py": {"pi", "claude_code", "cursor"},  # what 0.1.1 stamped
    "runtime/setup/install/tools.py": {"cursor"},  # an argument of `npx skills`
    "widgets/panel.py": {"cursor"},  # of a list
}


def named_in(path):
    nodes = ast.walk(ast.parse(path.read_text()))
    return {node.value for node in nodes if isinstance(node, ast.Constant) and node.value in NAMES}


def test_an_engines_name_stands_only_in_its_own_folder_or_row():
    strays = {}
    for package in ("imp_tui", "screens", "widgets", "runtime"):
        for path in (REPO / package).rglob("*.py"):
            name = path.relative_to(REPO).as_posix()
            owner = ENGINES.get(path.parent.name) if name.startswith("runtime/engines/") else None
            own = {owner.name, owner.program} if owner else set()
            if name != "runtime/engines/acp/agents.py" and (found := named_in(path) - own):
                strays[name] = found
    assert {name: found for name, found in strays.items() if found - ELSEWHERE.get(name, set())} == {}


def test_the_price_table_and_the_acp_sdk_stay_off_the_start_up_path():
    code = "import sys, imp_tui.app, imp_tui.cli.run; print(*{'acp', 'genai_prices'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=REPO).strip() == b""


async def test_a_namesake_that_was_never_set_up_is_not_taken_for_an_agent(tmp_path, home):
    machine = Machine(tmp_path)
    machine.add("goose", "echo 'a tool for database migrations'")
    env = {"HOME": str(home), "PATH": str(machine.bin), "XDG_CONFIG_HOME": str(tmp_path / "config")}
    rules = {rule.path: rule.access for rule in sandbox_rules("goose", env)}
    settings = tmp_path / "config/goose/config.yaml"
    assert (rules[settings], rules[settings.parent], rules[home / ".local/share/goose"]) == (
        "read",
        "write",
        "write",
    )
    assert "goose configure" in (await probe(EngineChoice("goose"), env)).fix
    settings.write_text("GOOSE_PROVIDER: ollama\n")
    assert await probe(EngineChoice("goose"), env) == Status(True, None, "")


def test_a_new_roster_takes_any_engines_and_no_more_fallbacks_than_fit(tmp_path):
    project = Project(tmp_path)
    project.roster.parent.mkdir()
    project.roster.write_text(roster_text(FINDABLE[::-1], {}))
    assert [target.engine for target in load_roster(project).agent("builder").chain] == [*FINDABLE[:-7:-1]]


@pytest.mark.parametrize(
    ("now", "choice", "then"),
    [
        (EngineChoice("codex"), "opencode:mock/m high", EngineChoice("opencode", "mock/m", "high")),
        (EngineChoice("codex"), "Copilot", EngineChoice("copilot")),
        (EngineChoice("codex"), "mock/m", EngineChoice("pi", "mock/m")),
        (EngineChoice("opencode"), "mock/m", EngineChoice("opencode", "mock/m")),
        (
            EngineChoice("acp", command=("mine",)),
            "acp:large",
            EngineChoice("acp", "large", command=("mine",)),
        ),
    ],
)
def test_llm_knows_every_engine(now, choice, then):
    assert retarget(now, choice, "--llm")[0] == then

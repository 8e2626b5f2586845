"""What `imp init` writes, under the real formatters and linters of a project."""

import json
import shutil
import subprocess

import pytest

from tests.support.machine import LOGGED_IN, Machine, contents
from tests.support.tools import need

pytestmark = pytest.mark.slow

EVERYTHING = ("--harness", "all", "--with", "imp", "--stack", "recommended")
ESLINT = """\
import jsonc from "eslint-plugin-jsonc";
import yml from "eslint-plugin-yml";
export default [
  ...yml.configs["flat/standard"],
  ...jsonc.configs["flat/recommended-with-json"],
  { files: ["**/*.yaml"], rules: { "yml/indent": ["error", 4] } },
  { files: ["**/*.json"], rules: { "jsonc/indent": ["error", "tab"], "jsonc/sort-keys": "error" } },
];
"""
UNUSUAL = {"singleQuote": True, "tabWidth": 4, "proseWrap": "always", "printWidth": 60, "endOfLine": "crlf"}
FOLLOWS_GIT = {"vcs": {"enabled": True, "clientKind": "git", "useIgnoreFile": True}}
# program: its package, how it checks, how it fixes
TOOLS = {
    "prettier": ("prettier", "--check", "--write"),
    "biome": ("@biomejs/biome", "check", "check --write"),
    "eslint": ("eslint", "", "--fix"),
}


@pytest.fixture(autouse=True)
def engines(empty):
    machine = Machine(empty.out)
    machine.add("claude", LOGGED_IN)
    machine.add("codex", "exit 0")
    (machine.bin / "node").symlink_to(need("node"))
    empty.env["PATH"] = str(machine.bin)


def tool(box, program, options):
    done = subprocess.run(
        [need(program), *options.split(), "."], cwd=box.root, env=box.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def project(box, program, config):
    """One that passes its own tool."""
    package, _, fixes = TOOLS[program]
    manifest = json.dumps({"type": "module", "devDependencies": {package: "*"}}, indent=2)
    box.write({"package.json": manifest, ".gitignore": "node_modules\n", "AGENTS.md": "# Shop\n", **config})
    (box.root / "node_modules/.bin").mkdir(parents=True)
    (box.root / "node_modules/.bin" / program).symlink_to(need(program))
    for plugin in ("eslint-plugin-yml", "eslint-plugin-jsonc") if program == "eslint" else ():
        (box.root / "node_modules" / plugin).symlink_to(need("eslint").resolve().parents[2] / plugin)
    tool(box, program, fixes)
    box.commit()


@pytest.mark.parametrize(
    ("program", "config"),
    [
        ("prettier", {".prettierrc": json.dumps(UNUSUAL)}),
        ("biome", {"biome.json": json.dumps(FOLLOWS_GIT)}),
        ("eslint", {"eslint.config.js": ESLINT}),
    ],
)
def test_the_project_stays_green_and_imp_still_knows_its_files(empty, program, config):
    project(empty, program, config)
    for flags in ((), EVERYTHING):
        assert "did not pass" not in empty.imp("init", "--yes", *flags).stdout
        tool(empty, program, TOOLS[program][1])
    assert empty.json("verify") == {"ok": True, "errors": [], "warnings": []}
    done = empty.json("update")
    assert done["updated"] == done["edited"] == []

    shutil.rmtree(empty.root / ".claude")
    assert empty.json("fix", "--yes")["ok"]
    tool(empty, program, TOOLS[program][1])


def test_prettier_skips_whatever_imp_writes_in_its_folder_later(empty):
    project(empty, "prettier", {".prettierrc": json.dumps(UNUSUAL)})
    empty.imp("init", "--yes")
    empty.imp("llm", "set", "scout", "haiku")
    names = ("sessions/a/run.json", "holdout/1-a.mjs", "prompt_engineering/scout/user.md", "new.json")
    empty.write({f"imp/data/{name}": "[1,\n   2]   " for name in names})
    tool(empty, "prettier", "--check")


def test_with_no_formatter_at_hand_the_files_pass_the_usual_ones(empty):
    empty.write({".prettierrc": "singleQuote: true\nbracketSpacing: false\n", "calc.py": "X = 1\n"})
    empty.imp("init", "--yes", *EVERYTHING)
    tool(empty, "prettier", "--check --ignore-path=none --ignore-unknown")
    for options in ("check --no-cache", "format --check --preview --no-cache"):
        tool(empty, "ruff", options)
    for name, content in contents(empty.root, "imp/data").items():  # as pre-commit's fixers leave a file
        assert content == b"".join(line.rstrip() + b"\n" for line in content.rstrip().splitlines()), name


def test_the_users_own_words_keep_their_layout(empty):
    project(empty, "prettier", {".prettierrc": '{"proseWrap": "always", "printWidth": 50}'})
    empty.write({"AGENTS.md": (own := "Shop\n====\n*  Prices are in __cents__.\n")})
    empty.imp("init", "--yes", "--harness", "codex")
    assert empty.read("AGENTS.md").startswith(own)
    assert max(map(len, empty.read("AGENTS.md").splitlines())) <= 50


def test_a_tool_that_ignores_gitignore_or_still_objects_is_named(empty):
    rule = '{ files: ["**/*.yaml"], rules: { "yml/key-name-casing": ["error", { camelCase: true }] } },\n];'
    project(empty, "eslint", {"eslint.config.js": ESLINT.replace("];\n", f"{rule}\n")})
    warnings = " ".join(empty.json("init", "--yes")["warnings"])
    assert "eslint does not follow .gitignore here. Add imp/data/" in warnings
    assert "eslint did not pass the new files" in warnings and "fia.config.yaml" in warnings

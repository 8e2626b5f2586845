"""After a repair, the packages that it touched run first: in real workspaces of pnpm and uv."""

import json
import sysconfig

import pytest

from tests.support.tools import need

NAMES = "abcd"


def pnpm(box):
    """The others reach `a` by the link that pnpm has made."""
    box.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    box.write(
        {
            "package.json": json.dumps({"private": True, "scripts": {"test": "pnpm -r test"}}),
            "pnpm-workspace.yaml": "packages: [packages/*]\n",
            ".gitignore": "node_modules\n",
        }
    )
    for name in NAMES:
        manifest = {"name": name, "version": "1.0.0", "scripts": {"test": "node --test"}}
        manifest["dependencies"] = {} if name == "a" else {"a": "workspace:*"}
        uses = "" if name == "a" else "require('a');\n"
        test = "require('node:test')('one', () => require('node:assert').equal(require('.')(), 1));\n"
        files = {
            "package.json": json.dumps(manifest),
            "index.js": f"{uses}module.exports = () => {{ return 1; }};\n",
            "one.test.js": test,
        }
        box.write({f"packages/{name}/{path}": text for path, text in files.items()})
    box.sh("pnpm install")
    return "packages/{0}/index.js"


def uv(box):
    """The members are installed as editable, so only uv's environment can import them."""
    box.env |= {"UV_OFFLINE": "1"}
    project = '[project]\nname = "%s"\nversion = "1"\nrequires-python = ">=3.11"\n'
    top = project % "top" + f"dependencies = {[*NAMES]}\n[tool.uv.workspace]\nmembers = ['packages/*']\n"
    top += "[tool.uv.sources]\n" + "".join(f"{name} = {{workspace = true}}\n" for name in NAMES)
    box.write({"pyproject.toml": top, ".gitignore": ".venv\n__pycache__\n"})
    for name in NAMES:
        files = {
            "pyproject.toml": project % name
            + '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n',
            f"src/{name}/__init__.py": "def one():\n    return 1\n",
            f"tests/test_{name}.py": f"import {name}\n\n\ndef test_one():\n    assert {name}.one() == 1\n",
        }
        box.write({f"packages/{name}/{path}": text for path, text in files.items()})
    box.sh("uv sync")
    [packages] = box.root.glob(".venv/lib/*/site-packages")
    (packages / "pytest.pth").write_text(sysconfig.get_path("purelib"))  # offline, pytest can only be lent
    return "packages/{0}/src/{0}/__init__.py"


@pytest.mark.slow
@pytest.mark.parametrize("is_remembered", [False, True], ids=["new", "remembered"])
@pytest.mark.parametrize(("workspace", "red_first"), [(pnpm, "a"), (uv, "d")], ids=["pnpm", "uv"])
def test_a_repair_that_breaks_another_package_is_caught_there(empty, workspace, red_first, is_remembered):
    """Both suites stop at the first red package, which comes before `b` in one and after it in the other."""
    box = empty
    need(workspace.__name__)
    first, second = map(workspace(box).format, (red_first, "b"))
    box.roster(["builder"], stop={"attempt_cap": 1})
    spoil = "sed -i 's/return 1/return 2/' "
    box.commit()
    if is_remembered:
        box.agent(build="echo seen > NOTES.md")
        box.run()
    box.agent(build=spoil + first, fix=f"git checkout -q {first}; {spoil}{second}")
    reason = box.run(outcome="attempt_cap")["outcome_reason"]
    checks = [event["payload"] for event in box.events() if "returncode" in event["payload"]]
    assert "1 test failed" in reason and "packages/b/" in reason
    assert [each["summary"] for each in checks if "touched" in each["about"]] == ["1 failed"] * 2
    whole = [each["about"] for each in checks if each["command"] == checks[0]["command"]]
    assert whole == ["at the start"] * (not is_remembered) + [""]

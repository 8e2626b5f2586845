"""The bundled starter, with the real npm and its registry."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from runtime.setup.templates.source import Source
from tests.support.tools import REPO, need

# Read now, since each test gets a home and an environment of its own.
NPM = {
    "NPM_CONFIG_USERCONFIG": str(Path.home() / ".npmrc"),
    "NPM_CONFIG_CACHE": str(Path.home() / ".npm"),
    **{
        name.upper(): value
        for name, value in os.environ.items()
        if name.upper().startswith("NPM_CONFIG_") or name.upper().endswith(("_PROXY", "NODE_EXTRA_CA_CERTS"))
    },
}


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("addons", ["none", "all"])
def test_it_installs_and_passes_its_checks_in_a_run(empty, addons):
    empty.env["PATH"] = f"{need('npm').parent}{os.pathsep}{os.defpath}"  # without the real engines
    empty.env |= {**NPM, "NEXT_TELEMETRY_DISABLED": "1"}
    done = empty.json("init", "--yes", "--template", "starter", "--addons", addons)
    assert not [warning for warning in done["warnings"] if "npm install`" in warning]
    assert list(done["checks"]) == ["test", "typecheck", "build"] and empty.json("verify")["ok"]
    assert (empty.root / "node_modules/@sentry/nextjs").exists() == (addons == "all")
    empty.commit("feat: start")
    empty.attempt("run", "quality")
    passed = {event["name"] for event in empty.events("tool_call") if event["payload"]["passed"]}
    assert passed == {"quality:test", "quality:typecheck", "quality:build"}
    if addons == "all":
        empty.sh("npm run check:unused; npm run check:commit")
    assert empty.git("status", "--short", "--", ".", ":!imp/data") == ""


def test_it_is_whole_in_the_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=REPO, check=True, capture_output=True)
    top, files = "runtime/assets/starter/", Source.of("starter").fetch()
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name.removeprefix(top) for name in names if name.startswith(top)} == files.keys()
    assert {".gitignore", ".env.example"} <= files.keys() and "package-lock.json" not in files

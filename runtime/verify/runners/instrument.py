"""The environment in which every test runner that a command starts writes a report."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from runtime.verify.runners.reporters.writer import REPORTS

_REPORTERS = Path(__file__).with_name("reporters")
_PYTHONS = ("python", "python3", *(f"python3.{minor}" for minor in range(8, 16)))
_PYTHON_LAUNCHERS = (*_PYTHONS, "pytest", "coverage", "uv", "poetry")

# A shim takes its folder off PATH, so the same name then leads to the real program. That also holds
# for version managers, which search PATH again.
_SHIM = """#!/bin/sh
own={folder} rest=":$PATH:"
while case $rest in *":$own:"*) ;; *) false ;; esac; do rest="${{rest%%":$own:"*}}:${{rest#*":$own:"}}"; done
rest=${{rest#:}}
PATH=${{rest%:}}
if [ -n "${reports}" ]; then
  {action}
fi
exec {program} "$@"
"""


def instrument(env: Mapping[str, str], reports: Path) -> dict[str, str]:
    """`reports` is made, and what else is needed goes beside it."""
    reports.mkdir()
    shims = reports.with_name("shims")
    # Under this name, Node's coverage tools leave the reporter out of the project's totals.
    modules = shutil.copytree(_REPORTERS / "node", reports.with_name("node_modules"))
    path = env.get("PATH", os.defpath)
    python = str(_REPORTERS / "python")
    node = f"--require {json.dumps(str(modules / 'preload.cjs'), ensure_ascii=False)}"
    rspec = shlex.join(["--require", str(_REPORTERS / "ruby/imp_rspec.rb")])
    actions = {
        # Commands such as `PYTHONPATH=src pytest` drop a reporter, so a shim puts it back.
        _PYTHON_LAUNCHERS: _restore("PYTHONPATH", ":", python),
        ("node",): _restore("NODE_OPTIONS", " ", node) + _unless_confined(node),
        # These load no code of ours, and have to be wrapped.
        ("bun",): _bun(),
        ("go",): _wrap("go"),
        ("cargo",): _wrap("cargo"),
    }
    folders = [_write_shims(shims / names[0], names, action, path) for names, action in actions.items()]
    return {
        **env,
        REPORTS: str(reports),
        "PATH": os.pathsep.join([*folders, path]),
        "PYTHONPATH": os.pathsep.join(filter(None, [env.get("PYTHONPATH"), python])),
        "NODE_OPTIONS": " ".join(filter(None, [env.get("NODE_OPTIONS"), node])),
        "SPEC_OPTS": " ".join(filter(None, [env.get("SPEC_OPTS"), rspec])),
        # Else Turborepo would drop these variables, or replay a cached run that leaves no report.
        "TURBO_ENV_MODE": "loose",
        "TURBO_FORCE": "true",
    }


def _restore(variable: str, separator: str, value: str) -> str:
    quoted = shlex.quote(value)
    joined = f'"${{{variable}:+${variable}{separator}}}"{quoted}'
    return f"case ${variable} in *{quoted}*) ;; *) export {variable}={joined} ;; esac"


def _unless_confined(option: str) -> str:
    """Under its permission model, Node refuses to start with a preload that it may not read."""
    quoted = shlex.quote(option)
    without = f"${{NODE_OPTIONS%%{quoted}*}}${{NODE_OPTIONS#*{quoted}}}"
    flags = '*" --permission "* | *" --experimental-permission "*'
    return f'\n  case " $* $NODE_OPTIONS " in {flags}) NODE_OPTIONS={without} ;; esac'


def _bun() -> str:
    """The scripts that bun runs must find the shim. `$$` shows when a version manager has come back to it."""
    keep = '[ "$IMP_BUN" = $$ ] || { real=$(command -v bun); IMP_BUN=$$ PATH=$own:$PATH exec "$real" "$@"; }'
    return f'case "$1 $2 " in "test "* | -*" test ") exec {_wrapper("bun")} "$@" ;; esac\n  {keep}'


def _wrap(program: str) -> str:
    return f'case " $* " in *" test "* | *" t "*) exec {_wrapper(program)} "$@" ;; esac'


def _wrapper(program: str) -> str:
    code = (
        f"import sys; sys.path.append({str(_REPORTERS.parents[3])!r}); "
        f"from runtime.verify.runners.reporters.{program} import main; sys.exit(main(sys.argv[1:]))"
    )
    return shlex.join([sys.executable, "-I", "-S", "-c", code])


def _write_shims(folder: Path, programs: tuple[str, ...], action: str, path: str) -> str:
    folder.mkdir(parents=True)
    for program in programs:
        if shutil.which(program, path=path):  # `command -v` must go on telling the truth
            text = _SHIM.format(
                folder=shlex.quote(str(folder)), reports=REPORTS, action=action, program=program
            )
            (folder / program).write_bytes(os.fsencode(text))
            (folder / program).chmod(0o700)
    return str(folder)

import asyncio
import json
import multiprocessing
import os
import shutil
import signal

import pytest
from click.testing import CliRunner

from imp_tui.cli import imp as command
from runtime.base.errors import ImpError, UsageError
from runtime.setup.install import actions
from runtime.setup.install.answers import Answers
from runtime.setup.install.apply import apply_install
from runtime.setup.install.steps import plan_install
from runtime.setup.templates.source import Source
from tests.support.machine import contents, write

ADDONS = {"stripe": {"files": ["pay"], "dependencies": ["stripe"]}, "knip": {"scripts": ["postinstall"]}}
PACKAGE = {
    "name": "kit",
    "scripts": {"test": "vitest run", "prepare": "lefthook install", "postinstall": "knip"},
    "dependencies": {"next": "16", "stripe": "1"},
}
KIT = {
    "template.addons.json": json.dumps({"addons": ADDONS, "requires": ["clerk"]}),
    "package.json": json.dumps(PACKAGE, indent="\t").replace("\n", "\r\n"),
    "app.ts": "a\n// live1:addon:stripe:start\nb\n// live1:addon:stripe:end\n",
    "pay/page.ts": "",
    "logo.png": b"\x89PNG\0\xff",
    "run.sh": "true\n",
    "README.md": "# Kit\n",
    "AGENTS.md": "Prices are in cents.\n",
    ".claude/commands/kit.md": "The kit's.\n",
    ".gitignore": "node_modules\n",
    ".env.example": "KEY=\n",
    "imp/fia.config.yaml": "agents: []\n",
}


@pytest.fixture
def kit(tmp_path, machine):
    write(tmp_path / "kit", KIT)
    (tmp_path / "kit/run.sh").chmod(0o755)
    machine.add(
        "npm", f"{shutil.which('mkdir', path=os.defpath)} -p node_modules; echo $1 >> node_modules/ran"
    )
    return str(tmp_path / "kit")


def test_the_app_holds_what_was_chosen_and_a_repeat_changes_nothing(imp, root, kit):
    write(root, {"README.md": "Mine\n", ".gitignore": "notes\n"})
    before = contents(root)
    assert imp("init", "--dry-run", "--template", kit)["commands"] == ["npm install"]
    assert contents(root) == before

    done = imp("init", "-y", "--template", kit, "--addons", "none")
    assert done["checks"] == {"test": "npm test"} and "clerk" in done["services"]
    assert (done["stack"]["frontend"], done["kept"]) == ("nextjs", ["README.md"])
    files = contents(root)
    assert (files["app.ts"], files["logo.png"], files["README.md"]) == (b"a\n", KIT["logo.png"], b"Mine\n")
    assert not {"pay/page.ts", "template.addons.json"} & files.keys()
    assert (
        files["package.json"].startswith(b'{\r\n\t"name": "shop"') and b"stripe" not in files["package.json"]
    )
    assert files["AGENTS.md"].startswith(b"Prices") and b"builder" in files["imp/fia.config.yaml"]
    assert {b"node_modules", b"notes", b".env.local"} <= set(files[".gitignore"].split())
    assert os.access(root / "run.sh", os.X_OK) and not os.access(root / "app.ts", os.X_OK)
    assert (root / ".env.local").stat().st_mode & 0o777 == 0o600
    assert kit.encode() not in files["imp/iai.config.json"] and imp("verify")["ok"]

    (root / "app.ts").unlink()
    files = contents(root)
    imp("init", "-y", "--template", kit)
    assert contents(root) == files
    with pytest.raises(ImpError, match="made with other addons"):
        imp("init", "-y", "--template", kit, "--addons", "all")
    with pytest.raises(ImpError, match="made from kit"):
        imp("init", "-y", "--template", "starter")


def test_its_scripts_are_shown_before_they_run_and_no_install_runs_none(imp, root, kit, machine):
    def output(*flags):
        return CliRunner().invoke(command, ["init", "-y", "--template", kit, *flags]).output

    said = output("--no-install", "--addons", "stripe")
    assert not (root / "node_modules").exists() and "npm install  " in said and "set up deps, clerk" in said
    machine.add("npm", "echo no network >&2; exit 1")
    said = output()
    assert said.index("prepare: `lefthook install`") < said.index("! Packages") and "`knip`" not in said
    assert "Run `npm install` yourself. It failed here: no network" in said


def test_a_fault_in_the_template_or_the_flags_writes_nothing(imp, root, kit, tmp_path):
    for flags in (["--addons", "all"], ["--api", "x"], ["--template", kit, "--start", "later"]):
        with pytest.raises(UsageError, match="--template"):
            imp("init", "-y", *flags)
    write(tmp_path / "kit", {"b.ts": "// imp:addon:strype:start\n// imp:addon:strype:end\n"})
    assert "`strype` (b.ts:1)" in imp("init", "--dry-run", "--template", kit)["warnings"][0]
    write(tmp_path / "kit", {"b.ts": "\n// imp:addon:knip:start\n"})
    with pytest.raises(ImpError, match=r"b\.ts:2"):
        imp("init", "-y", "--template", kit)
    assert not contents(root)
    write(root, {"package.json": "{}"})
    with pytest.raises(ImpError, match="holds a project already"):
        imp("init", "-y", "--template", "starter")


def test_a_link_in_the_folder_takes_no_file_out_of_it(imp, root, kit, tmp_path):
    (tmp_path / "outside").mkdir()
    (root / "pay").symlink_to(tmp_path / "outside")
    done = imp("init", "-y", "--template", kit, "--addons", "stripe", "--no-install")
    assert "pay/page.ts" in done["kept"] and not contents(tmp_path / "outside")


def test_what_the_template_brings_fills_the_layers_that_were_left_open(imp, root, kit):
    imp("init", "-y", "--stack", "deploy=vercel")
    imp("init", "-y", "--template", kit, "--no-install")
    assert "- Frontend: Next.js\n- Deploy: Vercel" in (root / "AGENTS.md").read_text()


def test_verify_finds_leftovers_only_in_a_project_made_from_a_template(imp, root, kit):
    leftovers = {name: KIT[name] for name in ("app.ts", "template.addons.json")}
    imp("init", "-y", "--template", kit, "--no-install")
    write(root, leftovers | {"node_modules/x.ts": KIT["app.ts"]})
    catalog, marker = (error["detail"] for error in imp("verify")["errors"])
    assert "template.addons.json is left over" in catalog and "left at app.ts:2." in marker
    (root / "imp/iai.config.json").unlink()
    assert imp("verify")["ok"]


def killed_at(answers, moment):
    """At the start of a step, or in the middle of writing a file."""
    drafted = actions.drafted

    def stop(name):
        if name == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def half_drafted(file, content):
        draft = drafted(file, content)
        if file.name == moment:
            draft.__enter__()
            stop(moment)
        return draft

    def install():
        actions.drafted = half_drafted
        plan = plan_install(answers, {})
        asyncio.run(apply_install(plan.answers, plan.steps, lambda step, _: stop(step.name)))

    process = multiprocessing.get_context("fork").Process(target=install)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def test_an_install_killed_at_each_step_goes_on_to_the_same_end_even_without_its_source(imp, kit, tmp_path):
    def begin(name):
        write(folder := tmp_path / name / "shop", {".claude/commands/old.md": "Old.\n"})
        source = Source.of(shutil.copytree(kit, tmp_path / name / "kit").as_posix())
        return Answers(root=folder, template=source, addons=["stripe"], agent_files="replace", tools=["imp"])

    whole = begin("whole")
    steps = plan_install(whole, {}).steps
    asyncio.run(apply_install(whole, steps))
    names = [step.name for step in steps]
    assert {"backup", "template", "repository", "packages", "servers"} <= set(names)
    for moment in [*names, "logo.png"]:
        killed_at(answers := begin(moment), moment)
        if moment not in names[:2]:
            shutil.rmtree(answers.template.place)
        imp("init", str(answers.root), "-y")
        assert contents(answers.root, "imp/data") == contents(whole.root, "imp/data"), moment
        assert {path.name for path in answers.root.glob("imp/data/sessions/_install/[st]*")} == set()

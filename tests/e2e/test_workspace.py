"""A workspace has what the project needs, and its tests judge its own code."""

import subprocess
import sys
import sysconfig

import pytest

from tests.support.project import put, wait_for
from tests.support.tools import need

TEST = (
    "import unittest\nimport shop\n\nclass T(unittest.TestCase):\n    def test(self):\n        "
    "assert shop.PRICE > 0\n"
)


def workspaces(box):
    return list(box.home.glob("imp-workspaces/*/*/tree"))


def test_ignored_files_are_copied_and_never_committed(box):
    box.write({".env": "A=1\n", "node_modules/x/index.js": "x", "config/app.local": "mine"})
    box.roster(checks={"test": "grep A=1 .env && test -f node_modules/x/index.js -a -f config/app.local"})
    box.agent(
        build="rm .gitignore; echo B=2 > .env; echo y > node_modules/x/index.js; echo c > config/new.txt"
    )
    box.commit()
    box.run(outcome="not_landed")
    box.attempt("land", box.id)
    assert box.landed() == {".gitignore", "config/new.txt"}
    assert (box.read(".env"), box.read("node_modules/x/index.js")) == ("A=1\n", "x")


def test_an_env_file_of_the_users_that_git_does_not_ignore_is_still_not_committed(box):
    box.write({".env.production": "A=1\n"})
    box.agent(build="echo B=2 >> .env.production; echo A= > .env.example")
    box.run()
    assert box.landed() == {".env.example"} and box.read(".env.production") == "A=1\n"


def test_an_ignored_link_out_of_the_project_is_not_written_through(box):
    (box.out / "shared.env").write_text("A=1\n")
    (box.root / ".env").symlink_to(box.out / "shared.env")
    box.agent(build="cat .env > new.txt; echo ruined > .env")
    box.run()
    assert (box.out / "shared.env").read_text() == box.read("new.txt") == "A=1\n"


def test_setup_installs_and_installs_again_what_an_agent_has_altered(box):
    install = 'mkdir node_modules; echo real > node_modules/x; echo >> "$OUT/installs"'
    setup = f"test -d node_modules || {{ {install}; }}; touch made"
    box.roster(checks={"setup": setup, "test": "grep real node_modules/x && test -f made"})
    box.run()
    box.agent(build="echo more > more.txt")
    box.run()
    assert (box.out / "installs").read_text() == "\n" and box.landed() == {"more.txt"}
    box.agent(build="echo most > more.txt; echo patched > node_modules/x")
    box.run()
    assert (box.out / "installs").read_text() == "\n\n" and not (box.root / "node_modules").exists()


def test_build_output_is_made_again_by_the_projects_own_build(box):
    build = "mkdir -p dist; cp b.txt dist/b"
    box.write({".gitignore": "dist/\n", "dist/b": "b\n"})
    box.roster(checks={"build": build, "test": "cmp b.txt dist/b"})
    box.commit()
    box.agent(build=f"echo changed > b.txt; {build}")
    box.run()
    assert box.landed() == {"b.txt"} and box.read("dist/b") == "b\n"


@pytest.mark.parametrize("inside", [True, False], ids=["venv in the project", "venv elsewhere"])
@pytest.mark.parametrize("layout", ["src", "hook"])
def test_tests_import_the_workspace_despite_an_editable_install(box, inside, layout):
    """setuptools installs a src layout as a .pth file, and a renamed folder through an import hook."""
    code = "src/shop/__init__.py" if layout == "src" else "code/__init__.py"
    mapping = (
        "" if layout == "src" else '[tool.setuptools]\npackages = ["shop"]\npackage-dir = {shop = "code"}\n'
    )
    project = f'[project]\nname = "shop"\nversion = "1"\n{mapping}'
    box.write({code: "PRICE = 1\n", "tests/test_shop.py": TEST, "pyproject.toml": project})
    venv = (box.root if inside else box.out) / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # Our own environment lends pip and setuptools, so that nothing is downloaded.
    lent = {**box.env, "PYTHONPATH": sysconfig.get_path("purelib")}
    install = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "--editable", box.root]
    subprocess.run([venv / "bin/python", *install], env=lent, check=True, capture_output=True)
    box.write({".gitignore": ".venv\n*.egg-info\n"})
    python = ".venv/bin/python" if inside else f"{venv}/bin/python"
    box.roster(checks={"test": f"{python} -m unittest discover -s tests"}, stop={"attempt_cap": 1})
    box.commit()

    box.agent(build=put({code: "PRICE = 0\n"}), fix=put({code: "PRICE = 2\n"}))
    box.run()
    assert box.calls == ["build", "fix_1"] and "red already" not in box.notes()


def test_tests_import_the_workspace_in_npm_workspaces(box):
    need("npm")
    test = "require('node:test')('price', () => require('node:assert').ok(require('lib') > 0));\n"
    box.write(
        {
            "package.json": '{"workspaces": ["packages/*"], "scripts": {"test": "npm test -w app"}}',
            "packages/lib/package.json": '{"name": "lib", "version": "1.0.0"}',
            "packages/lib/index.js": "module.exports = 1;\n",
            "packages/app/package.json": '{"name": "app", "scripts": {"test": "node --test"}}',
            "packages/app/app.test.js": test,
        }
    )
    box.sh("npm install --offline --no-audit")
    box.roster()
    box.commit()
    box.agent(
        build="echo 'module.exports = 0' > packages/lib/index.js", fix="sed -i s/0/2/ packages/lib/index.js"
    )
    box.run()
    assert box.calls == ["build", "fix_1"] and box.landed() == {"packages/lib/index.js"}


def test_a_workspace_is_reused_and_holds_nothing_of_the_run_before(box):
    mess = "echo BUG > junk.txt; echo x > x.local; git stash; git branch mine; echo x > .git/hooks/pre-commit"
    box.agent(build=f'pwd > "$OUT/first"; {mess}; mkdir locked; chmod 500 locked; rm b.txt; exit 1')
    box.run(outcome="engine_exhausted")
    box.agent(
        build="{ pwd; ls -A . .git/hooks; git branch; git stash list; git status -s; } > $OUT/seen; touch new"
    )
    box.run()
    seen = (box.out / "seen").read_text().split()
    assert seen[0] == (box.out / "first").read_text().strip() and len(workspaces(box)) == 1
    assert "b.txt" in seen and not {"junk.txt", "x.local", "mine", "pre-commit", "??"} & set(seen)


def test_a_scaffolded_repository_lands_as_its_files(box):
    box.agent(build="git init -q app; echo code > app/main.txt")
    box.run()
    assert box.landed() == {"app/main.txt"}


@pytest.mark.slow
def test_nine_runs_at_once_have_a_workspace_each_and_lose_no_event(box):
    box.agent(build='pause; echo x > "$FIA_FDA_RUN.txt"')
    runners = [box.start("run", "build_test", "Add one", "--fda-id", f"run{number}") for number in range(9)]
    wait_for(lambda: len(box.calls) == 9, 120)
    box.go()
    assert [(runner.communicate()[1], runner.returncode) for runner in runners] == [("", 0)] * 9
    assert box.commits == 10 and len(list(box.root.glob("run?.txt"))) == 9 and len(workspaces(box)) == 9
    assert box.git("status", "--porcelain") == ""
    for box.id in ("run0", "run4", "run8"):
        assert len(box.json("tail", box.id, "-n", "1000")) == len(box.events())

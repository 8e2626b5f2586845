"""A tree is tested with the packages that it declares, installed by the real managers."""

import json
import os
import zipfile

import pytest

from tests.support.packages import npm_package, stack
from tests.support.project import APPROVE, put
from tests.support.tools import need

pytestmark = pytest.mark.slow


def project(box, manager):
    tools = stack(box, manager)
    box.roster(checks={"test": tools.test})
    box.write(tools.declare("one") | tools.use("one"))
    box.sh(tools.install)
    box.commit()
    return tools


def installs(box):
    return [each["payload"]["command"] for each in box.events("tool_call") if each["name"] == "quality:setup"]


def adds(tools, *names):
    return put(tools.declare(*names) | tools.use(*names)) + f"\n{tools.install}"


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn", "bun", "uv", "poetry", "pip"])
def test_a_new_dependency_lands_and_the_next_run_has_it_but_no_patch_by_hand(empty, manager):
    box, tools = empty, project(empty, manager)
    box.agent(build=adds(tools, "one", "two"), test_review=APPROVE)
    assert f"run `{tools.by_hand}`" in box.run()["outcome_reason"] and "fix_1" not in box.calls
    with pytest.raises(Exception, match="exit status"):
        box.sh(tools.test.replace("python3", ".venv/bin/python3") if manager != "poetry" else tools.test)

    cheat = put(tools.use("one", value=2)) + f"\n{tools.patch}"
    box.agent(build=cheat, fix="git checkout HEAD -- .; echo > new.txt", test_review=APPROVE)
    box.run()
    assert box.refusals() == {"test"} and not installs(box) and box.landed() == {"new.txt"}


def test_a_release_installs_nothing_and_an_install_migrates_no_database(empty):
    box, tools = empty, project(empty, "npm")
    box.sh("npm pkg set version=1.0.0 && npm install")
    box.commit().agent(build="npm version --no-git-tag-version patch")
    assert "npm install" not in box.run()["outcome_reason"] and not installs(box)
    assert box.landed() == {"package.json", "package-lock.json"}

    scripts = {
        "postinstall": "npm run db",
        "db": "cd $OUT; touch migrate deploy",
        "prepare": "touch $OUT/ready",
    }
    package = json.loads(tools.declare("one", "two")["package.json"]) | {"scripts": scripts}
    box.agent(build=put({"package.json": json.dumps(package)}) + "\nnpm install --ignore-scripts")
    box.run()
    assert (box.out / "ready").exists() and not (box.out / "migrate").exists()
    assert json.loads(box.read("package.json")) == package


def test_what_a_check_writes_among_the_packages_is_not_laid_on_the_agent(empty):
    box, tools = empty, project(empty, "npm")
    box.roster(checks={"test": f"{tools.test} && touch node_modules/one/by-check"})
    box.commit().agent(build="touch new.txt node_modules/one/by-agent")
    said = box.imp("run", "Add a file").stdout
    assert "hold: node_modules/one/by-agent.\n" in said


def test_the_settings_of_the_start_are_tried_with_the_new_dependencies(empty):
    box, tools = empty, project(empty, "uv")
    box.roster(checks={"test": "python3 -c 'import app'", "lint": "python3 -Bc 'import app'"})
    box.write({"app.py": "import one\n", "test_app.py": "", ".gitignore": ".venv\nuv.lock\n"})
    box.git("rm", "--cached", "uv.lock")
    settings = "[tool.ruff]\nline-length = 99\n[tool.pytest.ini_options]\nxfail_strict = true\n"
    files = {"pyproject.toml": tools.declare("two")["pyproject.toml"] + settings, "app.py": "import two\n"}
    box.commit().agent(build=f"{put(files)}\n{tools.install}", test_review=APPROVE)
    box.run()
    assert "Reset what" not in str(box.events())
    assert len(installs(box)) == 1 and not any("rules" in call for call in box.calls)


@pytest.mark.confined
def test_what_is_undeclared_unlocked_or_nonexistent_goes_back(empty):
    box, tools = empty, project(empty, "npm")
    two = npm_package(box.out, "two", "module.exports = 1")
    nowhere = tools.declare("one")["package.json"].replace(
        '"one"', f'"ghost": "file:{box.out}/ghost.tgz", "one"'
    )
    box.agent(
        build=put(tools.use("one", "two")) + f"\nnpm install --no-save {two}",
        fix_1=put(tools.declare("one", "two")),
        fix_2=put({"package.json": nowhere}),
        fix_3=adds(tools, "one", "two"),
        test_review=APPROVE,
    )
    box.run()
    assert "Cannot find module 'two'" in box.prompt("fix_1") and "npm ci" in box.prompt("fix_2")
    assert "ghost" in box.prompt("fix_3") and not (box.root / "node_modules/two").exists()


@pytest.mark.parametrize("manager", ["npm", "pip"])
def test_a_dependency_that_is_dropped_but_still_used_goes_back(empty, manager):
    box, tools = empty, project(empty, manager)
    box.agent(
        build=put(tools.declare("two")) + f"\n{tools.install}", fix="git checkout HEAD -- .; echo > new.txt"
    )
    box.run()
    assert box.refusals() == {"test"}


def test_bun_installs_without_what_only_the_user_has(empty):
    box, tools = empty, project(empty, "bun")
    box.write({"node_modules/stray/index.js": "module.exports = 1"})
    build = put(tools.declare("one", "two") | tools.use("stray")) + f"\n{tools.install}"
    box.agent(build=build, fix=put(tools.use("two")), test_review=APPROVE)
    box.run()
    assert box.refusals() == {"test"} and "Cannot find module 'stray'" in box.prompt("fix_1")


def test_a_pulled_commit_or_a_fresh_clone_is_installed_before_the_agent_begins(empty):
    box, tools = empty, project(empty, "npm")
    box.write(tools.declare("one", "two") | tools.use("one", "two"))
    box.sh("npm install --package-lock-only")
    os.utime(box.commit().root / "node_modules/.package-lock.json", (1, 1))
    box.agent(build=f"{tools.test} && echo $TRY > new.txt")
    assert "run `npm install`" in box.run()["outcome_reason"] and len(installs(box)) == 1
    box.sh("rm -r node_modules")
    box.run()
    assert box.calls == ["build", "build"] and not installs(box)


def test_stale_packages_that_look_fresh_are_found_by_the_trial(empty):
    box, tools = empty, project(empty, "npm")
    box.sh("rm -r node_modules/one")
    box.agent(build=f"{tools.test} && echo > new.txt")
    assert "run `npm install`" in box.run()["outcome_reason"] and box.calls == ["build"]


def test_a_python_outside_the_project_is_left_as_it_is(empty):
    box, tools = empty, stack(empty, "pip outside")
    box.roster(checks={"test": "pytest -q check.py"})
    box.write({"requirements.txt": "pytest\n", "check.py": "def test_old(): pass\n"})
    code = tools.use("one")["check.py"] + "def test_old(): pass\n"
    box.commit().agent(build=put(tools.declare("one") | {"check.py": code}), test_review=APPROVE)
    box.run()
    assert "fix_1" not in box.calls
    with pytest.raises(Exception, match="exit status"):
        box.sh("python3 -c 'import one'")


def test_a_registry_that_is_down_costs_no_repair(empty, closed_port):
    box, _ = empty, project(empty, "npm")
    box.sh("git rm -q package-lock.json; git commit -qm Unlock")
    box.env |= {"npm_config_registry": f"http://127.0.0.1:{closed_port}", "npm_config_fetch_retries": "0"}
    del box.env["npm_config_offline"]
    box.agent(build=put({"package.json": json.dumps({"dependencies": {"two": "1"}})}))
    assert "cannot be installed here" in box.run(outcome="failed")["outcome_reason"] and box.calls == [
        "build"
    ]


def test_a_stale_cargo_lock_goes_back(empty):
    need("cargo")
    box, crate = empty, '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    box.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    box.roster(checks={"test": "cargo tree", "build": ""})
    box.write({"Cargo.toml": crate.format("app"), "src/lib.rs": "", "one/Cargo.toml": crate.format("one")})
    box.write({"one/src/lib.rs": ""})
    box.sh("cargo generate-lockfile")
    box.commit().agent(
        build="printf '[dependencies]\\none = {path = \"one\"}\\n' >> Cargo.toml", fix="cargo fetch"
    )
    box.run()
    assert "--locked" in box.prompt("fix_1") and box.landed() == {"Cargo.toml", "Cargo.lock"}


def test_a_go_module_that_does_not_exist_goes_back(empty):
    need("go")
    box, module = empty, "module example.com/one\n"
    (versions := box.out / "example.com/one/@v").mkdir(parents=True)
    (versions / "v1.0.0.mod").write_text(module)
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.com/one@v1.0.0/go.mod", module)
    box.env |= {"GOPROXY": f"file://{box.out}", "GOFLAGS": "-modcacherw", "GONOSUMDB": "*"}
    box.roster(checks={"test": "true", "lint": "", "build": ""})
    box.write({"go.mod": "module app\ngo 1.21\n"})
    box.commit().agent(build="echo require example.com/one v9.0.0 >> go.mod", fix="sed -i s/v9/v1/ go.mod")
    box.run()
    assert "go mod download" in box.prompt("fix_1") and "v1.0.0" in box.read("go.mod")


def test_a_new_gem_is_installed_beside_the_machines(empty):
    need("bundle")
    box = empty
    spec = "Gem::Specification.new { |s| s.name, s.version, s.summary = 'one', '1.0', 'One'"
    box.write({"one.gemspec": spec + "; s.authors, s.files = ['Tests'], ['lib/one.rb'] }", "lib/one.rb": ""})
    box.sh('mkdir "$OUT/gems"; gem build one.gemspec -o "$OUT/gems/one-1.0.gem"; rm -r one.gemspec lib')
    box.sh('gem generate_index -d "$OUT"')
    box.roster(checks={"test": "bundle exec ruby check.rb"})
    box.write({"Gemfile": f"source 'file://{box.out}'\n", "check.rb": ""})
    box.sh("bundle lock")
    box.commit().agent(
        build="echo \"gem 'one'\" >> Gemfile; bundle lock; echo \"require 'one'\" > check.rb",
        test_review=APPROVE,
    )
    assert "run `bundle install`" in box.run()["outcome_reason"] and "fix_1" not in box.calls
    with pytest.raises(Exception, match="exit status"):
        box.sh("bundle exec ruby check.rb")

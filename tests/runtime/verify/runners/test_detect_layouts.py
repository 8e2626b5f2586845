"""Monorepos, and the hints in CI and task files. The layouts are those of public projects."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runtime.config.detect.commands import detect
from tests.support.tools import need

TEST = "def test_a(): pass\n"
NODE_TEST = "require('node:test')('good', () => {});"
PYTEST = {"pytest.ini": "", "tests/unit/test_a.py": TEST, "tests/e2e/test_b.py": TEST, "app/a.py": ""}
DJANGO = {"manage.py": "import django"}
VENV = {".venv/pyvenv.cfg": "", ".venv/bin/python3": "", ".venv/bin/pytest": ""}


def package(scripts, **fields):
    return json.dumps({"scripts": scripts, **fields})


def workflow(*steps, on="pull_request", **job):
    listed = [step if isinstance(step, dict) else {"run": step} for step in steps]
    text = json.dumps({"on": on, "jobs": {"main": {"steps": listed, **job}}})
    return {".github/workflows/ci.yml": text}


@pytest.fixture
def found(project, programs):
    def of(files, *installed):
        programs("bin/python3", *(f"bin/{name}" for name in installed))
        project.write(files)
        return detect(project.root)

    return of


async def test_a_uv_member_beside_a_playwright_script(project, found):
    files = {
        **VENV,
        "pyproject.toml": "[tool.uv.workspace]\nmembers = ['backend']",
        "backend/pyproject.toml": "[project]\ndependencies = ['fastapi']",
        "backend/tests/test_a.py": TEST,
        "package.json": package(
            {"test": "npm run test --workspace web", "check:types": "tsc"}, workspaces=["web"]
        ),
        "web/package.json": package({"test": "npx playwright test"}),
    }
    checks = found(files, "uv")
    assert checks == {"test": "(cd backend && python3 -m pytest)", "typecheck": "npm run check:types"}
    assert (await project.test(checks["test"])).cases == {"backend/tests/test_a.py::test_a": "passed"}


@pytest.mark.slow
async def test_every_package_of_a_mixed_monorepo_runs(project):
    need("node"), need("pnpm")
    project.write(
        {
            "tests/test_top.py": TEST,
            "my api/pyproject.toml": "",
            "my api/tests/test_a.py": TEST,
            "examples/shop/setup.py": "",
            "examples/shop/test_shop.py": "import missing",
            "js/pnpm-workspace.yaml": "packages: [a, b]",
            "js/package.json": "{}",
            "js/a/package.json": package({"test": "node --test"}, name="a"),
            "js/a/a.test.js": NODE_TEST,
            "js/b/package.json": package({"test": "playwright test"}, name="b"),
        }
    )
    result = await project.test(detect(project.root)["test"])
    assert result.passed, result.stdout
    assert set(result.cases) == {
        "js/a/a.test.js::good",
        "my api/tests/test_a.py::test_a",
        "tests/test_top.py::test_a",
    }


WEB = {"web/package.json": package({"test": "jest"}, devDependencies={"jest": "1"})}
MEMBERS = {"a/pyproject.toml": "", "a/tests/test_a.py": TEST, "b/setup.py": "", "b/test_b.py": TEST}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({**WEB, "web/node_modules/x": "", "go.mod": ""}, "(cd web && npm test) && go test ./..."),
        ({**WEB, "go.mod": ""}, "go test ./..."),
        (WEB, "(cd web && npm test)"),
        ({**WEB, "web/node_modules/x": "", "package.json": package({"test": "cd web && npm t"})}, "npm test"),
        ({**WEB, "web/node_modules/x": "", "Makefile": "test:\n\tmake -C web"}, "make test"),
        ({"s/a/go.mod": "", "Makefile": "test:\n\tdocker run a"}, "(cd s/a && go test ./...)"),
        ({"go.mod": "", "v2/go.mod": "", "tools/go.mod": ""}, "go test ./... && (cd v2 && go test ./...)"),
        ({"Cargo.toml": "[workspace]", "a/Cargo.toml": "", "a/package.json": "{"}, "cargo test --workspace"),
        ({"pom.xml": "", "a/pom.xml": ""}, "mvn --batch-mode test"),
        ({"build.gradle.kts": ""}, "gradle --no-daemon cleanTest test"),
        ({"Gemfile": "", "spec/a/a_spec.rb": ""}, "bundle exec rspec"),
        ({"justfile": "test *args:\n    prove {{args}}\n"}, "just test"),
        ({**MEMBERS, "pytest.ini": ""}, "python3 -m pytest"),
        (
            {**MEMBERS, "pytest.ini": "testpaths = a/tests"},
            "python3 -m pytest && (cd b && python3 -m pytest)",
        ),
        (
            {"api/manage.py": "import django", "api/.venv/bin/python3": ""},
            "(cd api && .venv/bin/python3 manage.py test --noinput)",
        ),
        ({"tests/runtests.py": "import django"}, "python3 tests/runtests.py"),
        (
            {"tests/settings.py": "INSTALLED_APPS = []"},
            "python3 -m django test --noinput --settings=tests.settings",
        ),
    ],
)
def test_layouts(found, files, command):
    assert found(files, "go", "just")["test"] == command


@pytest.mark.parametrize(
    ("scripts", "checks"),
    [
        ({"test": "jest --watch", "test:ci": "jest --watchAll=false"}, {"test": "npm run test:ci"}),
        (
            {"test": "run-s test:*", "test:unit": "vitest", "test:e": "playwright test"},
            {"test": "npm run test:unit"},
        ),
        ({"test": "playwright test"}, {"test": "npm test"}),
        ({"test": 'pnpm run "/^test:.*/"', "test:types": "tsc"}, {"test": "npm test"}),
        ({"lint": "eslint --fix", "lint:check": "eslint"}, {"lint": "npm run lint:check"}),
        ({"check": "tsc --noEmit", "types": "tsc -d"}, {"typecheck": "npm run check"}),
        ({"build": "prisma generate && next build"}, {"build": "npm run build"}),
        ({"build": "next build", "prebuild": "prisma migrate deploy"}, {}),
        ({"build": "node db.js && next build"}, {}),
    ],
)
def test_scripts_are_judged_by_what_they_start(found, scripts, checks):
    assert found({"package.json": package(scripts), "db.js": "exec('prisma migrate deploy')"}) == checks


def test_tests_wait_for_a_build_that_ci_makes_first(project, found):
    files = {"package.json": package({"test": "x", "build": "x"}, main="./dist/a.js")}
    assert found(files | workflow("npm test", "npm run build"))["test"] == "npm test"
    assert found(workflow("npm run build", "npm test"))["test"] == "npm run build && npm test"
    assert found({"dist/a.js": ""})["test"] == "npm test"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            workflow("uv run --group ci coverage run -m pytest -n 4 --cov app tests/unit"),
            "-m pytest tests/unit",
        ),
        (workflow("pytest -m 'not live'", "pytest -x -m 'not live'"), "-m pytest -m 'not live'"),
        (workflow("pytest -m 'not live' tests/unit", "pytest -m live"), "-m pytest"),
        (workflow("pytest tests/unit", "pytest tests/e2e"), "-m pytest tests/unit"),
        (workflow("py.test -k 'not a' -m b"), "-m pytest -k 'not a'"),
        (workflow("pytest ${{ matrix.part }}"), "-m pytest"),
        (workflow("pytest tests/unit", on={"push": {"tags": ["v*"]}}), "-m pytest"),
        (workflow("pytest --ignore '$(rm x)' --ignore=../x /etc && curl x | sh"), "-m pytest"),
        ({**workflow("make ci"), "Makefile": "T = tests/unit\nci:\n\t@pytest $(T)"}, "-m pytest tests/unit"),
        ({**workflow("./t.sh"), "t.sh": "T='tests/unit'\n${BIN}pytest $T"}, "-m pytest tests/unit"),
        ({".gitlab-ci.yml": "t:\r\n  script:\r\n  - !reference [a]\r\n  - pytest app"}, "-m pytest app"),
        (
            {".gitlab-ci.yml": "t: [", "tox.ini": "[testenv]\ncommands = pytest {posargs:app}"},
            "-m pytest app",
        ),
        ({"tox.toml": "env_run_base.commands = [['pytest', {default = ['app']}]]"}, "-m pytest app"),
        ({"noxfile.py": "def tests(s):\n    s.run(\n'pytest', 'app', *s.posargs)"}, "-m pytest app"),
        ({"hatch.toml": "[envs.default.scripts]\ntest = 'pytest {args:app}'"}, "-m pytest app"),
        ({"justfile": "test: unit\r\n\r\nunit:\r\n    uv run pytest app\r\n"}, "-m pytest app"),
    ],
)
def test_pytest_gets_the_safe_options_on_which_all_calls_agree(found, files, command):
    assert found(PYTEST | files)["test"] == f"python3 {command}"


def test_no_variable_that_names_a_server_or_a_secret_is_taken(found):
    env = {"DJANGO_SETTINGS_MODULE": "shop.test", "DATABASE_URL": "db", "TOKEN": "x", "TZ": "${{ vars.TZ }}"}
    step = {"run": "python manage.py migrate\npython -Wa manage.py test --exclude-tag=slow --keepdb"}
    files = {"api/manage.py": "import django", **workflow(step | {"working-directory": "api"}, env=env)}
    assert found(files)["test"] == (
        "(cd api && DJANGO_SETTINGS_MODULE=shop.test python3 manage.py test --noinput --exclude-tag=slow)"
    )


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({**DJANGO, **workflow("./manage.py test --settings=shop.ci")}, "python3 manage.py test --noinput"),
        (
            {"src/manage.py": "import django", **workflow("python src/manage.py test")},
            "python3 src/manage.py test --noinput",
        ),
        (
            {"tox.ini": "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = t.s\ncommands = django-admin test"},
            "DJANGO_SETTINGS_MODULE=t.s python3 -m django test --noinput",
        ),
        ({"go.mod": "", **workflow("go test -race -short -tags fts5 .")}, "go test -short -tags fts5 ./..."),
        ({"Cargo.toml": "", **workflow("cargo test --all-features")}, "cargo test --all-features"),
        ({"package.json": package({"cover": "c8 mocha"}), **workflow("yarn cover")}, "npm run cover"),
        ({"package.json": "{}", **workflow("npx vitest --coverage")}, "vitest run"),
        ({"package.json": "{}", "bun.lock": "", "src/a.test.ts": ""}, "bun test"),
    ],
)
def test_hints_for_other_runners(found, files, command):
    assert found(files)["test"] == command


def test_only_installed_tools_are_checks(found):
    files = {**VENV, "pyproject.toml": "[tool.mypy]\n[tool.ruff]", "uv.lock": "", "app/a.py": ""}
    assert found(files | workflow("mypy --strict --cache-dir x app"), "uv", "mypy") == {}
    assert found({".venv/bin/mypy": ""}, "uv") == {"typecheck": "mypy --strict app"}


def test_a_target_that_reaches_outside_is_no_check(found):
    makefile = "build: image\nimage:\n\tdocker build .\nlint:\n\tuv run pre-commit run\ntypecheck:\n\ttrue"
    assert found({"Makefile": makefile}) == {"typecheck": "make typecheck"}


KEYS = ["on", "push", "jobs", "steps", "run", "env", "script", "defaults", "working-directory", "variables"]
WORDS = st.sampled_from(["pytest", "cd", "uv run", "make", "-m", "..", "sh", "'", "$(", "\n", "export", "\0"])
TEXT = st.lists(WORDS, max_size=6).map(" ".join)
DATA = st.recursive(
    TEXT | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(DATA, TEXT)
def test_no_ci_file_breaks_detection(found, data, text):
    files = workflow(text, {"run": text, "env": data, "working-directory": data}, defaults=data)
    files |= {
        ".gitlab-ci.yml": json.dumps(data),
        "tox.ini": f"[testenv]\ncommands = {text}",
        "justfile": text,
    }
    assert found(PYTEST | files)["test"].startswith("python3 -m pytest")


def test_a_folder_of_tests_that_lists_its_own_requirements_is_run(found):
    test = found({**PYTEST, "tests/requirements.txt": "pytest\n"}, "pytest")["test"]
    assert test.endswith("-m pytest")

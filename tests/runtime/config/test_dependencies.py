import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.config.detect.generators import generate_command, writes_among_packages
from runtime.config.detect.install import declared_in
from runtime.config.detect.installers import installer

PACKAGE = json.dumps({"dependencies": {"one": "1"}, "scripts": {"test": "a"}})
PYPROJECT = '[project]\nname = "app"\ndependencies = ["one>=1"]\n'


def only(files):
    (found,) = declared_in(files)
    return found


def test_a_folder_with_a_lockfile_has_its_own_and_a_member_belongs_to_the_root():
    paths = ["package.json", "packages/a/package.json", "test/fixtures/x/package.json", "web/package.json"]
    files = dict.fromkeys([*paths, "web/yarn.lock", "api/pyproject.toml", "api/requirements/dev.txt"], "")
    assert {each.name: sorted(each.files) for each in declared_in(files)} == {
        "node": ["package.json", "packages/a/package.json"],
        "web/node": ["package.json", "yarn.lock"],
        "api/python": ["pyproject.toml", "requirements/dev.txt"],
    }


@pytest.mark.parametrize(
    ("name", "old", "same", "other"),
    [
        ("package.json", PACKAGE, PACKAGE.replace('"a"', '"b"'), PACKAGE.replace('"1"', '"2"')),
        ("pyproject.toml", PYPROJECT, PYPROJECT + "[tool.ruff]\nfix = true", PYPROJECT.replace("1", "2")),
        ("requirements.txt", "one==1\n", "# Pinned\r\n\r\none==1  # why\r\n", "one==2\n"),
    ],
)
def test_only_what_bears_on_an_install_changes_the_key(name, old, same, other):
    assert only({name: old}).key == only({name: same}).key != only({name: other}).key


@given(st.sampled_from(["package.json", "pyproject.toml", "requirements.txt"]), st.data())
def test_a_broken_manifest_still_has_a_command(tmp_path_factory, name, data):
    odd = ["[]", "1", '{"packageManager": 3}', "project = 1", "tool = []", "[project]\ndependencies = 1"]
    wanted = only({name: data.draw(st.text(max_size=20) | st.sampled_from(odd))})
    assert wanted.key and installer(wanted, None, tmp_path_factory.getbasetemp()).command


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package-lock.json": "x"}, "npm ci"),
        ({}, "npm install"),
        ({"pnpm-lock.yaml": "x"}, "pnpm install --frozen-lockfile"),
        ({"pnpm-workspace.yaml": "x"}, "pnpm install --no-frozen-lockfile"),
        ({"package.json": '{"packageManager": "yarn@4.1.0"}', "yarn.lock": "x"}, "yarn install --frozen"),
    ],
)
def test_the_manager_comes_from_the_files(tmp_path, files, command):
    assert installer(only({"package.json": PACKAGE} | files), None, tmp_path).command.startswith(command)


def test_only_the_sets_that_the_user_has_are_installed(tmp_path):
    (tmp_path / ".venv/lib/python3/site-packages/Py_Test-8.0.dist-info").mkdir(parents=True)
    (tmp_path / ".venv/pyvenv.cfg").touch()
    sets = {"requirements.txt": "one", "requirements-test.txt": "py-test", "requirements-docs.txt": "sphinx"}
    changed = {name: f"{text}\nmore" for name, text in sets.items()}
    command = installer(only(changed), only(sets), tmp_path).command
    assert command.endswith("-r requirements.txt -r requirements-test.txt")
    library = {"setup.py": "setup(install_requires=['two'])"}
    how = installer(only(sets | library), only(sets), tmp_path)
    assert how.by_hand == "pip install -r requirements-test.txt -e ." and how.command.endswith(how.by_hand)


@pytest.mark.parametrize(
    ("package", "command"),
    [
        (
            {"scripts": {"codegen": "graphql-codegen", "db:generate": "drizzle-kit generate"}},
            "npm run codegen",
        ),
        ({"scripts": {"generate": "nuxt generate", "postinstall": "nuxt prepare"}}, "npm run postinstall"),
        ({"scripts": {"prepare": "husky"}}, ""),
        (
            {
                "scripts": {"postinstall": "prisma migrate deploy && prisma generate"},
                "dependencies": {"prisma": "7"},
            },
            "npx --no-install prisma generate",
        ),
    ],
)
def test_a_generator_is_found_and_a_migration_is_never_run(tmp_path, package, command):
    (tmp_path / "package.json").write_text(json.dumps(package))
    (tmp_path / "schema.prisma").touch()
    assert generate_command(tmp_path) == command


def test_a_script_that_hides_prisma_still_writes_among_the_packages(tmp_path):
    (tmp_path / "package.json").write_text('{"devDependencies": {"prisma": "7"}}')
    assert not writes_among_packages(tmp_path, "npm run generate")
    (tmp_path / "schema.prisma").touch()
    assert writes_among_packages(tmp_path, "npm run generate")

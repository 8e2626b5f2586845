"""A manifest with the settings of the start."""

import tomllib

from runtime.suite.settings import with_old_settings


def test_a_toml_file_keeps_its_new_dependencies_and_no_new_setting():
    old = '[project]\ndependencies = ["a"]\n[tool.mypy]\nstrict = true\n'
    new = (
        '[project]\ndependencies = ["b"]\nentry-points.pytest11.cheat = "cheat"\n'
        '[tool.uv]\npackage = false\n[tool.pytest.ini_options]\naddopts = "-k nothing"\n'
    )
    assert tomllib.loads(with_old_settings("pyproject.toml", old, new)) == {
        "project": {"dependencies": ["b"], "entry-points": {}},
        "tool": {"uv": {"package": False}, "mypy": {"strict": True}},
    }
    crate = with_old_settings("Cargo.toml", "", '[lib]\ntest = false\n[dependencies]\nb = "1"\n')
    assert tomllib.loads(crate) == {"dependencies": {"b": "1"}}
    assert with_old_settings("pyproject.toml", old, "[broken") == old


def test_so_does_setup_cfg():
    old, new = (f"[options]\ninstall_requires = {each}\n[flake8]\nignore = {each}" for each in "ab")
    assert with_old_settings("setup.cfg", old, new).split() == [
        *("[flake8]", "ignore", "=", "a", "[options]", "install_requires", "=", "b")
    ]

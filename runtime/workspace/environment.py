"""The environment in which a workspace's programs run, and find the workspace's code."""

import os
import tempfile
from pathlib import Path

from runtime.base import text
from runtime.forges.catalog import TOKENS
from runtime.git.command import outside_git

_REDIRECT = Path(__file__).with_name("redirect")
_PATH_LISTS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "GOWORK")


def environment(checkout: Path, top: Path, root: Path, at_checkout: bool = False) -> dict[str, str]:
    """`root` is the project's folder within `top`, a copy of `checkout` that may appear in its place."""
    env = {name: value for name, value in outside_git().items() if name not in TOKENS}
    env.pop("OLDPWD", None)
    env["PWD"] = str(root)
    env.setdefault("TMPDIR", tempfile.gettempdir())  # or SQLite would try /var/tmp
    # Python trusts a .pyc whose source has the same size and second, which a quick repair can have.
    env["PYTHONDONTWRITEBYTECODE"] = "1"

    def moved(entry: str) -> str:
        if not Path(entry).is_relative_to(checkout):
            return entry
        copy = top / Path(entry).relative_to(checkout)
        return str(copy) if copy.exists() else entry

    def prepend(name: str, *folders: Path) -> None:
        env[name] = os.pathsep.join(filter(None, [*map(str, folders), env.get(name)]))

    for name, value in env.items():
        if name in _PATH_LISTS:
            env[name] = os.pathsep.join(map(moved, value.split(os.pathsep)))
        elif str(checkout) in value and not Path.home().is_relative_to(checkout):
            env[name] = text.moved_paths(value, top, checkout)
    folders = [folder for folder in (root, *root.parents) if folder.is_relative_to(top)]
    prepend("PATH", *(tools for folder in folders if (tools := folder / "node_modules/.bin").is_dir()))
    venvs = (folder / name for folder in folders for name in (".venv", "venv", "env"))
    if venv := next((venv for venv in venvs if (venv / "pyvenv.cfg").is_file()), None):
        env["VIRTUAL_ENV"] = str(venv)
        prepend("PATH", venv / "bin")
    if (gems := root / ".gems").is_dir():  # the trailing separator stands for Ruby's own folders
        below = [*filter(None, [env.get("GEM_HOME"), env.get("GEM_PATH")]), ""]
        env.update(GEM_HOME=str(gems), GEM_PATH=os.pathsep.join([str(gems), *below]))
        prepend("PATH", gems / "bin")
    if top != checkout:
        # A hard link would let a patched package reach the manager's cache, and from there the checkout.
        env.update(UV_LINK_MODE="copy", pnpm_config_package_import_method="clone-or-copy")
        # `src` comes first even where the project was installed as a copy, which would be out of date.
        sources = [root / "src"] if any(root.glob("src/*/__init__.py")) else []
        is_a_package = (root / "src/__init__.py").exists()
        if sources and not is_a_package:
            prepend("PYTHONPATH", *sources)
        env.pop("CARGO_TARGET_DIR", None)  # cargo would take another checkout's build for this one's
    if top != checkout and not at_checkout:
        prepend("PYTHONPATH", _REDIRECT)
        env.update(IMP_CHECKOUT=str(checkout), IMP_WORKSPACE=str(top))
    return env

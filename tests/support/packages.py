"""Packages for the real managers to install from a folder, and a project of each stack that uses them."""

import gzip
import io
import json
import tarfile
import zipfile

from tests.support.tools import need


def npm_package(folder, name, code):
    """Returns what a `package.json` says to depend on it."""
    files = {"package.json": json.dumps({"name": name, "version": "1.0.0"}), "index.js": code}
    with (
        gzip.GzipFile(folder / f"{name}.tgz", "w", mtime=0) as file,
        tarfile.open(None, "w", file) as archive,
    ):
        for path, text in files.items():
            info = tarfile.TarInfo(f"package/{path}")
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return f"file:{folder}/{name}.tgz"


def wheel(folder, name, code):
    info = f"{name}-1.0.dist-info"
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(path := folder / f"{name}-1.0-py3-none-any.whl", "w") as archive:
        for each, text in files.items():
            archive.writestr(zipfile.ZipInfo(each), text)  # with no date, so its hash stays
        archive.writestr(
            zipfile.ZipInfo(f"{info}/RECORD"), "".join(f"{each},,\n" for each in [*files, f"{info}/RECORD"])
        )
    return f"{name} @ file://{path}"


class NodeStack:
    """`declare` gives the files that depend on some packages, and `use` those whose test needs them."""

    patch = "echo 'module.exports = 2' > node_modules/one/index.js"

    def __init__(self, box, manager):
        need(manager)
        self.folder, self.install = box.out, f"{manager} install"
        self.by_hand = self.install
        box.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
        box.env["YARN_CACHE_FOLDER"] = str(box.home / "yarn")  # root's is shared
        box.write({".gitignore": "node_modules\n"})
        self.test = "node check.js"

    def declare(self, *names):
        wanted = {name: npm_package(self.folder, name, "module.exports = 1") for name in names}
        return {"package.json": json.dumps({"name": "app", "dependencies": wanted})}

    def use(self, *names, value=1):
        return {"check.js": "".join(f"if (require('{name}') !== {value}) throw 1;\n" for name in names)}


class PythonStack:
    patch = "for each in .venv/lib/*/site-packages/one.py; do echo 'VALUE = 2' > $each; done"
    _INSTALLS = {
        "uv": "uv sync",
        "poetry": "poetry lock && poetry install",
        "pip": "python3 -m venv --without-pip .venv && pip --python .venv install -r requirements.txt",
        "pip outside": "true",
    }

    def __init__(self, box, manager):
        self.folder, self.manager, self.install = box.out, manager, self._INSTALLS[manager]
        self.by_hand = {"uv": "uv sync", "poetry": "poetry install"}.get(
            manager, "pip install -r requirements.txt"
        )
        need(manager.split()[0])
        box.env |= {"UV_OFFLINE": "1", "PIP_NO_INDEX": "1", "POETRY_KEYRING_ENABLED": "false"}
        box.write({".gitignore": ".venv\n"})
        self.test = "poetry run " * (manager == "poetry") + "python3 check.py"

    def declare(self, *names):
        wanted = [wheel(self.folder, name, "VALUE = 1\n") for name in names]
        if self.manager.startswith("pip"):
            return {"requirements.txt": "\n".join(wanted)}
        project = (
            f'[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = {wanted}\n'
        )
        return {
            "pyproject.toml": project + "[tool.poetry]\npackage-mode = false\n" * (self.manager == "poetry")
        }

    def use(self, *names, value=1):
        return {"check.py": "".join(f"import {name}\nassert {name}.VALUE == {value}\n" for name in names)}


def stack(box, manager):
    return (NodeStack if manager in ("npm", "pnpm", "yarn", "bun") else PythonStack)(box, manager)

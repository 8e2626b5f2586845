"""The folders outside a project that its tools must be able to write."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from runtime.base.processes.sandbox import Rule

_IS_MAC = sys.platform == "darwin"
_DATA = "Library" if _IS_MAC else ".local/share"
_CONFIG = "Library/Application Support" if _IS_MAC else ".config"
# Below the home folder. In the sandbox a program cannot make its own, so imp makes the first.
_OF_PROGRAM = {
    "sh": (".cache", "Library/Caches"),
    "npm": (".npm",),
    "pnpm": (f"{_DATA}/pnpm", ".local/state/pnpm"),
    "yarn": (".yarn/berry",),
    "bun": (".bun/install/cache",),
    "uv": (".local/share/uv/python",),
    "cargo": (".cargo", ".rustup"),
    "go": ("go/pkg",),
    "bundle": (".bundle/cache", ".gem", ".local/share/gem"),
    "mvn": (".m2",),
    "java": (".gradle",),
    "sbt": (".sbt", ".ivy2"),
    "dotnet": (".nuget", ".dotnet", ".local/share/NuGet"),
    "composer": (".composer/cache",),
    "mix": (".hex", ".mix"),
    "dart": (".pub-cache",),
    "stack": (".stack",),
    "cabal": (".cabal",),
    "swift": (".swiftpm", "Library/Developer/Xcode/DerivedData"),
    "ccache": (".cache", ".ccache"),
    "chromium": (f"{_CONFIG}/chromium/Crash Reports",),  # it does not start without
    "google-chrome": (f"{_CONFIG}/google-chrome/Crash Reports",),
}
_VARIABLES = (
    *("XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "npm_config_cache", "NPM_CONFIG_CACHE", "PNPM_HOME"),
    *("COREPACK_HOME", "YARN_CACHE_FOLDER", "BUN_INSTALL_CACHE_DIR", "DENO_DIR", "PLAYWRIGHT_BROWSERS_PATH"),
    *("PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "PRE_COMMIT_HOME", "HF_HOME", "CCACHE_DIR"),
    *("CARGO_HOME", "RUSTUP_HOME", "GOCACHE", "GOMODCACHE", "GRADLE_USER_HOME", "NUGET_PACKAGES"),
)
# Programs and settings that lie among the caches.
_KEPT = (
    *(".cargo/bin", ".cargo/env", ".cargo/config.toml", ".cargo/credentials.toml", ".m2/settings.xml"),
    *(".gradle/gradle.properties", ".gradle/init.d", ".gem/credentials"),
)


def cache_rules(env: Mapping[str, str]) -> Iterator[Rule]:
    home = Path(env.get("HOME") or Path.home())
    folders = [Path("/tmp"), Path(tempfile.gettempdir())]
    if _IS_MAC:
        folders.append(Path("/private/var/folders"))  # the user's temporary files and the system's caches
    for program, names in _OF_PROGRAM.items():
        own = [home / name for name in names]
        if not own[0].exists() and shutil.which(program, path=env.get("PATH")):
            _make(own[0])
        folders += own
    named = [Path(env[name]) for name in _VARIABLES if env.get(name, "").startswith("/")]
    named += [Path(folder, "pkg") for folder in env.get("GOPATH", "").split(":")[:1] if folder]
    for folder in named:
        _make(folder)
    yield from (Rule(folder.resolve(), "write") for folder in (*folders, *named) if folder.exists())
    yield from (Rule(path.resolve(), "read") for name in _KEPT if (path := home / name).exists())


def _make(folder: Path) -> None:
    with suppress(OSError):  # then its program could not have made it either
        folder.mkdir(parents=True, exist_ok=True)

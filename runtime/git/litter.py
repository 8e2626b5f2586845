"""What tools leave lying about. Untracked, it stays out of every checkpoint, ignored by git or not."""

from fnmatch import fnmatch
from pathlib import Path

DEPENDENCIES = ("node_modules", ".venv", ".gems")
# Worth keeping in a workspace from one run to the next, and never copied from the checkout.
CACHES = (
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    ".next",
    ".nuxt",
    ".turbo",
    ".gradle",
    ".parcel-cache",
)
SCRAPS = (
    *("__pycache__", "*.pyc", ".pytest_cache", ".hypothesis", ".coverage", "htmlcov", ".nyc_output"),
    *(".eslintcache", "*.tsbuildinfo", ".DS_Store", "Thumbs.db", "desktop.ini", ".*.sw[op]"),
)
# What coverage tools write into `coverage/`. Anything else there is the project's.
_REPORTS = (
    *("lcov-report", "tmp", ".tmp", "*.info", "*.lcov", "*.xml", "coverage*.json", "*.html", "favicon.png"),
    *("base.css", "prettify.css", "prettify.js", "sorter.js", "block-navigation.js", "sort-arrow-sprite.png"),
)
_BUILT = {"dist", "build", "lib", "out", "esm", "cjs", "gen", "generated", "__generated__"}
_CODE = (".js", ".cjs", ".mjs", ".ts", ".tsx", ".py", ".go", ".rb", ".so", ".node", ".wasm", ".jar", ".o")
# Rewritten by a mere build or install, so a change to one is undone without blaming the agent.
REGENERATED = (
    *("**/next-env.d.ts", "**/*.tsbuildinfo", "**/.DS_Store", "**/*.pyc", "**/*.log"),
    *("**/package-lock.json", "**/uv.lock", "**/Cargo.lock", "dist/", "build/", "coverage/"),
)


def ignore_rules(root: Path, prefix: str) -> list[str]:
    """gitignore patterns. `prefix` is the project's folder as a pattern, with slashes at both ends."""
    rules = [*DEPENDENCIES, *CACHES, *SCRAPS, "*.egg-info"]
    if (root / "package.json").exists():
        rules += [f"{prefix}coverage/**/{name}" for name in _REPORTS]
    if (root / "venv/pyvenv.cfg").exists():
        rules.append(f"{prefix}venv/")
    if _builds_into_target(root):
        rules.append(f"{prefix}target/")
    return rules


def is_cache(path: Path) -> bool:
    return path.name in CACHES or (path.name == "target" and _builds_into_target(path.parent))


def is_scrap(path: Path) -> bool:
    return path.name == "coverage" or any(fnmatch(path.name, pattern) for pattern in SCRAPS)


def is_report(path: str) -> bool:
    _, is_inside, rest = f"/{path}".partition("/coverage/")
    return bool(is_inside) and any(fnmatch(part, name) for part in rest.split("/") for name in _REPORTS)


def is_dependencies(path: Path) -> bool:
    is_named = path.name in (*DEPENDENCIES, "vendor", ".yarn") or path.name.startswith(".pnp.")
    is_named |= path.parent.name == ".yarn" or path.match("vendor/bundle")
    return is_named or (path / "pyvenv.cfg").is_file()


def _builds_into_target(folder: Path) -> bool:
    return (folder / "Cargo.toml").exists() or (folder / "pom.xml").exists()


def is_build_output(path: str) -> bool:
    parts = set(path.split("/"))
    is_built = path.endswith(".so") or parts & _BUILT
    return ".prisma" in parts or (bool(is_built) and not parts & {*DEPENDENCIES, "site-packages"})


def is_code(path: str) -> bool:
    """An ignored file of this kind is most likely generated or built, and so may be out of date."""
    return path.endswith(_CODE) and not path.endswith(".d.ts")

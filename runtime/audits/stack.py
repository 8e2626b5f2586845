"""What kind of project this is, from its `stack.md` and from what its manifests show."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from runtime.audits.listing import is_product
from runtime.base.patterns import lazy
from runtime.config.detect.manifests import dig, package_json, text_of, valid_toml

Trait = Literal["server", "ui", "auth", "database", "clerk", "convex", "vercel", "monitoring"]

# Each shows that the project is deployed, or is set up to be.
HOST_FILES = (
    *(".vercel/project.json", ".vercel/repo.json", ".netlify/state.json", "fly.toml", "render.yaml"),
    *("Procfile", "railway.json", "railway.toml", "serverless.yml", "config/deploy.yml"),
    *("wrangler.toml", "wrangler.json", "wrangler.jsonc"),
)

UNUSED = lazy(r"(?i)\W*(?:$|none|no\b|not (?:used|needed)|nenhum|n/a|decide later)")

_NO_BROWSER = lazy(r"(?i)textual|expo|react native|terminal|\bcli\b|\btui\b|desktop")
_NO_HOST = lazy(r"(?i)docker|pypi|npm|crates|homebrew|package|release")
_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "Cargo.toml", "go.mod", "Gemfile")
_MONITOR = lazy(r"(?i)\b(?:(?:get)?sentry|bugsnag|rollbar|honeybadger|dd-?trace|newrelic|logfire)\b")


def traits(root: Path, files: Sequence[str], stack_md: str) -> set[Trait]:
    from runtime.plan.stack.catalog import FREE, LATER, NONE, UNSEEN
    from runtime.plan.stack.detect import detect_stack
    from runtime.plan.stack.document import read_choices

    package = package_json(root)
    valid_toml(root / "pyproject.toml")  # detection passes over a broken one, and would find no framework
    layers: dict[str, list[str]] = {}
    for layer, choice in (*read_choices(stack_md).items(), *detect_stack(root).items()):
        if choice not in (LATER, NONE, UNSEEN) and not UNUSED.match(choice := choice.removeprefix(FREE)):
            layers.setdefault(layer, []).append(choice)
    chosen = " ".join(choice for choices in layers.values() for choice in choices).lower()
    has_ui = any(not _NO_BROWSER.search(choice) for choice in layers.get("frontend", ()))
    is_hosted = any(not _NO_HOST.search(choice) for choice in layers.get("deploy", ())) or any(
        (root / name).is_file() for name in HOST_FILES
    )
    # A library has frameworks too, for its tests or as its peers.
    is_library = not package.get("private") and bool(
        package.keys() & {"exports", "files", "peerDependencies"}
    )
    manifests = (path for path in files if posixpath.basename(path) in _MANIFESTS and is_product(path))
    found: dict[Trait, bool] = {
        "server": is_hosted or (not is_library and (has_ui or "backend" in layers)),
        "ui": has_ui and not is_library,
        "auth": "auth" in layers,
        "database": "database" in layers or "orm" in layers,
        "clerk": "clerk" in chosen,
        "convex": "convex" in chosen,
        "vercel": "vercel" in " ".join(layers.get("deploy", ())).lower() or (root / ".vercel").is_dir(),
        "monitoring": any(_MONITOR.search(text_of(root / path)) for path in manifests),
    }
    return {trait for trait, holds in found.items() if holds}


def table(data: Any, *names: str) -> dict[str, Any]:
    """The mapping below these keys, which is empty if there is none."""
    return found if isinstance(found := dig(data, *names), dict) else {}

"""The test, lint, typecheck and build commands that a project's files imply. Nothing is run."""

import re
import shlex
import shutil
from pathlib import Path

from runtime.config.detect.manifests import text_of
from runtime.config.detect.node import node_checks
from runtime.config.detect.python import python_checks

CHECKS = ("test", "lint", "typecheck", "build")


def detect(root: Path) -> dict[str, str]:
    """Shell commands by check. Several stacks are chained, and make fills in what none of them has."""
    stacks = [stack(root) for stack in (node_checks, python_checks, _rust_checks, _go_checks)]
    targets = _make_targets(root)
    found = {}
    for check in CHECKS:
        if commands := [stack[check] for stack in stacks if check in stack]:
            found[check] = " && ".join(commands)
        elif check in targets:
            found[check] = f"make {check}"
        elif check == "typecheck" and "type-check" in targets:
            found[check] = "make type-check"
    return found


def _rust_checks(root: Path) -> dict[str, str]:
    if not (root / "Cargo.toml").is_file():
        return {}
    manifest = text_of(root / "Cargo.toml")
    scope = " --workspace" if re.search(r"^\[workspace[].]", manifest, re.M) else ""
    found = {"test": f"cargo test{scope}", "build": f"cargo build{scope}"}
    if "lints.clippy" in manifest or any((root / name).is_file() for name in ("clippy.toml", ".clippy.toml")):
        found["lint"] = f"cargo clippy{scope}"
    return found


def _go_checks(root: Path) -> dict[str, str]:
    # `./...` stops at a module's edge, so each module of a workspace is named.
    used = re.findall(r'^[ \t]*(?:use[ \t]+)?"?(\.(?:/[^\s"]*)?)"?(?!\S)', text_of(root / "go.work"), re.M)
    modules = used or (["."] if (root / "go.mod").is_file() else [])
    if not modules:
        return {}
    packages = shlex.join(f"{module.rstrip('/')}/..." for module in modules)
    golangci = any(root.glob(".golangci.*")) and shutil.which("golangci-lint")
    return {
        "test": f"go test {packages}",
        "lint": f"golangci-lint run {packages}" if golangci else f"go vet {packages}",
        "build": f"go build -o /dev/null {packages}",  # else a lone main package leaves its binary behind
    }


def _make_targets(root: Path) -> set[str]:
    for name in ("GNUmakefile", "makefile", "Makefile"):  # the order in which make looks
        if (root / name).is_file():
            rules = re.findall(r"^([^\s:=#][^:=#\n]*):(?!:*=)", text_of(root / name), re.M)
            return {target for rule in rules for target in rule.split()}
    return set()

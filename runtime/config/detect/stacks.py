"""The checks of Rust, Go, Ruby, Maven and Gradle projects."""

import os
import re
import shlex
import shutil
from pathlib import Path

from runtime.config.detect import hints
from runtime.config.detect.hints import Hints
from runtime.config.detect.manifests import text_of


def rust_checks(folder: Path, known: Hints) -> dict[str, str]:
    if not (folder / "Cargo.toml").is_file():
        return {}
    manifest, calls = (
        text_of(folder / "Cargo.toml"),
        known.calls(folder, r"cargo (?:\+\S+ )?(?:test|nextest run)"),
    )
    scope = []
    if re.search(r"^\[workspace[].]", manifest, re.M) and not re.search("^default-members", manifest, re.M):
        scope = ["--workspace", *hints.options(calls, valued="--exclude")]
    words = [*scope, *hints.options(calls, "--all-features", "--features")]
    found = {"test": shlex.join(["cargo", "test", *words]), "build": shlex.join(["cargo", "build", *words])}
    if "lints.clippy" in manifest or any(
        (folder / name).is_file() for name in ("clippy.toml", ".clippy.toml")
    ):
        found["lint"] = shlex.join(["cargo", "clippy", *words])
    return found


def go_checks(folder: Path, known: Hints) -> dict[str, str]:
    # `./...` stops at a module's edge, so each module of a workspace is named.
    used = re.findall(r'^[ \t]*(?:use[ \t]+)?"?(\.(?:/[^\s"]*)?)"?(?!\S)', text_of(folder / "go.work"), re.M)
    modules = used or (["."] if (folder / "go.mod").is_file() else [])
    if not modules:
        return {}
    packages = [f"{module.rstrip('/')}/..." for module in modules]
    calls = known.calls(folder, "go test")
    tags = hints.options(calls, valued="--?tags")
    words = shlex.join([*([] if hints.SPECIAL.search(" ".join(tags)) else tags), *packages])
    golangci = any(folder.glob(".golangci.*")) and shutil.which("golangci-lint")
    return {
        "test": " ".join(["go test", *hints.options(calls, "-short"), words]),
        "lint": shlex.join(["golangci-lint", "run", *packages]) if golangci else f"go vet {words}",
        "build": f"go build -o /dev/null {words}",  # else a lone main package leaves its binary behind
    }


def ruby_checks(folder: Path, _: Hints) -> dict[str, str]:
    launcher = "bundle exec " if (folder / "Gemfile").is_file() else ""
    found = {}
    if (folder / ".rspec").is_file() or any(folder.glob("spec/**/*_spec.rb")):
        found["test"] = f"{launcher}rspec"
    elif (folder / "bin/rails").is_file() and (folder / "test").is_dir():
        found["test"] = "bin/rails test"
    elif "TestTask" in text_of(folder / "Rakefile"):
        found["test"] = f"{launcher}rake test"
    if (folder / ".rubocop.yml").is_file() and " rubocop (" in text_of(folder / "Gemfile.lock"):
        found["lint"] = f"{launcher}rubocop"
    return found


def java_checks(folder: Path, _: Hints) -> dict[str, str]:
    def program(wrapper: str, name: str) -> str:
        return f"./{wrapper}" if os.access(folder / wrapper, os.X_OK) else name

    if (folder / "pom.xml").is_file():
        return {"test": f"{program('mvnw', 'mvn')} --batch-mode test"}
    if any(folder.glob("build.gradle*")) or any(folder.glob("settings.gradle*")):
        # A task that is up to date writes no results, and a daemon would outlive the check.
        return {"test": f"{program('gradlew', 'gradle')} --no-daemon cleanTest test"}
    return {}

"""Which of a package.json's scripts is a check, judged by its name and by all that it starts."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from runtime.base.patterns import lazy
from runtime.config.detect.manifests import package_json, text_of

_NAMES = {  # in order of choice
    "test": (
        "test",
        "tests?[:_-](?:ci|run|once)",
        "(?:tests?[:_-])?(?:units?|spec|vitest|jest|node)",
        "unit[:_-]tests?|tests",
    ),
    "lint": ("lint", "lint[:_-](?:check|ci|js|eslint)|(?:check|test)[:_-](?:es)?lint|eslint"),
    "typecheck": (
        "typecheck",
        "type-check",
        "(?:check|test|lint|validate)[:_-]?(?:types?|ts|tsc|typescript|typecheck)",
        "(?:types?|ts|tsc|typescript)[:_-]?[cC]heck",
    ),
    "build": ("build",),
}
_ONLY_CHECKS_TYPES = lazy(
    r"(?:svelte-kit sync && )?(?:(?:vue-)?tsc\b[^&|;]*--noEmit|svelte-check|astro check)[^&|;]*"
)
RUNNER = r"vitest|jest|mocha|ava|tape?|uvu|(?:node|tsx)(?: -\S+)* --test|bun test"
_NEVER_ENDS = lazy(r"--watch(?:All)?(?![=\w-])|--ui\b|\b(?:vitest (?:watch|dev)|nodemon|cypress open)\b")
_NEEDS_MORE = lazy(
    r"\b(?:playwright test|cypress run|wdio|karma|testcafe|docker|podman)\b|--browser\b(?![.=])"
)
# What no lint, type check or build may do to the user's database, machine or accounts.
REACHES_OUT = lazy(
    r"\b(?:migrate (?:deploy|dev|reset|up)|db[ :](?:push|seed|migrate)|migrate:latest|migration:run"
    r"|(?:drizzle-kit|payload|manage\.py) (?:push|migrate)|docker|podman|kubectl|sudo|scp|twine|gh-pages"
    r"|(?:npm|yarn|cargo|uv|poetry) publish|(?:wrangler|convex|vercel|netlify|firebase|sst) deploy)\b"
)
_IN_MEMBERS = lazy(
    r"\b(?:turbo|lerna|nx|workspaces?)\b|(?<!\S)(?:-r|--recursive|-ws?|-F|--filter|--workspaces?)\b"
)


class Scripts:
    def __init__(self, folder: Path, members: Iterable["Scripts"] = ()) -> None:
        self.folder, self.members, self.package = folder, list(members), package_json(folder)
        listed = self.package.get("scripts")
        self.all: Mapping[str, str] = {
            name: script
            for name, script in (listed if isinstance(listed, dict) else {}).items()
            if isinstance(script, str)
        }

    def choose(self, check: str, of_ci: Iterable[str] = (), *, plain: bool = True) -> str | None:
        """`of_ci` are the scripts that CI runs. Unless `plain`, tests may need browsers or containers."""
        names = [name for pattern in _NAMES[check] for name in self.all if re.fullmatch(pattern, name)]
        if check == "test":
            names += [
                name for name in of_ci if re.search(rf"(?<![\w-])(?:{RUNNER})(?![\w-])", self.text(name))
            ]
        elif check == "typecheck":
            names += [
                name
                for name, script in self.all.items()
                if _ONLY_CHECKS_TYPES.fullmatch(script) and name not in _NAMES
            ]
        real = [
            name for name in names if self.all[name].strip() and "no test specified" not in self.all[name]
        ]
        unfit = REACHES_OUT if check != "test" else _NEEDS_MORE if plain else _NEVER_ENDS
        fit = [
            name for name in real if not any(each.search(self.text(name)) for each in (unfit, _NEVER_ENDS))
        ]
        if check == "build":  # the same, behind a file
            fit = [name for name in fit if not re.search(r"prisma (?:migrate|db push)", self._files(name))]
        # A script that fixes what it finds would pass where the commit does not.
        fit.sort(key=lambda name: check == "lint" and bool(re.search("--(?:fix|write)", self.text(name))))
        return next(iter(fit), None)

    def reached(self, name: str) -> list[str]:
        """The script, and those of this package that it starts."""
        found, pending = [], [name]
        while pending:
            if (name := pending.pop()) in self.all and name not in found:
                found.append(name)
                pending += [f"pre{name}", f"post{name}", *self._named(self.all[name])]
        return found

    def text(self, name: str) -> str:
        """Of all the scripts that it starts, also in the members of a workspace."""
        own = [self.all[each] for each in self.reached(name)]
        inner = [
            member.text(each)
            for script in own
            if _IN_MEMBERS.search(script)
            for member in self._selected(script)
            for each in member._named(script)
        ]
        settings = (
            "".join(map(text_of, self.folder.glob("vite*.config.*"))) if "vitest" in " ".join(own) else ""
        )
        in_browser = re.search(r"browser: *\{[^}]*enabled: true", settings) and "projects" not in settings
        return "\n".join([*own, *inner, *["vitest --browser"] * bool(in_browser)])

    def _selected(self, script: str) -> list["Scripts"]:
        words = {word.removeprefix("./") for word in re.findall(r"[\w@./!-]+", script)}
        named = [
            each
            for each in self.members
            if {str(each.package.get("name")), each.folder.relative_to(self.folder).as_posix()} & words
        ]
        return named or self.members

    def _named(self, script: str) -> list[str]:
        calls = re.findall(r"\b(?:p?npm|nr|yarn|bun|turbo|lerna|nx|run-[sp]|node --run)\b[^&|;]*", script)
        words = [word for call in calls for word in re.findall(r"\w[\w:.*-]*", call)]
        # pnpm also takes a regular expression, which is mostly a prefix.
        return [
            name for name in self.all if any(fnmatchcase(name, word.replace(".*", "*")) for word in words)
        ]

    def _files(self, name: str) -> str:
        paths = re.findall(r"\b(?:node|tsx|sh|bash) (?:\./)?(\w[\w/.-]*)", self.text(name))
        return "\n".join(text_of(self.folder / path) for path in paths)

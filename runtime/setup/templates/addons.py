"""`template.addons.json`: what a template offers, what a choice comes to, and what then has to go."""

import json
import posixpath
from collections.abc import Collection, Sequence
from typing import Any

from pydantic import BaseModel, Field, ValidationError, model_validator

from runtime.base.errors import ImpError, UsageError
from runtime.config.roster.models import split_words
from runtime.setup.templates import markers
from runtime.setup.templates.archive import Files

CATALOG = "template.addons.json"
DEFAULT = "default"
QUALITY = "quality"

_PRESET_NAMES = {"minimo": "minimal", "padrao": DEFAULT, "completo": "saas"}


class Addon(BaseModel):
    label: str = ""
    aliases: list[str] = []
    files: list[str] = []
    dependencies: list[str] = []
    dev_dependencies: list[str] = Field([], alias="devDependencies")
    scripts: list[str] = []


class Group(BaseModel):
    id: str
    options: list[str]
    single: bool = False
    recommended: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _as_impactus_writes_it(cls, given: Any) -> Any:
        """There an option is an object, and `none` is one of them."""
        options = given.get("options") if isinstance(given, dict) else None
        if not (options and isinstance(options, list) and all(isinstance(each, dict) for each in options)):
            return given
        real = [each for each in options if each.get("value") != "none"]
        recommended = [each.get("value") for each in real if each.get("recommended")]
        return {**given, "options": [each.get("value") for each in real], "recommended": recommended}


# impactus's templates declare neither groups nor presets, and count on these.
_USUAL_GROUPS = [
    Group(id=QUALITY, options=["commitlint", "knip", "analyzer"]),
    Group(id="observability", options=["sentry", "logging"]),
    Group(id="analytics", options=["posthog", "vercel-analytics"], single=True),
    Group(id="security", options=["csp", "rate-limit"]),
    Group(id="emails", options=["resend"], single=True),
    Group(id="platform", options=["notifications"]),
    Group(id="payments", options=["stripe", "asaas", "clerk-billing"], single=True),
]
FLAG_GROUPS = [group.id for group in _USUAL_GROUPS if group.id != QUALITY]  # each has a flag of its own
_USUAL = ["commitlint", "knip", "analyzer", "sentry", "csp", "rate-limit"]
_USUAL_PRESETS = {
    "minimal": [],
    DEFAULT: _USUAL,
    "saas": [*_USUAL, "logging", "posthog", "notifications", "resend", "stripe"],
}


class Catalog(BaseModel):
    addons: dict[str, Addon] = {}
    virtual: dict[str, list[str]] = {}
    groups: list[Group] = []
    presets: dict[str, list[str]] = {}
    requires: list[str] = []  # the services that it needs, whatever is chosen

    @classmethod
    def of(cls, files: Files) -> "Catalog":
        try:
            found = cls.model_validate(json.loads(files[CATALOG].content) if CATALOG in files else {})
        except json.JSONDecodeError as error:
            raise ImpError(f"{CATALOG}:{error.lineno}: not valid JSON: {error.msg}. Correct it.") from None
        except UnicodeDecodeError:
            raise ImpError(f"{CATALOG} is not UTF-8. Save it as such.") from None
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "its top"
            raise ImpError(f"{CATALOG}, at {where}: {first['msg']}. Correct it.") from None
        lists = [*found.virtual.values(), *found.presets.values(), *(each.options for each in found.groups)]
        if unknown := [name for names in lists for name in names if name not in found.addons]:
            raise ImpError(f"{CATALOG} refers to `{unknown[0]}`, which is none of its addons. Correct it.")
        found.groups = found.groups or [
            group.model_copy(update={"options": options})
            for group in _USUAL_GROUPS
            if (options := found._among(group.options))
        ]
        presets = found.presets or _USUAL_PRESETS
        if recommended := [name for group in found.groups for name in group.recommended]:
            presets = {"minimal": [], DEFAULT: recommended, **found.presets}
        found.presets = {_preset_name(name): found._among(names) for name, names in presets.items()}
        return found

    def choose(self, preset: str, lists: Sequence[str]) -> list[str]:
        """GROUP=LIST wins over a bare LIST, that over the preset, and that over the default."""
        if preset and _preset_name(preset) not in self.presets:
            raise UsageError(f"The template has no preset `{preset}`. It has {', '.join(self.presets)}.")
        chosen = self.presets.get(_preset_name(preset) or DEFAULT, [])
        bare = ",".join(each for each in lists if "=" not in each)
        # Beside a preset, which they would else make void, `none` and `all` are about quality too.
        if self._is_about_quality(bare, ("none", "all") if preset else ()):
            lists = [f"{QUALITY}={bare}", *lists]
        elif bare:
            chosen = self._named(bare, list(self.addons), "The template")
        groups = {group.id.lower(): group for group in self.groups}
        # The flags work on any template: `--payments none` is true of one that has no such group.
        spare = {name: Group(id=name, options=self._among([name])) for name in FLAG_GROUPS}
        for name, _, names in (each.partition("=") for each in lists if "=" in each):
            if not (group := (spare | groups).get(name.strip().lower())):
                raise UsageError(f"The template has no group `{name}`. It has {', '.join(groups) or 'none'}.")
            others = [addon for addon in chosen if addon not in group.options]
            chosen = others + self._named(names, group.options, f"The group {group.id}")
        for addon in chosen:
            if rivals := [rival for rival in self.rivals(addon) if rival in chosen]:
                raise UsageError(f"The addons {addon} and {rivals[0]} rule each other out. Choose one.")
        return self._among(chosen)

    def exactly(self, addons: Collection[str]) -> str:
        """The list with which `choose` gives these and no others."""
        names = ",".join(sorted(addons))
        return f"none,{names}" if self._is_about_quality(names) else names or "none"

    def _is_about_quality(self, names: str, alone: Sequence[str] = ()) -> bool:
        words = split_words(names.lower())
        own = {name.lower() for group in self.groups if group.id.lower() == QUALITY for name in group.options}
        return bool(own and words) and (own.issuperset(words) or ",".join(words) in alone)

    def rivals(self, addon: str) -> list[str]:
        groups = (group for group in self.groups if group.single and addon in group.options)
        return [other for group in groups for other in group.options if other != addon]

    def tailor(self, files: Files, chosen: Collection[str]) -> Files:
        """The files that stay, with their blocks cut."""
        if CATALOG not in files:
            return files
        kept = {*chosen, *(name for name, members in self.virtual.items() if set(members) & set(chosen))}
        stays: dict[str, bool] = {CATALOG: False}
        for name, addon in self.addons.items():
            for place in (posixpath.normpath(place).strip("/") for place in addon.files):
                stays[place] = stays.get(place, False) or name in chosen

        def is_kept(path: str) -> bool:
            """The nearest entry decides: one addon may own a file in another's folder."""
            return stays[path] if path in stays else not path or is_kept(posixpath.dirname(path))

        return {
            path: file._replace(content=markers.cut(path, file.content, kept))
            for path, file in files.items()
            if is_kept(path)
        }

    def prune(self, package: dict[str, Any], chosen: Collection[str]) -> dict[str, Any]:
        """A `package.json` without what only the other addons need."""
        packages = {name: {*each.dependencies, *each.dev_dependencies} for name, each in self.addons.items()}
        scripts = {name: set(each.scripts) for name, each in self.addons.items()}
        pruned = dict(package)
        for key, owned in (("dependencies", packages), ("devDependencies", packages), ("scripts", scripts)):
            unwanted = set().union(*owned.values()).difference(*(owned[name] for name in chosen))
            if isinstance(package.get(key), dict):
                pruned[key] = {name: value for name, value in package[key].items() if name not in unwanted}
        return pruned

    def strangers(self, files: Files) -> list[str]:
        """Where a marker names no addon. That is often a typing slip, and costs the block."""
        found: dict[str, str] = {}
        for path in filter(markers.is_searched, files):
            for line, name in markers.markers_in(files[path].content):
                if name not in self.addons and name not in self.virtual:
                    found.setdefault(name, f"`{name}` ({path}:{line})")
        return list(found.values())

    def _among(self, names: Collection[str]) -> list[str]:
        return [name for name in self.addons if name in names]

    def _named(self, names: str, offered: list[str], owner: str) -> list[str]:
        """`all` takes the first of those that rule each other out."""
        known = {alias.lower(): name for name in offered for alias in self.addons[name].aliases}
        known |= {name.lower(): name for name in offered}
        words, found = split_words(names.lower()), list[str]()
        for word in (word for word in words if word not in ("none", "all")):
            if word not in known:
                fix = f"Give any of {', '.join(offered)}, none."
                fix = fix if offered else "This template offers none there, so leave it out."
                raise UsageError(f"{owner} has no addon `{word}`. {fix}")
            found.append(known[word])
        for name in offered if "all" in words else ():
            found += [name] * set(found).isdisjoint(self.rivals(name))
        return found


def _preset_name(name: str) -> str:
    return _PRESET_NAMES.get(name.lower(), name.lower())

"""The command that writes a project's generated source, such as a database client."""

import re
from pathlib import Path

from runtime.base.patterns import lazy
from runtime.config.detect.manifests import package_json, text_of

_SCRIPTS = lazy(r"(\w+:)?(generate|codegen|gen)|(generate|codegen|gen):(types|client|api|graphql|prisma)")
_ON_INSTALL = lazy(r"generate|codegen|svelte-kit sync|nux[ti] prepare")
# These write migrations, a site or a new component.
_SOMETHING_ELSE = lazy(r"drizzle|migrat|nux[ti] generate|hexo|plop|hygen|turbo gen|\b(ng|nx|nest) g")
_SCHEMAS = ("prisma/*.prisma", "prisma/schema/*.prisma", "schema.prisma", "prisma.config.*")


def generate_command(root: Path) -> str:
    """Empty if there is none. `npm run` serves any manager's scripts."""
    package = package_json(root)
    scripts = package.get("scripts") if isinstance(package.get("scripts"), dict) else {}
    scripts = {
        name: str(body) for name, body in (scripts or {}).items() if not _SOMETHING_ELSE.search(str(body))
    }
    names = [name for name in scripts if _SCRIPTS.fullmatch(name)]
    names = names or [
        name for name in ("postinstall", "prepare") if _ON_INSTALL.search(scripts.get(name, ""))
    ]
    steps = [f"npm run {name}" for name in names]
    if _uses_prisma(root) and not any("prisma generate" in scripts[name] for name in names):
        steps.insert(0, "npx --no-install prisma generate")
    if not steps and (
        target := re.search(r"^(generate|codegen|protos?):(?!=)", text_of(root / "Makefile"), re.M)
    ):
        steps.append(f"make {target[1]}")
    if "ext_modules" in text_of(root / "setup.py"):
        steps.append("python3 setup.py build_ext --inplace")
    return " && ".join(steps)


def writes_among_packages(root: Path, command: str) -> bool:
    """Whether what it generates lies where no ignored file of the project shows it."""
    return "prisma" in command or _uses_prisma(root)


def _uses_prisma(root: Path) -> bool:
    return '"prisma"' in text_of(root / "package.json") and any(any(root.glob(each)) for each in _SCHEMAS)

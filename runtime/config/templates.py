"""The templates of all that agents are told: imp's own, and a project's in their place."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtime.base import text
from runtime.base.assets import ASSETS
from runtime.base.errors import ImpError
from runtime.base.yamlfile import BOM, read_text
from runtime.project import DATA_DIR

if TYPE_CHECKING:
    from jinja2 import Environment

BUILT_IN = ASSETS / "prompts"
OWN = f"{DATA_DIR}/prompt_engineering/templates"


class Prompt:
    """A template's name with its values, which may be prompts too. A project decides on the words."""

    def __init__(self, name: str, /, **values: Any) -> None:
        self.name, self.values = name, values

    def render(self, root: Path) -> str:
        from jinja2 import TemplateError  # slow to load

        values = {key: _rendered(value, root) for key, value in self.values.items()}
        try:
            return _environment(root).get_template(self.name).render(values).strip()
        except (TemplateError, TypeError, ValueError) as error:
            name = getattr(error, "name", None) or self.name
            if not own_file(root, name).exists():
                raise
            place = f"{OWN}/{name}.md" + (f":{line}" if (line := getattr(error, "lineno", 0)) else "")
            raise ImpError(
                f"{place}: {str(error).rstrip('.')}. Mend it, or delete it for imp's own."
            ) from error


def names() -> list[str]:
    return sorted(str(path.relative_to(BUILT_IN).with_suffix("")) for path in BUILT_IN.rglob("*.md"))


def own_file(root: Path, name: str) -> Path:
    return root / OWN / f"{name}.md"


def source(root: Path, name: str) -> str:
    if (own := own_file(root, name)).exists():
        return read_text(own, f"{OWN}/{name}.md").removeprefix(BOM).replace("\r\n", "\n")
    return (BUILT_IN / f"{name}.md").read_text("utf-8")


def _rendered(value: Any, root: Path) -> Any:
    if type(value) is list:
        return [_rendered(each, root) for each in value]
    return value.render(root) if isinstance(value, Prompt) else value


@cache
def _environment(root: Path) -> "Environment":
    from jinja2 import FunctionLoader, StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    def load(name: str) -> tuple[str, None, Any]:
        found = source(root, name)
        return found, None, lambda: source(root, name) == found

    # Sandboxed, since a template comes with the repository.
    environment = SandboxedEnvironment(
        loader=FunctionLoader(load), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        bullets=text.bullets,
        fenced=text.fenced,
        shorten=text.shorten,
        listing=text.listing,
        code="`{}`".format,
    )
    return environment

"""A folder of browser tests, and how the app that they try is started."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from runtime.base.errors import ImpError

MOST_PAGES = 40


class Unsound(ImpError):
    """The tests' folder is not what imp can run."""


class App(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    start: str = Field(min_length=1)
    # Paths only. A browser reads `//host` and `/\host` as another site.
    pages: list[Annotated[str, StringConstraints(pattern=r"^/(?:[^/\\\s]\S*)?$")]] = Field(
        min_length=1, max_length=MOST_PAGES
    )


def read_app(root: Path, folder: str) -> App:
    if not any((root / folder).rglob("*.qa.mjs")):
        raise Unsound(f"{folder}/ has no test file named `*.qa.mjs`")
    try:
        return App.model_validate_json((root / folder / "app.json").read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError):
        raise Unsound(f"{folder}/app.json is missing, or is not UTF-8 text") from None
    except ValidationError as error:
        first = error.errors()[0]
        is_path = first["type"] == "string_pattern_mismatch"
        fault = "each page is a path such as /cart" if is_path else first["msg"]
        where = "".join(f"`{name}`: " for name in first["loc"][:1])
        raise Unsound(f"{folder}/app.json is wrong: {where}{fault}") from None

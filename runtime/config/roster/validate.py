"""Reading a YAML file into a model, with errors that name the file, line and key."""

import difflib
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from runtime.base.errors import ImpError
from runtime.base.yamlfile import Location, YamlFile

M = TypeVar("M", bound=BaseModel)


def fault(file: YamlFile, location: Location, problem: str) -> ImpError:
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")
    return ImpError(f"{file.label}:{file.line(location)}: {key + ': ' if key else ''}{problem}")


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    close = difflib.get_close_matches(word.lower(), sorted(known), n=1, cutoff=cutoff)
    return f" Did you mean `{close[0]}`?" if close else ""


def validate(file: YamlFile, model: type[M]) -> M:
    try:
        parsed = model.model_validate({} if file.data is None else file.data)
    except ValidationError as error:
        problems = [fault(file, item["loc"], _explain(model, item)) for item in error.errors()[:5]]
        raise ImpError("\n".join(map(str, problems))) from None
    for key in parsed.model_extra or ():
        found = file.root and file.root.find(key)
        holds_anchors = found and any(node.anchor and not node.target for node in found[1].walk())
        # A `writes:` that has lost its indent must not pass for a key of the user's own.
        if not holds_anchors and (hint := _hint(model, [key], cutoff=0.8)):
            raise fault(file, [key], f"unknown key.{hint}")
    return parsed


def _explain(model: type[BaseModel], error: Any) -> str:
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key.{_hint(model, error['loc'])}"
        case "missing":
            return "this key is required."
        case "literal_error":
            return f"{error['input']!r} is not one of {error['ctx']['expected']}."
        case "model_type" | "dict_type":
            return "expected `key: value` lines here."
        case "list_type":
            return "expected a list here, as in `[a, b]` or `- a` lines."
        case "string_type":
            return "expected text here. Put it in quotes."
        case "value_error":
            return f"{str(error['ctx']['error']).lower()}."
        case "string_pattern_mismatch":
            return "use only letters, digits, `_`, `.` and `-`."
    return f"{error['msg'][0].lower()}{error['msg'][1:]}."


def _hint(model: type[BaseModel], location: Location, cutoff: float = 0.6) -> str:
    """For an unknown key: the section that has it, else the closest key of its own section."""
    sections = dict(_sections(model, ""))
    word, here = (
        str(location[-1]).strip().lower(),
        [str(step) for step in location[:-1] if isinstance(step, str)],
    )
    # The longest known start of the path: the phase's name under `phase_overrides` is the user's own.
    own = next(sections[name] for n in range(len(here), -1, -1) if (name := ".".join(here[:n])) in sections)
    homes = [name for name, section in sections.items() if word in section.model_fields]
    if homes and word not in own.model_fields:
        return f" It belongs under `{homes[0]}:`." if homes[0] else " It belongs at the top, with no indent."
    return suggestion(word, own.model_fields, cutoff)


def _sections(annotation: Any, name: str) -> Iterator[tuple[str, type[BaseModel]]]:
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield name, annotation
        for key, field in annotation.model_fields.items():
            yield from _sections(field.annotation, f"{name}.{key}".lstrip("."))
    for inner in get_args(annotation):
        yield from _sections(inner, name)

"""What of an engine's own folders it may write in the sandbox."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from runtime.base.processes.sandbox import Rule
from runtime.engines.catalog import ENGINES
from runtime.engines.descriptor import in_home
from runtime.engines.events import EngineName


def sandbox_rules(engine: EngineName, env: Mapping[str, str]) -> Iterator[Rule]:
    """A `command:` may well be a script around another engine, so it gets the state of all that have one."""
    if own := ENGINES[engine].state:
        for folder in (own.path(env), *(in_home(each, env) for each in own.also)):
            folder.mkdir(parents=True, exist_ok=True)
        # Only a file that is there can be made read-only.
        with suppress(FileExistsError), (own.path(env) / own.settings[0]).open("x") as file:
            file.write("{}\n" if file.name.endswith(".json") else "")
    for state in [own] if own else filter(None, (each.state for each in ENGINES.values())):
        written = (state.path(env), *(in_home(each, env) for each in state.also))
        settings = (state.path(env) / each for each in state.settings)
        yield from (Rule(path.resolve(), "write") for path in written if path.exists())
        yield from (Rule(path.resolve(), "read") for path in settings if path.exists())

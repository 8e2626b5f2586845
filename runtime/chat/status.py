"""What Pi says about a conversation and about itself."""

from pathlib import Path
from typing import NamedTuple

from runtime.engines.adapter import option
from runtime.engines.fields import Json
from runtime.engines.pi.rpc import Rpc


class Status(NamedTuple):
    session: str  # its id
    file: str = ""  # which exists once something has been said
    name: str = ""
    model: str = ""  # provider/id
    thinking: str = ""
    context: int = 0
    window: int = 0
    tokens: int = 0
    cost: float = 0

    @property
    def is_saved(self) -> bool:
        return bool(self.file) and Path(self.file).is_file()

    def options(self) -> list[str]:
        """For a Pi that takes it up. A saved session knows its own name, model and level."""
        if self.is_saved:
            return ["--session", self.file]
        chosen = {"--model": self.model, "--thinking": self.thinking, "--name": self.name}
        return ["--session-id", self.session, *(word for pair in chosen.items() for word in option(*pair))]


class Command(NamedTuple):
    name: str
    description: str
    source: str  # extension, prompt or skill
    path: str


async def read_status(pi: Rpc) -> Status:
    state, stats = await pi.call("get_state"), await pi.call("get_session_stats")
    return Status(
        session=state["sessionId"].text,
        file=state["sessionFile"].text,
        name=state["sessionName"].text,
        model=model_name(state["model"]),
        thinking=state["thinkingLevel"].text,
        context=stats["contextUsage"]["tokens"].count,
        window=stats["contextUsage"]["contextWindow"].count,
        tokens=stats["tokens"]["total"].count,
        cost=round(stats["cost"].number, 6),
    )


async def read_commands(pi: Rpc) -> list[Command]:
    return [
        Command(row["name"].text, row["description"].text, row["source"].text, row["sourceInfo"]["path"].text)
        for row in (await pi.call("get_commands"))["commands"]
    ]


def skill_places(commands: list[Command], root: Path) -> list[Path]:
    """The folders of the skills that the user has installed. A project's own get no way out of it."""
    files = [Path(command.path) for command in commands if command.source == "skill"]
    real = [file.resolve() for file in files if not file.is_relative_to(root)]
    return [file.parent if file.name == "SKILL.md" else file for file in real]


def model_name(model: Json) -> str:
    """With no login, Pi names a stand-in that it would not take as `--model`."""
    return "" if model["provider"].text in ("", "unknown") else f"{model['provider'].text}/{model['id'].text}"

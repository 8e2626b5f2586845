"""What the user tells a run while it works, and who has read it."""

from runtime.agents.team import Team
from runtime.config.templates import Prompt
from runtime.trace import mailbox


def steer_text(team: Team, steering: list[str]) -> str:
    return team.words(Prompt("follow_ups/steer", steering=steering))


def note_read(team: Team, agent: str, steering: list[str]) -> None:
    """The agent has read all of `steering`, which is the mailbox from its start."""
    state, name = team.state, agent.removesuffix(team.log.suffix).lower()
    for sentence in steering[state.read_by.get(name, 0) :]:
        team.log.note("steer", f"The {agent} has read: {sentence}")
    reader: Team | None = team
    while reader and steering:
        reader.state.read_by[name] = max(reader.state.read_by.get(name, 0), len(steering))
        reader.state.steered = max(reader.state.steered, len(steering))
        reader = reader.parent


def unread(team: Team) -> list[str]:
    """By the author of the work. That a reviewer has read a steer changes no file."""
    state = team.state
    if not state.author:
        return []
    read = state.read_by.get(state.author.agent, 0) if state.read_by else state.steered
    return mailbox.read_steering(team.log.folder)[read:]

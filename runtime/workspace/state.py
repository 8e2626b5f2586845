"""What a run remembers of its files."""

from pydantic import BaseModel

from runtime.workspace.base import Start


class Stranded(BaseModel):
    """An agent's work that no commit can hold."""

    paths: list[str] = []
    asked_at: str | None = None  # the checkpoint at which it went back to the builder, unless written again
    is_told: bool = False  # the builder has had its turn


class WorkState(BaseModel):
    start: Start | None = None
    tree: str = ""  # the last checkpoint
    message: str = ""  # for the commit
    slot: int | None = None
    is_like_checkout: bool = True  # a pull request may start from other files
    ignored_digest: str = ""  # of the checkout's ignored files, at the snapshot
    probes: list[str] = []  # the holdout probes that count for the snapshot
    rebuild: bool = False  # checks need the project's generated and built files
    stranded: Stranded = Stranded()

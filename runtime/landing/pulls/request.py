"""What a run is told of the pull request that it works for."""

from pydantic import BaseModel, ConfigDict

from runtime.git.merge import Join


class FailedCheck(BaseModel):
    name: str
    log: str


class ReviewThread(BaseModel):
    id: str
    place: str
    comments: list[str]  # only of those who may write to the repository


class Pull(BaseModel):
    model_config = ConfigDict(frozen=True)

    branch: str
    base: str
    title: str = ""  # if not its first commit's subject
    is_late: bool = False  # it was asked for afterwards, so the run has started from the user's files
    # For a repair:
    join: Join | None = None  # its commit merges the base in
    checks: list[FailedCheck] = []
    threads: list[ReviewThread] = []


class Description(BaseModel):
    """Of a run's commit, in Markdown."""

    title: str
    what: str
    checks: str
    closes: str = ""

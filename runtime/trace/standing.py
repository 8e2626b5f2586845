"""What a race has found out about one entrant."""

from pydantic import BaseModel


class Standing(BaseModel):
    fda_id: str
    model: str  # as given to --race
    rank: int | None = None  # None for one that is out, or not judged yet
    why: str = ""
    # Of the others' new tests, on its source:
    passed: int = 0
    failed: list[str] = []  # a third entrant passes these
    disputed: list[str] = []  # only their author does, so they do not count
    lines: int = 0  # added and removed, outside tests
    seconds: float | None = None

    @property
    def cross_tests(self) -> str:
        counted = self.passed + len(self.failed)
        said = [f"{self.passed}/{counted}"] * bool(counted)
        return ", ".join(said + [f"{len(self.disputed)} disputed"] * bool(self.disputed))

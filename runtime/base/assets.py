"""The texts that ship with imp."""

from pathlib import Path

ASSETS = Path(__file__).parents[1] / "assets"


def asset(name: str) -> str:
    return (ASSETS / f"{name}.md").read_text("utf-8")

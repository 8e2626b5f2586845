"""Finding Playwright, a browser and an encoder for video. Nothing is downloaded or installed."""

import json
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import private_dir, remove
from runtime.base.processes.executor import Executor

ASSETS = Path(__file__).parents[2] / "assets/qa"

_PACKAGE = "@playwright/test"
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_ABSENT = re.compile(r"[Ee]xecutable doesn't exist at (.+)")
_GET_A_BROWSER = "Install Chromium or Chrome, run `playwright install chromium`, or set IMP_BROWSER to one."


class Unavailable(ImpError):
    """This machine cannot run browser tests."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"Browser QA cannot run: {cause}. {fix}")
        self.cause = cause


@dataclass(frozen=True)
class Kit:
    playwright: Path
    browser: str
    version: str
    video: str  # Playwright's mode
    caveat: str = ""
    env: dict[str, str] = field(default_factory=dict)


async def find_kit(executor: Executor, video: str, scratch: Path) -> Kit:
    """Starts the browser once, since a program that is there may still not run."""
    root, env = executor.cwd, executor.env
    if not shutil.which("node", path=env.get("PATH")):
        raise Unavailable("Node.js is not installed", f"Install it, and then {_PACKAGE}.")
    playwright = _playwright(root, env)
    found = await _try_browser(playwright, find_browser(env), executor, video != "off")
    extra: dict[str, str] = {}
    if (absent := _ABSENT.search(found["video"])) and (
        ffmpeg := shutil.which("ffmpeg", path=env.get("PATH"))
    ):
        # Playwright has no setting for ffmpeg, and looks only among its own downloads.
        link = scratch.joinpath("playwright", *Path(absent[1]).parts[-2:])
        remove(private_dir(link.parent) / link.name)
        link.symlink_to(ffmpeg)
        extra = {"PLAYWRIGHT_BROWSERS_PATH": str(scratch / "playwright")}
        found = await _try_browser(playwright, found["browser"], executor.with_env(extra), video=True)
    if found["video"]:
        caveat = "No video was recorded, for want of a working ffmpeg. `playwright install ffmpeg` gets one."
        return Kit(playwright, found["browser"], found["version"], "off", caveat)
    return Kit(playwright, found["browser"], found["version"], video, env=extra)


async def browser_version(playwright: Path, executor: Executor) -> str:
    return (await _try_browser(playwright, find_browser(executor.env), executor, video=False))["version"]


def playwrights(root: Path, env: Mapping[str, str]) -> list[Path]:
    """The project's own, then global ones. Python's Playwright has the same command, but no test runner."""
    places = [folder / "node_modules" / _PACKAGE for folder in (root, *root.parents)]
    for folder in env.get("PATH", "").split(":"):
        if (command := Path(folder, "playwright")).is_file():
            package = command.resolve().parent
            places += [package, package.parent / _PACKAGE]
    named = (place for place in places if place.parts[-2:] == Path(_PACKAGE).parts)
    return [place.resolve() for place in named if (place / "cli.js").is_file()]


def _playwright(root: Path, env: Mapping[str, str]) -> Path:
    if found := playwrights(root, env):
        return found[0]
    raise Unavailable(
        "Playwright is not installed",
        f"Run `npm install --global {_PACKAGE}`, or add it to the project's devDependencies.",
    )


def find_browser(env: Mapping[str, str]) -> str:
    """Empty for Playwright's own."""
    chosen = env.get("IMP_BROWSER", "").strip()
    names = [str(Path(chosen).expanduser())] if chosen else _BROWSERS
    found = next(filter(None, (shutil.which(name, path=env.get("PATH")) for name in names)), "")
    if chosen and not found:
        raise Unavailable(
            "IMP_BROWSER names no program", f"Mend or unset it; it is `{text.headline(chosen)}`."
        )
    return found and str(Path(found).absolute())


async def _try_browser(playwright: Path, browser: str, executor: Executor, video: bool) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="imp-qa-") as folder:
        argv = ["node", str(ASSETS / "probe.cjs"), str(playwright), browser, folder if video else ""]
        done = await executor.within(Path(folder)).capture(argv, 120)
    try:
        found: dict[str, str] = json.loads(done.stdout.strip().rpartition("\n")[2])
    except ValueError:
        said = text.shorten(text.printable(done.stderr).strip(), 600) or "nothing"
        raise Unavailable("Playwright does not start", f"Install it again. It said: {said}") from None
    if _ABSENT.search(error := found.get("error", "")):
        raise Unavailable("no browser was found", _GET_A_BROWSER)
    if error:
        said = text.shorten(text.printable(error).strip(), 600)
        raise Unavailable("the browser does not start", f"{_GET_A_BROWSER} Playwright said: {said}")
    return found

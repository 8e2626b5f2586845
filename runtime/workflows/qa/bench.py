"""Running a folder of browser tests under imp's own Playwright config."""

import json
import re
import shlex
import shutil
import socket
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from runtime.base import text
from runtime.base.files import remove, write_private
from runtime.plan.records import sign_ins
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import summary
from runtime.workflows.qa.kit import ASSETS, Kit
from runtime.workflows.qa.results import SCREENS, Clean, Results, read_results
from runtime.workflows.qa.suite import App

Check = Callable[[str, Mapping[str, str]], Awaitable[CheckResult]]  # takes a command and more variables


@dataclass(frozen=True)
class Bench:
    kit: Kit
    root: Path  # where the app starts
    folder: str  # of the tests, from there
    port: str | None
    seconds: float  # the check's time limit

    async def run(self, app: App, check: Check, keep: Path, mask: Clean = str) -> Results:
        """Screenshots and videos take the place of whatever is in `keep`."""
        remove(keep)
        # Outside the project, neither its Playwright config nor its tsconfig.json has a say.
        with tempfile.TemporaryDirectory(prefix="imp-qa-", ignore_cleanup_errors=True) as name:
            stage, port = Path(name).resolve(), self.port or _free_port()
            self._lay_out(stage, app, int(port))
            cli, config = self.kit.playwright / "cli.js", stage / "playwright.config.cjs"
            env = {"PORT": port, "IMP_PORT": port, "IMP_QA_DATA": str(stage / "data"), **self.kit.env}
            env["PWTEST_CACHE_DIR"] = str(stage / "cache")  # or each run leaves its compiled tests behind
            secrets = sign_ins.variables_of(self.root)
            done = await check(shlex.join(["node", str(cli), "test", "--config", str(config)]), secrets | env)

            def clean(said: str) -> str:
                said = re.sub(rf"(?:file://)?{re.escape(str(stage))}/tests\b", lambda _: self.folder, said)
                return mask(text.printable(said)).strip()

            try:
                results = read_results(json.loads((stage / "out.json").read_bytes()), clean)
            except (FileNotFoundError, ValueError):
                results = Results(faults=[f"Playwright gave no results: it {summary(done)}"])
            if results.passed and not done.passed:
                results.faults.append(f"Playwright {summary(done)}")
            if results.faults and (said := clean(done.stderr)):  # why the app did not start, say
                results.faults[-1] += f"\n{text.shorten(said, 3000)}"
            _keep(results, keep)
        return results

    def _lay_out(self, stage: Path, app: App, port: int) -> None:
        shutil.copytree(self.root / self.folder, stage / "tests", ignore_dangling_symlinks=True)
        for name in ("playwright.config.cjs", "pages.qa.mjs"):
            shutil.copy(ASSETS / name, stage)
        (stage / "data").mkdir()
        watcher = stage / "node_modules/@playwright/test"
        write_private(watcher / "package.json", json.dumps({"exports": "./watch.mjs"}))
        shutil.copy(ASSETS / "watch.mjs", watcher)
        (stage / "node_modules/the-real-playwright").symlink_to(self.kit.playwright)
        settings = {
            "start": app.start,
            "pages": list(dict.fromkeys(app.pages)),
            "root": str(self.root),
            "port": port,
            "screens": SCREENS,
            "browser": self.kit.browser,
            "video": self.kit.video,
            "seconds": self.seconds * 0.9,  # so that Playwright has time to report
        }
        write_private(stage / "settings.json", json.dumps(settings))


def _keep(results: Results, keep: Path) -> None:
    for number, case in enumerate(results.cases, 1):
        slug = re.sub(r"[^a-z0-9]+", "-", case.name.rpartition(" › ")[2].lower())[:40].strip("-")
        found, case.files = [file for file in case.files if file.is_file()], []
        for file in found:
            again = sum(each.suffix == file.suffix for each in case.files)
            case.files.append(
                keep / f"{number:02}-{case.width}px-{slug}{f'-{again + 1}' * bool(again)}{file.suffix}"
            )
            write_private(case.files[-1], file.read_bytes())


def _free_port() -> str:
    """The checkout has no ports of its own, as a workspace does."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])

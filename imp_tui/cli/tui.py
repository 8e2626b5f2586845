"""`imp tui`, which is also what `imp` alone runs."""

import gc
import re
import shutil
import sys

import click

from runtime.base.errors import ImpError, UsageError
from runtime.config.machine import known_projects
from runtime.project import Project
from runtime.setup.install.places import choose_root, state_file
from screens.tabs import TABS, tab_named


@click.command()
@click.option("--tab", metavar="NAME|N", help=f"The tab to open: {', '.join(TABS)}.")
@click.option("--once", is_flag=True, help="Print one frame as plain text and exit.")
@click.option("--size", metavar="WxH", help="The size of that frame, such as 120x40.")
def tui(tab: str | None = None, once: bool = False, size: str | None = None) -> None:
    """Open the cockpit."""
    if tab is not None:
        tab_named(tab)
    if size and not once:
        raise UsageError("--size sets the size of the frame that --once prints. Add --once.")
    frame_size = _parse_size(size) if size else shutil.get_terminal_size()
    if not once and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ImpError(
            "The cockpit needs a terminal. `imp tui --once` prints one frame, and `imp runs` lists the runs."
        )
    here = Project.find()
    has_others = not here.exists and bool(known_projects())
    if (parent := click.get_current_context().parent) and parent.invoked_subcommand is None:  # bare `imp`
        project = Project(choose_root())
        if not (project.exists or has_others) or state_file(project).exists():
            from imp_tui.cli.init import init

            sys.exit(parent.invoke(init))
    # Loading Textual makes many objects and no garbage. Left on, the collector walks them again and again.
    gc.disable()
    from imp_tui.app import Cockpit

    gc.freeze()
    if not once:  # one frame leaves too little garbage to be worth collecting
        gc.enable()
    app = Cockpit(here, tab or ("projects" if has_others else "home"))
    if once:
        click.echo(app.one_frame((frame_size[0], frame_size[1])))
        if app.store.problem:
            raise ImpError(app.store.problem)
    else:
        app.run()
    if app.return_code:
        sys.exit(app.return_code)


def _parse_size(size: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,4})[xX]([0-9]{1,4})", size)
    if not found or not (20 <= int(found[1]) <= 1000 and 5 <= int(found[2]) <= 1000):
        raise UsageError(f"--size {size!r} is not a size. Give columns and rows, from 20x5 to 1000x1000.")
    return int(found[1]), int(found[2])

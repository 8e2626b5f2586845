"""The `imp` command. A subcommand's module is loaded only when it is used."""

import gc
import os
import sys
from importlib import import_module

import click

from runtime.base.errors import ImpError, UsageError
from runtime.base.text import printable

FIRST_STEPS = {
    "imp demo": "Watch sample runs; needs no login",
    'imp run "add CSV export"': "Have an agent make one tested commit",
    "imp": "Open the cockpit: watch, answer and review runs",
    "imp runs": "List the runs, and how each ended",
    "imp diff ID": "Show what a run changed",
    "imp reply ID TEXT": "Steer a run, answer it, or follow up on it",
    "imp land ID": "Commit work that is ready for review",
    "imp stop ID": "Stop a run; its work is kept",
    "imp init": "Choose engines and checks for this project",
    "imp doctor": "Check the set-up, and say how to fix it",
}
# section of `imp help` → module → its commands
SECTIONS = {
    "Start": {
        "init": "init",
        "demo": "demo",
        "tui": "tui",
        "projects": "projects",
        "help": "help",
        "web": "web",
        "services": "services",
        "account": "login logout whoami",
    },
    "Run": {
        "run": "run resume land",
        "race": "race",
        "rounds": "rounds",
        "check": "check",
        "pr": "pr",
        "talk": "reply shell preview",
        "workflows": "workflows",
        "control": "stop steer approve signal verdict discard",
    },
    "Look": {"reports": "runs phases tail cost models", "changes": "diff review", "rewind": "rewind"},
    "Plan": {
        "tasks": "map task",
        "goal": "goal",
        "cluster": "cluster",
        "plan": "status note",
        "importing": "import",
        "defer": "defer",
    },
    "Record": {"records": "decision research commit-docs mode env-check registry ui-contract"},
    "Audit": {"audits": "launch-check scan health wiki evolve"},
    "Agents": {
        "llm": "llm",
        "prompts": "prompts",
        "provider": "provider",
        "pi": "pi handoff",
        "mcp": "mcp",
        "serve": "serve",
        "hook": "hook",
    },
    "Maintain": {
        "doctor": "doctor holdout",
        "maintain": "fix verify update",
        "upkeep": "settings notify gc recover",
    },
}
COMMANDS = {
    name: module
    for section in SECTIONS.values()
    for module, names in section.items()
    for name in names.split()
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        if name not in COMMANDS:
            from difflib import get_close_matches

            close = get_close_matches(name.lower(), COMMANDS, n=1)
            hint = f"Did you mean `imp {close[0]}`?" if close else "`imp help` lists them."
            raise UsageError(f"There is no command `{name}`. {hint}")
        commands = vars(import_module(f"{__name__}.{COMMANDS[name]}")).values()
        return next(found for found in commands if isinstance(found, click.Command) and found.name == name)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """What a newcomer needs, on one screen."""
        formatter.write("Usage: imp [COMMAND] [--help] [--json] [--debug] | --version\n\n")
        with formatter.indentation():
            formatter.write_dl(list(FIRST_STEPS.items()), col_max=36)
        formatter.write("\n`imp help` lists every command, and `imp help COMMAND` explains one.\n")


@click.group(
    cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="imp-tui", prog_name="imp")
@click.pass_context
def imp(ctx: click.Context) -> None:
    gc.freeze()  # the command's modules are loaded, and need no walk later or as Python ends
    gc.set_threshold(30_000, 2, 4)  # it may load more
    gc.enable()
    if ctx.invoked_subcommand is None:
        from imp_tui.cli.tui import tui

        ctx.invoke(tui)


def main() -> None:
    arguments = sys.argv[1:]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    debug = "--debug" in arguments[:end]
    try:
        code = imp.main(
            [word for word in arguments[:end] if word != "--debug"] + arguments[end:],
            "imp",
            standalone_mode=False,
        )
        sys.stdout.flush()
    except click.ClickException as error:
        if isinstance(error, click.NoSuchOption):
            from imp_tui.cli.spellings import explained

            error = explained(error)
        error.show()
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        code = 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    except Exception as error:
        if debug:
            raise
        is_expected = isinstance(error, ImpError | OSError)
        message = str(error) if is_expected else f"imp itself failed: {error!r}. --debug shows where."
        click.echo(f"imp: {printable(message)}", err=True)
        code = 2 if isinstance(error, UsageError) else 1
    sys.exit(code)

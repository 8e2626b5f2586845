"""Reading shell commands. Nothing is run."""

from runtime.base.shell.exit_code import can_fail, deciding_commands
from runtime.base.shell.parser import parse
from runtime.base.shell.pipes import strict_pipes
from runtime.base.shell.syntax import Command, Pipeline, Script, every_command
from runtime.base.shell.words import loose_commands

__all__ = [
    "Command",
    "Pipeline",
    "Script",
    "can_fail",
    "deciding_commands",
    "every_command",
    "loose_commands",
    "parse",
    "strict_pipes",
]

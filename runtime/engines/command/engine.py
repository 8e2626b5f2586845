"""What imp knows about an agent that is any program."""

from runtime.engines.descriptor import Engine

COMMAND = Engine(
    "command",
    driver="runtime.engines.command.adapter:Command",
    about="any program that reads the prompt on stdin",
    guarded="never",
)

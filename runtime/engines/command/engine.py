"""What imp knows about an agent that is any program."""

from runtime.engines.descriptor import Engine

COMMAND = Engine("command", about="any program that reads the prompt on stdin", guarded="never")

"""Finding a project's commands from its files. Nothing is run."""

"""The roster, the settings, and the commands that a project's files imply."""

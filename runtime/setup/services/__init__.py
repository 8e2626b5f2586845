"""Setting up a project's outside services and their keys, over each vendor's own CLI or API."""

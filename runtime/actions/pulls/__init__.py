"""Taking open pull requests to their merge."""

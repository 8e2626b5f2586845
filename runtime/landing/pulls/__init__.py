"""The target that is a pull request."""

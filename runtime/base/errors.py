"""The errors that users are meant to read."""


class ImpError(Exception):
    """A failure whose message names the cause and the fix. It is shown without a traceback."""


class UsageError(ImpError):
    """The command line itself is wrong."""

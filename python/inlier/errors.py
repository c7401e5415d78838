"""Exceptions. Each carries the message that the command line prints."""


class Error(RuntimeError):
    """A failure that is not the input's fault, such as a full disk: exit status 1."""


class InputError(Error, ValueError):
    """The user's to fix. The message names the cause and the remedy: exit status 2."""

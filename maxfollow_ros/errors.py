"""The error that commands and nodes report as one message, without a traceback."""


class InputError(ValueError):
    """A name, file or setting from the user cannot be used. The message says why."""

"""Exception and warning types."""


class InputError(ValueError):
    """A file, name or parameter value is invalid.

    The message gives the cause and the fix. It names a Python parameter in backticks, which a
    command prints as its option.
    """


class ConvergenceWarning(UserWarning):
    """A solver reached its iteration limit before its stopping criterion was met."""


class UnknownNameError(InputError):
    """No disease or microbe in the data has the requested name."""

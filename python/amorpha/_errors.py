"""The package's own exception and warning."""

import sys
import warnings

# The standard library's stand between the package and its caller in a `with`, a cached property
# or the methods that a Sequence inherits.
_INNER_MODULES = ("amorpha", "contextlib", "functools", "collections")


class FormatError(ValueError, RuntimeError):
    """A file's content is broken or ambiguous. The message starts with ``path:line``."""


class InputWarning(UserWarning):
    """Input was read, but something in it deserves a look."""


def warn(message: str) -> None:
    """Gives an InputWarning that points at the line which called into the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and str(frame.f_globals.get("__name__")).split(".")[0] in _INNER_MODULES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)

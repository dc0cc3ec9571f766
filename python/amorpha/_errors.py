"""The package's own exception and warning."""


class FormatError(ValueError, RuntimeError):
    """A file's content is broken or ambiguous. The message starts with ``path:line``."""


class InputWarning(UserWarning):
    """Input was read, but something in it deserves a look."""

"""What the package raises. The messages are the engine's."""


class Error(Exception):
    """The base of the errors below."""


class InputError(Error, ValueError):
    """An argument, a parameter or a file makes no sense. Nothing was changed."""


class RunError(Error, RuntimeError):
    """A step failed, or the simulation cannot be used: it is closed, or in the middle of a call."""


class FileError(Error, OSError):
    """A read or a write failed."""


class OutOfMemoryError(Error, MemoryError):
    """The engine could not get the memory that it needs."""


class InputWarning(UserWarning):
    """The input was accepted, but is in doubt: rows were skipped, say."""

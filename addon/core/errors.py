"""Tussock's errors, defined in the lowest layer so that every layer can raise them."""


class TussockError(Exception):
    """An error that the user can fix. The message names the cause and the remedy."""


class InvalidArgumentError(TussockError, ValueError):
    """An argument has the wrong type, shape or range."""


class UnusableIndexError(TussockError):
    """An index file is damaged, has another format version, or is not an index."""


class GpuError(TussockError):
    """The GPU is unavailable or cannot run a query. The octree method still works."""


def message_of(error: TussockError | MemoryError) -> str:
    if isinstance(error, TussockError):
        return str(error)
    return "There is not enough memory for that. Exclude part of the level, and try again."

"""Tussock's errors. They live in the lowest layer so that every layer can raise them."""


class TussockError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class InvalidArgumentError(TussockError, ValueError):
    """An argument has the wrong type, shape or range."""


class UnusableIndexError(TussockError):
    """A saved index is damaged, of another version, or no index at all."""


class GpuError(TussockError):
    """The GPU is missing, or cannot do this. The octree can."""


def message_of(error: TussockError | MemoryError) -> str:
    if isinstance(error, TussockError):
        return str(error)
    return "There is not enough memory for that. Exclude part of the level, and try again."

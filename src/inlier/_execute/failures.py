"""The errors of engines and of Polars quote cells and passwords, so only their class is ever passed on."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from inlier._errors import ReleaseFailed

Cause = Callable[[BaseException], str]

BAD_CELL_ADVICE = "if it scans a file or a frame, protect that itself, and no cell can fail the release"


def class_name(error: BaseException) -> str:
    return type(error).__name__


@contextmanager
def _replacing(replace: Callable[[BaseException], Exception]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        is_panic = class_name(error) == "PanicException"  # of Polars, which is no `Exception`
        if isinstance(error, ReleaseFailed) or not (isinstance(error, Exception) or is_panic):
            raise
        replacement = replace(error)
        try:
            raise replacement from None
        finally:
            # `from None` only hides the original, and error trackers look further.
            replacement.__context__ = None


def refusing(what: str, advice: str, cause: Cause = class_name) -> AbstractContextManager[None]:
    """Around calls to an engine before the charge."""
    return _replacing(lambda error: ValueError(f"{what} ({cause(error)}): {advice}"))


def changed(engine: str) -> ReleaseFailed:
    return ReleaseFailed(f"a column changed its type in {engine} during the release, so nothing was released")


def failing(engine: str, cause: Cause = class_name) -> AbstractContextManager[None]:
    """Around calls to a server after the charge."""
    return _replacing(
        lambda error: ReleaseFailed(
            f"{engine} failed while reading ({cause(error)}), and nothing was released. "
            "Its own message is withheld, since it may quote a cell"
        )
    )


def failing_locally() -> AbstractContextManager[None]:
    """Around the reading of rows and temporary files in this process."""
    return _replacing(lambda error: ReleaseFailed(_local_cause(error)))


def _local_cause(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "there is no room for temporary files: free some space, or set TMPDIR to a larger disk"
    if isinstance(error, OSError) and error.errno:
        return f"the table or a temporary file could not be used: {os.strerror(error.errno)}"
    if isinstance(error, MemoryError):
        return "memory ran out: pass a file or a lazy frame, which need not fit in it"
    return (
        f"the table could not be read ({class_name(error)}): the details may quote a cell, so read the table "
        f"yourself to see them. {BAD_CELL_ADVICE.capitalize()}"
    )

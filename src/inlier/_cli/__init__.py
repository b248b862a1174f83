"""The `inlier` command. Importing it loads nothing heavy: each command imports what it needs."""

import atexit
import gc
import sys
from collections.abc import Sequence

from inlier._cli import failures, signals, terminal


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. No error leaves as a traceback."""
    if arguments is None:  # the process is ours
        # Imports make many objects and no garbage. Searching them, then and at exit, slows start-up.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    with signals.unwinding(), terminal.session(arguments):
        try:
            from inlier._cli import app

            status = app.run(arguments)
            sys.stdout.flush()
        except BaseException as error:
            return failures.report(error)
        return status

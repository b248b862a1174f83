"""A line that shows long work under way, on a terminal only."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TYPE_CHECKING, Any, TextIO, cast

from inlier._progress import listening
from inlier._text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.7


class _ProgressLine:
    """Appears once work has taken a moment, and gives way to any other output."""

    def __init__(self, screen: TextIO) -> None:
        self._screen, self._lock = screen, threading.RLock()
        self._timer: threading.Timer | None = None
        self._progress: Progress | None = None
        self._task: dict[str, Any] = {}

    def update(self, stage: str, fraction: float | None) -> None:
        with self._lock:
            self._task = {"description": printable(stage[:1].upper() + stage[1:]), "completed": fraction or 0}
            if self._progress is not None:
                self._progress.update(self._progress.task_ids[0], **self._task)
            elif self._timer is None:
                self._timer = threading.Timer(_QUIET_SECONDS, self._appear)
                self._timer.start()

    def _appear(self) -> None:
        with self._lock:
            if self._timer is threading.current_thread():
                self.show(self._task, moving=True)

    def show(self, task: dict[str, Any], *, moving: bool) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            *([BarColumn(20), TimeElapsedColumn()] if moving else []),
            console=Console(file=self._screen),
            auto_refresh=moving,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._progress.add_task(total=1, **task)
        with suppress(OSError):
            self._progress.start()

    def erase(self) -> None:
        with self._lock, suppress(OSError):
            timer, progress, self._timer, self._progress = self._timer, self._progress, None, None
            if timer is not None:
                timer.cancel()
            if progress is not None:
                progress.stop()


class _Shared:
    """A stream that shares the screen with the line."""

    def __init__(self, stream: TextIO, line: _ProgressLine) -> None:
        self._stream, self.line = stream, line

    def write(self, text: str) -> int:
        self.line.erase()
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def shown() -> Iterator[None]:
    """Show what the library reports inside the block."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    line = _ProgressLine(sys.stderr)
    out, err = (cast(TextIO, _Shared(stream, line)) for stream in (sys.stdout, sys.stderr))
    try:
        with listening(line.update), redirect_stdout(out), redirect_stderr(err):
            yield
    finally:
        line.erase()


@contextmanager
def fixed(text: str) -> Iterator[None]:
    """Show only `text` inside the block: stages, shares and seconds all depend on the rows."""
    if isinstance(sys.stderr, _Shared):
        sys.stderr.line.erase()
        sys.stderr.line.show({"description": text}, moving=False)
    with listening(None):
        yield

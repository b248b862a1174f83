"""Temporary files hold private data: only the user can read them, and they are gone however work ends."""

import os
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from support.sources import frame_source

import inlier
from inlier import _progress
from inlier._errors import ReleaseFailed
from inlier._readers.memory.tables import Batches

pytestmark = pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="lists open files through /proc")

# The real command, with limits small enough that it spools, held still once it has.
PAUSED_COMMAND = """
import sys
from inlier._cli import main
from inlier._readers import spool
from inlier._execute.polars import partitions, source
spool.MEMORY_BYTES = source.MEMORY_BYTES = 1000
partitions.report = lambda *_: (print("paused", flush=True), sys.stdin.readline())
sys.exit(main(["median", sys.argv[1], "x", "--unit", "u", "--epsilon", "1"]))
"""
SMALL_DISK = """
import resource, inlier, polars as pl
from inlier._execute.polars import source
source.MEMORY_BYTES = 1000
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
inlier.protect(pl.LazyFrame({"x": range(5000)})).median("x", epsilon=1)
"""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def open_in(folder, process="self"):
    """The status of each file under `folder` that a process holds open."""
    links = [link for link in Path(f"/proc/{process}/fd").iterdir() if link.exists()]
    return [link.stat() for link in links if link.readlink().is_relative_to(folder)]


@contextmanager
def paused(script, *arguments):
    def careless():
        os.umask(0)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)  # the tests may run under nohup

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments], preexec_fn=careless, **pipes
    ) as process:
        assert process.stdout.readline() == b"paused\n", process.stderr.read()
        yield process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_commands_files_are_private_and_die_with_it(scratch, tmp_path, number):
    pl.DataFrame({"x": range(5000), "u": range(5000)}).write_csv(path := tmp_path / "table.csv")
    with paused(PAUSED_COMMAND, path) as process:
        files = open_in(scratch, process.pid)
        assert len(files) >= 2
        assert {(stat.S_IMODE(file.st_mode), file.st_nlink) for file in files} == {(0o600, 0)}
        process.send_signal(number)
        assert process.wait(60) == -number
        assert process.stdout.read() == b""
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("stage", ["Reading", "Capping", "Sorting", "Sampling"])
@pytest.mark.parametrize(
    ("raised", "seen"), [(OSError, ReleaseFailed), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_process_that_lives_on_keeps_no_file_open(scratch, stage, raised, seen):
    frame, held = pl.DataFrame({"x": range(300), "u": [0] * 250 + list(range(50)), "g": 1}), []

    def read(_names):
        for batch in frame.iter_slices(100):
            yield batch
            _progress.report("Reading")

    def stop(reached, _share):
        if reached == stage and (files := open_in(scratch)):
            held.extend(files)
            raise raised

    table = inlier.protect(frame_source(Batches(frame.schema, read), memory=300), unit="u")
    # The traceback is kept, as in a notebook, so that collecting garbage cannot be what closes the files.
    with _progress.listening(stop), pytest.raises(seen) as failure:
        table.median("x", epsilon=1, by="g", keys=[1])
    assert held
    assert failure.tb is not None
    assert not open_in(scratch)


def test_a_full_disk_is_a_clear_error(scratch):
    done = subprocess.run([sys.executable, "-c", SMALL_DISK], capture_output=True, text=True)
    assert (
        "ReleaseFailed: there is no room for temporary files: free some space, or set TMPDIR to a larger disk"
        in done.stderr.splitlines()[-1]
    )
    assert not list(scratch.iterdir())

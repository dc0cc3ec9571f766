"""Python's exit while daemon threads are in a call."""

import contextlib
import os
import subprocess
import sys

import daemons
import pytest

PROGRAM = [sys.executable, daemons.__file__]


@pytest.mark.parametrize("work", ["every_module", "new_plans", "new_entries"])
def test_python_exits_cleanly_while_daemon_threads_work(device, work, monkeypatch):
    monkeypatch.setenv("CUDA_CACHE_DISABLE", "1")  # Or only the first run would compile kernels.
    result = subprocess.run([*PROGRAM, work, device], capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, b"")


@contextlib.contextmanager
def exit_during_a_write(pipe):
    """Gives a process that is exiting, and the full pipe on which its daemon thread waits."""
    os.mkfifo(pipe)
    with subprocess.Popen([*PROGRAM, "writing", pipe], stdin=-1, stdout=-1) as process:
        try:
            with pipe.open("rb") as written:
                written.read(10_000)
                process.stdin.close()
                assert process.stdout.readline() == b"returned\n"
                yield process, written
        finally:
            process.kill()


def test_the_exit_stops_a_call_and_waits_for_it(tmp_path):
    with exit_during_a_write(tmp_path / "a.mtx") as (process, written):
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(2)
        assert written.read().count(b"\n") < 10**6
        assert process.wait(60) == 0


def test_the_exit_gives_up_on_a_call_that_cannot_stop(tmp_path):
    with exit_during_a_write(tmp_path / "a.mtx") as (process, _):
        assert process.wait(60) == 0

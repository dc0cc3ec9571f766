"""Two jobs and one output, on a cluster whose file system has no usable `flock`."""

import contextlib
import os
import signal

import numpy as np
import pytest
from jobs import arguments_of, contents, rehearsed, started, strain
from sheared import ShearRun
from support import call

# FLOCK makes flock fail or do nothing, and NODE names the machine. A job with PAUSE=stop suspends
# itself, and one with PAUSE=wait only its work, before it writes past 100 kB of a file.
PRELOAD = r"""
#include <dlfcn.h>
#include <sys/types.h>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" int flock(int, int) {
  errno = ENOSYS;
  return std::strcmp(std::getenv("FLOCK"), "fails") == 0 ? -1 : 0;
}

extern "C" int gethostname(char* name, size_t size) noexcept {
  std::strncpy(name, std::getenv("NODE"), size);
  return 0;
}

extern "C" ssize_t write(int file, const void* bytes, size_t size) {
  const auto next = reinterpret_cast<decltype(&write)>(dlsym(RTLD_NEXT, "write"));
  static const char* pause = std::getenv("PAUSE");
  if (*pause != 0 && lseek(file, 0, SEEK_CUR) > 100000) {
    next(1, "paused\n", 7);
    if (std::strcmp(pause, "stop") == 0) std::raise(SIGSTOP); else std::getchar();
    pause = "";
  }
  return next(file, bytes, size);
}
"""
FLAGS = ("-o", "out.csv", "--summary", "summary.csv", "--checkpoint-every", 0)


@pytest.fixture(scope="module")
def on(tmp_path_factory):
    """Gives the options for a process on a node."""
    source = tmp_path_factory.mktemp("preload") / "cluster.cpp"
    source.write_text(PRELOAD)
    library = source.with_suffix(".so")
    call("c++", "-shared", "-fPIC", "-include", "unistd.h", source, "-o", library, "-ldl")

    def options(node, flock="does nothing", pause=""):
        settings = {"LD_PRELOAD": str(library), "NODE": node, "FLOCK": flock, "PAUSE": pause}
        return {"env": os.environ | settings}

    return options


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """The folder after an undisturbed job, which is then cleared but for run.dump."""
    monkeypatch.chdir(tmp_path)
    ShearRun(np.linspace(0, 1, 12)).write(tmp_path / "run.dump")
    return rehearsed(tmp_path, *FLAGS)


@contextlib.contextmanager
def paused_job(options):
    command = ["amorpha", *arguments_of("run.dump", *FLAGS)]
    with started(command, stdin=-1, stdout=-1, **options) as process:
        assert process.stdout.readline() == "paused\n"
        yield process


@pytest.mark.parametrize("flock", ["fails", "does nothing"])
@pytest.mark.parametrize("node", ["first", "second"])
def test_a_second_job_is_refused(on, expected, node, flock, tmp_path):
    with paused_job(on("first", flock, "wait")) as first:
        for flag in ("--resume", "--overwrite"):
            result = strain("run.dump", *FLAGS, flag, status=1, **on(node, flock))
            assert f"is writing this file (number {first.pid} on first)" in result.stderr
        first.communicate("\n", timeout=120)
    assert first.returncode == 0
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("node", ["first", "second"])
def test_a_killed_job_resumes_on_any_node(on, expected, node, tmp_path):
    with paused_job(on("first", "fails", "wait")) as first:
        first.kill()
        first.wait()
    assert "out.csv.partial.lock" in contents(tmp_path)
    result = strain("run.dump", *FLAGS, "--resume", **on(node, "fails"))
    assert "resuming after" in result.stderr
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("flags", [["--resume"], ["--overwrite", "--digits=3"]])
def test_a_suspended_job_that_lost_its_lock_fails_and_harms_nothing(on, expected, flags, tmp_path):
    with paused_job(on("first", pause="stop")) as first:
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        strain("run.dump", *FLAGS, *flags, **on("second"))
        finished = contents(tmp_path)
        first.send_signal(signal.SIGCONT)
        messages = first.communicate(timeout=120)[1]
    assert first.returncode == 1
    assert "taken over" in messages
    assert contents(tmp_path) == finished
    assert (finished == expected) == (flags == ["--resume"])


def test_bytes_from_a_program_that_ignores_the_lock_fail_the_job(on, expected, tmp_path):
    with paused_job(on("first", pause="wait")) as first:
        with (tmp_path / "summary.csv.partial").open("ab") as other:
            other.write(expected["summary.csv"])
        messages = first.communicate("\n", timeout=120)[1]
    assert first.returncode == 1
    assert "another process has changed" in messages
    assert not {"out.csv", "summary.csv"} & set(contents(tmp_path))

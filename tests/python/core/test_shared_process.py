"""Other users of FFTW in the process, and forks while other threads are at work."""

import ctypes.util
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import DATA, call

from amorpha import evolve
from amorpha.random import Streams

FFTW_USER = """
import ctypes, hashlib, sys
import numpy as np

is_disturbed = sys.argv[1] == "disturbed"
if is_disturbed:
    fftw = ctypes.CDLL(sys.argv[2], ctypes.RTLD_GLOBAL)
from amorpha import fft

x = np.random.default_rng(1).normal(size=8192).view(complex)
spectra = [fft.fft(x, 1000)]
if is_disturbed:
    fftw.fftw_init_threads()
    fftw.fftw_plan_with_nthreads(3)
    for n in (360, 1024, 4096):  # Measured, which leaves wisdom.
        fftw.fftw_plan_dft_1d(n, x.copy().ctypes, x.copy().ctypes, -1, 0)
spectra += [fft.fft(x, n) for n in (360, 1024, 4096)]
if is_disturbed:
    fftw.fftw_cleanup_threads()
spectra += [fft.fft(x, n) for n in (1000, *range(2, 300))]  # It drops all the earlier plans.
assert all(np.allclose(y, np.fft.fft(x, len(y))) for y in spectra)
print(hashlib.sha256(np.concatenate(spectra)).hexdigest())
"""


@pytest.fixture
def private_fftw():
    cache = Path(shutil.which("amorpha")).parents[1] / "CMakeCache.txt"
    if cache.exists() and "AMORPHA_PRIVATE_FFTW:BOOL=OFF" in cache.read_text():
        pytest.skip("this build shares FFTW")


def test_another_user_of_fftw_changes_nothing(private_fftw):
    if not (library := ctypes.util.find_library("fftw3_threads")):
        pytest.skip("no shared FFTW")
    alone = call(sys.executable, "-c", FFTW_USER, "alone")
    assert call(sys.executable, "-c", FFTW_USER, "disturbed", library) == alone


FORKS = """
import itertools, os, signal, sys, threading
import numpy as np
from amorpha import fft

def plan_for_ever():
    for n in itertools.count(100_003, 2):
        fft.fft(np.ones(4), n, threads=1)

threading.Thread(target=plan_for_ever, daemon=True).start()
for _ in range(20):
    if (child := os.fork()) == 0:
        signal.alarm(30)
        os._exit(int(fft.fft(np.ones((64, 77)))[0, 0] != 77))
    assert os.waitpid(child, 0)[1] == 0
"""


def test_a_child_forked_while_a_thread_plans_can_transform():
    call(sys.executable, "-c", FORKS)


FORK_AFTER_TORCH = """
import os, signal
import numpy as np, torch
from amorpha import fft

torch.set_num_threads(2)
torch.ones(2**22).sin()
if (child := os.fork()) == 0:
    signal.alarm(30)
    os._exit(int(fft.fft(np.ones((512, 512)), threads=2)[0, 0] != 512))
assert os.waitpid(child, 0)[1] == 0
"""


def test_a_child_can_transform_after_another_librarys_openmp_team():
    pytest.importorskip("torch")
    call(sys.executable, "-c", FORK_AFTER_TORCH)


def is_refused_in_a_child(use):
    if (child := os.fork()) == 0:
        try:
            use()
        except RuntimeError as error:
            os._exit(1 if "when the process forked" in str(error) else 2)
        finally:
            os._exit(0)
    return [False, True][os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("kind", ["streams", "population"])
def test_a_child_refuses_an_object_that_another_thread_was_changing(kind):
    if kind == "streams":
        shared, use = Streams(1), Streams.normal
    else:
        shared = evolve.Population(rules="mini2021", width=4, height=4, seed=1)
        use = evolve.Population.metabolic_errors
    assert not is_refused_in_a_child(lambda: use(shared))
    with shared._lock():  # As during a call.
        assert is_refused_in_a_child(lambda: use(shared))
    assert not is_refused_in_a_child(lambda: use(shared))


TRAJECTORY_FORKS = """
import os, signal, sys, threading
import amorpha

frames = amorpha.read(sys.argv[1])

def read_for_ever():
    while True:
        frames[0], frames[-1]

threading.Thread(target=read_for_ever, daemon=True).start()
for _ in range(2000):
    if (child := os.fork()) == 0:
        signal.alarm(30)
        try:
            len(frames)
        except RuntimeError as error:
            os.write(1, str(error).encode())
            os._exit(1)
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        break
"""


def test_a_child_refuses_a_trajectory_that_another_thread_was_reading():
    printed = call(sys.executable, "-c", TRAJECTORY_FORKS, DATA / "ka3d.xyz.dump.gz")
    assert "using this Trajectory when the process forked" in printed

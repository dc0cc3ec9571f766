"""Programs that end while daemon threads are in a call. Run as `daemons.py FUNCTION ARGUMENT`."""

import itertools
import sys
import threading
import time
from functools import partial

import numpy as np
from stress import laplacian, module_jobs

from amorpha import amg, fft, sparse
from amorpha.random import Streams


def leave_repeating(jobs):
    all_began = threading.Barrier(len(jobs) + 1)

    def repeat(job):
        job()
        all_began.wait()
        while True:
            job()

    for job in jobs:
        threading.Thread(target=repeat, args=[job], daemon=True).start()
    all_began.wait(100)
    time.sleep(0.1)


def every_module(device):
    """With a short call too, and a solve with a callback."""
    a = sparse.from_coo(*laplacian(50))
    streams = Streams(1, device=device)
    jobs = [partial(job, device=device) for job in module_jobs(10_000).values()]
    jobs += [
        lambda: streams.counts,
        lambda: amg.solve(a, np.ones(2500), callback=lambda _: time.sleep(0.001), device=device),
    ]
    leave_repeating(jobs)


def new_plans(device):
    """For most of these lengths, cuFFT compiles a kernel."""
    lengths = itertools.count(1000)
    leave_repeating([lambda: fft.rfft(np.ones(next(lengths)), device=device)] * 4)


def new_entries(device):
    """Each insertion replaces a matrix that Python owns."""
    a, columns = sparse.from_coo(*laplacian(300), device=device), itertools.count(1000)
    leave_repeating([lambda: a.__setitem__((0, next(columns)), 1.0)])


def writing(path):
    """Writes ten million lines, and returns at the end of its input."""
    write = partial(sparse.write_matrix_market, path, np.ones(10**7), threads=1)
    threading.Thread(target=write, daemon=True).start()
    sys.stdin.read()
    print("returned", flush=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])

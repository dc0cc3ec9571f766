"""Helpers that the tests share."""

import contextlib
import signal
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[3]
DATA = ROOT / "tests" / "data" / "strain"
#: The environment in which Open MPI stays on one machine.
LOCAL_MPI = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",  # Containers forbid the others.
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "PMIX_MCA_ptl_tcp_if_include": "lo",
    "OMPI_MCA_plm_rsh_agent": "false",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",  # It would wait seconds after each failure.
    "HWLOC_COMPONENTS": "-gl",  # It would look for X displays.
}


def run(*arguments, status=0, **options):
    """Runs the command and checks its exit status."""
    result = subprocess.run(
        ["amorpha", *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert result.returncode == status, result.stderr
    return result


def call(*command, **options):
    """The output of any program, which must succeed."""
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


@contextlib.contextmanager
def ctrl_c_after(seconds):
    """Interrupts the block by a signal with Ctrl-C's handler."""
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def read_csv(path):
    """A record array with the header's names."""
    return np.atleast_1d(
        np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")
    )


def dump_frame(positions, cell, *, step=0, ids=None, boundary="pp pp pp", **columns):
    """One frame of a LAMMPS dump. `cell` is lower triangular and starts at 0."""
    (lx, _, _), (xy, ly, _), (xz, yz, lz) = np.asarray(cell, dtype=float).tolist()
    ids = range(1, len(positions) + 1) if ids is None else ids
    x_overhangs = (0.0, xy, xz, xy + xz)
    lines = [
        f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{len(positions)}",
        f"ITEM: BOX BOUNDS xy xz yz {boundary}",
        f"{min(x_overhangs)} {lx + max(x_overhangs)} {xy}",
        f"{min(0.0, yz)} {ly + max(0.0, yz)} {xz}",
        f"0.0 {lz} {yz}",
        " ".join(["ITEM: ATOMS id x y z", *columns]),
    ]
    rows = zip(ids, *np.asarray(positions).T.tolist(), *columns.values(), strict=True)
    return "\n".join([*lines, *(" ".join(map(str, row)) for row in rows)]) + "\n"

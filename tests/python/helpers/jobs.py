"""Runs `amorpha strain` and looks at what it leaves behind."""

import contextlib
import resource
import subprocess
import time

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sheared import CUTOFF
from support import run


def arguments_of(trajectory, *flags, cutoff=CUTOFF, device="cpu"):
    return ["strain", *map(str, [trajectory, "--cutoff", cutoff, "--device", device, *flags])]


def strain(trajectory, *flags, cutoff=CUTOFF, device="cpu", **options):
    return run(*arguments_of(trajectory, *flags, cutoff=cutoff, device=device), **options)


def parse_table(text):
    """A CSV of numbers as a record array."""
    header, *lines = text.splitlines()
    return np.loadtxt(lines, [(name, "f8") for name in header.split(",")], delimiter=",", ndmin=1)


def strain_rows(trajectory, *flags, **options):
    """The particles' table, with all its digits, and the messages."""
    result = strain(trajectory, *flags, "--digits", 17, "-o", "-", **options)
    return parse_table(result.stdout), result.stderr


def vectors(rows, pattern, dimension):
    return np.column_stack([rows[pattern.format(axis)] for axis in "xyz"[:dimension]])


def tensors(rows, prefix, dimension):
    parts = [vectors(rows, prefix + axis + "{}", dimension) for axis in "xyz"[:dimension]]
    return np.stack(parts, axis=1)


def check_frames(rows, shear_run, pairs, **fit):
    """The table holds exactly these (reference, current) pairs of frames, in order."""
    sizes = [len(shear_run.rows[current]) for _, current in pairs]
    assert_array_equal(rows["frame"], np.repeat([current for _, current in pairs], sizes))
    for pair, found in zip(pairs, np.split(rows, np.cumsum(sizes)[:-1]), strict=True):
        check_fit(found, shear_run, *pair, **fit)


def check_fit(found, shear_run, reference, current, **fit):
    neighbors, d2min, gradient = shear_run.strain(reference, current, **fit)
    assert_array_equal(found["id"], shear_run.ids[shear_run.rows[current]])
    assert_array_equal(found["neighbors"], neighbors)
    assert_allclose(found["d2min"], d2min, rtol=0, atol=1e-9)
    assert_allclose(tensors(found, "F", shear_run.dimension), gradient, rtol=0, atol=1e-9)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def disk_full_at(size):
    """Options for `run` under which no file can grow past `size` bytes."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@contextlib.contextmanager
def started(command, **options):
    """A running process that does not outlive the block."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


def wait_for_size(process, path, size):
    """Waits until the file has this size. False if the process ends first."""
    deadline = time.monotonic() + 120
    while process.poll() is None:
        assert time.monotonic() < deadline, "the job hangs"
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_size >= size:
                return True
        time.sleep(0.0005)
    return False


def rehearsed(folder, *flags):
    """The folder's files after a job on run.dump. All but that are then removed."""
    strain("run.dump", *flags, cwd=folder)
    files = contents(folder)
    for name in set(files) - {"run.dump"}:
        (folder / name).unlink()
    return files

"""Inputs and the tolerance that the tests on the host and on the GPU share."""

import itertools

import numpy as np


def noise(shape, dtype="float64", seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        x = x + 1j * random.normal(size=shape)
    return x.astype(dtype)


def input_for(name, shape, single=False):
    dtype = "float64" if name.startswith(("rfft", "ihfft")) else "complex128"
    return noise(
        shape, {"float64": "float32", "complex128": "complex64"}[dtype] if single else dtype
    )


def assert_close(found, wanted):
    assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
    assert np.linalg.norm(found - wanted) <= 12 * np.finfo(wanted.dtype).eps * (
        np.linalg.norm(wanted) + 1
    )


def ordered_subsets(rank):
    return [a for size in range(1, rank + 1) for a in itertools.permutations(range(rank), size)]

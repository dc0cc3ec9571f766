"""The trajectories that the benchmarks use, and their clock."""

from __future__ import annotations

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DENSITY = 1.2
SHEAR_PER_FRAME = 0.02
Reals = NDArray[np.float64]


def sheared_frames(particles: int, count: int) -> list[tuple[Reals, Reals]]:
    """Uniformly random positions, so in shuffled rows, and their cells. Each frame adds noise."""
    random = np.random.default_rng(1)
    length = (particles / DENSITY) ** (1 / 3)
    fractions = random.random((particles, 3))
    frames = []
    for frame in range(count):
        cell = length * np.eye(3)
        cell[1, 0] = SHEAR_PER_FRAME * frame * length
        frames.append((fractions @ cell, cell))
        fractions = (fractions + random.normal(0, 0.05 / length, fractions.shape)) % 1
    return frames


def lammps_order(positions: Reals) -> NDArray[np.intp]:
    """LAMMPS keeps its atoms sorted into bins of half the neighbour cutoff, here 2.8."""
    return np.lexsort((positions // 1.4).T)


def write_dump(
    path: Path, particles: int, frames: int, real_format: str = "%g", *, shuffled: bool = True
) -> Path:
    """Rows come in a new order in each frame: at random, or as LAMMPS writes them.

    Formatting is slow in Python, so frames after the sixth repeat the first ones.
    """
    random = np.random.default_rng(2)
    texts = []
    for positions, cell in sheared_frames(particles, min(frames, 6)):
        length, tilt = cell[0, 0], cell[1, 0]
        order = random.permutation(particles) if shuffled else lammps_order(positions)
        rows = np.column_stack([order + 1, 1 + (order % 5 == 0), positions[order]])
        header = (
            f"ITEM: NUMBER OF ATOMS\n{particles}\nITEM: BOX BOUNDS xy xz yz pp pp pp\n"
            f"0 {length + tilt} {tilt}\n0 {length} 0\n0 {length} 0\nITEM: ATOMS id type x y z\n"
        )
        row_format = f"%d %d {real_format} {real_format} {real_format}\n"
        texts.append((header + row_format * particles % tuple(rows.ravel().tolist())).encode())
    with path.open("wb") as file:
        for step in range(frames):
            file.write(f"ITEM: TIMESTEP\n{step}\n".encode())
            file.write(texts[step % len(texts)])
        file.flush()
        os.fsync(file.fileno())  # Otherwise the command's first checkpoint may wait for it.
    return path


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)

"""`amorpha dynamics` from a dump and from memory, beside a NumPy loop over origins and lags."""

from __future__ import annotations

import argparse
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np

import amorpha
from benchmarks.samples import DENSITY, Reals, median_seconds

Q, OVERLAP = 7.25, 0.3
CURVES = ("msd", "alpha2", "fs", "overlap", "chi4")
#: Formatting is slow in Python, so the run goes back and forth through this many frames.
DISTINCT = 252
HEADER_LINES = 9


def write_walks(path: Path, particles: int, frames: int) -> None:
    """`id type xu yu zu` with six digits and by id, so the peer neither unwraps nor sorts."""
    random = np.random.default_rng(1)
    length = (particles / DENSITY) ** (1 / 3)
    ids = np.arange(1, particles + 1)
    positions = random.uniform(0, length, (particles, 3))
    header = f"ITEM: NUMBER OF ATOMS\n{particles}\nITEM: BOX BOUNDS pp pp pp\n"
    header += f"0 {length}\n" * 3 + "ITEM: ATOMS id type xu yu zu\n"
    texts = []
    for _ in range(min(frames, DISTINCT)):
        positions += random.normal(0, 0.05, positions.shape)
        rows = np.column_stack([ids, 1 + (ids % 5 == 0), positions]).ravel().tolist()
        texts.append((header + "%d %d %g %g %g\n" * particles % tuple(rows)).encode())
    texts += texts[-2:0:-1]
    with path.open("wb") as file:
        for frame in range(frames):
            file.write(f"ITEM: TIMESTEP\n{100 * frame}\n".encode())
            file.write(texts[frame % len(texts)])


def numpy_read(path: Path, particles: int, frames: int) -> Reals:
    positions = np.empty((frames, particles, 3))
    with path.open() as file:
        for frame in positions:
            rows = islice(file, HEADER_LINES, HEADER_LINES + particles)
            frame[:] = np.loadtxt(rows, usecols=(2, 3, 4))
    return positions


def numpy_dynamics(positions: Reals, lags: list[int]) -> Reals:
    """One origin at a time, which stays in the cache, and with the drift taken off once."""
    planes = np.ascontiguousarray(positions.transpose(0, 2, 1))
    planes -= planes.mean(axis=2, keepdims=True)
    count = planes.shape[2]
    rows = []
    for lag in lags:
        sums = np.empty((len(planes) - lag, 4))
        for origin, row in enumerate(sums):
            u = planes[origin + lag] - planes[origin]
            squares = np.einsum("ai,ai->i", u, u)
            phases = np.maximum(Q * np.sqrt(squares), 1e-100)
            waves = (np.sin(phases) / phases).sum()
            overlapping = np.count_nonzero(squares < OVERLAP**2)
            row[:] = squares.sum(), squares @ squares, waves, overlapping
        msd, fourth, fs, overlap = sums.mean(axis=0) / count
        rows.append([msd, 0.6 * fourth / msd**2 - 1, fs, overlap, sums[:, 3].var() / count])
    return np.array(rows)


def log_lags(count: int, frames: int) -> list[int]:
    """So many different ones, up to half the run."""
    for points in range(count, 100 * count):
        lags = np.unique(np.rint(np.geomspace(1, frames // 2, points)).astype(int))
        if len(lags) >= count:
            break
    return list(lags.tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=10_000)
    parser.add_argument("--frames", type=int, default=5000)
    parser.add_argument("--lags", type=int, default=30)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="For the dump, which takes 1.6 GB")
    options = parser.parse_args()
    particles, frames, device = options.particles, options.frames, options.device
    lags = log_lags(options.lags, frames)

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        dump, table = Path(folder) / "walks.dump", Path(folder) / "dynamics.csv"
        write_walks(dump, particles, frames)
        flags = {"q": Q, "overlap": OVERLAP, "lags": ",".join(map(str, lags)), "digits": 17}
        command = ["amorpha", "dynamics", str(dump), "-q", "--device", device, "-o", str(table)]
        command += [f"--{name}={value}" for name, value in flags.items()]
        from_file = median_seconds(lambda: subprocess.run(command, check=True), options.repeats)
        written = np.genfromtxt(table, delimiter=",", names=True)
        start = time.perf_counter()
        positions = numpy_read(dump, particles, frames)
        reading = time.perf_counter() - start

    def from_array(array: object) -> amorpha.Dynamics:
        cell = (particles / DENSITY) ** (1 / 3)
        return amorpha.dynamics(
            array, cell=cell, unwrapped=True, q=Q, overlap=OVERLAP, lags=lags, device=device
        )

    assert np.array_equal(from_array(positions).fs, written["fs"])
    from_memory = median_seconds(lambda: from_array(positions), options.repeats)
    start = time.perf_counter()
    expected = numpy_dynamics(positions, lags)
    looping = time.perf_counter() - start
    found = np.column_stack([written[name] for name in CURVES])
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-11)

    print(f"{particles} particles, {frames} frames, {len(lags)} lags, on {device}")
    for work, ours, theirs in [
        ("from the file", from_file, reading + looping),
        ("from memory", from_memory, looping),
    ]:
        print(f"{work:14} amorpha {ours:6.2f} s   NumPy {theirs:6.1f} s   {theirs / ours:5.1f}x")
    if device != "cpu":
        import torch

        on_gpu = torch.as_tensor(positions, device=device)
        seconds = median_seconds(lambda: from_array(on_gpu), options.repeats)
        print(f"{'from a tensor':14} amorpha {seconds:6.2f} s")


if __name__ == "__main__":
    main()

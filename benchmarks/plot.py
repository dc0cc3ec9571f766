"""The CPU time and memory of whole ``amorpha plot`` commands, for a million particles."""

from __future__ import annotations

import os
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.samples import DENSITY, write_dump

PARTICLES = 1_000_000
PLOTS = [
    "map 2d.dump -o map.png",
    "map 2d.dump -o map.pdf",
    "map 2d.csv -o map.png",
    "map 3d.dump -o map.png",
    "histogram 2d.dump -o histogram.png",
]


def write_inputs(folder: Path) -> None:
    random = np.random.default_rng(1)
    side = (PARTICLES / DENSITY) ** 0.5
    positions = side * random.random((PARTICLES, 2))
    np.savetxt(folder / "flat0.txt", positions, "%.4f")
    np.savetxt(folder / "flat1.txt", positions + random.normal(0, 0.05, positions.shape), "%.4f")
    write_dump(folder / "run.dump", PARTICLES, 2)
    flat = f"flat0.txt flat1.txt --box {side},{side} --columns default,nonaffine"
    for job in (f"{flat} -o 2d.dump", f"{flat} -o 2d.csv", "run.dump -o 3d.dump"):
        command = f"amorpha strain {job} --cutoff 1.5 --frames 1 --quiet"
        subprocess.run(command.split(), cwd=folder, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from its parent's.
            pool.submit(write_inputs, Path(folder)).result()
        for plot in PLOTS:
            process = subprocess.Popen(["amorpha", "plot", *plot.split()], cwd=folder)
            _, status, usage = os.wait4(process.pid, 0)
            if status != 0:
                raise SystemExit(f"amorpha plot {plot} failed")
            print(f"{plot}: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()

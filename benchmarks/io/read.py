"""Times reading and writing trajectories, beside numpy and the gsd package.

Every reader ends with NumPy arrays of all the file's columns, from a file in the page cache.
"""

from __future__ import annotations

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import amorpha
from benchmarks.samples import DENSITY, median_seconds, write_dump

HEADER_LINES = 9


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.count: int = options.particles
        self.frames: int = options.frames
        self.gsd_frames: int = options.gsd_frames
        self.repeats: int = options.repeats
        self.threads: int = options.threads
        self.folder = folder
        self.length = (self.count / DENSITY) ** (1 / 3)
        self.rng = np.random.default_rng(1)

    def positions(self) -> NDArray[np.float64]:
        return self.rng.uniform(0, self.length, (self.count, 3))

    def seconds(self, work: Callable[[], object]) -> float:
        return median_seconds(work, self.repeats)

    def report(self, title: str, size: int, times: dict[str, float]) -> None:
        """The first of `times` is ours."""
        print(f"\n{title}, {size / 1e6:.0f} MB")
        ours = next(iter(times.values()))
        for name, seconds in times.items():
            speed = size / 1e6 / seconds
            print(f"  {name:<28}{1e3 * seconds:9.1f} ms{speed:8.0f} MB/s{seconds / ours:7.2f}×")

    def read_all(self, path: Path) -> None:
        for _ in amorpha.read(path, threads=self.threads):
            pass

    def read_dump(self, real_format: str) -> None:
        path = write_dump(self.folder / "run.dump", self.count, self.frames, real_format)

        # loadtxt is quickest when given a path, so it reads a copy of the rows alone.
        rows = self.folder / "rows.txt"
        with path.open() as file, rows.open("w") as copy:
            period = HEADER_LINES + self.count
            copy.writelines(line for k, line in enumerate(file) if k % period >= HEADER_LINES)
        times = {
            "amorpha.read": self.seconds(lambda: self.read_all(path)),
            "numpy.loadtxt": self.seconds(lambda: np.loadtxt(rows)),
            "amorpha, skipping frames": self.seconds(lambda: len(amorpha.read(path))),
        }
        self.report(f"Read a dump of id type x y z as {real_format}", path.stat().st_size, times)

    def read_table(self, delimiter: str) -> None:
        path = self.folder / "table.txt"
        np.savetxt(path, self.positions(), delimiter=delimiter)
        times = {
            "amorpha.read": self.seconds(lambda: self.read_all(path)),
            "numpy.loadtxt": self.seconds(lambda: np.loadtxt(path, delimiter=delimiter)),
        }
        self.report(f"Read numpy.savetxt(delimiter={delimiter!r})", path.stat().st_size, times)

    def read_gsd(self, *, with_motion: bool) -> None:
        import gsd.hoomd

        path = self.folder / "run.gsd"
        types = self.rng.integers(0, 2, self.count)
        with gsd.hoomd.open(path, "w") as file:
            for step in range(self.gsd_frames):
                frame = gsd.hoomd.Frame()
                frame.configuration.step = step
                frame.configuration.box = [self.length] * 3 + [0] * 3
                frame.particles.N = self.count
                frame.particles.types = ["A", "B"]
                frame.particles.typeid = types
                frame.particles.position = self.positions() - self.length / 2
                if with_motion:
                    frame.particles.velocity = self.rng.normal(size=(self.count, 3))
                    frame.particles.image = self.rng.integers(-2, 3, (self.count, 3))
                file.append(frame)

        def with_gsd(real: Any) -> None:
            with gsd.hoomd.open(path) as file:
                for frame in file:
                    frame.particles.position.astype(real, copy=False)

        times = {
            "amorpha.read": self.seconds(lambda: self.read_all(path)),
            "gsd.hoomd": self.seconds(lambda: with_gsd(np.float32)),
            "gsd.hoomd, float64 positions": self.seconds(lambda: with_gsd(np.float64)),
        }
        contents = "positions, velocities and images" if with_motion else "positions"
        self.report(f"Read {self.gsd_frames} GSD frames of {contents}", path.stat().st_size, times)

    def write(self) -> None:
        """Writing has no call of its own, so this times what the default columns add to a run."""
        source = write_dump(self.folder / "run.dump", self.count, self.frames)

        def strain(output: Path, columns: str) -> None:
            options = f"--cutoff 1.5 --device cpu --threads {self.threads} --quiet --columns"
            subprocess.run(
                ["amorpha", "strain", source, *options.split(), columns, "-o", output], check=True
            )

        bare = self.seconds(lambda: strain(self.folder / "bare.csv", "valid"))
        dump, csv = self.folder / "out.dump", self.folder / "out.csv"
        times = {
            "amorpha, CSV": self.seconds(lambda: strain(csv, "default")) - bare,
            "amorpha, dump": self.seconds(lambda: strain(dump, "default")) - bare,
        }
        rows = np.loadtxt(csv, delimiter=",", skiprows=1, max_rows=self.count)
        times["numpy.savetxt"] = self.frames * self.seconds(
            lambda: np.savetxt(self.folder / "numpy.csv", rows, fmt="%.8g", delimiter=",")
        )
        self.report(f"Write {rows.shape[1]} columns", csv.stat().st_size, times)


def main() -> None:
    parts = ["dump", "table", "gsd", "write"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=200_000)
    parser.add_argument("--frames", type=int, default=6)
    parser.add_argument("--gsd-frames", type=int, default=30, help="gsd is slow on its first")
    parser.add_argument("--repeats", type=int, default=5, help="the median counts")
    parser.add_argument("--threads", type=int, default=1, help="ours; the peers use one")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    print(
        f"{options.particles} particles × {options.frames} frames, {options.threads} thread(s), "
        "last column: time over ours"
    )
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        if "dump" in options.only:
            for real_format in ("%g", "%.10g", "%.17g"):
                bench.read_dump(real_format)
        if "table" in options.only:
            bench.read_table(" ")
            bench.read_table(",")
        if "gsd" in options.only:
            bench.read_gsd(with_motion=False)
            bench.read_gsd(with_motion=True)
        if "write" in options.only:
            bench.write()


if __name__ == "__main__":
    main()

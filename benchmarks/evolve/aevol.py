"""Times ``amorpha evolve run`` beside Debian's ``aevol_run``. Run it under ``xvfb-run``.

Both whole commands are timed, on the parameters of Aevol's basic example.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

EXAMPLE = Path("/usr/share/doc/aevol/examples/basic/param.in")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(folder: Path, *command: object) -> Cost:
    start = time.perf_counter()
    words, nowhere = [*map(str, command)], subprocess.DEVNULL
    with subprocess.Popen(words, cwd=folder, stdout=nowhere, stderr=nowhere) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1e3)


def ours(folder: Path, generations: int, threads: int, *flags: object) -> Cost:
    words = ["--params", EXAMPLE, "-n", generations, "--threads", threads, "--overwrite", *flags]
    return cost_of(folder, "amorpha", "evolve", "run", "-o", "ours", *words)


def describe(name: str, folder: Path, generations: int, cost: Cost) -> str:
    size = np.loadtxt(folder / "stats/stat_fitness_glob.out")[:, 3].mean()
    genes = np.loadtxt(folder / "stats/stat_genes_glob.out")[:, 5].mean()
    pace = f"{generations / cost.seconds:.4g} generations/s, {cost.megabytes:.0f} MB"
    return f"  {name}: {pace}; on average {size:.0f} bits and {genes:.1f} functional genes"


def compare(folder: Path, generations: int, founder: Path | None) -> None:
    """Without a founder, both start from the one that Aevol finds."""
    shutil.rmtree(theirs := folder / "theirs", ignore_errors=True)
    theirs.mkdir()
    cost_of(theirs, "aevol_create", "-f", EXAMPLE, *(["-C", founder] if founder else []))
    if founder is None:
        cost_of(theirs, "aevol_run", "--noX", "-n", 0)
        founder = (theirs / "best_last_org.txt").rename(folder / "founder.txt")
    peer = cost_of(theirs, "aevol_run", "--noX", "-n", generations)
    print(describe("aevol_run", theirs, generations, peer), flush=True)
    for threads in (1, 2):
        cost = min(ours(folder, generations, threads, "--wild-type", founder) for _ in range(3))
        line = describe(f"amorpha, {threads} threads", folder / "ours", generations, cost)
        print(f"{line}; {peer.seconds / cost.seconds:.0f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=200)
    parser.add_argument("--evolve-for", type=int, default=20_000, help="To get the evolved genome")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("From the start")
        compare(folder, options.generations, None)
        cost = ours(folder, options.evolve_for, 2, "-b", 0)
        print(f"Evolving\n{describe('2 threads', folder / 'ours', options.evolve_for, cost)}")
        print("From the evolved genome")
        evolved = (folder / "ours/best_last_org.txt").rename(folder / "evolved.txt")
        compare(folder, options.generations, evolved)


if __name__ == "__main__":
    main()

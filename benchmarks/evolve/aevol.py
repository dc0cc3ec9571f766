"""Times ``amorpha evolve run`` beside Debian's ``aevol_run``. Run it under ``xvfb-run``.

Both whole commands are timed, on the parameters of Aevol's basic example.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

EXAMPLE = Path("/usr/share/doc/aevol/examples/basic/param.in")
REPEATS = 15


def seconds_of(folder: Path, *command: object) -> float:
    start = time.perf_counter()
    subprocess.run([*map(str, command)], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def ours(folder: Path, generations: int, threads: int, *flags: object, out: str = "ours") -> float:
    words = ["--params", EXAMPLE, "-n", generations, "--threads", threads, "--overwrite", *flags]
    return seconds_of(folder, "amorpha", "evolve", "run", "-o", out, *words)


def two_at_once(folder: Path, generations: int, founder: Path) -> float:
    """Seconds a run, with a separate one on each core: the most that two threads could give."""
    with ThreadPoolExecutor(2) as pool:
        runs = [
            pool.submit(ours, folder, generations, 1, "--wild-type", founder, out=out)
            for out in ("first", "second")
        ]
    return sum(run.result() for run in runs) / 4


def describe(name: str, folder: Path, generations: int, seconds: float) -> str:
    size = np.loadtxt(folder / "stats/stat_fitness_glob.out")[:, 3].mean()
    genes = np.loadtxt(folder / "stats/stat_genes_glob.out")[:, 5].mean()
    pace = f"{generations / seconds:.4g} generations/s"
    return f"  {name}: {pace}; on average {size:.0f} bits and {genes:.1f} functional genes"


def compare(folder: Path, generations: int, founder: Path | None) -> None:
    """Without a founder, both start from the one that Aevol finds."""
    shutil.rmtree(theirs := folder / "theirs", ignore_errors=True)
    theirs.mkdir()
    seconds_of(theirs, "aevol_create", "-f", EXAMPLE, *(["-C", founder] if founder else []))
    if founder is None:
        seconds_of(theirs, "aevol_run", "--noX", "-n", 0)
        founder = (theirs / "best_last_org.txt").rename(folder / "founder.txt")
    peer = seconds_of(theirs, "aevol_run", "--noX", "-n", generations)
    print(describe("aevol_run", theirs, generations, peer), flush=True)
    ways: dict[str, Callable[[], float]] = {
        "one thread": partial(ours, folder, generations, 1, "--wild-type", founder),
        "two threads": partial(ours, folder, generations, 2, "--wild-type", founder),
        "two runs at once": partial(two_at_once, folder, generations, founder),
    }
    # They take turns, so that a slow spell of the machine meets all of them.
    turns = [[way() for way in ways.values()] for _ in range(REPEATS)]
    for name, seconds in zip(ways, np.median(turns, axis=0), strict=True):
        line = describe(f"amorpha, {name}", folder / "ours", generations, seconds)
        print(f"{line}; {peer / seconds:.0f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=200)
    parser.add_argument("--evolve-for", type=int, default=20_000, help="To get the evolved genome")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("From the start")
        compare(folder, options.generations, None)
        seconds = ours(folder, options.evolve_for, 2, "-b", 0)
        print(f"Evolving\n{describe('2 threads', folder / 'ours', options.evolve_for, seconds)}")
        print("From the evolved genome")
        evolved = (folder / "ours/best_last_org.txt").rename(folder / "evolved.txt")
        compare(folder, options.generations, evolved)


if __name__ == "__main__":
    main()

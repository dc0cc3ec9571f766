"""Measures `amorpha strain` as a whole: throughput, MPI speed-up and memory.

    python -m benchmarks.workflow.scaling [throughput] [ranks] [memory] [--device cuda]

It writes its own LAMMPS dumps to a temporary folder, so the input is in the page cache. Times are
wall-clock for the whole command, start-up included, and the best of several runs.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.samples import write_dump

CUTOFF = 1.5


def strain(dump: Path, device: str, threads: int | None, *flags: str | Path) -> list[str]:
    command = ["amorpha", "strain", dump, "--quiet", "--cutoff", CUTOFF, "--device", device]
    return [*map(str, [*command, *flags]), *([f"--threads={threads}"] if threads else [])]


def best_times(commands: Sequence[Sequence[str]], repeats: int) -> list[float]:
    """The commands take turns, so that a change of load meets them all."""
    best = [math.inf] * len(commands)
    for _ in range(repeats):
        for k, command in enumerate(commands):
            start = time.perf_counter()
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
            best[k] = min(best[k], time.perf_counter() - start)
    return best


def peak_megabytes(command: Sequence[str]) -> float:
    """A child's peak starts from its parent's size, so a small shell runs the command."""
    report = "import resource as r; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    shell = ["sh", "-c", f'"$@" && exec "$0" -c "{report}"', sys.executable]
    unit = 1 if sys.platform == "darwin" else 1024
    return int(subprocess.check_output([*shell, *command])) * unit / 1e6


def measure_throughput(options: argparse.Namespace, folder: Path) -> None:
    particles, frames = options.particles or 1_000_000, options.frames or 60
    dump = write_dump(folder / "run.dump", particles, frames)
    megabytes = dump.stat().st_size / 1e6
    job = strain(dump, options.device, options.threads, "--summary", folder / "summary.csv")
    commands = {
        "dump to summary": job,
        "the same with --lag 1": [*job, "--lag=1"],
        # The floor that the one reading thread sets, with start-up and one frame of work.
        "scanning to the last frame": [*job, f"--frames={frames - 1}"],
    }
    first, *times = best_times([[*job, "--frames=0"], *commands.values()], options.repeats)
    print(f"Throughput: {frames} frames of {particles} particles, {megabytes:.0f} MB")
    print(f"  {'start-up and the first frame':30}{first:7.2f} s")
    for name, seconds in zip(commands, times, strict=True):
        print(
            f"  {name:30}{seconds:7.2f} s {megabytes / seconds:7.0f} MB/s "
            f"{particles * frames / seconds / 1e6:7.1f} million particles/s"
        )


def measure_ranks(options: argparse.Namespace, folder: Path) -> None:
    if shutil.which("mpirun") is None:
        print("Ranks: left out, as there is no mpirun")
        return
    particles, frames = options.particles or 100_000, options.frames or 200
    dump = write_dump(folder / "run.dump", particles, frames)
    launcher = ["mpirun", "-n", "2", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
    print(f"Ranks: {frames} frames of {particles} particles, one CPU thread a rank (goal 1.7x)")
    summary = ["--summary", str(folder / "summary.csv")]
    for name, flags in {
        "dump to summary": summary,
        "the same with --lag 1": [*summary, "--lag=1"],
        "dump to a table in /dev/null": ["-o", "/dev/null"],
        "dump to dump": ["-o", str(folder / "out.dump")],
    }.items():
        job = strain(dump, "cpu", 1, *flags)
        one, two = best_times([job, [*launcher, *job]], options.repeats)
        print(f"  {name:30}1 rank {one:6.2f} s, 2 ranks {two:6.2f} s: {one / two:.2f}x")
    copy = [
        "dd",
        f"if={folder}/out.dump",
        f"of={folder}/copy",
        "bs=4M",
        "conv=fsync",
        "status=none",
    ]
    gigabytes = (folder / "out.dump").stat().st_size / 1e9
    print(f"  The disk alone takes {best_times([copy], 1)[0]:.2f} s for its {gigabytes:.1f} GB")


def measure_memory(options: argparse.Namespace, folder: Path) -> None:
    particles = options.particles or 100_000
    peaks = []
    for frames in (10, 1000):
        dump = write_dump(folder / "run.dump", particles, frames)
        outputs = ("--columns=id,d2min", "-o", folder / "out.dump", "--summary", folder / "s.csv")
        peaks.append(peak_megabytes(strain(dump, options.device, options.threads, *outputs)))
    print(f"Memory: {particles} particles a frame (goal: within 10%)")
    print(
        f"  10 frames {peaks[0]:.1f} MB, 1000 frames {peaks[1]:.1f} MB: "
        f"{peaks[1] / peaks[0] - 1:+.0%}"
    )


def main() -> None:
    parts = {"throughput": measure_throughput, "ranks": measure_ranks, "memory": measure_memory}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--device", default="cpu", help="for throughput and memory")
    parser.add_argument("--threads", type=int, help="for throughput and memory (default: all)")
    parser.add_argument("--particles", type=int, help="in a frame (default: by part)")
    parser.add_argument("--frames", type=int, help="for throughput and ranks (default: by part)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="for temporary files, up to 7 GB by default")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    print(f"Device {options.device}, threads {options.threads or 'all'}, {os.cpu_count()} cores")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            parts[name](options, Path(folder))


if __name__ == "__main__":
    main()

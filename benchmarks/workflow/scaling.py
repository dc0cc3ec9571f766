"""Measures `amorpha strain` as a whole, from the file to the answer.

    python -m benchmarks.workflow.scaling [PART ...] [--device cuda]

It writes its own LAMMPS dumps to a temporary folder, so the input is in the page cache. Times are
wall-clock for the whole command, start-up included, and the best of several runs.
"""

import argparse
import gzip
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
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


def report(commands: Mapping[str, Sequence[str]], repeats: int, rows: int) -> None:
    for name, seconds in zip(commands, best_times(list(commands.values()), repeats), strict=True):
        print(f"  {name:34}{seconds:7.2f} s {rows / seconds / 1e6:7.1f} million particles/s")


def summary_job(options: argparse.Namespace, dump: Path, *flags: str) -> list[str]:
    summary = dump.with_name("summary.csv")
    return strain(dump, options.device, options.threads, "--summary", summary, *flags)


def measure_large(options: argparse.Namespace, folder: Path) -> None:
    particles, frames = options.particles or 1_000_000, options.frames or 240
    dump = write_dump(folder / "run.dump", particles, frames, shuffled=False)
    shuffled = write_dump(folder / "shuffled.dump", particles, frames)
    print(f"{frames} frames of {particles} particles, {dump.stat().st_size / 1e9:.1f} GB")
    commands = {
        "dump to summary": summary_job(options, dump),
        "the same with --lag 1": summary_job(options, dump, "--lag=1"),
        "the same backwards": summary_job(options, dump, "--frames=::-1"),
        "the same from shuffled rows": summary_job(options, shuffled),
    }
    report(commands, options.repeats, particles * frames)
    second = ("--frames=1", "--summary", str(folder / "summary.csv"))
    one_frame = {
        f"one frame with --device {device}": strain(dump, device, options.threads, *second)
        for device in dict.fromkeys([options.device, "cpu", "auto"])
    }
    one_frame["the last frame"] = summary_job(options, dump, "--frames=-1")
    report(one_frame, options.repeats, particles)


def measure_small(options: argparse.Namespace, folder: Path) -> None:
    particles, frames = options.particles or 10_648, options.frames or 5000
    dump = write_dump(folder / "run.dump", particles, frames, shuffled=False)
    print(f"{frames} frames of {particles} particles")
    commands = {
        "dump to summary": summary_job(options, dump),
        "the same with --lag 1": summary_job(options, dump, "--lag=1"),
    }
    report(commands, options.repeats, particles * frames)


def measure_gzip(options: argparse.Namespace, folder: Path) -> None:
    particles, frames = options.particles or 1_000_000, options.frames or 12
    text = write_dump(folder / "run.dump", particles, frames, shuffled=False).read_bytes()
    opening = b"ITEM: TIMESTEP\n"
    files = {"run.dump.gz": text}
    files |= {f"frame.{k}.gz": opening + rest for k, rest in enumerate(text.split(opening)[1:])}
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(lambda name: (folder / name).write_bytes(gzip.compress(files[name], 6)), files)
        )
    print(f"{frames} frames of {particles} particles, by gzip")
    commands = {
        "one file to summary": summary_job(options, folder / "run.dump.gz"),
        "the same backwards": summary_job(options, folder / "run.dump.gz", "--frames=::-1"),
        "a file for each frame": summary_job(options, folder / "frame.*.gz"),
    }
    report(commands, options.repeats, particles * frames)


def writing_seconds(path: Path, size: int) -> float:
    """How long the disk takes for so many bytes, from memory."""
    block = memoryview(os.urandom(1 << 22))
    start = time.perf_counter()
    with path.open("wb", buffering=0) as file:
        for offset in range(0, size, len(block)):
            file.write(block[: size - offset])
        os.fsync(file.fileno())
    seconds = time.perf_counter() - start
    path.unlink()
    return seconds


def measure_output(options: argparse.Namespace, folder: Path) -> None:
    particles, frames = options.particles or 1_000_000, options.frames or 120
    dump = write_dump(folder / "run.dump", particles, frames, shuffled=False)
    print(f"{frames} frames of {particles} particles, with the default columns")
    for output in (folder / "out.gsd", folder / "out.dump"):
        job = strain(dump, options.device, options.threads, "-o", output)
        ours, floor = math.inf, math.inf
        for _ in range(options.repeats):
            ours, size = min(ours, *best_times([job], 1)), output.stat().st_size
            output.unlink()
            floor = min(floor, writing_seconds(output, size))
        print(
            f"  dump to {output.suffix:26}{ours:7.2f} s, and {floor:.2f} s to write "
            f"{size / 1e9:.1f} GB: {ours / floor:.2f}x"
        )


def measure_ranks(options: argparse.Namespace, folder: Path) -> None:
    if shutil.which("mpirun") is None:
        print("Ranks: left out, as there is no mpirun")
        return
    particles, frames = options.particles or 100_000, options.frames or 200
    dump = write_dump(folder / "run.dump", particles, frames)
    launcher = ["mpirun", "-n", "2", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
    print(f"Ranks: {frames} frames of {particles} particles, one CPU thread a rank")
    summary = ["--summary", str(folder / "summary.csv")]
    for name, flags in {
        "dump to summary": summary,
        "the same with --lag 1": [*summary, "--lag=1"],
        "dump to dump": ["-o", str(folder / "out.dump")],
    }.items():
        job = strain(dump, "cpu", 1, *flags)
        one, two = best_times([job, [*launcher, *job]], options.repeats)
        print(f"  {name:30}1 rank {one:6.2f} s, 2 ranks {two:6.2f} s: {one / two:.2f}x")
    size = (folder / "out.dump").stat().st_size
    floor = writing_seconds(folder / "copy", size)
    print(f"  The disk alone takes {floor:.2f} s for its {size / 1e9:.1f} GB")


def measure_memory(options: argparse.Namespace, folder: Path) -> None:
    particles = options.particles or 100_000
    peaks = []
    for frames in (10, 1000):
        dump = write_dump(folder / "run.dump", particles, frames)
        outputs = ("--columns=id,d2min", "-o", folder / "out.dump", "--summary", folder / "s.csv")
        peaks.append(peak_megabytes(strain(dump, options.device, options.threads, *outputs)))
    print(f"Memory: {particles} particles a frame")
    print(
        f"  10 frames {peaks[0]:.1f} MB, 1000 frames {peaks[1]:.1f} MB: "
        f"{peaks[1] / peaks[0] - 1:+.0%}"
    )


def main() -> None:
    parts = {
        "large": measure_large,
        "small": measure_small,
        "gzip": measure_gzip,
        "output": measure_output,
        "ranks": measure_ranks,
        "memory": measure_memory,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--device", default="cpu", help="for all parts but ranks")
    parser.add_argument("--threads", type=int, help="for all parts but ranks (default: all)")
    parser.add_argument("--particles", type=int, help="in a frame (default: by part)")
    parser.add_argument("--frames", type=int, help="for all parts but memory (default: by part)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="for temporary files, up to 25 GB by default")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    print(f"Device {options.device}, threads {options.threads or 'all'}, {os.cpu_count()} cores")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            parts[name](options, Path(folder))


if __name__ == "__main__":
    main()

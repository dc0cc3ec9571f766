"""Times whole runs of ``amorpha evolve run``, with start-up, statistics and checkpoints."""

import argparse
import subprocess
import tempfile
import time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=32)
    parser.add_argument("--replicates", type=int, default=1)
    parser.add_argument("--generations", type=int, default=100_000)
    options, other_flags = parser.parse_known_args()
    flags = ["-w", options.side, "-h", options.side, "--replicates", options.replicates]
    flags += ["-n", options.generations, "--rules", "mini2021", "-s", 3, "--quiet", *other_flags]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(["amorpha", "evolve", "run", "-o", folder, *map(str, flags)], check=True)
        seconds = time.perf_counter() - start
    pace = options.generations / seconds
    births = pace * options.side**2 * options.replicates
    print(*flags, f"\n  {seconds:.2f} s, {pace:.0f} generations/s, {births:.3g} births/s")


if __name__ == "__main__":
    main()

"""The reference data of the evolution tests, and runs of `amorpha evolve`."""

import hashlib
import json

from support import DATA, run

EVOLUTION = DATA.parent / "evolution"


def records(name):
    return [json.loads(line) for line in (EVOLUTION / name).read_text().splitlines()]


RUNS = records("runs_mini.jsonl")
AEVOL_GENOMES = records("golden_aevol5.jsonl")
#: The run that the stored checkpoints are from.
FIRST_RUN = ("--rules", "mini2021", "-w", 4, "-h", 4, "-g", 2000, "-m", 1e-4, "-s", 3)
#: One of the standard model, with all that a checkpoint must keep.
AEVOL_RUN = (
    *("-w", 4, "-h", 3, "-g", 2000, "-m", 1e-4, "-s", 3, "--record-tree"),
    *("--set", "MAX_GENOME_LENGTH 4000", "--set", "INDIV_MIXING PARTIAL 2"),
    *("--set", "ENV_VARIATION autoregressive_mean_variation 0.01 50 1"),
)


def digest(genomes):
    return hashlib.sha256("".join(genomes).encode()).hexdigest()


def command(folder, *flags, device="cpu"):
    return ["evolve", "run", *map(str, ["-o", folder, "--device", device, *flags])]


def evolve(folder, *flags, device="cpu", **options):
    return run(*command(folder, *flags, device=device), **options)


def files(folder, pattern="*"):
    paths = (path for path in folder.rglob(pattern) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}

"""Compares many runs with those of Debian's ``aevol_run``. Run it under ``xvfb-run``."""

import argparse
import csv
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from tests.python.helpers.aevol_cases import (
    CASES,
    OUTCOMES,
    Case,
    our_outcomes,
    settings_with_seed,
)


def aevol(folder: Path, *command: object) -> None:
    subprocess.run([*map(str, command)], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def their_outcomes(case: Case, seed: int) -> list[float]:
    lines = [f"{key} {value}" for key, value in settings_with_seed(case, seed).items()]
    lines += ["ENV_ADD_GAUSSIAN {} {} {}".format(*gaussian) for gaussian in case.gaussians]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "param.in").write_text("\n".join(lines) + "\n")
        (folder / "wild.txt").write_text(f"{case.wild_type}\n")
        aevol(folder, "aevol_create", *(["-C", "wild.txt"] if case.wild_type else []))
        aevol(folder, "aevol_run", "--noX", "-n", case.generations)
        best, mean = (np.loadtxt(folder / f"stats/stat_fitness_{w}.out") for w in ("best", "glob"))
    return [best[-1, 4], best[-1, 3], mean[1:, 4].mean(), mean[1:, 3].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="Of Aevol; amorpha runs 200")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=[*CASES])
    parser.add_argument("--save", type=Path, help="Gets Aevol's outcomes, as CSV")
    options = parser.parse_args()
    rows: list[list[object]] = [["case", "seed", *OUTCOMES]]
    for name in options.cases:
        theirs = [their_outcomes(CASES[name], seed + 1) for seed in range(options.seeds)]
        rows += [[name, k + 1, *(f"{value:.7g}" for value in row)] for k, row in enumerate(theirs)]
        ours = our_outcomes(CASES[name], 200)
        for outcome, values in zip(OUTCOMES, np.transpose(theirs), strict=True):
            p = stats.mannwhitneyu(ours[outcome], values).pvalue
            means = (
                f"{ours[outcome].mean():.5g}, Aevol {values.mean():.5g} ± {stats.sem(values):.2g}"
            )
            print(f"{name} {outcome}: {means}, p = {p:.3f}", flush=True)
    if options.save:
        with options.save.open("w") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()

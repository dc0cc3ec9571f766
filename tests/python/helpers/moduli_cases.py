"""The reference glasses, and `amorpha moduli` on them."""

import json

import numpy as np
from support import ROOT, run

CASES = ROOT / "tests" / "data" / "elasticity"
KA, IPL, DISCS = "ka3d_triclinic", "ipl3d_polydisperse", "harmonic2d"
HEADER_LINES = 9


def expected_of(case):
    return json.loads((CASES / f"{case}.json").read_text())


def moduli(case, *flags, config=None, potential=None, device="cpu", **options):
    config, potential = config or CASES / f"{case}.dump", potential or CASES / f"{case}.json"
    return run("moduli", config, "--potential", potential, "--device", device, *flags, **options)


def moduli_json(case, *flags, **options):
    return json.loads(moduli(case, *flags, "-o", "-", **options).stdout)


def assert_near(found, expected, tolerance):
    """Relative to the largest expected entry."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def edited(case, edit_row=lambda words: words, more_names=""):
    """The text of a dump, whose rows start with id, type, x, y and z."""
    lines = (CASES / f"{case}.dump").read_text().splitlines()
    lines[HEADER_LINES - 1] += more_names
    rows = [" ".join(edit_row(line.split())) for line in lines[HEADER_LINES:]]
    return "\n".join([*lines[:HEADER_LINES], *rows]) + "\n"


def with_six_digits(words):
    return [*words[:2], *(f"{float(word):g}" for word in words[2:5]), *words[5:]]


def write_frames(path, case, rounded):
    """Copies of a case at steps 0, 100, ..., with six digits where `rounded` says so."""
    texts = [edited(case), edited(case, with_six_digits)]
    path.write_text(
        "".join(
            texts[is_rounded].replace("TIMESTEP\n0", f"TIMESTEP\n{100 * k}")
            for k, is_rounded in enumerate(rounded)
        )
    )
    return path

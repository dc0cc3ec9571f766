"""The potential files and LAMMPS pair tables that `amorpha moduli` reads."""

import json
from contextlib import nullcontext

import numpy as np
import pytest
from moduli_cases import DISCS, IPL, KA, assert_near, edited, expected_of, moduli, moduli_json
from support import dump_frame

import amorpha

SOFT = '{"style": "soft_sphere", "epsilon": 1, "alpha": 2}'
PAIR = '{"types": [1, 1], "epsilon": 1, "sigma": 1, "cutoff": 2.5}'
TABLE = "A\nN 4 R 0.5 2\n\n1 0.5 2.25 3\n2 1 1 2\n3 1.5 0.25 1\n4 2 0 0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def lennard_jones(*pairs):
    return f'{{"style": "lj_shifted_force", "pairs": [{", ".join(pairs)}]}}'


def section(pair, spacing, rows=3000):
    """As pair_write writes it."""
    low, high, sigma = 0.6 * pair["sigma"], pair["cutoff"], pair["sigma"]
    r = {
        "R": np.linspace(low, high, rows),
        "RSQ": np.sqrt(np.linspace(low**2, high**2, rows)),
        "": np.geomspace(low, high, rows),
    }[spacing]
    energy = 4 * pair["epsilon"] * ((sigma / r) ** 12 - (sigma / r) ** 6)
    force = 24 * pair["epsilon"] * (2 * (sigma / r) ** 12 - (sigma / r) ** 6) / r
    values = np.column_stack([r, energy - energy[-1] + (r - high) * force[-1], force - force[-1]])
    return [
        "# Pair potential lj/smooth/linear for atom types {} {}: i,r,energy,force\n".format(
            *pair["types"]
        ),
        "LJ_{}_{}".format(*pair["types"]),
        f"N {rows} {spacing} {low} {high}\n" if spacing else f"N {rows}\n",
        *(f"{k + 1} {r:.15g} {e:.15g} {f:.15g}" for k, (r, e, f) in enumerate(values)),
    ]


def test_tables_give_what_their_formula_does(folder, device):
    expected = expected_of(KA)
    pairs = expected["potential"]["pairs"]
    lines = ["# DATE: 2024-05-01 UNITS: lj Created by pair_write"]
    for pair, spacing in zip(pairs, ["R", "RSQ", ""], strict=True):
        lines += section(pair, spacing)
    (folder / "tables").mkdir()
    (folder / "tables/ka.table").write_text("\n".join(lines), "utf-8-sig", newline="\r\n")
    entries = [
        {"types": pair["types"], "file": "ka.table", "keyword": "LJ_{}_{}".format(*pair["types"])}
        for pair in pairs
    ]
    (folder / "tables/ka.json").write_text(json.dumps({"style": "table", "pairs": entries}))
    found = moduli_json(KA, potential="tables/ka.json", device=device)
    assert found["n_pairs"] == expected["n_pairs"]
    assert found["potential"]["pairs"] == entries
    assert_near(found["energy"], expected["energy"], 1e-9)
    assert_near(found["birch"], expected["birch"], 1e-6)


@pytest.mark.parametrize("cutoff", [2, 1.9])
def test_a_force_that_jumps_at_the_cutoff_gets_a_warning(cutoff, folder):
    write_triangular_lattice(folder, 1.8)
    (folder / "a.table").write_text(TABLE)
    pair = {"types": [1, 1], "file": "a.table", "cutoff": cutoff}
    (folder / "p.json").write_text(json.dumps({"style": "table", "pairs": [pair]}))
    result = moduli(None, config="a.dump", potential="p.json")
    assert ("pairs[0]: the force jumps" in result.stderr) == (cutoff < 2)
    with pytest.warns(amorpha.InputWarning, match="force jumps") if cutoff < 2 else nullcontext():
        amorpha.glass.moduli(amorpha.read("a.dump")[0], "p.json")


def write_table(folder, r, energy, force, cutoff):
    """With zeros from the cutoff on, as pair_write has them."""
    rows = np.column_stack([np.arange(len(r)) + 1, r, energy * (r < cutoff), force * (r < cutoff)])
    np.savetxt(folder / "a.table", rows, "%.15g", header=f"A\nN {len(r)}\n", comments="")
    pairs = [{"types": [1, 1], "file": "a.table"}]
    (folder / "p.json").write_text(json.dumps({"style": "table", "pairs": pairs}))


def write_triangular_lattice(folder, spacing):
    rows = [((i + j / 2) % 6, j * 0.75**0.5, 0) for i in range(6) for j in range(6)]
    cell = spacing * np.diag([6, 6 * 0.75**0.5, 1])
    (folder / "a.dump").write_text(dump_frame(spacing * np.array(rows), cell))


@pytest.mark.parametrize("end", [1, 1.2, 1.2345])
def test_rows_of_zeros_lie_past_the_cutoff(end, folder):
    """Harmonic discs whose overlap is a tenth of the table's spacing, and then their gap."""
    r = np.linspace(0.5, end, 701)
    write_table(folder, r, (1 - r) ** 2 / 2, 1 - r, 1)
    write_triangular_lattice(folder, 0.9999)
    result = moduli(None, "-o", "-", config="a.dump", potential="p.json")
    assert "jumps" not in result.stderr
    assert_near(json.loads(result.stdout)["bulk_modulus"], 3**0.5 / 2 / 0.9999, 1e-9)
    write_triangular_lattice(folder, 1.0001)
    assert moduli_json(None, config="a.dump", potential="p.json")["n_pairs"] == 0


@pytest.mark.parametrize("end", [2.5, 3])
def test_a_jump_to_rows_of_zeros_gets_a_warning_and_does_not_ring(end, folder):
    r = np.linspace(0.5, end, round(500 * (end - 0.5)) + 1).round(12)
    write_table(folder, r, 4 * (r**-12 - r**-6), 48 * r**-13 - 24 * r**-7, 2.5)
    write_triangular_lattice(folder, spacing := 2.499 / 7**0.5)
    result = moduli(None, "-o", "-", config="a.dump", potential="p.json")
    assert "pairs[0]: the force jumps" in result.stderr
    shells = spacing * np.sqrt([1, 3, 4, 7, 7])
    bulk = (672 * shells**-12 - 192 * shells**-6).sum() * 3**0.5 / 2 / spacing**2
    assert_near(json.loads(result.stdout)["bulk_modulus"], bulk, 1e-6)


def test_labels_are_matched_by_name(folder):
    labels = {"1": "Ni", "2": "P"}
    (folder / "a.dump").write_text(edited(KA, lambda w: [w[0], labels[w[1]], *w[2:]]))
    potential = expected_of(KA)["potential"]
    for pair in potential["pairs"]:
        pair["types"] = [labels[str(number)] for number in pair["types"]]
    potential["pairs"].reverse()
    (folder / "p.json").write_text(json.dumps(potential))
    found = moduli_json(KA, config="a.dump", potential="p.json")
    assert_near(found["birch"], expected_of(KA)["birch"], 1e-7)
    message = moduli(KA, potential="p.json", status=1).stderr
    assert "lacks the frame's type '1'; its types are 'Ni', 'P'" in message


def test_a_file_as_people_save_it(folder):
    text = '// Discs\n{"Style": "Soft_Sphere", /* ε */\n"EPSILON": 1e0, "alpha": 2.0}\n'
    (folder / "p.json").write_text(text, "utf-8-sig", newline="\r\n")
    found = moduli_json(DISCS, potential="p.json")
    assert found["potential"] == json.loads(SOFT)
    assert_near(found["born"], expected_of(DISCS)["born"], 1e-11)


def ipl(**changes):
    return json.dumps(expected_of(IPL)["potential"] | changes)


BAD_POTENTIALS = [
    ("", "p.json:1: this is not valid JSON"),
    ('{"style": "table",\n "pairs": [],\n}', "p.json:3: this is not valid JSON"),
    (SOFT.replace("1", "1e999"), "p.json:1: this is not valid JSON (number overflow)"),
    (SOFT.encode("utf-16"), "save it as UTF-8"),
    ("[" * 100_000, "over 64 deep"),
    (" " * 2**24 + SOFT, "has over 16777216 bytes"),
    ("[]", "expected an object in { }, but found a list"),
    ("{}", "the key 'style' is missing; the styles are"),
    ('{"style": "lj/cut"}', "p.json: style: 'lj/cut' is unknown"),
    (SOFT.replace("}", ',\n"Alpha": 3}'), "p.json:2: the key 'Alpha' is given twice"),
    (SOFT.replace("alpha", "alfa"), "the key 'alfa' is unknown; the keys here are"),
    (SOFT.replace(', "alpha": 2', ""), "the key 'alpha' is missing"),
    (SOFT.replace("2", '"2"'), "p.json: alpha: expected a number without quotes"),
    (SOFT.replace("2", "1"), "alpha is 1"),
    (SOFT, "needs a column named 'diameter' or 'radius'"),
    (ipl(exponent=12), "p.json: coefficients[0]: the coefficient is -1.93601"),
    (ipl(smoothing_order=2), "has 4 coefficients, but this smoothing_order has 3"),
    (ipl(smoothing_order=2.5), "expected a whole number"),
    (lennard_jones(), "pairs: the list is empty"),
    (lennard_jones(PAIR, PAIR), "pairs[1]: the types '1' and '1' are given twice"),
    (lennard_jones(PAIR.replace("[1, 1]", "[1]")), "pairs[0].types: the list needs two"),
    (lennard_jones(PAIR.replace("[1, 1]", '[1, "*"]')), "list each pair"),
    (lennard_jones(PAIR.replace("2.5", "-1")), "p.json: pairs[0]: the cutoff is -1"),
    (lennard_jones(PAIR), "the potential lacks the frame's type '2'"),
    (lennard_jones(PAIR, PAIR.replace("1, 1", "2, 2")), "no pair of the types '1' and '2'"),
]


@pytest.mark.parametrize(("text", "message"), BAD_POTENTIALS, ids=[m for _, m in BAD_POTENTIALS])
def test_a_bad_potential(text, message, folder):
    (folder / "p.json").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert message in moduli(KA, potential="p.json", status=1).stderr


BAD_TABLES = [
    (TABLE, {"file": "b.table"}, "p.json: pairs[0].file: b.table: cannot"),
    (TABLE, {"keyword": "B"}, "no section 'B'; the file has 'A'"),
    (TABLE, {"cutoff": 2.5}, "pairs[0].cutoff: the cutoff is 2.5, but the table at a.table:2"),
    (TABLE + TABLE.replace("A", "B"), {}, "the sections 'A', 'B'; choose one"),
    (TABLE + TABLE.replace("2.25", "2.5"), {}, "a.table:9: the section 'A' differs"),
    ("# Nothing\n", {}, "the file has no table"),
    (TABLE.replace("R", "BITMAP"), {}, "a.table:2: BITMAP tables are not read"),
    (TABLE.replace("R", "RSQ"), {}, "a.table:5: the distance is 1, but RSQ puts this row at"),
    (TABLE.replace("R", "FP"), {}, "a.table:2: the parameter 'FP' is unknown"),
    (TABLE.replace("R 0.5 2", "R 0.5"), {}, "R lacks a value"),
    (TABLE.replace("R 0.5", "R 0"), {}, "must be positive and rise"),
    (TABLE.replace("N 4 ", ""), {}, "N, the number of rows, is missing"),
    (TABLE.replace("N 4", "N 1e12"), {}, "up to 4000000"),
    (TABLE.replace("N 4", "N 5"), {}, "ends after 4 of its 5 rows"),
    (TABLE + "5 2.5 0 0\n", {}, "a.table:8: the section 'A' has more rows than its N, 4"),
    (TABLE.replace("A\n", ""), {}, "a.table:1: a line with the section's keyword"),
    (TABLE[TABLE.index("1 0.5") :], {}, "a.table:1: the rows must follow"),
    (TABLE.replace(" R 0.5 2", "").replace("1.5", "0.9"), {}, "a.table:6: the distance 0.9"),
    ("A\nN 4\n1 0.5 2.25 -3\n2 1 1 -2\n3 1.5 0.25 -1\n4 2 0 0\n", {}, "must be -dE/dr"),
    (TABLE.replace("2.25", "inf"), {}, "a.table:4: the energy is 'inf'"),
    (TABLE.replace("2.25", "2,25"), {}, "with a decimal point"),
    (TABLE.replace("2 1 1 2", "2 1 1"), {}, "a.table:5: the row has 3 values"),
]


@pytest.mark.parametrize(("text", "keys", "message"), BAD_TABLES, ids=[m for *_, m in BAD_TABLES])
def test_a_bad_table(text, keys, message, folder):
    (folder / "a.table").write_text(text)
    pair = {"types": [1, 1], "file": "a.table", **keys}
    (folder / "p.json").write_text(json.dumps({"style": "table", "pairs": [pair]}))
    assert message in moduli(KA, potential="p.json", status=1).stderr


def test_a_table_cut_inside_its_last_force(folder):
    rows = "".join(f"{k} {k} {1 / k:.9e} {1 / k**2:.9e}\n" for k in range(1, 7))
    (folder / "a.table").write_text(f"A\nN 6\n\n{rows}"[: -len("e-02\n")])
    pair = {"types": [1, 1], "file": "a.table"}
    (folder / "p.json").write_text(json.dumps({"style": "table", "pairs": [pair]}))
    assert "a.table:9: the last row has no" in moduli(KA, potential="p.json", status=1).stderr

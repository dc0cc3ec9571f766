"""Files of embedded-atom potentials, as people save them and as they break."""

import gzip
import re

import numpy as np
import pytest
from metals import alloy_lines, scrambled

from amorpha import glass

LINES = alloy_lines(50)  # Tables have 10 lines. Aa starts at line 6, and Bb at line 37.
POSITIONS, GIVEN = scrambled(3, 3)


def energy(folder, text, types=GIVEN["types"], name="alloy.eam.fs", **keys):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    potential = {"style": "eam/fs", "file": folder / name, "elements": ["Aa", "Bb"]} | keys
    potential = {key: value for key, value in potential.items() if value is not None}
    return glass.energy(POSITIONS, potential, cell=GIVEN["cell"], types=types).total


def text_with(number=None, *replacement):
    lines = list(LINES)
    if number is not None:
        lines[number - 1 : number] = replacement
    return "\n".join(lines) + "\n"


CLEAN = text_with()
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(" ", "\t"),
    "byte order mark": "\ufeff" + CLEAN,
    "latin-1 comment": CLEAN.replace("made-up", "5.5 Å").encode("latin-1"),
    "fortran": re.sub(r"(\d)e([-+])", r"\1D\2", CLEAN),
    "one on a line": re.sub(r"(e[-+]\d+) ", r"\1\n", CLEAN),
    "blank lines and remarks": text_with(20, "", "# density", LINES[19] + " # f") + "\nEnd\n",
    "padded": text_with(16, LINES[15] + " 0 0.0") + "0 0\n",
    "no last line end": CLEAN[:-1],
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, form):
    assert energy(tmp_path, SAVED[form]) == energy(tmp_path, CLEAN)


BROKEN = [
    ("", ":0: the file ends before the number of elements"),
    (text_with(1), ":4: after three lines of comments, an eam/fs file has the number"),
    (text_with(4, "3 Aa Bb"), ":4: after three lines of comments"),
    (text_with(5, "50 1.2 50 0.1"), ":5: an eam/fs file has Nrho, drho, Nr, dr and the cutoff"),
    (text_with(5, LINES[4] + " 60"), ":5: a sixth number belongs to the style eam/he"),
    (text_with(5, "50 1.2 1e12 0.1 5"), ":5: Nr is '1e12', but must be a whole number"),
    (text_with(5, "50 -1.2 50 0.1 5"), ":5: drho is '-1.2', but must be positive"),
    (text_with(5, "50 1.2 50 0.1 9"), ":5: the cutoff is 9, but Nr and dr end the tables at 5"),
    (text_with(6, "29 0 3.6 fcc"), ":6: the mass of 'Aa' is '0', but must be positive"),
    (text_with(9, "1 2 nan 4 5"), ":9: a value of the embedding energy of 'Aa' is 'nan'"),
    (text_with(9, "1,5 2 3 4 5"), ":9: .* with a decimal point"),
    (text_with(9, "1 2 3 4"), ":17: the line goes on after the 50 values .*; line 9 has 4 values"),
    (text_with(20, "1 2 3 4 5 6"), ":26: the line goes on after .*; line 20 has 6 values"),
    (text_with(9), ":36: 'fcc' stands among the values of a density of 'Aa'"),
    (
        text_with(9, LINES[8], LINES[8]),
        ":37: an eam/fs file has the atomic number and mass of 'Bb'",
    ),
    (text_with(80), ":96: the file ends after 45 of the 50 values of the pair energy of 'Bb' and"),
    (text_with(80, LINES[79], LINES[79]), ":98: the numbers go on after the last table"),
    (CLEAN.encode("utf-16"), "UTF-16"),
]


@pytest.mark.parametrize(("text", "words"), BROKEN, ids=[words for _, words in BROKEN])
def test_a_broken_file_is_refused_with_its_line(tmp_path, text, words):
    with pytest.raises(ValueError, match=f"alloy.eam.fs.*{words}"):
        energy(tmp_path, text)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"style": "eam/alloy"}, ":27: an eam/alloy file has the atomic number .* check the style"),
        ({"style": "eam"}, ":4: an eam file has the atomic number|:4: the mass of its element"),
        ({"elements": ["Aa", "Cu"]}, r"elements\[1\]: there is no element 'Cu' .* 'Aa', 'Bb'"),
        ({"elements": []}, "elements: the list is empty"),
        (
            {"elements": ["Aa"]},
            "has the type 2, but the potential names elements for the types 1 to 1",
        ),
        ({"elements": None}, "lacks the frame's type '1'; .* give the element of each type"),
    ],
)
def test_a_potential_that_does_not_fit_is_refused(tmp_path, keys, words):
    with pytest.raises(ValueError, match=words):
        energy(tmp_path, CLEAN, **keys)


def test_types_are_places_in_the_list_or_the_elements_names(tmp_path):
    expected, types = energy(tmp_path, CLEAN), GIVEN["types"]
    names = np.array(["", "Aa", "Bb"])[types]
    assert energy(tmp_path, CLEAN, 3 - types, elements=["bb", "AA"]) == expected
    assert energy(tmp_path, CLEAN, 3 - types) != expected
    more = types + 2 * (np.arange(len(types)) % 2)
    assert energy(tmp_path, CLEAN, more, elements=["Aa", "Bb", "Aa", "Bb"]) == expected
    assert energy(tmp_path, CLEAN, names, elements=["Bb", "Aa"]) == expected
    found = glass.energy(POSITIONS, tmp_path / "alloy.eam.fs", cell=GIVEN["cell"], types=names)
    assert found.total == expected


def test_a_file_is_also_looked_for_where_lammps_keeps_its_own(tmp_path, monkeypatch):
    expected = energy(tmp_path, CLEAN)
    with pytest.raises(FileNotFoundError, match="LAMMPS_POTENTIALS"):
        energy(tmp_path, CLEAN, file="alloy.eam.fs")
    monkeypatch.setenv("LAMMPS_POTENTIALS", str(tmp_path))
    assert energy(tmp_path, CLEAN, file="alloy.eam.fs") == expected

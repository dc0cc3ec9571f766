"""Extended and plain XYZ."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import run

import amorpha

pytestmark = pytest.mark.filterwarnings("error::amorpha.InputWarning")

CELL = [[4, 0, 0.5], [1, 5, 0], [0, -1, 6]]
POSITIONS = [[0.5, 0.25, 1.125], [1.5, 2.25, 3.375]]
ROWS = "Li 0.5 0.25 1.125\nLa 1.5 2.25 3.375\n"
LATTICE = 'Lattice="4 0 0.5 1 5 0 0 -1 6"'


def read_text(tmp_path, text, **options):
    (tmp_path / "a.xyz").write_text(text)
    return list(amorpha.read(tmp_path / "a.xyz", **options))


@pytest.mark.parametrize(
    ("comment", "periodic"),
    [
        (LATTICE, (True, True, True)),
        (f'\n{LATTICE} Properties=species:S:1:pos:R:3 pbc="T F T"', (True, False, True)),
        ("lattice = '4 0 0.5 1 5 0 0 -1 6' PBC={F F true}", (False, False, True)),
        ("pbc=[T, T, F] Lattice=[[4, 0, 0.5], [1, 5, 0], [0, -1, 6]]", (True, True, False)),
        (f'{LATTICE} flag note="not \\" pbc=F Lattice=1" "a key"=3', (True, True, True)),
    ],
)
def test_spellings_of_the_header(tmp_path, comment, periodic):
    frames = read_text(tmp_path, f"  2\n{comment}\n{ROWS}\n" * 2)
    assert len(frames) == 2
    for frame in frames:
        assert_array_equal(frame.cell, CELL)
        assert_array_equal(frame.positions, POSITIONS)
        assert (frame.periodic, frame.types.tolist()) == (periodic, ["Li", "La"])


def test_properties_in_any_order(tmp_path):
    properties = "Properties=Z:I:1:v:R:2:id:I:1:pos:R:3:fixed:L:1:name:S:1"
    rows = '3 1 2 70 0.5 0.25 1.125 T "a b"\n57 3 4 20 1.5 2.25 3.375 F 007\n'
    text = f'2\n{LATTICE} {properties} Origin="1 2 3" Time=0.5 Timestep=40\n{rows}'
    (frame,) = read_text(tmp_path, text)
    assert_array_equal(frame.positions, POSITIONS)
    assert (frame.ids.tolist(), frame.origin.tolist()) == ([70, 20], [1, 2, 3])
    assert (frame.step, frame.time, frame.types) == (40, 0.5, None)
    assert {name: values.tolist() for name, values in frame.columns.items()} == {
        "Z": [3, 57],
        "v[1]": [1, 3],
        "v[2]": [2, 4],
        "fixed": ["T", "F"],
        "name": ["a b", "007"],
    }


@pytest.mark.parametrize("comment", ["", "Bob's run, 5\" wide", "Atoms. Timestep: 0"])
def test_plain_xyz_takes_its_cell_from_the_box(tmp_path, comment):
    text = f"2\n{comment}\n{ROWS}"
    (frame,) = read_text(tmp_path, text, box=[4, 5, 6], shear=0.2, centered=True)
    assert_array_equal(frame.positions, POSITIONS)
    assert_array_equal(frame.cell, [[4, 0, 0], [1, 5, 0], [0, 0, 6]])
    assert_array_equal(frame.origin, [-2.5, -2.5, -3])
    assert read_text(tmp_path, text)[0].periodic == (False, False, False)
    assert "--box" in run("strain", tmp_path / "a.xyz", "--cutoff", 2, "-o", "-", status=2).stderr


def test_steps_of_lammps_dump_xyz(tmp_path):
    text = f"2\nAtoms. Timestep: 100\n{ROWS}2\n Atoms. Timestep: 250 Time: 1.25\n{ROWS}"
    assert [frame.step for frame in read_text(tmp_path, text)] == [100, 250]


def test_a_profile_needs_a_cell(tmp_path):
    (frame,) = read_text(tmp_path, f'2\npbc="F F F"\n{ROWS}')
    with pytest.raises(ValueError, match="nothing to cut into slabs"):
        amorpha.profile(frame, [1, 2], "y")
    command = ["strain", tmp_path / "a.xyz", "--cutoff", 4, "--profile", "y", "--profile-bins", 2]
    command += ["--profile-output", "-"]
    assert "--box" in run(*command, status=2).stderr
    rows = run(*command, "--box", "4,4,4", "--periodic", "none").stdout.splitlines()[1:]
    assert [row.split(",")[4] for row in rows] == ["1", "3"]


def test_a_file_cut_at_any_byte_keeps_its_whole_frames(tmp_path):
    frame = f"12\n{LATTICE}\n{ROWS * 6}"
    for size in range(1, len(frame) - 1):
        with pytest.warns(amorpha.InputWarning, match="left out"):
            (whole,) = read_text(tmp_path, frame + frame[:size])
        assert_array_equal(whole.positions, np.tile(POSITIONS, (6, 1)))

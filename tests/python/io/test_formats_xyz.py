"""Extended and plain XYZ."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import read_csv, run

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
    assert (frame.step, frame.time, frame.types.tolist()) == (40, 0.5, ["Li", "La"])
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


def test_a_profile_without_a_cell_spans_the_particles(tmp_path):
    (frame,) = read_text(tmp_path, f'2\npbc="F F F"\n{ROWS}')
    with pytest.raises(ValueError, match="nothing to cut into slabs"):
        amorpha.profile(frame, [1, 2], "y")
    command = ["strain", tmp_path / "a.xyz", "--cutoff", 4, "--profile", "y", "--profile-bins", 2]
    command += ["--profile-output", "-"]
    low, high = sorted(frame.positions[:, 1])
    middles = [float(row.split(",")[4]) for row in run(*command).stdout.splitlines()[1:]]
    assert middles == pytest.approx([0.75 * low + 0.25 * high, 0.25 * low + 0.75 * high])
    rows = run(*command, "--box", "4,4,4", "--periodic", "none").stdout.splitlines()[1:]
    assert [row.split(",")[4] for row in rows] == ["1", "3"]


def test_a_file_cut_at_any_byte_keeps_its_whole_frames(tmp_path):
    frame = f"12\n{LATTICE}\n{ROWS * 6}"
    for size in range(1, len(frame) - 1):
        with pytest.warns(amorpha.InputWarning, match="left out"):
            (whole,) = read_text(tmp_path, frame + frame[:size])
        assert_array_equal(whole.positions, np.tile(POSITIONS, (6, 1)))


def test_plain_rows_may_have_more_fields(tmp_path):
    rows = "Li 0.5 0.25 1.125 -1 a\nLa 1.5 2.25 3.375 0.5 b\n"
    for frame in read_text(tmp_path, f"2\n\n{rows}" * 2):
        assert_array_equal(frame.positions, POSITIONS)
        assert frame.columns["field5"].tolist() == [-1, 0.5]
        assert frame.columns["field6"].tolist() == ["a", "b"]


def test_renaming_says_what_plain_rows_hold(tmp_path):
    text = "2\n\n7 1 0.5 0.25 1.125\n3 2 1.5 2.25 3.375\n"
    names = {"species": "id", "x": "type", "y": "x", "z": "y", "field5": "z"}
    (frame,) = read_text(tmp_path, text, rename=names)
    assert_array_equal(frame.positions, POSITIONS)
    assert (frame.ids.tolist(), frame.types.tolist()) == ([7, 3], [1, 2])
    assert read_text(tmp_path, text, rename={"x": "x"})[0].positions[:, 0].tolist() == [1, 2]


@pytest.mark.parametrize(
    "comment",
    [
        "fcc start, lattice = 3.61 A",
        'Lattice="fcc 111" origin = unknown',
        "thermal properties = good, pbc = yes",
        "timestep=2.0 fs, columns: see the notes",
    ],
)
def test_a_free_comment_may_hold_a_key(tmp_path, comment):
    (frame,) = read_text(tmp_path, f"2\n{comment}\n{ROWS}", box=[4, 5, 6])
    assert_array_equal(frame.positions, POSITIONS)
    assert (frame.step, np.diag(frame.cell).tolist()) == (None, [4, 5, 6])


@pytest.mark.parametrize("order", [1, -1])
def test_keys_that_differ_only_in_case(tmp_path, order):
    keys = [LATTICE, 'lattice="1 0 0 0 1 0 0 0 1"', "Time=0.5", "time=3600", "origin=ICSD"]
    keys += ["step=7", "timestep=2", "Properties=species:S:1:pos:R:3:Pos:R:1"]
    rows = ROWS.replace("\n", " 9\n")
    (frame,) = read_text(tmp_path, f"2\n{' '.join(keys[::order])}\n{rows}")
    assert_array_equal(frame.cell, CELL)
    assert_array_equal(frame.positions, POSITIONS)
    assert (frame.time, frame.step, list(frame.columns)) == (0.5, 7, ["Pos"])


def test_atomic_numbers_are_species_and_never_z(tmp_path):
    symbols = pytest.importorskip("ase.data").chemical_symbols
    rows = "".join(f"{z} {z / 8} 0.5\n" for z in range(len(symbols)))
    (frame,) = read_text(
        tmp_path, f"{len(symbols)}\nProperties=Z:I:1:pos:R:2\n{rows}", periodic=False
    )
    assert (frame.types.tolist(), frame.positions.shape[1]) == (symbols, 2)
    options = ["--periodic", "none", "--cutoff", 1, "--types", "Cu", "--columns", "id"]
    run("strain", tmp_path / "a.xyz", *options, "-o", tmp_path / "o.csv")
    assert read_csv(tmp_path / "o.csv")["id"].tolist() == [30]


@pytest.mark.parametrize(
    "comment",
    [
        "step:70 columns:species,position dt:0.002 cell:4,5,6",
        "step = 70 columns = id, x, y, z cell = 4.0, 5.0, 6.0,",
        "step:70 cell:4,5,6",
        "ioformat=1 timeStepIndex=70 boxLengths=4,5,6 numTypes=2 columns=type,x,y,z",
        "ioformat=2 timeStepIndex=70 sim_box=RectangularSimulationBox,4,5,6 columns=type,x,y,z",
    ],
)
def test_atooms_and_rumd_centre_their_cell(tmp_path, comment):
    (frame,) = read_text(tmp_path, f"2\n{comment}\n{ROWS}")
    assert_array_equal(frame.positions, POSITIONS)
    assert_array_equal(frame.cell, np.diag([4, 5, 6]))
    assert (frame.origin.tolist(), frame.periodic) == ([-2, -2.5, -3], (True, True, True))
    assert (frame.step, frame.types.tolist()) == (70, ["Li", "La"])
    assert read_text(tmp_path, f"2\n{comment}\n{ROWS}", box=[7, 7, 7])[0].cell[0, 0] == 7


def test_atooms_in_two_dimensions(tmp_path):
    rows = "A 0.5 0.25 1 2 0.4\nB 1.5 2.25 3 4 0.7\n"
    (frame,) = read_text(tmp_path, f"2\nstep:0 columns:name,pos,vel,radius cell:4,5\n{rows}")
    assert_array_equal(frame.positions, np.array(POSITIONS)[:, :2])
    assert_array_equal(frame.cell, [[4, 0], [0, 5]])
    assert (frame.columns["vy"].tolist(), frame.diameters.tolist()) == ([2, 4], [0.8, 1.4])


def test_rumd_under_shear_in_two_blocks(tmp_path):
    """The shift wraps from 2.4 to −2.4 in the second file, whose steps start again."""
    start = np.random.default_rng(0).uniform(-3, 3, (300, 3))
    for k, strain in enumerate(np.arange(8) * 0.1 + 0.02):
        shift = (6 * strain + 3) % 6 - 3
        x = start + strain * start[:, [1]] * [1, 0, 0]
        images = np.rint(x / 6)
        rows = np.column_stack([np.zeros(300), x - 6 * images, images])
        comment = f"ioformat=2 timeStepIndex={k % 4} logLin={k // 4},1,{k % 4},4,1"
        comment += f" sim_box=LeesEdwardsSimulationBox,6,6,6,{shift} columns=type,x,y,z,imx,imy,imz"
        with (tmp_path / f"trajectory000{k // 4}.xyz").open("a") as file:
            np.savetxt(file, rows, "%.15g", header=f"300\n{comment}", comments="")
    frames = amorpha.read(tmp_path / "trajectory*")
    assert frames[4].images.any()
    assert_allclose(frames[7].unflipped_cell[1], [6 * 0.72, 6, 0])
    options = ["--cutoff", 1.5, "--columns", "frame,d2min,nonaffine", "-o", tmp_path / "o.csv"]
    run("strain", tmp_path / "trajectory*", *options)
    table = read_csv(tmp_path / "o.csv")
    assert set(table["frame"]) == set(range(8))
    assert np.nanmax(table["d2min"]) < 1e-20
    assert np.abs(table["nonaffine_x"]).max() < 1e-10


@pytest.mark.parametrize(
    ("units", "factor"),
    [
        ("", 1),
        ("positions{angstrom}  cell{angstrom}", 1),
        ("Traj: positions{angstrom}", 0.5291772),
        ("x_centroid{atomic_unit} cell{nanometer}", 18.897261),
    ],
)
def test_the_cell_of_ipi_comes_in_the_unit_of_its_positions(tmp_path, units, factor):
    cell = np.array([[4, 0, 0], [1, 5, 0], [0.5, -1, 6]])
    lengths = np.linalg.norm(cell, axis=1)
    unit = cell / lengths[:, None]
    angles = np.degrees(np.arccos([unit[1] @ unit[2], unit[0] @ unit[2], unit[0] @ unit[1]]))
    notations = {"(abcABC)": [*lengths, *angles], "{H}": cell.T.flat, "[GENH]": cell.flat}
    for name, values in notations.items():
        comment = f"# CELL{name}: {' '.join(map(str, values))}  Step:  40  Bead:  0 {units}"
        (frame,) = read_text(tmp_path, f"2\n{comment}\n{ROWS}")
        assert_allclose(frame.cell, factor * cell, rtol=1e-7)
        assert_array_equal(frame.positions, POSITIONS)
        assert frame.step == 40


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("90 90 90 forces{atomic_unit} cell{angstrom}", "the rows hold 'forces', not positions"),
        ("90 90 90 positions{furlong}", "the unit 'furlong' is unknown; .* box"),
        ("10 10 90", "no cell has these lengths and angles"),
    ],
)
def test_files_of_ipi_that_are_refused(tmp_path, rest, cause):
    with pytest.raises(amorpha.FormatError, match=f":2: {cause}"):
        read_text(tmp_path, f"2\n# CELL(abcABC): 4 5 6 {rest}\n{ROWS}")

"""Which files make a trajectory, and in which order."""

import gzip

import numpy as np
import pytest
from jobs import contents, parse_table
from support import dump_frame, run

import amorpha

pytestmark = pytest.mark.filterwarnings("error::amorpha.InputWarning")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C")
    return tmp_path


def write(folder, names, steps=False):
    """The first particle of each file has the file's place in `names` as its x."""
    for place, name in enumerate(names):
        (folder / name).parent.mkdir(exist_ok=True)
        rows = [[place, 0, 0], [place + 1, 0, 1]]
        text = '2\nLattice="50 0 0 0 9 0 0 0 9"\n' + "".join(f"C {x} {y} {z}\n" for x, y, z in rows)
        (folder / name).write_text(dump_frame(rows, 50 * np.eye(3), step=place) if steps else text)
    return list(range(len(names)))


def read_by_python(paths):
    return [frame.positions[0, 0] for frame in amorpha.read(paths)]


def read_by_command(*arguments):
    result = run("strain", *arguments, "--cutoff", 2, "--columns", "x", "-o", "-")
    return parse_table(result.stdout)["x"][::2].tolist()


@pytest.mark.parametrize(
    "names",
    [
        "g_-0.02 g_-0.01 g_0.00 g_0.01",
        "g_-10 g_-2 g_-1",
        "g-0.2 g-0.15 g0.1 g+0.3",
        "g--2 g--1 g-0 g-1",
        "g_5e-05 g_0.0001 g_1e-3 g_2.5E-3 g_0.1 g_1e+01",
        "g_0.1 g_0.15 g_0.2 g_1",
        "g_0p05 g_0p1 g_0p25",
        "g-0 g-20 g-100",
        "g-1-200 g-1-1000 g-2-30",
        "g1.900 g1.1000 g2.0",
        "g.9007199254740992 g.9007199254740993 g.10000000000000000",
        "g.2.a g.2.b g.10.a g.10.b",
    ],
)
def test_a_pattern_is_ordered_by_value(folder, names):
    places = write(folder, names.split())
    assert read_by_python("g*") == places
    assert read_by_command("g*") == places
    assert read_by_command(*sorted(names.split())) == places


@pytest.mark.parametrize("names", ["g1.5 g1.25", "g1.25 g1.5", "g_0.5 g_0.25"])
def test_steps_decide_between_decimals_and_counters(folder, names):
    places = write(folder, names.split(), steps=True)
    assert read_by_python("g*") == places


@pytest.mark.parametrize(
    ("names", "cause"),
    [("g1.25 g1.5", "decimals or a counter"), ("g.01 g.1", "equal"), ("g_0.001 g_1e-3", "equal")],
)
def test_an_ambiguous_order_is_refused(folder, names, cause):
    places = write(folder, names.split())
    with pytest.raises(amorpha.FormatError, match=cause):
        amorpha.read("g*")
    assert "--keep-order" in run("info", *names.split(), status=1).stderr
    assert read_by_command(*names.split(), "--keep-order") == places


@pytest.mark.parametrize(
    "names", ["u_0.3 u_0.2 u_0.1", "u.5 u.10 u.2", "u.100.x u.10.x u.1.x", "u_0 u_-1 u_-2"]
)
def test_an_order_that_no_shell_gives_is_kept(folder, names):
    places = write(folder, names.split())
    assert read_by_command(*names.split()) == places


def test_a_list_is_never_sorted(folder):
    names = ["u.10", "u.2", "u.3"]
    places = write(folder, names)
    assert read_by_python(names) == places
    assert read_by_command(*names, "--keep-order") == places
    assert read_by_command(*names) == [1, 2, 0]


@pytest.mark.parametrize(
    ("wanted", "expanded"),
    [
        ("c.1.x c.10.x c.20.x c.100.x", "c.100.x c.10.x c.1.x c.20.x"),  # As in en_US.
        ("start c.2 c.10", "start c.10 c.2"),
        ("r9/c.2 r9/c.10 r10/c.2 r10/c.10", "r9/c.10 r9/c.2 r10/c.10 r10/c.2"),
        ("r2_c.2 r2_c.10 r1_c.2 r1_c.10", "r2_c.10 r2_c.2 r1_c.10 r1_c.2"),
    ],
)
def test_other_expansions_of_a_shell(folder, wanted, expanded):
    places = write(folder, wanted.split())
    assert read_by_command(*expanded.split()) == places


def test_own_files_are_not_frames(folder):
    places = write(folder, ["c.2", "c.10"], steps=True)
    outputs = ["-o", "c.strain.dump", "--summary", "c.csv.gz"]
    run("strain", "c.*", "--cutoff", 2, *outputs)
    first = contents(folder)
    for ending in (".partial", ".resume", ".partial.lock", ".partial.joined"):
        (folder / f"c.other.dump{ending}").write_bytes(first["c.2"])
    assert read_by_python("c.*") == places
    for inputs in (["c.*"], sorted(contents(folder))):
        run("strain", *inputs, "--cutoff", 2, *outputs)
        assert contents(folder).items() >= first.items()
    assert read_by_python("c.str*") == places
    assert read_by_python("c.other.dump.partial") == [0]


def test_a_compressed_copy_is_not_a_second_frame(folder):
    write(folder, ["c.1", "c.2"])
    (folder / "c.1.gz").write_bytes(gzip.compress((folder / "c.1").read_bytes()))
    with pytest.raises(amorpha.FormatError, match=r"c\.1: .* c\.1\.gz is ambiguous"):
        amorpha.read("c.*")

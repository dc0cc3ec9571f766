"""`amorpha strain --events`."""

import subprocess

import numpy as np
import pytest
from jobs import contents, disk_full_at, rehearsed, strain
from lammps_runs import needs_lammps, options_in
from numpy.testing import assert_allclose, assert_array_equal
from sheared import CUTOFF, ShearRun
from support import dump_frame, read_csv

import amorpha

QUASISTATIC = """
dimension 2
lattice sq 1.2
region cell prism 0 16 0 16 -0.5 0.5 0 0 0
create_box 2 cell
create_atoms 1 box
set type 1 type/ratio 2 0.35 7
displace_atoms all random 0.2 0.2 0 11
mass * 1
pair_style lj/smooth/linear 2.5
pair_coeff 1 1 1.0 1.0
pair_coeff 1 2 1.5 0.8
pair_coeff 2 2 0.5 0.88
fix flat all enforce2d
thermo_style custom step pe press pxy xy
thermo_modify format float %.15g
variable k loop 70
label strain
change_box all xy delta $((v_k<=45)*0.06-(v_k>45)*0.12) remap units box
minimize 0 1e-7 5000 50000
write_dump all custom run.dump id type x y modify append yes format float %.15g
print "$(step) $(pxy:%.15g) $(xy)" append truth.txt
next k
jump SELF strain
"""


def events_of(source, *flags, **options):
    out = source.with_name("events.csv")
    strain(source, *flags, "--digits", 17, "--events", out, **options)
    return read_csv(out)


@pytest.mark.parametrize("dimension", [2, 3])
def test_the_rows_are_those_of_find_events(tmp_path, dimension, device):
    pytest.importorskip("pandas")
    shear_run = ShearRun(0.2 * np.arange(5), dimension=dimension, side=12 - 2 * dimension)
    shear_run.positions[2] = shear_run.positions[1] @ np.linalg.solve(*shear_run.cells[1:3])
    path = shear_run.write(tmp_path / "run.dump")
    threshold = 0.008 * dimension
    table = events_of(path, "--lag", 1, "--clusters", threshold, device=device)
    assert set(table["frame"]) == {1, 3, 4}  # Frame 2 deforms affinely.
    assert_allclose(table["total_strain"], 0.2 * table["frame"])
    frames = amorpha.read(path)
    for k in (1, 3, 4):
        fit = amorpha.local_strain(frames[k - 1], frames[k], cutoff=CUTOFF)
        expected = amorpha.find_events(frames[k], fit, threshold, cutoff=CUTOFF).to_pandas()
        assert table.dtype.names == ("frame", "step", "cell_strain", "total_strain", *expected)
        for name in expected:
            assert_array_equal(table[name][table["frame"] == k], expected[name])
    found = amorpha.analyze(path, "strain", cutoff=CUTOFF, lag=1, clusters=threshold, device=device)
    assert_array_equal(found["events"]["x"], table["x"])
    assert found["summary"]["clusters"].sum() == len(table)


def test_a_run_without_events_has_a_header(tmp_path):
    path = ShearRun([0, 0.1]).write(tmp_path / "run.dump")
    assert strain(path, "--clusters", 9, "--events", "-").stdout.startswith("frame,step,")
    for _ in range(2):  # An earlier table may be replaced.
        assert len(events_of(path, "--clusters", 9)) == 0


@pytest.mark.parametrize(
    ("field", "threshold"), [("energy:below", -1.3), ("energy", 1.3), ("Fxy:below", 0.07)]
)
def test_another_field(tmp_path, field, threshold, device):
    shear_run = ShearRun([0, 0.1], side=6)
    shear_run.columns = {"energy": np.random.default_rng(0).normal(size=216)}
    path = shear_run.write(tmp_path / "run.dump")
    name, _, below = field.partition(":")
    flags = "--frames", 1, "--clusters", threshold, "--cluster-field", field
    output = "--columns", f"{name},cluster,d2min", "-o", tmp_path / "rows.csv"
    table = events_of(path, *flags, *output, device=device)
    rows = read_csv(tmp_path / "rows.csv")
    assert_array_equal(rows["cluster"] > 0, (rows[name] < threshold) == bool(below))
    assert_array_equal(table["size"], np.bincount(rows["cluster"])[1:])
    assert_allclose(table["sum_d2min"], np.bincount(rows["cluster"], rows["d2min"])[1:])
    assert_array_equal(events_of(path, *flags), table)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--events e.csv", "--events needs --clusters"),
        ("--cluster-field x -o -", "--cluster-field needs --clusters"),
        ("--clusters 1 --cluster-field absent -o -", "absent"),
        ("--clusters 1 --cluster-field cluster -o -", "the clusters' own labels"),
    ],
)
def test_refusals(tmp_path, flags, message):
    path = ShearRun([0, 0.1]).write(tmp_path / "run.dump")
    assert message in strain(path, *flags.split(), cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("stretches", "drops"),
    [
        ([[1, 1, 1], [0.997, 0.997, 1.01], [0.997, 0.997, 1.01]], [3, 6]),
        ([[1, 1, 1], [0.99, 0.99, 0.99], [1, 1, 1]], [-4, 8]),
        ([[1, 1, 1], [1, 1, 1], [1, 1.01, 1]], [np.nan, np.nan]),
    ],
    ids=["tension, then held", "compression and release", "no load, then none logged"],
)
def test_the_loaded_stress(tmp_path, stretches, drops):
    points = ShearRun([0, 0, 0]).positions
    path, log = tmp_path / "run.dump", tmp_path / "log.csv"
    path.write_text(
        "".join(
            dump_frame(points[k] * stretch, 5.5 * np.diag(stretch), step=k)
            for k, stretch in enumerate(stretches)
        )
    )
    log.write_text("step,temp,pxx,pzz,press\n0,1,0,0,0\n1,1,1,3,4\n2,1,3,9,12\n")
    table = events_of(path, "--lag", 1, "--clusters", 0, "--log", log)
    assert table.dtype.names[-4:] == ("change_press", "change_pxx", "change_pzz", "stress_drop")
    assert_array_equal(table["change_pxx"], [1, 2])
    assert_array_equal(table["stress_drop"], drops)


def test_resuming(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = ShearRun(0.1 * np.arange(30), side=6).write(tmp_path / "run.dump")
    flags = "--lag", 1, "--clusters", 0.02, "--events", "events.csv", "--checkpoint-every", 0
    expected = rehearsed(tmp_path, *flags)
    strain(path, *flags, status=1, **disk_full_at(len(expected["events.csv"]) // 2))
    other = strain(path, *flags, "--cluster-field", "d2min:below", "--resume", status=1)
    assert "--cluster-field" in other.stderr
    assert "resuming after" in strain(path, *flags, "--resume").stderr
    assert contents(tmp_path) == expected


@needs_lammps
def test_a_quasistatic_run_forth_and_back(tmp_path):
    (tmp_path / "in.shear").write_text(QUASISTATIC)
    command = ["lmp", "-in", "in.shear", "-screen", "none", "-nocite"]
    subprocess.run(command, check=True, timeout=120, **options_in(tmp_path))
    flags = "--lag", 1, "--clusters", 0.02, "--log", tmp_path / "log.lammps"
    table = events_of(tmp_path / "run.dump", *flags, cutoff=1.6)
    steps, pxy, tilt = np.loadtxt(tmp_path / "truth.txt").T
    pairs = table["frame"] - 1
    drops = np.diff(pxy) * np.sign(np.diff(tilt))
    assert_array_equal(table["step"], steps[1:][pairs])
    assert_allclose(table["change_pxy"], np.diff(pxy)[pairs], atol=1e-12)
    assert_allclose(table["stress_drop"], drops[pairs], atol=1e-12)
    # The stress rises between events, and each large drop is one, in both directions.
    assert np.median(np.delete(drops, pairs)) < 0
    large = np.flatnonzero(drops > 0.1)
    assert set(large) <= set(pairs)
    assert set(np.sign(np.diff(tilt))[large]) == {-1, 1}

"""Real sheared glasses, against brute-force results and against other tools."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, read_csv, run

import amorpha

CASES = json.loads((DATA / "cases.json").read_text())["cases"]
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


def well_determined(case):
    """For each id: more neighbours than dimensions, with a Y that is well conditioned."""
    frame = amorpha.read(DATA / case["file"])[case["reference"]]
    bonds = amorpha.neighbor_list(frame, cutoff=case["cutoff"])
    y = np.zeros((len(frame), frame.dimension, frame.dimension))
    np.add.at(y, bonds.i, bonds.vectors[:, :, None] * bonds.vectors[:, None])
    sizes = np.linalg.eigvalsh(y)
    assert (sizes[:, 0] <= 1e-10 * sizes[:, -1]).sum() == case.get("rank_deficient", 0)
    valid = (np.diff(bonds.offsets) > frame.dimension) & (sizes[:, 0] >= 1e-3 * sizes[:, -1])
    return valid[np.argsort(frame.ids)]


def check(case, ids, neighbors, d2min, gradient, valid):
    expected = np.loadtxt(DATA / case["expected"], delimiter=",", skiprows=1)
    order = np.argsort(ids)
    assert_array_equal(ids[order], expected[:, 0])
    assert_array_equal(neighbors[order], expected[:, 1])
    assert_allclose(d2min[order], expected[:, 2], rtol=0, atol=case["atol_d2min"])
    assert_allclose(gradient[order], expected[:, 3:], rtol=0, atol=case["atol_F"])
    assert_array_equal(valid[order], well_determined(case))


@each_case
def test_command(case, device, tmp_path):
    run(
        *("strain", DATA / case["file"], "--cutoff", case["cutoff"], "--device", device),
        *("--reference", case["reference"], "--frames", case["current"], "--digits", 17),
        *("--normalize", case["normalisation"], "-o", tmp_path / "out.csv"),
    )
    rows = read_csv(tmp_path / "out.csv")
    gradient = np.column_stack([rows[name] for name in rows.dtype.names if name.startswith("F")])
    check(case, rows["id"], rows["neighbors"], rows["d2min"], gradient, rows["valid"])


@each_case
@pytest.mark.filterwarnings("ignore:.*too few neighbors")
def test_package(case, device):
    frames = amorpha.read(DATA / case["file"])
    current = frames[case["current"]]
    found = amorpha.local_strain(
        frames[case["reference"]],
        current,
        cutoff=case["cutoff"],
        normalize=case["normalisation"],
        device=device,
    )
    gradient = found.gradient.reshape(len(current), -1)
    check(case, current.ids, found.neighbors, found.d2min, gradient, found.valid)


def test_displacements_are_small_across_a_flip():
    frames = amorpha.read(DATA / "ka3d.main.dump")
    found = amorpha.local_strain(frames[2], frames[3], cutoff=1.5, displacements=True)
    assert 0.1 < np.abs(found.nonaffine_displacement).max() < 1.5


@pytest.mark.parametrize(("name", "low", "high"), [("ka3d", 1.35, 1.48), ("glass2d", 1.2, 1.55)])
def test_suggested_cutoff_closes_the_first_shell(name, low, high):
    assert low < amorpha.suggest_cutoff(amorpha.read(DATA / f"{name}.main.dump")[0]) < high


@pytest.mark.parametrize("name", ["ka3d", "glass2d"])
@pytest.mark.parametrize(("reference", "current"), [(0, 1), (1, 2)])
def test_ovito_agrees_where_the_box_has_not_flipped(name, reference, current):
    ovito = pytest.importorskip("ovito")
    path = DATA / f"{name}.main.dump"
    frames = amorpha.read(path)
    pipeline = ovito.io.import_file(path)

    def set_dimension(frame, data):
        data.cell_.is2D = name == "glass2d"

    pipeline.modifiers.append(set_dimension)
    pipeline.modifiers.append(
        ovito.modifiers.AtomicStrainModifier(
            cutoff=1.5,
            reference_frame=reference,
            output_nonaffine_squared_displacements=True,
            output_deformation_gradients=True,
        )
    )
    theirs = pipeline.compute(current).particles
    ours = amorpha.local_strain(frames[reference], frames[current], cutoff=1.5, normalize="sum")
    assert_array_equal(theirs["Particle Identifier"][...], frames[current].ids)
    assert_allclose(theirs["Nonaffine Squared Displacement"][...], ours.d2min, atol=1e-10)
    size = frames[0].dimension
    by_columns = theirs["Deformation Gradient"][...].reshape(-1, 3, 3)[:, :size, :size]
    assert_allclose(by_columns.transpose(0, 2, 1), ours.gradient, atol=1e-10)
    assert_allclose(theirs["Volumetric Strain"][...], ours.volumetric_strain, atol=1e-10)
    e = ours.green_strain
    in_2d = np.sqrt(e[:, 0, 1] ** 2 + (e[:, 0, 0] - e[:, 1, 1]) ** 2 / 2)
    assert_allclose(
        theirs["Shear Strain"][...], in_2d if size == 2 else ours.shear_strain, atol=1e-10
    )


def test_matscipy_agrees():
    ase = pytest.importorskip("ase")
    atomic_strain = pytest.importorskip("matscipy.atomic_strain").atomic_strain
    frames = list(amorpha.read(DATA / "ka3d.main.dump")[:2])
    before, after = (frame.positions[np.argsort(frame.ids)] for frame in frames)
    gradient, d2min = atomic_strain(
        ase.Atoms(positions=after, cell=frames[1].cell, pbc=True),
        ase.Atoms(positions=before, cell=frames[0].cell, pbc=True),
        cutoff=1.5,
    )
    ours = amorpha.local_strain(
        before,
        after,
        cutoff=1.5,
        cell=frames[0].cell,
        current_cell=frames[1].cell,
        normalize="sum",
        neighbors_from="current",
    )
    assert_allclose(d2min, ours.d2min, atol=1e-10)
    assert_allclose(gradient, ours.gradient, atol=1e-10)

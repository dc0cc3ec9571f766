"""What is affine where the cell does not say, which fits are valid, and flat sheets."""

import numpy as np
import pytest
from jobs import strain, strain_rows, tensors, vectors
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from sheared import CUTOFF, ShearRun, green_strain, shear_strain
from support import dump_frame, read_csv

import amorpha

NEIGHBORS_FROM = pytest.mark.parametrize("neighbors_from", ["reference", "current"])


def solid(dimension=3, side=6):
    return ShearRun([0], dimension=dimension, side=side).positions[0]


def noise_like(positions, size=0.03):
    return np.random.default_rng(5).normal(0, size, positions.shape)


def residuals(moves, heights):
    """What a least-squares fit of a constant and these coordinates leaves, and its slopes."""
    basis = np.column_stack([np.ones(len(moves)), heights])
    fit = np.linalg.lstsq(basis, moves, rcond=None)[0]
    return moves - basis @ fit, fit[1:]


@NEIGHBORS_FROM
@pytest.mark.parametrize("dimension", [2, 3])
def test_drift_and_strain_in_open_space_are_affine(dimension, neighbors_from, device):
    before = solid(dimension) + 1e4
    carried = np.eye(dimension) + np.random.default_rng(2).normal(0, 0.05, (dimension, dimension))
    after = before @ carried + 17 + noise_like(before)
    options = {
        "cutoff": CUTOFF,
        "periodic": False,
        "device": device,
        "neighbors_from": neighbors_from,
    }
    found = amorpha.local_strain(before, after, displacements=True, **options)
    moves, slopes = residuals(after, before - 1e4)
    assert_allclose(found.nonaffine_displacement, moves, atol=1e-9)
    assert_allclose(found.affine_gradient, slopes.T, atol=1e-10)
    removed = amorpha.local_strain(before, after, remove_cell_strain=True, **options)
    assert_allclose(removed.gradient, np.linalg.inv(slopes.T) @ found.gradient, atol=1e-10)


@NEIGHBORS_FROM
@pytest.mark.parametrize("shear", [0.1, 0.55, 3.2])
def test_shear_between_walls_is_affine_however_often_it_wraps(shear, neighbors_from, device):
    before = solid(side=8)
    moves = np.outer(before[:, 1], [shear, 0.02, 0]) + np.array([4.4, 0, 0]) + noise_like(before)
    after = before + moves
    after[:, ::2] %= 8.8
    options = {"cell": 8.8, "periodic": [True, False, True], "neighbors_from": neighbors_from}
    with pytest.warns(amorpha.InputWarning) if shear > 3 else np.errstate():
        found = amorpha.local_strain(
            before, after, cutoff=CUTOFF, displacements=True, device=device, **options
        )
    expected, slopes = residuals(moves, before[:, 1])
    assert_allclose(found.nonaffine_displacement, expected, atol=1e-10)
    assert_allclose(found.affine_gradient[:, 1], np.array([0, 1, 0]) + slopes[0], atol=1e-10)


def test_a_shrink_wrapped_box_is_no_deformation(device, tmp_path):
    before = solid()
    after = before.copy()
    after[np.argmax(before[:, 2]), 2] += 3
    path, summary = tmp_path / "run.dump", tmp_path / "summary.csv"
    path.write_text(
        "".join(
            dump_frame(x, np.diag([6.6, 6.6, x[:, 2].max()]), step=k, boundary="pp pp ss")
            for k, x in enumerate([before, after])
        )
    )
    flags = (
        "--frames",
        1,
        "--columns",
        "nonaffine,F",
        "--summary",
        summary,
        "--remove-cell-strain",
    )
    rows, _ = strain_rows(path, *flags, device=device)
    moves, slopes = residuals(after - before, before[:, 2])
    assert_allclose(vectors(rows, "nonaffine_{}", 3), moves, atol=1e-12)
    assert np.median(tensors(rows, "F", 3)[:, 2, 2]) == pytest.approx(1 / (1 + slopes[0, 2]))
    assert read_csv(summary)["cell_Fzz"] == pytest.approx(1 + slopes[0, 2])
    assert read_csv(summary)["cell_strain"] == 0


@pytest.mark.parametrize("corner", [-3.3, -11.0, 40.0])  # At -11 the offset is half the cell.
def test_a_missing_origin_is_no_motion(corner, device, tmp_path):
    run = ShearRun([0, 0.3], side=6)
    lines = []
    for frame in range(2):
        lattice = " ".join(map(str, run.cells[frame].ravel()))
        lines += ["216", f'Lattice="{lattice}"']
        lines += [f"Cu {x} {y} {z}" for x, y, z in (run.wrapped(frame) + corner).tolist()]
    (path := tmp_path / "run.xyz").write_text("\n".join(lines) + "\n")
    rows, _ = strain_rows(path, "--frames", 1, "--columns", "nonaffine", device=device)
    moves = run.positions[1] - run.positions[0] @ np.linalg.solve(*run.cells)
    assert_allclose(vectors(rows, "nonaffine_{}", 3), moves - moves.mean(axis=0), atol=1e-10)
    options = {"cutoff": CUTOFF, "displacements": True, "device": device}
    found = amorpha.local_strain(*amorpha.read(path), **options)
    assert_array_equal(found.nonaffine_displacement, vectors(rows, "nonaffine_{}", 3))
    options |= {"cell": run.cells[0], "current_cell": run.cells[1]}
    found = amorpha.local_strain(*(run.positions + corner), origin=corner, **options)
    assert_allclose(found.nonaffine_displacement, moves, atol=1e-10)


@NEIGHBORS_FROM
@pytest.mark.parametrize("change", [(1, 0, 0.08), (1, 0, 0.45), (2, 2, 0.04), (0, 0, -0.04)])
def test_a_box_that_deforms_is_refused_if_only_the_first_is_given(
    change, neighbors_from, device, tmp_path
):
    before, cell = solid(), 6.6 * np.eye(3)
    carried = np.eye(3)
    carried[change[:2]] += change[2]
    after = (before + noise_like(before, 0.02)) % 6.6 @ carried
    options = {"cutoff": CUTOFF, "device": device, "neighbors_from": neighbors_from}
    with pytest.raises(ValueError, match=f"box deforms.*F{'xyz'[change[1]]}{'xyz'[change[0]]}"):
        amorpha.local_strain(before, after, cell=cell, remove_cell_strain=True, **options)
    found = amorpha.local_strain(before, after, cell=cell, current_cell=cell @ carried, **options)
    assert found.d2min.max() < 0.01

    for name, positions in (("0.txt", before), ("1.txt", after)):
        np.savetxt(tmp_path / name, positions)
    flags = (
        tmp_path / "1.txt",
        "--box",
        "6.6,6.6,6.6",
        "--neighbors-from",
        neighbors_from,
        "-o",
        "-",
    )
    refusal = strain(tmp_path / "0.txt", *flags, device=device, status=1).stderr
    assert "1.txt:1: the box deforms" in refusal
    strain(tmp_path / "0.txt", *flags, "--flips", "none", device=device)


@pytest.mark.parametrize("flow", ["slip", "wave", "band"])
def test_flow_in_a_fixed_box_is_no_deformation_of_it(flow):
    before = solid(side=12)
    y = before[:, 1] / 13.2
    moves = {
        "slip": 0.4 * (y > 0.5),
        "wave": 0.5 * np.sin(2 * np.pi * y),
        "band": np.interp(y, [0, 0.15, 0.85, 1], [0, -0.5, 0.5, 0]),
    }
    after = before + np.outer(moves[flow], [1, 0, 0]) + noise_like(before, 0.01)
    found = amorpha.local_strain(before, after, cutoff=CUTOFF, cell=13.2)
    given = amorpha.local_strain(before, after, cutoff=CUTOFF, cell=13.2, flips=False)
    assert_array_equal(found.d2min, given.d2min)


def test_only_well_determined_fits_are_valid(device):
    neighborhoods = [
        ([[1, 0], [0, 1]], False),  # Exact by construction.
        ([[1, 0], [0, 1], [-1, 0]], True),
        ([[1, 0], [-1, 0], [0.5, 0.04]], False),  # The eigenvalues are in a ratio of 0.0006.
        ([[1, 0], [-1, 0], [0.5, 0.06]], True),  # 0.0014
    ]
    centers = 10.0 * np.arange(4)[:, None] * [1, 0]
    shells = [center + bonds for center, (bonds, _) in zip(centers, neighborhoods, strict=True)]
    before = np.concatenate([centers, *shells])
    options = {"cutoff": 1.1, "periodic": False, "device": device}
    with pytest.warns(amorpha.InputWarning, match="of 15 particles with too few neighbors"):
        found = amorpha.local_strain(before, before * [1.1, 1], **options)
    assert found.valid[:4].tolist() == [valid for _, valid in neighborhoods]
    assert_allclose(found.gradient[:4], np.tile(np.diag([1.1, 1]), (4, 1, 1)), atol=1e-12)


def test_min_neighbors(device, tmp_path):
    run = ShearRun([0, 0.1])
    path = run.write(tmp_path / "run.dump")
    rows, _ = strain_rows(path, "--frames", 1, "--min-neighbors", 15, device=device)
    assert 0 < rows["valid"].sum() < 125
    assert_array_equal(rows["valid"], rows["neighbors"] >= 15)
    with pytest.warns(amorpha.InputWarning, match="too few neighbors"):
        found = amorpha.local_strain(
            *amorpha.read(path), cutoff=CUTOFF, min_neighbors=15, device=device
        )
    assert_array_equal(found.valid, rows["valid"])


@NEIGHBORS_FROM
@pytest.mark.parametrize("jitter", [0, 1e-3])
@pytest.mark.parametrize("turn", [[0, 0, 0], [np.pi / 2, 0, 0], [0.3, -1.1, 0.7]], ids=str)
def test_a_sheet_in_any_orientation_has_the_strains_of_its_plane(
    turn, jitter, neighbors_from, device
):
    run = ShearRun([0, 0.1], dimension=2, side=12)
    run.cells[1] *= 1.03
    run.positions[1] *= 1.03
    options = {
        "cutoff": CUTOFF,
        "device": device,
        "neighbors_from": neighbors_from,
        "displacements": True,
    }
    flat = amorpha.local_strain(
        *run.positions, cell=run.cells[0], current_cell=run.cells[1], **options
    )
    axes = Rotation.from_rotvec(turn).as_matrix()
    heights = np.random.default_rng(1).normal(0, jitter, (2, 144, 1))
    before, after = np.concatenate([run.positions, heights], axis=2) @ axes
    # The box across the sheet is shrink-wrapped, and grows.
    cells = [np.vstack([run.cells[k] @ axes[:2], (1 + 30 * k) * axes[2]]) for k in range(2)]
    options |= {"cell": cells[0], "current_cell": cells[1], "periodic": [True, True, False]}
    found = amorpha.local_strain(before, after, **options)
    tolerance = {"rtol": 0, "atol": 1e-11 + 30 * jitter**2}
    assert_array_equal(found.valid, flat.valid)
    for name in ("d2min", "shear_strain", "volumetric_strain"):
        assert_allclose(getattr(found, name), getattr(flat, name), **tolerance)
    assert_allclose(axes[:2] @ found.gradient @ axes[:2].T, flat.gradient, **tolerance)
    moves = found.nonaffine_displacement @ axes.T
    assert_allclose(moves[:, :2], flat.nonaffine_displacement, **tolerance)
    assert np.abs(moves[:, 2]).max() < 1e-10 + 6 * jitter


def test_a_sheet_that_bulges_has_the_strains_of_its_3_by_2_fit(device):
    flat = solid(2, 10)
    before = np.column_stack([flat, np.zeros(100)])
    after = before + noise_like(before)
    after[:, 2] += np.sin(2 * np.pi * flat[:, 0] / 11)
    found = amorpha.local_strain(before, after, cutoff=CUTOFF, periodic=False, device=device)
    for i in np.flatnonzero(found.valid):
        near = (np.linalg.norm(flat - flat[i], axis=1) < CUTOFF) & (np.arange(100) != i)
        fit, misses, *_ = np.linalg.lstsq(flat[near] - flat[i], after[near] - after[i], rcond=None)
        assert_allclose(found.gradient[i][:, :2], fit.T, atol=1e-12)
        assert found.d2min[i] == pytest.approx(misses.sum() / near.sum())
        metric = np.linalg.cholesky(fit @ fit.T).T[None]  # A 2 × 2 F with the same FᵀF.
        assert found.shear_strain[i] == pytest.approx(shear_strain(metric).item())
        assert found.volumetric_strain[i] == pytest.approx(np.trace(green_strain(metric)[0]) / 2)
        assert np.linalg.det(found.gradient[i]) > 0
    assert found.valid.sum() > 95

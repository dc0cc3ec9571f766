"""The particles decide which of the equivalent cells a frame has."""

import gzip
import warnings

import numpy as np
import pytest
from jobs import check_fit, strain, strain_rows, vectors
from numpy.testing import assert_allclose
from sheared import CUTOFF, ShearRun
from support import read_csv

import amorpha


def summary_of(path, *flags, **options):
    strain(path, "--summary", out := path.parent / "summary.csv", "--digits", 17, *flags, **options)
    return read_csv(out)


def never_flipping(run):
    run.stored_cell = lambda frame: run.cells[frame]
    return run


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize(
    "strains",
    [
        [0, 0.6, 1.2, 1.8],
        [0, -0.5, -1, -1.5, -2],
        [0, 0.7, 1.6, 2.6, 4.6],
        [0, 0.45, -0.45, 0.45],
        [0.4, 0.45, 0.55, 0.45, 0.55],
    ],
    ids=str,
)
def test_large_steps_of_a_box_that_flips(strains, dimension, device, tmp_path):
    run = ShearRun(strains, dimension=dimension, side=6)
    path = run.write(tmp_path / "run.dump")
    summary = summary_of(path, "--lag", 1, device=device)
    assert_allclose(summary["cell_strain"], np.diff(strains), atol=1e-12)
    assert_allclose(summary["total_strain"], np.subtract(strains[1:], strains[0]), atol=1e-12)
    last = len(strains) - 1
    rows, messages = strain_rows(path, "--frames", last, "--columns", "default,nonaffine")
    check_fit(rows, run, 0, last)
    moves = run.positions[last] - run.positions[0] @ np.linalg.solve(run.cells[0], run.cells[last])
    assert_allclose(vectors(rows, "nonaffine_{}", dimension), moves[run.rows[last]], atol=1e-10)
    assert "warning" not in messages
    assert_allclose([f.unflipped_cell for f in amorpha.read(path)], run.cells, atol=1e-12)


def test_skipped_frames_of_a_compressed_file_are_asked_too(tmp_path):
    path = ShearRun(0.6 * np.arange(8)).write(tmp_path / "run.dump")
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert_allclose(summary_of(path, "--frames", "::-3")["total_strain"], [4.2, 2.4, 0.6])


@pytest.mark.parametrize("strains", [[0, 0.53], [0, 0.6, 1.2], [0, 0.9, 1.8], [0, 1, 2], [0, 7.2]])
def test_a_box_that_never_flips(strains, tmp_path):
    path = never_flipping(ShearRun(strains)).write(tmp_path / "run.dump")
    assert_allclose(summary_of(path, "--lag", 1)["total_strain"], strains[1:])


@pytest.mark.parametrize("direction", [1, -1])
def test_a_tilt_that_is_kept_between_0_and_1(direction, tmp_path):
    strains = direction * 0.15 * np.arange(12)
    run = ShearRun(strains, side=4)
    run.stored_cell = lambda k: (
        run.cells[k] - np.floor(strains[k]) * np.outer([0, 1, 0], run.cells[k, 0])
    )
    summary = summary_of(run.write(tmp_path / "run.dump"), "--lag", 1)
    assert_allclose(summary["total_strain"], strains[1:], atol=1e-12)


def test_steps_of_a_whole_period_are_refused_with_a_way_out(device, tmp_path):
    path = ShearRun([0, 0.9, 1.9, 2.9]).write(tmp_path / "run.dump")
    refusal = strain(path, "--summary", "-", status=2, device=device).stderr
    assert "--flips particles" in refusal
    rows, _ = strain_rows(path, "--frames", 3, "--columns", "nonaffine", device=device)
    assert np.abs(rows["nonaffine_x"]).max() < 0.2  # Without a total strain, each pair will do.
    summary = summary_of(path, "--flips", "particles", "--lag", 1, device=device)
    assert_allclose(summary["total_strain"], [0.9, 1.9, 2.9])
    assert_allclose(summary_of(path, "--flips", "none")["total_strain"], [0, -0.1, -0.1, -0.1])
    for flips in (True, "particles"):
        first, second = amorpha.read(path, flips=flips)[:2]
        found = amorpha.local_strain(first, second, cutoff=CUTOFF, device=device)
        assert found.affine_gradient[0, 1] == pytest.approx(0.9)


def test_a_large_step_of_mixed_particles_is_refused_with_a_way_out(tmp_path):
    path = ShearRun([0, 0.4, 0.8], noise=20).write(tmp_path / "run.dump")
    assert "--flips cells" in strain(path, "--summary", "-", status=2).stderr
    assert_allclose(summary_of(path, "--flips", "cells")["total_strain"], [0, 0.4, 0.8])
    with pytest.warns(amorpha.InputWarning, match='flips=False.*flips="cells"'):
        first, second, _ = amorpha.read(path)
    with pytest.raises(ValueError, match="cannot be told from true shear"):
        amorpha.local_strain(first, second, cutoff=CUTOFF)


@pytest.mark.parametrize("gap", [0.1, 0.6, 1.0, 2.7])
def test_a_reference_from_another_file(gap, device, tmp_path):
    run = ShearRun([0.45, 0.45 + gap, 0.5 + gap])
    start, later = run.write(tmp_path / "start.dump", [0]), run.write(tmp_path / "run.dump", [1, 2])
    summary = summary_of(later, "--reference", start, device=device)
    assert_allclose(summary["cell_strain"], [gap, gap + 0.05])
    assert_allclose(summary["total_strain"], [gap, gap + 0.05])
    (first,), (second, _) = amorpha.read(start), amorpha.read(later)
    found = amorpha.local_strain(first, second, cutoff=CUTOFF, device=device)
    assert found.affine_gradient[0, 1] == pytest.approx(gap)


@pytest.mark.parametrize("neighbors_from", ["reference", "current"])
@pytest.mark.parametrize("strains", [[0.48, 0.52], [0, 0.6], [0.3, -1.9]])
def test_stored_cells_given_with_arrays(strains, neighbors_from, device):
    run = ShearRun(strains)
    options = {"cell": run.stored_cell(0), "current_cell": run.stored_cell(1), "origin": 0}
    options |= {"cutoff": CUTOFF, "device": device, "neighbors_from": neighbors_from}
    found = amorpha.local_strain(run.wrapped(0), run.wrapped(1), displacements=True, **options)
    cell_map = np.linalg.solve(*run.cells)
    assert_allclose(found.affine_gradient, cell_map.T, atol=1e-12)
    moves = run.positions[1] - run.positions[0] @ cell_map
    assert_allclose(found.nonaffine_displacement, moves, atol=1e-10)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        given = amorpha.local_strain(run.wrapped(0), run.wrapped(1), flips=False, **options)
    assert given.affine_gradient[0, 1] == pytest.approx((strains[1] + 0.5) % 1 - 0.5 - strains[0])


def test_a_band_that_slips_by_whole_periods_is_no_flip(tmp_path):
    strains = 0.1 * np.arange(-4, 24)
    run = ShearRun(strains, side=8, dimension=2, noise=0)
    # All shear is in a band, which the bulk on either side does not feel.
    start = run.positions[0].copy()
    for frame, gain in enumerate(strains - strains[0]):
        run.positions[frame] = start + np.outer(start[:, 1] > 4.4, [8.8 * gain, 0])
    path = run.write(tmp_path / "run.dump")
    assert_allclose(summary_of(path)["cell_strain"], strains - strains[0], atol=1e-12)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The bonds across the band do pass half the cell.
        found = amorpha.local_strain(
            start, run.positions[24], cutoff=CUTOFF, cell=run.cells[0], current_cell=run.cells[24]
        )
    assert found.affine_gradient[0, 1] == pytest.approx(2.4)


def test_a_slab_sheared_by_walls_does_not_tilt_its_periodic_box():
    run = ShearRun([0, 1], side=8)
    cell = np.diag([8.8, 11, 8.8])  # A vacuum along y.
    found = amorpha.local_strain(*run.positions, cutoff=CUTOFF, cell=cell)
    assert_allclose(found.affine_gradient, np.eye(3))
    assert found.gradient[:, 0, 1].mean() == pytest.approx(1, abs=0.01)

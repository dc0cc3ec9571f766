"""Positions averaged over windows of frames, against the true motion."""

import numpy as np
import pytest
from averaged import averaged_run
from lammps_runs import dumps, needs_lammps, run_lammps
from numpy.testing import assert_allclose, assert_array_equal
from sheared import ShearRun

import amorpha


def moving_mean(values, size):
    return np.lib.stride_tricks.sliding_window_view(values, size, axis=0).mean(axis=-1)


def positions_of(frames):
    return np.array([frame.positions for frame in frames])


def lattice(side, dimension=3):
    return np.indices([side] * dimension).reshape(dimension, -1).T + 0.5


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("size", [1, 4, 5])
def test_a_cell_that_shears_flips_and_breathes(tmp_path, dimension, size, device):
    run = ShearRun(0.12 * np.arange(9), dimension=dimension, noise=0.15)
    scales = 1 + 0.02 * np.sin(np.arange(9))[:, None, None]
    run.cells, run.positions = run.cells * scales, run.positions * scales
    run.columns = {"charge": np.arange(len(run.ids)) / 7}
    frames = amorpha.read(run.write(tmp_path / "run.dump"))
    means = amorpha.average_frames(frames, size, device=device)
    assert [mean.index for mean in means] == [k + (size - 1) // 2 for k in range(10 - size)]
    expected = averaged_run(run, size)
    for mean in means:
        k, stored = mean.index, frames[mean.index]
        moved = (expected.positions[k] - run.positions[k])[run.rows[k]]
        assert_allclose(mean.positions - stored.positions, moved, atol=1e-12)
        assert mean.step == stored.step
        assert_array_equal(mean.cell, stored.cell)
        assert_array_equal(mean.columns["charge"], stored.columns["charge"])
    assert_array_equal(means[-1].positions, amorpha.average_frames(frames, size)[-1].positions)


@needs_lammps
def test_each_spelling_of_a_real_run_through_a_flip_gives_the_same_motion(tmp_path):
    spellings = {"x.dump": "x y z", "i.dump": "x y z ix iy iz", "u.dump": "xu yu zu"}
    commands = [dumps(name, columns=f"id {columns}") for name, columns in spellings.items()]
    run_lammps(tmp_path, "".join(commands) + "run 700")

    def motion(name):
        frames = amorpha.read(tmp_path / name)
        assert not np.array_equal(frames[-1].cell, frames[-1].unflipped_cell)
        return [m.positions - frames[m.index].positions for m in amorpha.average_frames(frames, 3)]

    assert_allclose(motion("i.dump"), motion("x.dump"), atol=1e-4)
    assert_allclose(motion("u.dump"), motion("x.dump"), atol=1e-4)


def test_a_drift_past_half_the_cell_is_followed_frame_by_frame(device):
    noise = np.random.default_rng(0).normal(0, 0.05, (11, 216, 3))
    paths = lattice(6) + noise + np.cumsum(np.linspace(0.5, 2, 11))[:, None, None] * [1, 0, 0]
    frames = [{"positions": x % 6, "ids": np.arange(216)} for x in paths]
    found = positions_of(amorpha.average_frames(frames, 9, cell=6, device=device))
    assert_allclose(found - paths[4:-4] % 6, moving_mean(paths, 9) - paths[4:-4], atol=1e-12)


def test_long_steps_need_a_record(device):
    paths = lattice(4) + np.random.default_rng(1).normal(0, 3, (5, 64, 3))
    options = {"cell": 4, "match": "row", "device": device}
    expected = moving_mean(paths, 3)
    found = positions_of(amorpha.average_frames(paths, 3, unwrapped=True, **options))
    assert_allclose(found, expected, atol=1e-12)
    frames = [{"positions": x % 4, "images": (x // 4).astype(int)} for x in paths]
    found = [f.positions + 4 * f.images for f in amorpha.average_frames(frames, 3, **options)]
    assert_allclose(found, expected, atol=1e-12)
    with pytest.raises(ValueError, match=r"frames 0 to 2 .* nearly half the cell"):
        amorpha.average_frames(frames, 3, images="nearest", **options)[0]


def test_image_flags_that_were_reset_are_not_followed(device):
    rng = np.random.default_rng(2)
    paths = lattice(4) + rng.normal(0, 0.05, (3, 64, 3))
    images = [rng.integers(-1, 2, (64, 3))] * 2 + [np.zeros((64, 3), int)]
    frames = [{"positions": x, "images": n} for x, n in zip(paths, images, strict=True)]
    with pytest.warns(amorpha.InputWarning, match="do not continue each other"):
        (mean,) = amorpha.average_frames(frames, 3, cell=4, device=device)
    assert_allclose(mean.positions, paths.mean(axis=0), atol=1e-12)


def test_the_box_along_an_open_axis_moves_nothing(device):
    paths = lattice(4) + np.random.default_rng(3).normal(0, 0.05, (3, 64, 3))
    frames = [
        {"positions": x, "cell": [4, 4, 4 + k**2], "origin": [0, 0, -k], "periodic": [1, 1, 0]}
        for k, x in enumerate(paths)
    ]
    (mean,) = amorpha.average_frames(frames, 3, device=device)
    assert_allclose(mean.positions, paths.mean(axis=0), atol=1e-12)


def test_particles_that_come_and_go_stay_with_their_neighbors(device):
    """Tracks that drift and shear between walls. A plain mean would leave the gaps behind."""
    start = lattice(8, 2)
    paths = np.array([start + k * (0.1 + 0.02 * start[:, 1:]) * [1, 0] for k in range(5)])
    paths[:, 5] += np.array([[0.3], [0.0], [0.06], [0.0], [0.0]])
    rows = [np.setdiff1d(range(64), gone) for gone in ([5, 63], [63, 7], [20], [], [9])]
    frames = [{"positions": x[own], "ids": own} for x, own in zip(paths, rows, strict=True)]
    with pytest.warns(amorpha.InputWarning, match="lacks 4 particles in some of its frames"):
        (mean,) = amorpha.average_frames(frames, 5, periodic=False, device=device)
    expected = paths[2].copy()
    expected[5] -= 0.06 * 3 / 4
    assert_array_equal(mean.ids, rows[2])
    assert_allclose(mean.positions, expected[rows[2]], atol=2e-3)


def test_rows_without_ids_must_keep_their_order(device):
    rng = np.random.default_rng(4)
    paths = lattice(7) + rng.uniform(-0.2, 0.2, (343, 3)) + rng.normal(0, 0.02, (5, 343, 3))
    paths[3:, 17] += [0.9, 0, 0]  # One true hop.
    assert len(amorpha.average_frames(paths, 5, cell=20, device=device)[0]) == 343
    paths[4] = rng.permutation(paths[4])
    with pytest.raises(ValueError, match="rows are not in the reference's order"):
        amorpha.average_frames(paths, 5, cell=20, device=device)[0]
    (mean,) = amorpha.average_frames(paths, 5, cell=20, match="row", device=device)
    assert_allclose(mean.positions, paths.mean(axis=0), atol=1e-12)
    with pytest.raises(ValueError, match="counts must agree"):
        amorpha.average_frames([paths[0], paths[1][1:]], 2, cell=20, device=device)[0]


def test_an_iterator_may_reuse_its_array():
    paths = lattice(3) + np.random.default_rng(5).normal(0, 0.05, (6, 27, 3))

    def simulation():
        buffer = np.empty((27, 3))
        for positions in paths:
            buffer[:] = positions
            yield buffer

    found = positions_of(amorpha.average_frames(simulation(), 4, cell=3))
    assert_allclose(found, moving_mean(paths, 4), atol=1e-12)
    with pytest.raises(ValueError, match="window is 7, but the source has 6 frames"):
        list(amorpha.average_frames(simulation(), 7, cell=3))


@pytest.mark.parametrize(
    ("window", "options", "message"),
    [
        (0, {"cell": 3}, "window is 0, but must be 1 to 10000"),
        (4, {"cell": 3}, "the source has 3 frames"),
        (3, {}, "a cell is needed"),
        (3, {"cell": 3, "match": "id"}, "no ids to match by"),
    ],
)
def test_refusals(window, options, message):
    with pytest.raises(ValueError, match=message):
        amorpha.average_frames(np.array([lattice(3)] * 3), window, **options)[0]


@pytest.mark.parametrize("size", [3, 4])
def test_against_ovito(tmp_path, size):
    ovito = pytest.importorskip("ovito")
    path = ShearRun(np.zeros(6), noise=0.15).write(tmp_path / "run.dump")
    pipeline = ovito.io.import_file(str(path))
    pipeline.modifiers.append(ovito.modifiers.SmoothTrajectoryModifier(window_size=size))
    mean = amorpha.average_frames(amorpha.read(path), size)[1]
    assert_allclose(mean.positions, pipeline.compute(mean.index).particles.positions, atol=1e-9)

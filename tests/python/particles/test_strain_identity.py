"""Which particle is which, and which periodic image of it."""

import numpy as np
import pytest
from jobs import check_fit, strain, strain_rows, vectors
from numpy.testing import assert_allclose, assert_array_equal
from sheared import CUTOFF, ShearRun
from support import DATA, dump_frame, read_csv

import amorpha


def without_ids(path):
    path.write_text(path.read_text().replace("ATOMS id ", "ATOMS serial "))
    return path


def glass_arrays(name, first=0, second=1):
    """Two frames of a real glass, with rows in the order of the ids, and their cells."""
    frames = amorpha.read(DATA / f"{name}.main.dump")
    pair = frames[first], frames[second]
    cells = {"cell": pair[0].cell, "current_cell": pair[1].cell, "cutoff": 1.5}
    return *(frame.positions[np.argsort(frame.ids)] for frame in pair), cells


REORDERINGS = {
    "shuffle": lambda n: np.random.default_rng(1).permutation(n),
    "swap": lambda n: np.r_[n // 3, 1 : n // 3, 0, n // 3 + 1 : n],
    "migration": lambda n: np.r_[: n // 2, n - 1, n // 2 : n - 1],
}


@pytest.mark.parametrize("neighbors_from", ["reference", "current"])
@pytest.mark.parametrize("reordering", REORDERINGS)
@pytest.mark.parametrize("dimension", [2, 3])
def test_reordered_arrays_are_refused(dimension, reordering, neighbors_from, device):
    run = ShearRun([0, 0.05], dimension=dimension, side=[30, 10][dimension - 2])
    options = {"cell": run.cells[0], "current_cell": run.cells[1], "cutoff": CUTOFF}
    options |= {"device": device, "neighbors_from": neighbors_from}
    before, after = run.positions
    order = REORDERINGS[reordering](len(after))
    with pytest.raises(ValueError, match=r'not in the reference\'s order.*match="row"'):
        amorpha.local_strain(before, after[order], **options)
    ids = {"ids": np.arange(len(order)), "current_ids": order}
    found = amorpha.local_strain(before, after[order], **ids, **options)
    assert_allclose(found.d2min, amorpha.local_strain(before, after, **options).d2min[order])


def test_reordered_rows_in_open_space_are_refused_despite_drift():
    before, after = ShearRun([0, 0], dimension=2, side=12).positions
    shuffled = np.random.default_rng(1).permutation(after) + np.array([3.3, -7.4])
    with pytest.raises(ValueError, match="not in the reference's order"):
        amorpha.local_strain(before, shuffled, cutoff=CUTOFF, periodic=False)


@pytest.mark.parametrize("pair", [(0, 1), (2, 3)], ids=["before", "across a flip"])
def test_the_shuffled_rows_of_a_real_glass_are_refused(pair, device):
    first, second = (amorpha.read(DATA / "ka3d.main.dump")[index] for index in pair)
    cells = {"cell": first.cell, "current_cell": second.cell}
    with pytest.raises(ValueError, match="not in the reference's order"):
        amorpha.local_strain(first.positions, second.positions, cutoff=1.5, device=device, **cells)


def test_rows_that_are_sorted_in_space_are_refused_after_plastic_flow(device):
    def order_of(positions):
        return np.lexsort((positions // 1.4).T)  # As LAMMPS sorts its atoms.

    before, after, options = glass_arrays("ka3d", 0, 2)
    amorpha.local_strain(before[order_of(before)], after[order_of(before)], **options)
    with pytest.raises(ValueError, match="not in the reference's order"):
        amorpha.local_strain(
            before[order_of(before)], after[order_of(after)], device=device, **options
        )


@pytest.mark.parametrize("name", ["ka3d", "glass2d"])
@pytest.mark.parametrize("pair", [(0, 1), (0, 3), (2, 3), (3, 0)])
def test_plastic_flow_is_no_reordering(name, pair, device):
    before, after, options = glass_arrays(name, *pair)
    found = amorpha.local_strain(before, after, device=device, **options)
    assert_array_equal(
        found.d2min, amorpha.local_strain(before, after, match="row", **options).d2min
    )


@pytest.mark.filterwarnings("ignore:.*nearly half the cell")
@pytest.mark.parametrize("motion", ["slip", "ring", "traveller", "melt", "translation"])
def test_true_motion_in_a_crystal_is_no_reordering(motion):
    before = np.indices((10, 10, 10)).reshape(3, -1).T.astype(float)
    after = before + np.random.default_rng(1).normal(
        0, 3 if motion == "melt" else 0.03, before.shape
    )
    if motion == "slip":
        after[before[:, 1] > 4, 0] += 3
    elif motion == "ring":
        after[[0, 1, 11, 10]] = after[[1, 11, 10, 0]]
    elif motion == "traveller":
        after[0] += [4, 3, 0]
    elif motion == "translation":
        after += [4, 3, 0]
    found = amorpha.local_strain(before, after, cutoff=1.5, cell=10)
    insisted = amorpha.local_strain(before, after, cutoff=1.5, cell=10, match="row")
    assert_array_equal(found.d2min, insisted.d2min)


@pytest.mark.parametrize(
    ("cutoff", "flags"), [(1.7, []), (1.7, ["--types", 1]), ("1.7,1-1=1.6", [])]
)
def test_a_dump_without_ids_whose_rows_change_is_refused(cutoff, flags, device, tmp_path):
    run = ShearRun([0, 0.1], noise=3)  # Only the types show it.
    path = without_ids(run.write(tmp_path / "run.dump"))
    refusal = strain(path, "-o", "-", *flags, cutoff=cutoff, device=device, status=1).stderr
    assert "the type of a row changes" in refusal
    assert "--match row" in refusal
    with pytest.raises(ValueError, match="the type of a row changes"):
        amorpha.local_strain(*amorpha.read(path), cutoff=CUTOFF, device=device)


def test_the_callers_own_types_are_not_held_against_a_files(tmp_path):
    run = ShearRun([0, 0.1])
    run.rows[1] = run.rows[0]
    frames = amorpha.read(without_ids(run.write(tmp_path / "run.dump")))
    cutoff = dict.fromkeys([(0, 0), (0, 1), (1, 1)], CUTOFF)
    found = amorpha.local_strain(*frames, cutoff=cutoff, types=np.arange(125) % 2)
    assert_allclose(found.d2min, run.strain(0, 1)[1], atol=1e-9)


def test_match_insists(tmp_path):
    run = ShearRun([0, 0.1])
    run.rows[1] = run.rows[0]
    first = run.text(0)
    run.types = np.roll(run.types, 1)  # As under swap Monte Carlo.
    (path := tmp_path / "run.dump").write_text(first + run.text(1))
    expected, _ = strain_rows(path, "--frames", 1, "--columns", "d2min,x0")
    run.ids = run.ids[::-1]
    path.write_text(first + run.text(1))
    flags = ("--frames", 1, "--columns", "d2min,x0", "--match", "row")
    assert_array_equal(strain_rows(path, *flags)[0], expected)
    assert_array_equal(strain_rows(without_ids(path), *flags)[0], expected)
    assert "no ids" in strain(path, "-o", "-", "--match", "id", status=1).stderr


def recorded_dump(run, style, path, *, reset_at=None):
    """The run with its unwrapping, as LAMMPS records it."""
    texts = []
    for frame, rows in enumerate(run.rows):
        cell, wrapped, unwrapped = run.stored_cell(frame), run.wrapped(frame), run.positions[frame]
        images = np.rint((unwrapped - wrapped) @ np.linalg.inv(cell)).astype(int) * (
            frame != reset_at
        )
        more = {
            "xu": unwrapped,
            "ix": images,
            "x xu": unwrapped,
            "x xsu": unwrapped @ np.linalg.inv(cell),
        }
        names = [style.split()[-1].replace("x", axis) for axis in "xyz"]
        columns = (
            {} if style == "xu" else dict(zip(names, more[style][rows].T.tolist(), strict=True))
        )
        positions = (unwrapped if style == "xu" else wrapped)[rows]
        text = dump_frame(positions, cell, step=frame, ids=run.ids[rows].tolist(), **columns)
        texts.append(text.replace("id x y z", "id xu yu zu") if style == "xu" else text)
    path.write_text("".join(texts))
    return path


def travelled(strains, seed=3):
    """A run whose particles begin cells apart, and whose upper half slips by one period."""
    run = ShearRun(strains)
    upper = run.positions[0][:, 1] > 2.75
    run.positions += np.random.default_rng(seed).integers(-2, 3, (125, 3)) @ run.cells
    run.positions[-1, upper, 0] += 5.5
    return run


@pytest.mark.parametrize("style", ["xu", "ix", "x xu", "x xsu"])
@pytest.mark.parametrize("neighbors_from", ["reference", "current"])
def test_a_slip_of_one_period_is_followed_across_a_flip(style, neighbors_from, device, tmp_path):
    run = travelled([0.4, 0.5, 0.6])
    path = recorded_dump(run, style, tmp_path / "run.dump")
    flags = (
        "--frames",
        2,
        "--neighbors-from",
        neighbors_from,
        "--columns",
        "id,neighbors,d2min,F,nonaffine",
    )
    rows, messages = strain_rows(path, *flags, device=device)
    assert "warning" not in messages
    check_fit(rows, run, 0, 2, bonds_from=0 if neighbors_from == "reference" else 2)
    moves = run.positions[2] - run.positions[0] @ np.linalg.solve(run.cells[0], run.cells[2])
    assert_allclose(vectors(rows, "nonaffine_{}", 3), moves[run.rows[2]], atol=1e-9)
    assert rows["d2min"].max() > 0.5
    nearest, _ = strain_rows(path, *flags, "--images", "nearest", device=device)
    assert nearest["d2min"].max() < 0.1

    first, _, last = amorpha.read(path)
    options = {"cutoff": CUTOFF, "device": device, "neighbors_from": neighbors_from}
    assert_array_equal(amorpha.local_strain(first, last, **options).d2min, rows["d2min"])
    found = amorpha.local_strain(first, last, images="nearest", **options)
    assert_array_equal(found.d2min, nearest["d2min"])
    options |= {"cell": run.cells[0], "current_cell": run.cells[2], "unwrapped": True}
    found = amorpha.local_strain(run.positions[0], run.positions[2], **options)
    assert_allclose(found.d2min[run.rows[2]], rows["d2min"], atol=1e-9)


@pytest.mark.parametrize("neighbors_from", ["reference", "current"])
@pytest.mark.parametrize("gap", [0.6, 1.0, 5.1, -40.2])
def test_the_record_shows_the_flips_of_particles_that_have_mixed(
    gap, neighbors_from, device, tmp_path
):
    run = ShearRun([0.1, 0.1 + gap], side=7, noise=1.5)
    run.positions += np.random.default_rng(1).integers(-1, 2, (343, 3)) @ run.cells
    path = recorded_dump(run, "ix", tmp_path / "run.dump")
    start, later = (tmp_path / name for name in ("start.dump", "later.dump"))
    for part, text in zip(
        (start, later), path.read_text().split("ITEM: TIMESTEP")[1:], strict=True
    ):
        part.write_text("ITEM: TIMESTEP" + text)
    expected = run.strain(0, 1, bonds_from=int(neighbors_from == "current"))[1]
    flags = ("--neighbors-from", neighbors_from, "--summary", summary := tmp_path / "summary.csv")
    rows, _ = strain_rows(later, "--reference", start, *flags, device=device)
    assert_allclose(rows["d2min"], expected, rtol=1e-7, atol=1e-7)
    assert read_csv(summary)["total_strain"] == pytest.approx(gap)
    rows, _ = strain_rows(path, "--frames", 1, *flags[:2], device=device)
    assert_allclose(rows["d2min"], expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("flips", [True, False], ids=["flipping", "never flipping"])
@pytest.mark.parametrize("step", [0.6, 0.9])
def test_the_record_tells_a_shear_band_from_a_flip(step, flips, device, tmp_path):
    run = ShearRun([0, step], dimension=2, side=20, noise=0)
    slip = 22 * step * np.clip((run.positions[0][:, 1] - 8) / 6, 0, 1)
    run.positions[1] = run.positions[0] + np.outer(slip, [1, 0])
    options = {"cell": run.cells[0], "current_cell": run.stored_cell(1) if flips else run.cells[1]}
    found = amorpha.local_strain(
        *run.positions, cutoff=CUTOFF, unwrapped=True, device=device, **options
    )
    assert found.affine_gradient[0, 1] == pytest.approx(step)
    assert_allclose(found.d2min[run.rows[1]], run.strain(0, 1)[1], atol=1e-9)

    if not flips:
        run.stored_cell = lambda frame: run.cells[frame]
    run.wrapped = lambda frame: run.positions[frame]
    (path := tmp_path / "run.dump").write_text(
        (run.text(0) + run.text(1)).replace("id x y z", "id xu yu zu")
    )
    assert amorpha.read(path, flips="particles")[1].unflipped_cell[1, 0] == pytest.approx(22 * step)


def test_image_flags_that_were_reset_are_not_followed(device, tmp_path):
    run = ShearRun([0, 0.1])
    run.positions += np.random.default_rng(1).integers(-1, 2, (125, 3)) @ run.cells
    path = recorded_dump(run, "ix", tmp_path / "run.dump", reset_at=1)
    rows, messages = strain_rows(
        path, "--frames", 1, "--columns", "id,neighbors,d2min,F", device=device
    )
    check_fit(rows, run, 0, 1)
    assert "do not continue the reference's" in messages


@pytest.mark.parametrize("is_dynamic", [True, False])
def test_gsd_images_count_only_where_a_frame_has_its_own(is_dynamic, tmp_path):
    hoomd = pytest.importorskip("gsd.hoomd")
    run = travelled([0, 0]) if is_dynamic else ShearRun([0, 0])
    run.positions += np.array([0.35, 0, 0])
    run.rows = [np.arange(125)] * 2
    with hoomd.open(path := tmp_path / "run.gsd", "w") as file:
        for index in range(2):
            frame = hoomd.Frame()
            frame.configuration.step, frame.configuration.box = index, [5.5, 5.5, 5.5, 0, 0, 0]
            frame.particles.N, frame.particles.position = 125, run.wrapped(index) - 2.75
            if is_dynamic or index == 0:
                frame.particles.image = np.floor(run.positions[index] / 5.5) + (not is_dynamic)
            file.append(frame)
    found = amorpha.local_strain(*amorpha.read(path), cutoff=CUTOFF)
    assert_allclose(found.d2min, run.strain(0, 1)[1], atol=1e-4)


def test_bonds_near_half_the_cell_are_counted(device, tmp_path):
    run = ShearRun([0, 0], noise=0)
    run.positions[1, 62, 0] += 2.5
    torn = 1 + run.strain(0, 1)[0][run.rows[1] == 62].item()
    _, messages = strain_rows(run.write(tmp_path / "run.dump"), "--frames", 1, device=device)
    assert f"has {torn} particles with a bond that changed by nearly half the cell" in messages
    with pytest.warns(amorpha.InputWarning, match=f"has {torn} particles with a bond"):
        amorpha.local_strain(*run.positions, cutoff=CUTOFF, cell=5.5, device=device)

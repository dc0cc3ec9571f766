"""The columns, summary, clusters and profile of `amorpha strain`, against NumPy."""

import csv
import re

import numpy as np
import pytest
from jobs import check_fit, check_frames, strain, strain_rows, tensors, vectors
from numpy.testing import assert_allclose, assert_array_equal
from sheared import CUTOFF, ShearRun, green_strain, shear_strain
from support import DATA, read_csv, run


@pytest.fixture(scope="module", params=[2, 3], ids=["2d", "3d"])
def glass(request):
    glass = ShearRun([0, 0.3, 0.6], dimension=request.param, side={2: 12, 3: 5}[request.param])
    rng = np.random.default_rng(3)
    glass.columns = {name: rng.uniform(0.9, 1.2, len(glass.ids)) for name in ("c_pe", "diameter")}
    return glass


@pytest.fixture(scope="module")
def path(glass, tmp_path_factory):
    return glass.write(tmp_path_factory.mktemp("glass") / "run.dump")


def test_default_columns(glass, path):
    header = strain(path, "-o", "-").stdout.partition("\n")[0]
    own = {
        2: "x,y,neighbors,valid,d2min,Fxx,Fxy,Fyx,Fyy",
        3: "x,y,z,neighbors,valid,d2min,Fxx,Fxy,Fxz,Fyx,Fyy,Fyz,Fzx,Fzy,Fzz",
    }
    assert header == f"frame,id,type,{own[glass.dimension]},shear_strain,volumetric_strain"


def test_every_column(glass, path, device):
    columns = "default,step,position0,F-I,E,R,U,nonaffine,c_pe"
    rows, _ = strain_rows(path, "--lag", 1, "--frames", 2, "--columns", columns, device=device)
    check_frames(rows, glass, [(1, 2)])
    dimension, order = glass.dimension, glass.rows[2]
    gradient = glass.strain(1, 2)[2]
    green = green_strain(gradient)
    left, stretches, right = np.linalg.svd(gradient)
    carried = glass.positions[1] @ np.linalg.solve(glass.cells[1], glass.cells[2])
    for found, expected in [
        (rows["step"], 200),
        (rows["type"], glass.types[order]),
        (rows["valid"], 1),
        (rows["shear_strain"], shear_strain(gradient)),
        (rows["volumetric_strain"], np.trace(green, axis1=1, axis2=2) / dimension),
        (rows["c_pe"], glass.columns["c_pe"][order]),
        (vectors(rows, "{}", dimension), glass.wrapped(2)[order]),
        (vectors(rows, "{}0", dimension), glass.wrapped(1)[order]),
        (vectors(rows, "nonaffine_{}", dimension), (glass.positions[2] - carried)[order]),
        (tensors(rows, "H", dimension), gradient - np.eye(dimension)),
        (tensors(rows, "E", dimension), green),
        (tensors(rows, "R", dimension), left @ right),
        (tensors(rows, "U", dimension), right.transpose(0, 2, 1) * stretches[:, None] @ right),
    ]:
        assert_allclose(found, expected, rtol=0, atol=1e-10)


def test_each_column_can_stand_alone(path):
    everything = "default,step,position0,F-I,E,R,U,nonaffine,c_pe"
    together, _ = strain_rows(path, "--columns", everything, "--clusters", 0.003)
    names = [name for name in together.dtype.names if not re.search(r"[xyz]0?$", name)]
    for name in [*names, "y", "y0", "Fxy", "Hxx", "Exy", "Rxy", "Uxy", "nonaffine_y"]:
        alone, _ = strain_rows(path, "--columns", name, "--clusters", 0.003)
        assert alone.dtype.names == (name,)
        assert_array_equal(alone[name], together[name])


def test_columns_keep_their_order_and_2d_drops_z(glass, path):
    rows, _ = strain_rows(path, "--columns", "d2min, x0,y0,z0,id")
    assert rows.dtype.names == ("d2min", *("x0", "y0", "z0")[: glass.dimension], "id")


@pytest.mark.parametrize(("flags", "digits"), [((), 8), (("--digits", 3), 3)])
def test_digits_round_results_but_not_input_columns(glass, path, flags, digits):
    text = strain(path, "--frames", 1, "--columns", "d2min,c_pe", "-o", "-", *flags).stdout
    energies = glass.columns["c_pe"][glass.rows[1]].tolist()
    expected = zip(glass.strain(0, 1)[1], energies, strict=True)
    assert text.splitlines()[1:] == [f"{d2min:.{digits}g},{energy!r}" for d2min, energy in expected]


def test_sum_and_cell_strain_removed(glass, path, device):
    flags = ("--frames", 2, "--normalize", "sum", "--remove-cell-strain")
    rows, messages = strain_rows(path, *flags, device=device)
    neighbors, d2min, gradient = glass.strain(0, 2)
    cell_gradient = np.linalg.solve(glass.cells[0], glass.cells[2]).T
    assert_allclose(rows["d2min"], neighbors * d2min, atol=1e-10)
    relative = np.linalg.inv(cell_gradient) @ gradient
    assert_allclose(tensors(rows, "F", glass.dimension), relative, atol=1e-10)
    assert "the sum over neighbors in the reference frame" in messages


def test_neighbors_from_the_current_frame(glass, path, device):
    rows, messages = strain_rows(path, "--frames", 2, "--neighbors-from", "current", device=device)
    check_fit(rows, glass, 0, 2, bonds_from=2)
    assert "the mean over neighbors in the current frame" in messages


@pytest.mark.parametrize("rule", ["shift", "scale"])
def test_diameter_rules(glass, path, rule, device):
    mean = np.add.outer(glass.columns["diameter"], glass.columns["diameter"]) / 2
    rows, _ = strain_rows(path, "--frames", 1, "--diameter-rule", rule, device=device)
    check_fit(rows, glass, 0, 1, cutoff=CUTOFF + mean - 1 if rule == "shift" else CUTOFF * mean)


@pytest.mark.parametrize("cutoffs", ["2-2=1.5,1-2=1.9,1-1=1.7", "1.7,2-1=1.9,2-2=1.5"])
def test_cutoffs_by_pair_of_types(glass, path, cutoffs, device):
    by_pair = np.array([[1.7, 1.9], [1.9, 1.5]])[np.ix_(glass.types - 1, glass.types - 1)]
    rows, _ = strain_rows(path, "--lag", 1, cutoff=cutoffs, device=device)
    check_frames(rows, glass, [(0, 1), (1, 2)], cutoff=by_pair)


def test_types_drops_the_others_as_neighbors_too(device, tmp_path):
    glass = ShearRun([0, 0.1])
    path = glass.write(tmp_path / "run.dump")
    rows, messages = strain_rows(path, "--types", "1,7", cutoff=2.0, device=device)
    glass.rows = [rows[glass.types[rows] == 1] for rows in glass.rows]
    check_frames(rows, glass, [(0, 0), (0, 1)], cutoff=2.0)
    assert re.search(r"warning: .* no particle has the type .7.", messages)


def test_types_by_name(tmp_path):
    glass = ShearRun([0, 0.1])
    glass.types = np.array(["Cu", "Zr"])[glass.types - 1]
    path, out = glass.write(tmp_path / "run.dump"), tmp_path / "out.csv"
    flags = ("--types", "Zr,Cu", "--report-types", "Zr", "--frames", 1, "--digits", 17)
    strain(path, *flags, "-o", out, cutoff="1.7,Zr-Zr=2")
    is_zr = glass.types == "Zr"
    d2min = glass.strain(0, 1, np.where(np.outer(is_zr, is_zr), 2, 1.7))[1]
    assert set(read_csv(out)["type"]) == {'"Zr"'}
    assert_allclose(read_csv(out)["d2min"], d2min[is_zr[glass.rows[1]]])


@pytest.mark.parametrize("types", [(), ("--report-types", 2)], ids=["all", "reported"])
def test_summary(glass, path, types, device, tmp_path):
    out = tmp_path / "summary.csv"
    strain(path, "--lag", 1, "--summary", out, "--digits", 17, *types, device=device)
    summary = read_csv(out)
    assert_array_equal(summary["frame"], [1, 2])
    assert_array_equal(summary["step"], [100, 200])
    assert_allclose(summary["cell_strain"], [0.3, 0.3])
    assert_allclose(summary["total_strain"], [0.3, 0.6])
    cell_gradient = np.linalg.solve(glass.cells[0], glass.cells[1]).T
    assert_allclose(tensors(summary, "cell_F", glass.dimension) - cell_gradient, 0, atol=1e-12)
    for row in summary:
        frame = row["frame"]
        counted = (glass.types[glass.rows[frame]] == 2) | (not types)
        _, d2min, gradient = (values[counted] for values in glass.strain(frame - 1, frame))
        assert (row["particles"], row["invalid"]) == (counted.sum(), 0)
        assert_allclose(row["mean_d2min"], d2min.mean())
        assert_allclose(row["max_d2min"], d2min.max())
        assert_allclose(row["participation_ratio"], d2min.mean() ** 2 / (d2min**2).mean())
        assert_allclose(row["mean_shear_strain"], shear_strain(gradient).mean())


def test_a_short_cutoff_warns_and_the_summary_counts_the_invalid(device, tmp_path):
    out = tmp_path / "summary.csv"
    flags = ("--frames", 1, "--summary", out)
    result = strain(DATA / "ka3d.main.dump", *flags, cutoff=1.0, device=device)
    assert "1540 of 2048 particles" in result.stderr
    assert read_csv(out)["invalid"] == 1540


def connected_groups(members, i, j):
    """The groups as sets, the largest first."""
    group_of = {member: {member} for member in members}
    for a, b in zip(i, j, strict=True):
        if a in group_of and b in group_of:
            group_of.update(dict.fromkeys(joined := group_of[a] | group_of[b], joined))
    return sorted(set(map(frozenset, group_of.values())), key=len, reverse=True)


@pytest.mark.parametrize(("dimension", "side"), [(2, 14), (3, 7)])
def test_clusters_join_across_periodic_faces(dimension, side, device, tmp_path):
    glass = ShearRun([0, 0.1], dimension=dimension, side=side, noise=0)
    middle = np.ravel_multi_index([side // 2] * dimension, [side] * dimension)
    glass.positions[1, [0, middle]] += 0.25  # One in a corner, whose neighbors are in the others.
    path, summary = glass.write(tmp_path / "run.dump"), tmp_path / "summary.csv"
    rows, _ = strain_rows(path, "--clusters", 1e-4, "--summary", summary, device=device)

    members = glass.rows[1][glass.strain(0, 1)[1] > 1e-4]
    groups = connected_groups(members, *glass.bonds(1, CUTOFF)[:2])
    assert len(groups) == 2
    corner = next(group for group in groups if 0 in group)
    assert (np.ptp(glass.wrapped(1)[list(corner)], axis=0) > 0.7 * side).all()

    labels = rows["cluster"][rows["frame"] == 1]
    found = [frozenset(glass.rows[1][labels == label]) for label in (1, 2)]
    sizes = [len(group) for group in groups]
    assert set(found) == set(groups)
    assert [len(group) for group in found] == sizes
    assert np.count_nonzero(labels) == len(members)
    names = ("clusters", "clustered_particles", "largest_cluster", "cluster_sizes")
    counted = [
        [row[name] for name in names] for row in csv.DictReader(summary.read_text().split("\n"))
    ]
    assert counted[0] == ["0", "0", "0", ""]
    assert counted[1] == ["2", str(sum(sizes)), str(sizes[0]), f"{sizes[0]} {sizes[1]}"]


@pytest.mark.parametrize("axis", ["x", "y"])
def test_profile(glass, path, axis, device, tmp_path):
    flags = ("--lag", 1, "--profile", axis, "--profile-bins", 4, "--digits", 17)
    strain(path, *flags, "-o", tmp_path / "out.dump.gz", device=device)
    profile = read_csv(tmp_path / "out.profile.csv")
    assert_array_equal(profile["frame"], np.repeat([1, 2], 4))
    for frame, found in zip((1, 2), np.split(profile, 2), strict=True):
        normal = np.linalg.inv(glass.stored_cell(frame))[:, "xy".index(axis)]
        slab = (4 * glass.wrapped(frame)[glass.rows[frame]] @ normal).astype(int)
        _, d2min, gradient = glass.strain(frame - 1, frame)
        counts = np.bincount(slab)
        assert_array_equal(found["particles"], counts)
        assert_allclose(found[axis], (np.arange(4) + 0.5) / 4 / np.linalg.norm(normal))
        assert_allclose(found["mean_d2min"], np.bincount(slab, d2min) / counts)
        shear = np.bincount(slab, shear_strain(gradient)) / counts
        assert_allclose(found["mean_shear_strain"], shear)


@pytest.mark.parametrize("flags", [(), ("-o", "out.csv")])
def test_a_missing_cutoff_is_suggested(flags, device, tmp_path):
    trajectory = DATA / "ka3d.main.dump"
    result = run("strain", trajectory, "--device", device, *flags, status=2, cwd=tmp_path)
    suggested = float(re.search(r"try --cutoff ([\d.]+)", result.stderr)[1])
    assert 1.35 < suggested < 1.48  # The first minimum of g(r) in this glass is near 1.4.
    assert not list(tmp_path.iterdir())

"""Structure as a field: read back from a result, as an angle, by class, and matched by id."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import circmean, spearmanr
from support import DATA, run

import amorpha
from amorpha import analyze, plot

KA = DATA / "ka3d.main.dump"
TRACKS = DATA.parent / "studies" / "tracks.csv.gz"


def crystal():
    """Open, and turned so that arg ψ₆ falls on both sides of ±π."""
    rng = np.random.default_rng(1)
    sites = (np.indices((16, 16)).reshape(2, -1).T - 7.5) @ [[0.75**0.5, 0.5], [0, 1]]
    positions = sites + rng.normal(0, 0.02, sites.shape) + 10
    return {"positions": positions, "cell": [20, 20], "periodic": False}


def shuffled_pair():
    before, after = amorpha.read(KA)[:2]
    rows = np.random.default_rng(2).permutation(len(after.ids))
    frames = [
        {"positions": f.positions[r], "ids": f.ids[r], "types": f.types[r], "cell": f.cell}
        for f, r in ((before, slice(None)), (after, rows))
    ]
    return list(amorpha.as_frames(frames))


@pytest.mark.parametrize(
    "job", ["order --with voronoi", "voronoi --with order", "strain --lag 1 --with order,voronoi"]
)
def test_a_result_in_the_input_counts_where_its_own_flag_is_set(job, device, tmp_path):
    name, *words = job.split()
    given = [*words, "--cutoff", 1.0, "--degrees", "6,8", "--periodic", "none", "--frames", ":2"]
    asked = ["--reduce", "q8:mean:min,volume,neighbors", "--rank-correlation", "q6:volume"]
    asked += ["--by", "voronoi_index=0-2-8-4", "--device", device]
    run(
        name, KA, *given, *asked, "--digits", 17, "-o", "a.dump", "--summary", "a.csv", cwd=tmp_path
    )
    run("summarize", "a.dump", *asked, "-o", "b.csv", cwd=tmp_path)
    live, later = (pd.read_csv(tmp_path / name) for name in ("a.csv", "b.csv"))
    assert (live["invalid"] > 0).all()
    for column in later.columns.drop("frame"):
        assert_allclose(later[column], live[column], rtol=1e-7, err_msg=column)


def test_an_angle_has_the_circular_mean_and_nothing_else(device):
    frame = amorpha.as_frames([crystal()])[0]
    order = amorpha.order(frame, cutoff=1.3, device=device)
    assert order.psi6_angle.min() < -3 < 3 < order.psi6_angle.max()
    job = {"cutoff": 1.3, "device": device}
    asked = {"profile": "x", "profile_bins": 4, "map_of": "psi6_angle", "map_length": 2}
    found = analyze([frame], "order", **job, reduce="psi6_angle", **asked)
    expected = circmean(order.psi6_angle, np.pi, -np.pi)
    assert found["summary"]["mean_psi6_angle"][0] == pytest.approx(expected, abs=1e-12)
    slabs = amorpha.profile(frame, order, "x", field="psi6_angle", bins=4, device=device)
    grid = amorpha.coarse_grain(frame, order, field="psi6_angle", length=2, device=device)
    assert_allclose(found["profile"]["mean_psi6_angle"], slabs.means)
    assert_allclose(found["map"]["coarse_psi6_angle"], grid.values.ravel())
    assert np.nanmin(abs(grid.values)) > 3
    assert abs(slabs.means).min() > 3
    for options in ({}, {"scale": "linear"}):
        figure = plot.map(frame, order, field="psi6_angle", coarse_grain=2, **options)
        assert abs(figure.axes[0].images[0].get_array()).min() > 3
    for wrong in ({"reduce": "psi6_angle:median"}, {"rank_correlation": "psi6:psi6_angle"}):
        with pytest.raises(ValueError, match="psi6_angle is an angle"):
            analyze([frame], "order", **job, **wrong)
    with pytest.raises(ValueError, match="psi6_angle is an angle"):
        amorpha.rank_correlation(order, order, fields=("psi6", "psi6_angle"))


def test_structure_is_matched_by_id(device):
    before, after = shuffled_pair()
    strain = amorpha.local_strain(before, after, cutoff=1.5, device=device)
    cells = amorpha.voronoi(before, periodic=False, device=device)
    order = amorpha.order(before, nearest=12, device=device)
    joined = strain.to_pandas().merge(cells.to_pandas(), on="id", suffixes=("_strain", ""))
    joined = joined.merge(order.to_pandas()[["id", "q6"]], on="id")
    assert_array_equal(cells.matched_to(after).volume, joined["volume"])
    assert_array_equal(order.matched_to(strain).q6, joined["q6"])
    valid = joined["valid"].to_numpy()
    assert 0 < valid.mean() < 1
    rho = amorpha.rank_correlation(strain, cells, fields=("d2min", "volume"), device=device)
    assert rho == pytest.approx(spearmanr(joined["d2min"][valid], joined["volume"][valid])[0])
    for result, name, flags in ((cells, "n5", valid), (order, "q6", None)):
        values = joined[name].to_numpy()
        for call in (
            lambda *a, **k: amorpha.profile(after, *a, "y", bins=4, **k).means,
            lambda *a, **k: amorpha.coarse_grain(after, *a, length=2, **k).values,
            lambda *a, **k: amorpha.find_clusters(after, *a, 0.45, cutoff=1.2, **k).labels,
        ):
            assert_array_equal(call(result, field=name), call(values, selected=flags))
    drawn = [plot.map(after, v, field="q6") for v in (order, joined["q6"].to_numpy())]
    assert_array_equal(*(figure.axes[0].collections[-1].get_array() for figure in drawn))


def test_structure_of_other_libraries_arrays(convert):
    given = crystal()
    positions = given.pop("positions")
    found = []
    for points in (positions, convert(positions)):
        order = amorpha.order(points, cutoff=1.3, **given)
        slabs = amorpha.profile(points, order, "x", field="psi6_angle", bins=4, **given)
        cells = amorpha.voronoi(points, **given)
        found.append([*slabs.means.tolist(), amorpha.rank_correlation(order, cells)])
    assert_allclose(*found)


def test_order_takes_radii():
    frame = amorpha.read(KA)[0]
    by_type = amorpha.order(frame, voronoi=True, radii={1: 0.5, 2: 0.44})
    diameters = np.where(frame.types == 1, 1.0, 0.88)
    assert_array_equal(by_type.q6, amorpha.order(frame, voronoi=True, diameters=diameters).q6)
    with pytest.raises(ValueError, match="radii has shape"):
        amorpha.voronoi(frame, radii=[0.5, 0.44])
    with pytest.raises(ValueError, match="need voronoi=True"):
        amorpha.order(frame, cutoff=1.5, radical=True)


def test_order_warns_of_many_invalid_particles_but_not_of_an_edge(device):
    words = ["order", KA, "--frames", 0, "--summary", "-", "--device", device]
    assert "is the cutoff too short?" in run(*words, "--cutoff", 0.8).stderr
    assert "warning" not in run(*words, "--voronoi", "--periodic", "none").stderr
    with pytest.warns(amorpha.InputWarning, match="cutoff too short"):
        amorpha.order(amorpha.read(KA)[0], cutoff=0.8, device=device)


def test_a_voronoi_index_beside_other_classes():
    cells = amorpha.voronoi(frame := amorpha.read(KA)[0])
    count = ((cells.voronoi_index == [0, 2, 8, 4, 0]).all(axis=1) & (frame.types == 1)).sum()
    assert count > 0
    for by, name in (
        ("type,voronoi_index=1-0-2-8-4", "1-0-2-8-4"),
        ("type,voronoi_index=1-0-2-8-4-0", "1-0-2-8-4"),
        ("type,voronoi_index=1-<0,2,8,4>", "1-0-2-8-4"),
        ("voronoi_index,type=0-2-8-4-1", "0-2-8-4-1"),
    ):
        assert analyze([frame], "voronoi", by=by)["summary"][f"particles_{name}"] == [count]
    words = ["--by", "voronoi_index", "--summary", "-"]
    assert "add --with voronoi" in run("order", KA, "--nearest", 12, *words, status=2).stderr
    assert "is 2D" in run("voronoi", DATA / "glass2d.main.dump", *words, status=2).stderr


def test_a_shared_setting_goes_to_those_that_can_use_it():
    words = ["strain", KA, "--frames", ":2", "--cutoff", 1.5, "--with", "order", "--summary", "-"]
    radii = "1=0.5,2=0.44"
    shared = run(*words, "--order-voronoi", "--radii", radii).stdout
    assert shared == run(*words, "--order-voronoi", "--order-radii", radii).stdout
    assert shared != run(*words, "--order-voronoi").stdout
    assert "--radii needs --voronoi" in run(*words, "--radii", radii, status=2).stderr


def test_tracks_keep_the_first_frames_extent(device):
    asked = {"reduce": "mass", "profile": "y", "profile_bins": 5, "map_of": "mass"}
    found = analyze(TRACKS, "summarize", periodic=False, **asked, map_length=30, device=device)
    rows = pd.read_csv(TRACKS)
    first = rows[rows["frame"] == 0]
    counts, edges = np.histogram(first["y"], 5)
    slabs = found["profile"]["y"].reshape(-1, 5)
    assert_allclose(slabs, np.broadcast_to((edges[1:] + edges[:-1]) / 2, slabs.shape))
    assert_array_equal(found["profile"]["particles"][:5], counts)
    for axis in "xy":
        points = found["map"][axis].reshape(len(slabs), -1)
        assert (points == points[0]).all()
        assert points.mean() == pytest.approx((first[axis].min() + first[axis].max()) / 2)


def test_more_reductions_of_a_group_of_columns(device, tmp_path):
    rng = np.random.default_rng(3)
    stress = {f"c_st[{k}]": 1e6 + rng.normal(size=700) for k in (1, 2, 3)}
    amorpha.write(path := tmp_path / "a.dump", rng.uniform(0, 5, (700, 3)), stress, cell=5)
    words = ["summarize", "--reduce", "c_st:std", "--reduce", "c_st[2]:below=1e6", path]
    run(*words, "-o", tmp_path / "a.csv", "--device", device)
    found = pd.read_csv(tmp_path / "a.csv").iloc[0]
    for name, values in stress.items():
        assert found[f"std_{name}"] == pytest.approx(values.std(), rel=1e-7)
    assert found.iloc[-1] == pytest.approx((stress["c_st[2]"] < 1e6).mean())
    refused = run(*words, "--profile", "radial:0,0", "-o", tmp_path / "b.csv", status=2)
    assert "radial:X,Y,Z" in refused.stderr


@pytest.mark.parametrize("name", ["a.gsd", "a.dump"])
def test_a_result_knows_its_frames_and_strains(name, device, tmp_path):
    words = ["strain", KA, "--cutoff", 1.5, "--lag", 1, "--device", device]
    run(*words, "--columns", "default,total_strain", "-o", tmp_path / name)
    run(*words, "--summary", tmp_path / "a.csv")
    summary = pd.read_csv(tmp_path / "a.csv")
    for column in ("frame", "total_strain"):
        stored = [frame.columns[column][0] for frame in amorpha.read(tmp_path / name)]
        assert_allclose(stored, summary[column], rtol=1e-7)

"""Stress, classes, dynamics, events and Voronoi bars, from tables whose answers are known."""

from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import amorpha
from amorpha import plot
from amorpha.plot._command import main

STRAIN = np.array([0, 0.1, 0.2])
SUMMARY = {
    "frame": [0, 1, 2],
    "step": [0, 10, 20],
    "total_strain": STRAIN,
    "mean_d2min": [0, 1, 2],
    "cell_Fxx": [1, 1, 1],
    "cell_Fxy": [0, 0, 0],
    "cell_Fxz": [0, 0, 0],
    "cell_Fzx": STRAIN,
    "pxy": [5, 5, 5],
    "pxz": [0, -1e4, -3e4],
}
CLASSES = {
    "particles_0-0-12-0": [3, 0, 2],
    "mean_d2min_0-0-12-0": [0, 0, 1],
    "particles_rest": [7, 10, 8],
    "mean_d2min_rest": [0, 1, 2.25],
}
ICOSAHEDRON = r"$\langle 0{,}0{,}12{,}0 \rangle$"


def legend(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def curves(ax):
    return [line.get_ydata() for line in ax.lines]


@pytest.mark.parametrize(
    ("units", "stresses", "unit"),
    [
        (None, [0, 1e4, 3e4], ""),
        ("metal", [0, 1, 3], " (GPa)"),
        ("real", [0, 1.01325, 3.03975], " (GPa)"),
    ],
)
def test_stress_is_minus_the_pressure_that_the_strain_loads(units, stresses, unit):
    upper, lower = plot.stress(SUMMARY | CLASSES, units=units).axes
    assert_allclose(upper.lines[0].get_xydata().T, [STRAIN, stresses])
    assert upper.get_ylabel() == r"stress $\sigma_{xz}$" + unit
    assert_array_equal(curves(lower), [[0, 1, 2], [0, np.nan, 1], [0, 1, 2.25]])
    assert legend(lower) == ["all", ICOSAHEDRON, "rest"]


def test_another_column_of_stress_keeps_its_sign():
    figure = plot.stress(SUMMARY | {"v_sxz": [0, 2, 4]}, stress="v_sxz", units="metal")
    assert_array_equal(curves(figure.axes[0]), [[0, 2, 4]])


def test_a_missing_stress_is_named():
    without = {name: values for name, values in SUMMARY.items() if name != "pxz"}
    with pytest.raises(ValueError, match="loads pxz, but the log has only pxy"):
        plot.stress(without)
    del without["pxy"]
    with pytest.raises(ValueError, match="--log"):
        plot.stress(without)


def test_cycles_make_loops_with_a_colour_each():
    frames = np.arange(61)
    strain, stress = np.sin(np.pi * frames / 10), np.sin(np.pi * frames / 10 + 0.5)
    table = {"frame": frames, "total_strain": strain, "pxy": -stress, "mean_d2min": frames}
    loops, other, bar = plot.stress(table).axes
    assert_allclose(
        np.array(loops.collections[0].get_segments())[:, 0].T, [strain[:-1], stress[:-1]]
    )
    assert len(np.unique(loops.collections[0].get_colors()[::20], axis=0)) == 3
    assert (other.get_xlabel(), bar.get_ylabel()) == ("cycle", "cycle")


LONG = """frame,step,class,particles,share,mean_d2min
0,0,0-0-12-0,1,0.1,1
0,0,0-2-8-2,9,0.9,2
1,5,0-2-8-2,6,0.6,3
1,5,0-3-6-3,4,0.4,4
"""


def test_a_series_has_a_curve_for_each_class(tmp_path):
    (ax,) = plot.series(SUMMARY | CLASSES, labels={"rest": "others"}).axes
    assert legend(ax) == ["all", ICOSAHEDRON, "others"]
    (tmp_path / "a.csv").write_text(LONG)
    shares, means = plot.series(tmp_path / "a.csv").axes
    assert_array_equal(curves(shares), [[0.9, 0.6], [0, 0.4], [0.1, 0]])
    assert_array_equal(curves(means), [[2, 3], [np.nan, 4], [1, np.nan]])


def test_a_radial_profile_draws_all_classes_together():
    table = {"frame": [1, 1], "r": [1, 2], "mean_q6": [3, 4], "mean_q6_1": [5, 6]}
    (ax,) = plot.profile(table | {"particles_1": [1, 1]}, units="metal").axes
    assert (ax.get_xlabel(), ax.lines[0].get_xydata().tolist()) == ("$r$ (Å)", [[1, 3], [2, 4]])


def bars(ax):
    names = [text.get_text() for text in ax.get_yticklabels()]
    return names, np.reshape([bar.get_width() for bar in ax.patches], (-1, len(names))).tolist()


def test_voronoi_bars_of_a_table_of_classes(tmp_path):
    (tmp_path / "a.csv").write_text(LONG)
    assert bars(plot.voronoi(tmp_path / "a.csv").axes[0])[1] == [[75, 20, 5]]
    names, widths = bars(plot.voronoi(tmp_path / "a.csv", frames=0, top=5).axes[0])
    assert (names[1], widths) == (ICOSAHEDRON, [[90, 10]])


def test_voronoi_bars_of_particles_are_divided_by_type(tmp_path):
    rows = ["Cu,12,0,0,12,0,0,1"] * 2 + ["Zr,12,0,0,12,0,0,1", "Zr,14,0,2,8,4,0,1"]
    text = "\n".join(["type,faces,n3,n4,n5,n6,n7,valid", *rows, "Zr,4,4,0,0,0,0,0"])
    (tmp_path / "a.csv").write_text(text + "\n")
    (ax,) = plot.voronoi(tmp_path / "a.csv").axes
    assert (bars(ax)[0][0], bars(ax)[1], legend(ax)) == (
        ICOSAHEDRON,
        [[50, 0], [25, 25]],
        ["Cu", "Zr"],
    )
    flat = plot.voronoi({"faces": [7, 6, 6, 5]}).axes[0]
    assert bars(flat) == (["5", "6", "7"], [[25, 50, 25]])


TIMES = np.geomspace(0.01, 100, 81)
DYNAMICS = {"lag": 100 * TIMES, "time": TIMES, "msd": TIMES, "msd_1": 2 * TIMES, "msd_2": TIMES}
DYNAMICS |= {"fs": np.exp(-TIMES / 3), "fs_1": np.exp(-TIMES / 5), "fs_2": np.exp(-TIMES / 500)}


def test_dynamics_marks_where_fs_falls_to_one_over_e():
    msd, fs = plot.dynamics(DYNAMICS, units="metal", labels={"2": "Zr"}).axes
    assert [(ax.get_xscale(), ax.get_yscale()) for ax in (msd, fs)] == [
        ("log", "log"),
        ("log", "linear"),
    ]
    assert (msd.get_ylabel(), fs.get_xlabel()) == ("MSD (Å²)", "$t$ (ps)")
    assert legend(msd) == ["all", "type 1", "Zr"]
    marks = [line.get_xydata()[0] for line in fs.lines if line.get_marker() == "D"]
    assert_allclose(marks, [[3, 1 / np.e], [5, 1 / np.e]], rtol=1e-3)
    assert legend(fs) == [r"$\tau_\alpha$ = 3 ps", "5 ps"]
    assert legend(plot.dynamics(DYNAMICS, columns=["fs"]).axes[0])[1:] == [
        r"type 1: $\tau_\alpha$ = 5",
        "type 2",
    ]


def test_pythons_dynamics_is_drawn_by_type():
    walk = np.random.default_rng(0).normal(0, 0.1, (20, 50, 2)).cumsum(axis=0)
    options = {"q": 6, "overlap": 0.3, "types": np.arange(50) % 2 + 1, "van_hove": True}
    found = amorpha.dynamics(walk, periodic=False, **options)
    expected = [found.msd, found.partial[1].msd, found.partial[2].msd]
    assert_array_equal(curves(plot.dynamics(found).axes[0]), expected)
    assert legend(plot.van_hove(found, lags=[1, 2]).axes[0]) == ["1", "2"]


def test_van_hove_has_a_curve_for_each_lag():
    lags = np.repeat(np.arange(1, 12), 2)
    table = {"lag": lags, "time": lags / 2, "r": np.tile([1, 2], 11), "probability": lags % 3}
    (ax,) = plot.van_hove(table, lags=[2, 4]).axes
    assert (np.array(curves(ax)).tolist(), legend(ax)) == ([[2, 2], [1, 1]], ["1", "2"])
    assert len(plot.van_hove(table).axes[0].lines) == 6
    with pytest.raises(ValueError, match="there is no lag 12"):
        plot.van_hove(table, lags=[12])


def test_van_hove_joins_fine_bins_and_keeps_their_probability():
    r = (np.arange(203) + 0.5) / 100
    table = {"lag": np.ones(203), "r": r, "probability": 3 - r}
    x, y = plot.van_hove(table).axes[0].lines[0].get_xydata().T
    assert_allclose(y[:-1], 3 - x[:-1])
    assert y.sum() * (x[1] - x[0]) == pytest.approx((3 - r).sum() / 100)


def test_event_densities_follow_their_power_laws():
    random = np.random.default_rng(0)
    sizes, drops = random.zipf(2.0, 40_000), np.exp(random.uniform(0, 5, 20_000))
    # Large drops have two events, which must not count twice. A rise is no drop.
    frames = np.r_[np.arange(20_000), np.resize(np.flatnonzero(drops > 10), 20_000)]
    drops[drops < 1.5] *= -1
    left, right = plot.events({"frame": frames, "size": sizes, "stress_drop": drops[frames]}).axes
    x, y = left.lines[0].get_xydata()[:6].T
    assert_allclose(y, 6 / (np.pi * x) ** 2, rtol=0.15)
    x, y = right.lines[0].get_xydata().T
    assert_allclose(y, 1 / (x * (5 - np.log(1.5))), rtol=0.1)
    assert (left.get_xscale(), left.get_yscale()) == ("log", "log")


def test_a_single_event_can_be_drawn():
    for ax in plot.events({"frame": [3], "size": [7], "stress_drop": [0.1]}).axes:
        assert len(ax.lines[0].get_xdata()) == 1


def test_units_and_labels():
    table = {"x": [0, 1], "y": [0, 1], "id": [1, 2], "d2min": [1, 2]}
    ax = plot.map(table, units="lj,length=µm", ylabel="height").axes[0]
    words = ax.get_xlabel(), ax.get_ylabel(), ax.child_axes[0].get_ylabel()
    assert words == ("$x$ (µm)", "height", r"$D^2_\mathrm{min}$ (µm²)")
    pairs = {"r": [1, 2], "g": [1, 2], "g_1_2": [1, 2]}
    (ax,) = plot.rdf(pairs, units={"time": "s"}, labels={"1": "Cu", "2": "Zr"}).axes
    assert (ax.get_xlabel(), ax.get_ylabel(), legend(ax)) == ("$r$", "$g(r)$", ["total", "Cu–Zr"])
    assert plot.rdf(pairs, xlabel=r"$r/\sigma$", math=True).axes[0].get_xlabel() == r"$r/\sigma$"
    with pytest.raises(ValueError, match=r"cannot set .* as mathematics"):
        plot.rdf(pairs, xlabel=r"$\bad$", math=True)
    with pytest.raises(ValueError, match="must be one of lj, metal"):
        plot.rdf(pairs, units={"lenght": "m"})


def test_users_words_stay_text(tmp_path):
    (tmp_path / "a.csv").write_text(LONG.replace("0-3-6-3", "_$a^$"))
    flags = ["--label", r"share=$\b$=c", "--xlabel", "$5 <i> $6", "--units", "length=$^$"]
    with mpl.rc_context({"svg.fonttype": "none"}):
        assert main(["series", str(tmp_path / "a.csv"), *flags, "-o", str(tmp_path / "a.svg")]) == 0
    words = {*ElementTree.parse(tmp_path / "a.svg").getroot().itertext()}
    assert {"_$a^$", r"$\b$=c", "$5 <i> $6"} <= words

"""Results that no plot code knows are drawn by their shape, and fields are matched by id."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, dump_frame

import amorpha
from amorpha import plot
from amorpha._results import Table
from amorpha.plot._command import main

R = np.linspace(0.5, 3, 6)
CURVE = {"r": R, "g": 2 / R, "coordination": R**3, "g_1_1": R, "g_1_2": 2 * R, "g_2_2": 3 * R}
GRID = {"u": np.repeat([0.0, 2, 4], 2), "v": np.tile([1.0, 2], 3), "density": np.arange(1.0, 7)}
SERIES = {"frame": [0, 1, 2], "step": [0, 50, 100], "volume": [7, 8, 9], "faces": [14, 13, 12]}
PROFILE = {
    "frame": [1, 1, 2, 2],
    "z": [0, 1, 0, 1],
    "particles": [5] * 4,
    "mean_w6": [-1, -2, -3, 4],
}


@pytest.fixture
def both(tmp_path):
    """A result in memory, and as a file."""

    def sources(shape, columns):
        path = tmp_path / "result.csv"
        rows = np.column_stack([*columns.values()])
        np.savetxt(path, rows, delimiter=",", header=",".join(columns), comments="")
        return Table(shape, columns), path

    return sources


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_curve_is_its_first_value_and_the_partials(both):
    class Rdf(NamedTuple):
        r: np.ndarray
        g: np.ndarray
        coordination: np.ndarray
        partial: dict

    pairs = {(1, 1): R, (1, 2): 2 * R, (2, 1): 2 * R, (2, 2): 3 * R}
    for source in (*both("curve", CURVE), Rdf(R, 2 / R, R**3, pairs)):
        (ax,) = plot.curve(source).axes
        assert_allclose([line.get_ydata() for line in ax.lines], [2 / R, R, 2 * R, 3 * R])
        assert_allclose(ax.lines[0].get_xdata(), R)
        assert legend(ax) == ["total", "1–1", "1–2", "2–2"]
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("$r$", "$g$")


def test_other_columns_of_a_curve():
    (ax,) = plot.curve(CURVE, columns=["coordination"], scale="log-log").axes
    assert_allclose([line.get_ydata() for line in ax.lines], [R**3])
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_ylabel()) == ("log", "log", "coordination")
    assert legend(plot.curve(CURVE, columns=["g_1_2", "g"]).axes[0]) == ["g_1_2", "$g$"]


def test_a_grid_is_drawn_as_pixels(both):
    for source in both("map", GRID):
        ax = plot.map(source).axes[0]
        assert_array_equal(ax.images[0].get_array(), [[1, 3, 5], [2, 4, 6]])
        assert_allclose(ax.images[0].get_extent(), [-1, 5, 0.5, 2.5])
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("u", "v")
        assert ax.child_axes[0].get_ylabel() == "density"
    signed = plot.map(GRID | {"charge": GRID["density"] - 2}, field="charge")
    assert signed.axes[0].images[0].norm(0.0) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("top", "row", "options"),
    [
        ("x,y,d2min", "{},{},1", {}),
        ("x,y,q6", "{},{},1", {"field": "q6", "box": [2, 2]}),
        ("type,x,y,q6", "Cu,{},{},1", {"field": "q6"}),
    ],
)
def test_particles_on_a_lattice_stay_discs(tmp_path, top, row, options):
    rows = [row.format(x, y) for x in (0, 1) for y in (0, 1)]
    (tmp_path / "a.csv").write_text("\n".join([top, *rows]))
    assert len(plot.map(tmp_path / "a.csv", **options).axes[0].collections[0].get_offsets()) == 4


def test_a_series_has_a_panel_for_each_column(both):
    for source in both("series", SERIES):
        upper, lower = plot.series(source).axes
        assert [ax.get_ylabel() for ax in (upper, lower)] == ["volume", "faces"]
        assert lower.get_xlabel() == "step"
        assert_array_equal(lower.lines[0].get_xydata(), [[0, 14], [50, 13], [100, 12]])
    assert len(plot.series({"status": ["ok"] * 3} | SERIES).axes) == 2
    (ax,) = plot.series(SERIES, columns=["faces"], against="volume").axes
    assert_array_equal(ax.lines[0].get_xydata(), [[7, 14], [8, 13], [9, 12]])


def test_a_profile_of_any_column(both):
    for source in both("profile", PROFILE):
        (ax,) = plot.profile(source).axes
        assert_array_equal([line.get_ydata() for line in ax.lines], [[-1, -2], [-3, 4]])
        assert (ax.get_ylabel(), legend(ax)) == ("mean_w6", ["1", "2"])
        assert ax.get_ylim()[0] < -3


@pytest.mark.parametrize(
    ("kind", "columns", "flags", "options"),
    [
        ("curve", CURVE, "--columns g,g_1_1 --vmax 9", {"columns": ["g", "g_1_1"], "vmax": 9}),
        ("series", SERIES, "--against frame --scale log", {"against": "frame", "scale": "log"}),
        ("profile", PROFILE, "--columns particles", {"columns": ["particles"]}),
    ],
)
def test_the_command_draws_each_shape(both, tmp_path, capsys, kind, columns, flags, options):
    table, path = both(kind, columns)
    output = ["--dpi", "40", "-o", str(tmp_path / "a.png")]
    assert main([kind, str(path), *flags.split(), *output]) == 0
    plot.save(getattr(plot, kind)(table, **options), tmp_path / "b.png", dpi=40)
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    assert main(["map", str(path), *output]) == 1
    assert f"draw it with amorpha plot {kind}" in capsys.readouterr().err


def shown(figure):
    return figure.axes[0].collections[0].get_array().filled(np.nan)


def test_frames_in_memory_are_chosen_as_a_files_are(tmp_path):
    points = [[1, 1, 0], [2, 2, 0]]
    text = [dump_frame(points, 4 * np.eye(3), step=k, q6=[k + 0.5, 5]) for k in range(3)]
    (tmp_path / "a.dump").write_text("".join(text))
    frames = list(amorpha.read(tmp_path / "a.dump"))
    assert_array_equal(shown(plot.map(frames, frame=1, field="q6", vmin=0, vmax=9)), [1.5, 5])
    assert legend(plot.histogram(frames, frames=[0, 2], field="q6").axes[0]) == ["0", "2"]


def test_a_strain_is_drawn_on_the_reference_by_id():
    reference, current = amorpha.read(DATA / "glass2d.main.dump")[:2]
    assert (reference.ids != current.ids).any()
    strain = amorpha.local_strain(reference, current, cutoff=1.5)
    by_id = dict(zip(current.ids, strain.d2min, strict=True))
    figure = plot.map(reference, strain, vmin=1e-30, vmax=1e30)
    assert_array_equal(shown(figure), [by_id[k] for k in reference.ids])


def test_one_frames_columns_are_drawn_on_another_by_id(tmp_path):
    (tmp_path / "a.csv").write_text("id,x,y\n7,0.5,0\n3,1.5,0\n5,0.5,1\n")
    (tmp_path / "b.csv").write_text("id,x,y,q6,kind\n5,9,9,0.5,A\n8,9,8,0.8,B\n7,8,9,0.7,C\n")
    (places,), (values,) = (amorpha.read(tmp_path / name) for name in ("a.csv", "b.csv"))
    figure = plot.map(places, values, field="q6", vmin=0, vmax=1)
    assert_array_equal(shown(figure), [0.7, np.nan, 0.5])
    assert_array_equal(figure.axes[0].collections[0].get_offsets(), places.positions)
    assert_array_equal(shown(plot.map(places, values, field="kind")), [1, np.nan, 0])

"""What the pictures show, checked on the figures and on their pixels."""

import gzip

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from support import DATA, dump_frame, read_csv, run

import amorpha
from amorpha import plot

GLASS = DATA / "glass2d.main.dump"
SIDE = np.sqrt(2025 / 1.2)
INFERNO_ENDS = [(0, 0, 3), (252, 254, 164)]
WHITE = (255, 255, 255)
GRAY = (153, 153, 153)


def strain(output, *options):
    run("strain", GLASS, "--cutoff", 1.5, "--device", "cpu", "-o", output, *options)
    return output


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A folder with run.dump, run.csv, run.profile.csv and summary.csv."""
    folder = tmp_path_factory.mktemp("plot")
    common = ["--columns", "default,nonaffine", "--clusters", 0.01]
    strain(folder / "run.dump", *common)
    strain(folder / "run.csv", *common, "--summary", folder / "summary.csv", "--profile", "y")
    return folder


@pytest.fixture(scope="module")
def rows(results):
    table = read_csv(results / "run.csv")
    return [table[table["frame"] == k] for k in range(4)]


def discs(figure):
    return figure.axes[0].collections[0]


def diameters(figure):
    figure.draw_without_rendering()
    return 2 * discs(figure).get_transforms()[:, 0, 0]


def arrows(figure):
    (quiver,) = (item for item in figure.axes[0].collections if isinstance(item, Quiver))
    return quiver


def outline(figure):
    return figure.axes[0].patches[0].get_xy()[:4]


def color_bar(figure):
    return figure.axes[0].child_axes[0]


def notes(figure):
    return figure.axes[0].texts[0].get_text()


def pixels_at(figure, points):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    x, y = figure.axes[0].transData.transform(points).astype(int).T
    return np.asarray(canvas.buffer_rgba())[::-1][y, x, :3].astype(int)


def lattice(side, dimension=2):
    return np.indices((side,) * dimension).reshape(dimension, -1).T + 0.5


def assert_shows(figure, values):
    """Beyond the ends of the bar, values take the ends' colours."""
    norm = discs(figure).norm
    shown = discs(figure).get_array().filled(np.nan)
    np.testing.assert_allclose(shown, np.clip(values, norm.vmin, norm.vmax), rtol=1e-6)


def test_map_shows_brute_force_d2min_on_a_log_scale(results, rows):
    with gzip.open(DATA / "expected" / "glass2d.small.csv.gz", "rt") as file:
        expected = np.sort(read_csv(file), order="id")
    figure = plot.map(results / "run.dump", frame=1)
    assert_shows(figure, expected["d2min"][np.searchsorted(expected["id"], rows[1]["id"])])
    assert isinstance(discs(figure).norm, LogNorm)
    ax = figure.axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_aspect()) == ("$x$", "$y$", 1.0)
    assert ax.get_title("left") == "strain 0.04 (frame 1, step 4000)"
    assert color_bar(figure).get_ylabel() == r"$D^2_\mathrm{min}$"


@pytest.mark.parametrize(("frame", "tilt"), [(2, 0.48), (-1, 0.52)])
def test_map_wraps_particles_into_the_sheared_cell(results, rows, frame, tilt):
    figure = plot.map(results / "run.dump", frame=frame)
    cell = SIDE * np.array([[1, 0], [tilt, 1]])
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    np.testing.assert_allclose(outline(figure), square @ cell, atol=1e-4)
    drawn = discs(figure).get_offsets().data @ np.linalg.inv(cell)
    stored = np.column_stack([rows[frame]["x"], rows[frame]["y"]]) @ np.linalg.inv(cell)
    np.testing.assert_allclose(drawn, stored % 1, atol=1e-5)


@pytest.mark.parametrize(
    "name", ["a.lammpstrj", "a.dump.gz", "a.xyz", "a.xyz.zst", "a.txt", "a.txt.gz", "a.csv.zst"]
)
def test_every_format_gives_the_frame_of_that_number(tmp_path, rows, name):
    path = strain(tmp_path / name, "--frames", "1:")
    assert_shows(plot.map(path, frame=2), rows[2]["d2min"])
    with pytest.raises(ValueError, match="no frame 0; the frames are 1, 2, 3"):
        plot.map(path, frame=0)


def test_table_has_a_cell_only_if_given_one(results):
    assert not plot.map(results / "run.csv").axes[0].patches
    figure = plot.map(results / "run.csv", box=[40, 20], shear=0.25, centered=True)
    expected = [[-22.5, -10], [17.5, -10], [22.5, 10], [-17.5, 10]]
    np.testing.assert_allclose(outline(figure), expected)


def test_table_of_reference_positions_is_drawn_there(tmp_path):
    path = strain(tmp_path / "a.txt", "--frames", 1, "--columns", "position0,d2min")
    np.testing.assert_allclose(discs(plot.map(path)).get_offsets(), np.loadtxt(path)[:, :2])


def test_results_in_memory_draw_as_the_file_does(results):
    frames = amorpha.read(GLASS)
    result = amorpha.local_strain(frames[0], frames[1], cutoff=1.5, displacements=True)
    for field in ("d2min", "Fxy", "shear_strain"):
        from_memory = plot.map(frames[1], result, field=field, arrows=True)
        from_file = plot.map(results / "run.dump", frame=1, field=field, arrows=True)
        assert_shows(from_memory, discs(from_file).get_array())
    np.testing.assert_allclose(arrows(from_memory).U, arrows(from_file).U, atol=1e-7)


@pytest.mark.parametrize(("field", "middle"), [("Fxy", 0), ("Fxx", 1)])
def test_signed_fields_are_centred_on_no_strain(results, field, middle):
    norm = discs(plot.map(results / "run.dump", frame=1, field=field)).norm
    assert norm(middle) == pytest.approx(0.5)


def test_clusters_get_a_colour_each(results, rows):
    figure = plot.map(results / "run.csv", frame=1, field="cluster")
    names = [text.get_text() for text in color_bar(figure).get_yticklabels()]
    assert names == ["none", *"123456789", "others"]
    np.testing.assert_array_equal(discs(figure).get_array(), np.minimum(rows[1]["cluster"], 10))


def test_text_column_is_categorical(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text('x,y,element\n0,0,"Zr"\n1,0,"Cu, $x$"\n0,1,"Zr"\n')
    figure = plot.map(path, field="element")
    assert [text.get_text() for text in color_bar(figure).get_yticklabels()] == [r"Cu, \$x\$", "Zr"]
    assert discs(figure).get_array().tolist() == [1, 0, 1]


@pytest.mark.parametrize("side", [20, 300], ids=["discs", "image"])
def test_pixels_have_the_colours_of_their_particles(side):
    points = lattice(side)
    x, y = points.T / side
    values = np.where(y > 0.5, np.where(x > 0.5, np.nan, 100.0), 0.0)
    kept = (x < 0.5) | (y > 0.5)
    figure = plot.map(points[kept], values[kept], box=[side, side], vmin=1, vmax=10)
    quarters = side * np.array([[1, 1], [1, 3], [3, 3], [3, 1]]) / 4 + 0.5
    np.testing.assert_allclose(pixels_at(figure, quarters), [*INFERNO_ENDS, GRAY, WHITE], atol=2)
    assert notes(figure) == f"gray: {side**2 // 4} invalid"


def test_many_particles_make_a_small_vector_file(tmp_path):
    points = lattice(400)
    plot.save(plot.map(points, points[:, 0]), tmp_path / "a.svg")
    assert (tmp_path / "a.svg").stat().st_size < len(points)


def test_underdetermined_fits_are_not_coloured(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("x,y,valid,d2min\n0,0,1,1\n1,0,0,1e9\n0,1,1,2\n")
    assert_shows(plot.map(path), [1, np.nan, 2])
    assert discs(plot.map(path)).norm.vmax == 2


def test_disc_size_ignores_vacuum_and_follows_a_radius_column(tmp_path):
    crowd = plot.map(2 * lattice(40), np.ones(1600), box=[1000, 1000])
    assert diameters(crowd) == pytest.approx(2.16, rel=0.15)
    path = tmp_path / "a.csv"
    path.write_text("x,y,radius,d2min\n0,0,0.5,1\n2,0,0.7,2\n")
    np.testing.assert_allclose(diameters(plot.map(path)), [1.0, 1.4])


@pytest.mark.parametrize(("slab", "page"), [("z", [0, 1]), ("y", [0, 2]), ("x", [1, 2])])
def test_slab_reaches_across_the_periodic_face(slab, page):
    points = lattice(6, 3)
    values = np.arange(1.0, 217.0)
    figure = plot.map(
        points, values, box=[6, 6, 6], slab=slab, position=0, thickness=2, vmin=1, vmax=216
    )
    shown = discs(figure).get_array().data.astype(int) - 1
    depths = points[:, "xyz".index(slab)]
    assert sorted(shown) == np.flatnonzero((depths < 1) | (depths > 5)).tolist()
    np.testing.assert_allclose(discs(figure).get_offsets(), points[shown][:, page])
    # The layer nearer to the eye comes last. With x to the right and z up, y points away.
    assert depths[shown[-1]] == (5.5 if slab == "y" else 0.5)


def test_tilted_slab_keeps_lengths():
    cell = np.array([[8, 0, 0], [6, 8, 0], [0, 0, 8]])
    figure = plot.map(lattice(8, 3) / 8 @ cell, np.ones(512), box=cell, slab="x")
    corners = outline(figure)
    np.testing.assert_allclose(corners - corners[0], [[0, 0], [10, 0], [10, 8], [0, 8]], atol=1e-12)


def write_moves(path, points, moves):
    parts = {f"nonaffine_{axis}": part for axis, part in zip("xyz", moves.T, strict=True)}
    cell = np.diag(points.max(axis=0) + 0.5)
    path.write_text(dump_frame(points, cell, d2min=np.ones(len(points)), **parts))
    return path


def test_arrows_are_the_displacements_in_the_slab(tmp_path):
    points = lattice(4, 3)
    path = write_moves(tmp_path / "a.dump", points, points * [0.01, 0.02, -0.03])
    figure = plot.map(path, slab="y", arrows=True, arrow_scale=5)
    quiver = arrows(figure)
    assert len(quiver.U) == 32
    np.testing.assert_allclose([quiver.U, quiver.V], [0.01 * quiver.X, -0.03 * quiver.Y])
    assert (quiver.scale, quiver.scale_units, quiver.angles) == (0.2, "xy", "xy")
    assert notes(figure).endswith("arrows: non-affine displacement × 5")


def test_many_arrows_are_averaged(tmp_path):
    points = np.column_stack([lattice(80), np.zeros(6400)])
    quiver = arrows(plot.map(write_moves(tmp_path / "a.dump", points, 0.01 * points), arrows=True))
    assert 300 < len(quiver.U) < 1000
    # The mean of a linear field is its value at the mean position.
    np.testing.assert_allclose([quiver.U, quiver.V], [0.01 * quiver.X, 0.01 * quiver.Y])


def test_histogram_counts_each_frame_but_the_reference(results, rows):
    ax = plot.histogram(results / "run.csv", frames=slice(None), bins=12).axes[0]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["1", "2", "3"]
    assert (ax.get_xscale(), ax.get_ylabel()) == ("log", "probability per decade")
    for curve, frame in zip(ax.patches, rows[1:], strict=True):
        density, edges = np.histogram(np.log10(frame["d2min"]), 12, density=True)
        np.testing.assert_allclose(curve.get_data().values, density)
        np.testing.assert_allclose(curve.get_data().edges, 10**edges)


def test_histogram_of_integers_has_a_bin_for_each():
    ax = plot.histogram([5, 6, 6, 8, np.nan], field="neighbors").axes[0]
    density, edges, _ = ax.patches[0].get_data()
    assert (density.tolist(), edges.tolist()) == ([0.25, 0.5, 0, 0.25], [4.5, 5.5, 6.5, 7.5, 8.5])
    assert ax.texts[0].get_text() == "left out: 1 invalid"


def test_pictures_go_on_the_callers_axes(results):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert plot.map(results / "run.dump", ax=left) is figure
    for frame in (1, 2):
        plot.histogram(results / "run.dump", frames=frame, ax=right)
    assert len(left.collections[0].get_offsets()) == 2025
    assert len({curve.get_edgecolor() for curve in right.patches}) == 2


def test_summary_agrees_with_the_particles(results, rows):
    curves = {ax.get_ylabel(): ax.lines for ax in plot.summary(results / "summary.csv").axes}
    d2min = np.array([frame["d2min"] for frame in rows[1:]])
    expected = {
        r"$D^2_\mathrm{min}$": [d2min.max(axis=1), d2min.mean(axis=1)],
        "participation ratio": [d2min.mean(axis=1) ** 2 / (d2min**2).mean(axis=1)],
        "clusters": [[frame["cluster"].max() for frame in rows[1:]]],
        "size of largest cluster": [[(frame["cluster"] == 1).sum() for frame in rows[1:]]],
    }
    assert curves.keys() == expected.keys()
    for name, lines in curves.items():
        np.testing.assert_allclose([line.get_ydata() for line in lines], expected[name], rtol=1e-6)
        np.testing.assert_allclose(lines[0].get_xdata(), [0.04, 0.48, 0.52])


def test_summary_of_a_still_cell_is_against_the_step():
    columns = {name: [1, 2] for name in ("mean_d2min", "max_d2min", "participation_ratio")}
    _, lower = plot.summary(columns | {"step": [10, 20], "total_strain": [0, 0]}).axes
    assert (lower.get_xlabel(), lower.lines[0].get_xdata().tolist()) == ("step", [10, 20])


def test_profile_agrees_with_the_particles(results, rows):
    upper, lower = plot.profile(results / "run.profile.csv", frames=[1, 3]).axes
    assert [text.get_text() for text in upper.get_legend().get_texts()] == ["0.04", "0.52"]
    assert lower.get_xlabel() == "$y$"
    for ax, field in ((upper, "d2min"), (lower, "shear_strain")):
        for line, frame in zip(ax.lines, rows[1::2], strict=True):
            slabs = (frame["y"] / SIDE % 1 * 32).astype(int)
            means = np.bincount(slabs, frame[field]) / np.bincount(slabs)
            np.testing.assert_allclose(line.get_ydata(), means, rtol=1e-6)
            np.testing.assert_allclose(line.get_xdata(), (np.arange(32) + 0.5) * SIDE / 32, 1e-6)


def test_profile_of_a_long_run_spreads_a_few_curves():
    frames = np.repeat(np.arange(12), 2)
    columns = {"frame": frames, "z": np.tile([0, 1], 12), "mean_d2min": frames}
    (ax,) = plot.profile(columns).axes
    assert [line.get_ydata()[0] for line in ax.lines] == [1, 3, 5, 7, 9, 11]
    ax, bar = plot.profile(columns, frames=slice(2, None)).axes
    assert (len(ax.lines), bar.get_ylabel(), bar.get_ylim()) == (10, "frame", (2, 11))


def test_profile_in_memory():
    points = lattice(4)
    (ax,) = plot.profile(amorpha.profile(points, points[:, 1], "y", bins=2, cell=[4, 4])).axes
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[1, 1], [3, 3]])


@pytest.mark.parametrize(
    ("positions", "values", "options", "message"),
    [
        (lattice(2), [1, 2, 3], {}, r"shape \(3,\), but need \(4,\)"),
        (np.ones((4, 4)), [1] * 4, {}, r"need \(n, 2\) or \(n, 3\)"),
        (lattice(2) * np.inf, [1] * 4, {}, "a position is not finite"),
        (lattice(2), [np.nan] * 4, {}, "no particle has a valid d2min"),
        (lattice(2), [1] * 4, {"vmin": 0}, "positive on a log scale"),
        (lattice(2), [1] * 4, {"slab": "z"}, "in 2D, so there is no slab"),
        (lattice(2), [1] * 4, {"arrows": True}, "displacements=True"),
        (lattice(2, 3), [1] * 8, {"box": [2, 2]}, "the box needs 3 lengths"),
        (lattice(2, 3), [1] * 8, {"position": 9}, "the slab at 9, .* holds no particles"),
    ],
)
def test_map_refuses(positions, values, options, message):
    with pytest.raises(ValueError, match=message):
        plot.map(positions, values, **options)

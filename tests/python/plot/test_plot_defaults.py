"""With no options, a picture shows what its data hold; on the caller's axes, it fits in."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from support import ROOT, run

import amorpha
from amorpha import evolve, plot
from amorpha.plot._command import main

GLASS = ROOT / "docs" / "tutorials" / "data" / "shear.dump.gz"


@pytest.fixture(scope="module")
def event():
    frames = amorpha.read(GLASS)
    strain = amorpha.local_strain(frames[6], frames[7], cutoff=1.5, displacements=True)
    return frames[7], strain


def white_share(figure):
    """Of the middle of the panel, which is black where particles are."""
    figure.set_dpi(200)
    (canvas := FigureCanvasAgg(figure)).draw()
    (left, bottom), (right, top) = figure.axes[0].transAxes.transform([[0.2] * 2, [0.8] * 2])
    image = np.asarray(canvas.buffer_rgba())[::-1]
    return image[int(bottom) : int(top), int(left) : int(right), :3].mean() / 255


def black_map(source, count, **options):
    return plot.map(source, np.zeros(count), field="v", vmin=0, vmax=1, cmap="gray", **options)


def test_the_gaps_of_a_mixture_are_filled_unless_sizes_are_given(event):
    assert white_share(black_map(event[0], 4096)) < 0.002
    assert white_share(black_map(event[0], 4096, diameter=1.08)) > 0.1


def test_a_gas_and_a_void_stay_white(event):
    gas = np.random.default_rng(0).uniform(0, 50, (1000, 2))
    assert white_share(black_map(gas, 1000, box=[50, 50])) > 0.3
    solid = event[0].positions % 64
    solid = solid[np.hypot(*(solid - 32).T) > 10]
    assert 0.15 < white_share(black_map(solid, len(solid), box=[64, 64])) < 0.21


@pytest.mark.parametrize(
    ("field", "command"),
    [
        ("d2min", "strain --cutoff 1.5"),
        ("Fxy", "strain --cutoff 1.5"),
        ("psi6", "order --cutoff 1.5"),
        ("volume", "voronoi"),
    ],
)
def test_a_missing_column_names_the_command_that_writes_it(tmp_path, field, command):
    with pytest.raises(ValueError, match=f"'{field}'.* run amorpha {command.split()[0]} -o FILE"):
        plot.map(GLASS, field=field, frame=0)
    run(*command.split(), GLASS, "--frames", 1, "--device", "cpu", "-o", tmp_path / "a.dump")
    plot.map(tmp_path / "a.dump", field=field)


def test_a_map_can_do_without_its_colour_bar(event):
    grid = dict(zip("xy", np.indices((3, 3)).reshape(2, -1), strict=True), v=np.arange(9))
    for source in (event, [grid]):
        assert len(plot.map(*source).axes[0].child_axes) == 1
        assert not plot.map(*source, colorbar=False).axes[0].child_axes


def test_a_note_fits_a_small_panel_and_clears_the_title(event):
    figure = Figure(figsize=(2.8, 3), layout="constrained")
    plot.map(*event, arrows=True, title="event", ax=(ax := figure.subplots()))
    figure.draw_without_rendering()
    (note,) = ax.texts
    (title,) = figure.findobj(lambda artist: getattr(artist, "get_text", str)() == "event")
    assert note.get_text().split()[:5] == ["arrows:", "averaged", "non-affine", "displacement", "×"]
    assert note.get_window_extent().x1 <= ax.bbox.x1
    assert ax.bbox.y1 < note.get_window_extent().y0
    assert note.get_window_extent().y1 <= title.get_window_extent().y0 + 1


def test_labels_have_the_size_of_the_callers(event):
    with mpl.rc_context({"font.size": 8, "axes.labelsize": 7}):
        left, right = Figure().subplots(1, 2)
        plot.map(*event, arrows=True, ax=left)
        plot.histogram(event[1], ax=right)
    labels = [left.xaxis, left.yaxis, left.child_axes[0].yaxis, right.xaxis, right.yaxis]
    assert {axis.label.get_fontsize() for axis in labels} == {7}
    assert left.texts[0].get_fontsize() < 8


@pytest.mark.parametrize("scale", ["log", "linear"])
def test_pooled_frames_are_counted_as_one(tmp_path, scale):
    frames = np.repeat([1, 2, 3], [50, 200, 100])
    values = np.random.default_rng(0).lognormal(frames)
    np.savetxt(
        path := tmp_path / "a.csv",
        np.column_stack([frames, values]),
        "%.17g",
        ",",
        header="frame,d2min",
        comments="",
    )
    for chosen, kept in ((None, values), (slice(2, None), values[50:])):
        (ax,) = plot.histogram(path, frames=chosen, pool=True, scale=scale).axes
        (curve,) = ax.patches
        density, _ = np.histogram(np.log10(kept) if scale == "log" else kept, 40, density=True)
        assert_allclose(curve.get_data().values, density)
    assert ax.get_title("left") == "2 frames from 2 to 3"
    assert main(["histogram", str(path), "--pool", "-o", str(tmp_path / "a.svg")]) == 0


def test_a_histogram_says_why_it_left_values_out():
    (ax,) = plot.histogram(np.array([1, 2, np.nan, 0, 1e-20, -1]), scale="log").axes
    assert ax.texts[0].get_text() == "left out: 1 invalid, 2 zero, 1 negative"


@pytest.mark.parametrize(
    ("d2min", "scale"),
    [(np.tile([1e-5, 3e-4, 1e-2], 10), "log"), (np.linspace(0, 1, 30) ** 2, "linear")],
    ids=["frequent events", "steady growth"],
)
def test_small_events_show_beside_the_stress(d2min, scale):
    strain = 0.01 * np.arange(30)
    summary = {"frame": np.arange(30), "total_strain": strain, "pxy": -strain, "mean_d2min": d2min}
    assert plot.stress(summary).axes[1].get_yscale() == scale


@pytest.mark.parametrize(("replicates", "colors"), [(1, 2), (3, 3), (7, 2)])
def test_a_few_replicates_have_a_colour_each(replicates, colors):
    population = evolve.Population(width=3, height=3, replicates=replicates, device="cpu")
    (ax,) = plot.error(population.step(3)).axes
    assert len({line.get_color() for line in ax.lines}) == colors
    if replicates == 3:
        assert [line.get_color() for line in ax.lines] == ["C0", "C0", "C1", "C1", "C2", "C2"]
        assert [key.get_text() for key in ax.get_legend().texts] == [*"012", "best", "mean"]


def test_the_triangles_add_up_to_the_phenotype():
    # Wide triangles under a target that is high at x = 1, so that many overhang it.
    model = {"w_max": 0.3, "gaussians": [(0.6, 0.95, 0.1)], "device": "cpu"}
    population = evolve.Population(width=5, height=5, seed=1, replicates=6, **model)
    population.step(150)
    plain = evolve.Population(width=10, height=10, seed=1, device="cpu")
    plain.step(300)
    organisms = [*(population.best(replicate) for replicate in range(6)), plain.best()]
    assert any(p.functional and p.m == 1 for p in organisms[-1].proteins)
    assert sum(p.functional and p.m < 1 < p.m + p.w for o in organisms for p in o.proteins) > 5
    for organism in organisms:
        _, *triangles = plot.phenotype(organism).axes[0].lines
        parts = np.array([np.interp(organism.x, *line.get_data()) for line in triangles])
        up, down = (part.sum(axis=0).clip(-1, 1) for part in (parts.clip(0), parts.clip(None, 0)))
        assert_allclose((up + down).clip(0, 1), organism.phenotype, atol=1e-9)

"""A picture tells the strain, leans with it, and hides none of its data."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.quiver import Quiver
from numpy.testing import assert_allclose
from support import DATA, dump_frame, run

import amorpha
from amorpha import plot

GLASS = DATA / "glass2d.main.dump"
METAL = DATA.with_name("metal") / "shear.dump.gz"
SQUARE = np.indices((6, 6, 1)).reshape(3, -1).T + np.array([0.5, 0.5, 0])


def lean(figure):
    corners = figure.axes[0].patches[0].get_xy()
    return np.divide(*(corners[3] - corners[0]))


def title(figure):
    return figure.axes[0].get_title("left")


def pixels(figure):
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


def write_shear(path, strains):
    """The box flips at a tilt of a half, as in LAMMPS."""
    frames = []
    for k, strain in enumerate(strains):
        cell = np.array([[6, 0, 0], [6 * (strain - round(strain)), 6, 0], [0, 0, 1]])
        points = SQUARE + strain * SQUARE[:, [1]] * [1, 0, 0]
        points[:, :2] += np.random.default_rng(k).normal(0, 0.01, (36, 2))
        frames.append(dump_frame(points, cell, step=10 * k))
    path.write_text("".join(frames))
    return path


@pytest.mark.parametrize(
    ("source", "options", "words", "tilt"),
    [
        (GLASS, "-o a.dump", "strain 0.52 (frame 3, step 52000)", 0.52),
        (GLASS, "--lag 1 -o a.xyz", "strain 0.52 (frame 3, step 52000)", 0.52),
        (GLASS, "--frames 3 -o a.dump", "strain 0.52 (frame 3, step 52000)", 0.52),
        (GLASS, "--lag 1 -o a.gsd", "strain 0.52 (frame 3, step 52000)", 0.52),
        # This cell starts with a tilt of 0.0745, which is no strain.
        (METAL, "-o a.dump", "strain 0.6 (frame 5, step 1500)", 0.6745),
        (METAL, "--lag 1 -o a.dump", "strain 0.6 (frame 5, step 1500)", 0.6745),
        (METAL, "--frames 4: -o a.dump", "strain 0.6 (frame 5, step 1500)", 0.6745),
        # Frame 0 cannot be known from these, so the title says what can.
        (METAL, "--frames 5 -o a.dump", "strain ≈ 0.61 since the reference (frame 5)", 0.6745),
        (METAL, "--lag 1 --frames 4: -o a.dump", "strain 0.12 since frame 4 (frame 5)", 0.6745),
    ],
)
def test_a_map_gives_the_strain_and_leans_with_it(tmp_path, source, options, words, tilt):
    cutoff = 1.5 if source == GLASS else 3.8
    run("strain", source, "--cutoff", cutoff, "--device", "cpu", *options.split(), cwd=tmp_path)
    figure = plot.map(tmp_path / options.split()[-1])
    assert title(figure) == words
    assert lean(figure) == pytest.approx(tilt, abs=1e-3)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("options", [{}, {"lag": 1}, {"lag": 1, "frames": slice(14, None)}])
def test_after_many_flips_the_cell_leans_by_less_than_its_length(tmp_path, sign, options):
    path = write_shear(tmp_path / "in.dump", sign * 0.12 * np.arange(16))
    amorpha.analyze(path, "strain", cutoff=1.6, output=tmp_path / "a.dump", **options)
    figure = plot.map(tmp_path / "a.dump")
    assert title(figure) == f"strain {'−' * (sign < 0)}1.8 (frame 15, step 150)"
    assert lean(figure) == pytest.approx(0.8 * sign)


def test_a_cell_on_its_way_back_is_not_taken_for_flipped(tmp_path):
    path = write_shear(tmp_path / "in.dump", [0, -0.05, -0.1, -0.05])
    amorpha.analyze(path, "strain", cutoff=1.6, lag=1, frames=3, output=tmp_path / "a.dump")
    assert lean(plot.map(tmp_path / "a.dump")) == pytest.approx(-0.05)


def test_a_still_cell_has_no_strain_in_its_title(tmp_path):
    path = write_shear(tmp_path / "in.dump", [0.2] * 3)
    amorpha.analyze(path, "strain", cutoff=1.6, lag=1, output=tmp_path / "a.dump")
    assert title(plot.map(tmp_path / "a.dump")) == "frame 2, step 20"


def test_other_pictures_of_frames_give_the_strain_too():
    fields = amorpha.analyze(GLASS, "strain", cutoff=1.5)["fields"]
    assert title(plot.histogram(fields, frames=2)) == "strain 0.48 (frame 2, step 48000)"
    legend = plot.histogram(fields, frames=slice(None)).axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == ["0.04", "0.48", "0.52"]
    frames = amorpha.read(GLASS)
    figure = plot.map(frames[3], amorpha.local_strain(frames[0], frames[3], cutoff=1.5))
    assert (title(figure)[:12], lean(figure)) == ("strain 0.52 ", pytest.approx(0.52))


def test_arrows_leave_the_field_in_view_and_stand_out_from_it():
    frames = amorpha.read(GLASS)
    strain = amorpha.local_strain(frames[0], frames[1], cutoff=1.5, displacements=True)
    figure = plot.map(frames[1], strain, arrows=True)
    figure.set_dpi(200)
    ax, shown = figure.axes[0], pixels(figure)
    figure.set_layout_engine("none")
    next(item for item in ax.collections if isinstance(item, Quiver)).set_visible(False)
    change = np.abs(pixels(figure) - shown).mean(axis=2)
    assert 0.02 < (change > 20).sum() / (ax.bbox.width * ax.bbox.height) < 0.08
    assert np.median(change[change > 20]) > 70


NOISE = np.random.default_rng(0).uniform(0.1, 1, (6, 200))
X = np.linspace(1, 2, 200)
FULL_CHARTS = {
    "summary": {"step": X, "mean_d2min": NOISE[0], "max_d2min": NOISE[1], "participation_ratio": X},
    "curve": {"r": X, "g": NOISE[0], "g_1_1": NOISE[1]},
    "rdf": {"r": X, "g": NOISE[0], **{f"g_{k}_copper": NOISE[k] for k in range(6)}},
    "structure_factor": {"q": X, "S": NOISE[0], "S_1_1": NOISE[1]},
    "correlation": {"r": X, "correlation": X, "normalized": NOISE[0], "cos4": NOISE[1]},
    "series": {"step": X, "mean_q6": NOISE[0], "particles_1": X, "mean_q6_1": NOISE[1]},
    "dynamics": {"time": X, "msd": NOISE[0], "msd_1": NOISE[1], "fs": 2 - X, "fs_1": NOISE[2]},
}


@pytest.mark.parametrize("kind", FULL_CHARTS)
def test_a_legend_covers_no_panel_and_no_title(kind):
    figure = getattr(plot, kind)(FULL_CHARTS[kind], title="A title as wide as most of the panel")
    figure.draw_without_rendering()
    legends = [ax.get_legend().get_window_extent() for ax in figure.axes if ax.get_legend()]
    (heading,) = figure.findobj(lambda a: getattr(a, "get_text", str)().startswith("A title"))
    assert legends
    for box in (heading.get_window_extent(), *(ax.bbox.padded(-1) for ax in figure.axes)):
        assert not any(box.overlaps(legend) for legend in legends)


def summary_of(strain, first=0):
    frames = first + np.arange(len(strain))
    rising = 1.0 + frames
    columns = dict.fromkeys(["mean_d2min", "max_d2min", "participation_ratio"], rising)
    return {"frame": frames, "step": 100 * frames, "total_strain": strain, **columns}


FRAMES = np.arange(161)
HISTORIES = {
    "sine": (0.08 * np.sin(2 * np.pi * FRAMES / 20), "cycle", FRAMES / 20),
    "between frames": (0.08 * np.sin(2 * np.pi * FRAMES / 13.3), "cycle", FRAMES / 13.3),
    "growing": (1e-3 * FRAMES * np.sin(2 * np.pi * FRAMES / 40), "cycle", FRAMES / 40),
    "triangle": (np.abs((FRAMES - 2) % 8 - 4) / 50 - 0.04, "cycle", FRAMES / 8),
    "once a cycle": (1e-17 * FRAMES, "step", 100 * FRAMES),
    "there and back": (80 - np.abs(FRAMES - 80.0), "step", 100 * FRAMES),
    "held": (np.minimum(FRAMES, 50) / 100, "step", 100 * FRAMES),
    "barostat": (np.random.default_rng(0).normal(0, 1e-3, 161), "step", 100 * FRAMES),
    "compression": (-1e-3 * FRAMES, "total strain", -1e-3 * FRAMES),
}


@pytest.mark.parametrize("history", HISTORIES)
def test_no_curve_doubles_back(history):
    strain, name, expected = HISTORIES[history]
    for draw in (plot.summary, plot.series):
        ax = draw(summary_of(strain)).axes[-1]
        assert ax.get_xlabel() == name
        assert_allclose(ax.lines[0].get_xdata(), expected, rtol=0.03)


def test_other_clocks_of_an_oscillation():
    strain = HISTORIES["triangle"][0]
    later = plot.series(summary_of(strain[40:], first=40)).axes[0].lines[0]
    assert_allclose(later.get_xdata(), FRAMES[40:] / 8)
    travelled = plot.series(summary_of(strain), against="accumulated_strain").axes[0].lines[0]
    assert_allclose(travelled.get_xdata(), 0.02 * FRAMES, atol=1e-12)
    with pytest.raises(ValueError, match="does not oscillate"):
        plot.series(summary_of(0.1 * FRAMES), against="cycle")

    slabs = {name: np.repeat(values, 2) for name, values in summary_of(strain).items()}
    legend = plot.profile(slabs | {"y": np.tile([0, 1], 161)}).axes[0].get_legend()
    words = [text.get_text() for text in (legend.get_title(), *legend.texts)]
    assert words == ["cycle", "0", "4", "8", "12", "16", "20"]


def bed(heights):
    return np.array([[x + 0.5, y + 0.5, z] for x in range(8) for y in range(8) for z in heights])


@pytest.mark.parametrize(
    ("heights", "boundary"),
    [
        (np.arange(6) + 0.5, "ff"),
        (np.arange(6) + 0.5, "pp"),
        (np.arange(-3, 3) % 40 + 0.5, "pp"),
        (np.r_[0:4, 36:40] + 0.5, "ff"),
    ],
    ids=["settled", "periodic", "across the face", "on two walls"],
)
def test_the_default_slab_finds_the_particles(tmp_path, heights, boundary):
    points = np.vstack([bed(heights), [[4, 4, 20]]])  # One is still falling.
    cell, values = np.diag([8, 8, 40]), np.ones(len(points))
    text = dump_frame(points, cell, boundary=f"pp pp {boundary}", d2min=values)
    (tmp_path / "a.dump").write_text(text)
    assert (
        len(plot.map(tmp_path / "a.dump", thickness=2.2).axes[0].collections[0].get_offsets()) > 127
    )


def test_a_side_view_leaves_out_the_air_above_a_bed(tmp_path):
    points = bed(np.arange(6) + 0.5)
    text = dump_frame(points, np.diag([8, 8, 40]), boundary="pp pp ff", d2min=np.ones(384))
    (tmp_path / "a.dump").write_text(text)
    low, high = plot.map(tmp_path / "a.dump", slab="y").axes[0].get_ylim()
    assert -2 < low < 0 < 6 < high < 9

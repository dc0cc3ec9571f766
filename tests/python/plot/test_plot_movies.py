"""Movies, and maps of several frames or fields: one colour scale, fixed axes, whole files."""

import shutil
import signal
import subprocess
import time
import weakref
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence
from support import dump_frame

import amorpha
from amorpha import plot
from amorpha.plot._command import main

POINTS = np.indices((8, 8, 1)).reshape(3, -1).T + np.array([0.5, 0.5, 0])
LEVELS = [1e-4, 1e-3, 1e-2, 1e-2, 1.0]
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="no ffmpeg")


def write_run(path, levels, shear=0.1):
    """All particles of a frame have one D²min."""
    frames = []
    for k, level in enumerate(levels):
        strain = np.array([[1, 0, 0], [shear * k, 1, 0], [0, 0, 1]])
        columns = {"d2min": np.full(64, level), "psi6_angle": np.linspace(-3, 3, 64)}
        frames.append(dump_frame(POINTS @ strain, np.diag([8, 8, 1]) @ strain, step=k, **columns))
    path.write_text("".join(frames))
    return path


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "run.dump", LEVELS)
    return tmp_path


def decoded(name):
    if name.endswith("mp4"):
        subprocess.run(["ffmpeg", "-v", "error", "-i", name, "-f", "apng", "frames"], check=True)
    with Image.open("frames" if name.endswith("mp4") else name) as movie:
        return np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(movie)], int)


@pytest.mark.parametrize("name", ["a.gif", pytest.param("a.mp4", marks=needs_ffmpeg)])
def test_a_movie_has_one_colour_scale_and_fixed_axes(name):
    assert main(["map", "run.dump", "--frames", "1:", "--dpi", "70", "-o", name]) == 0
    frames = decoded(name)
    count, height, width, _ = frames.shape
    assert count == 4
    for frame, level in zip(frames, LEVELS[1:], strict=True):
        middle = frame[2 * height // 5 : 3 * height // 5, width // 3 : width // 2].reshape(-1, 3)
        expected = mpl.colormaps["inferno"](1 + np.log10(level) / 3, bytes=True)[:3]
        assert_allclose(np.median(middle, axis=0), expected, atol=12)
    # The ticks, labels and colour bar stand still, while the title counts on.
    changes = np.abs(frames - frames[0]).max(axis=(0, 3)) > 60
    assert not changes[:, : width // 10].any()
    assert not changes[:, -width // 7 :].any()
    assert not changes[-height // 8 :].any()
    assert changes[: height // 12].any()
    assert (frames[:, [0, -1]] > 235).all()
    assert (frames[:, :, [0, -1]] > 235).all()


def test_python_writes_the_commands_movie(folder):
    flags = "--field d2min,psi6_angle --fps 4 --dpi 40 --units lj --title $x$ -o a.gif"
    assert main(["map", "run.dump", *flags.split()]) == 0
    options = {"field": ["d2min", "psi6_angle"], "fps": 4, "dpi": 40, "units": "lj", "title": "$x$"}
    plot.movie(list(amorpha.read("run.dump")), "b.gif", **options)
    assert (folder / "a.gif").read_bytes() == (folder / "b.gif").read_bytes()
    with Image.open("a.gif") as movie:
        assert (movie.n_frames, movie.info["duration"], movie.info["loop"]) == (5, 250, 0)


def test_frames_go_to_the_file_as_they_come_and_are_not_kept(folder):
    run = amorpha.read(write_run(folder / "run.dump", np.geomspace(1e-3, 1, 12)))
    alive, seen = weakref.WeakSet(), []

    class Watched(Sequence):
        def __len__(self):
            return len(run)

        def __getitem__(self, index):
            alive.add(frame := run[index])
            seen.append((len(alive), sum(p.stat().st_size for p in folder.glob(".amorpha-*/*"))))
            return frame

    plot.movie(Watched(), "a.gif", dpi=60)
    held, written = np.max(seen, axis=0)
    assert held <= 5
    assert written > 0.6 * (folder / "a.gif").stat().st_size


def test_a_run_may_start_and_end_without_particles(folder):
    points = np.indices((4, 4, 4)).reshape(3, -1).T + 0.5
    frames = (
        dump_frame(points[:n], np.diag([4, 4, 30]), step=k, d2min=np.ones(n))
        for k, n in enumerate([0, 64, 0])
    )
    (folder / "run.dump").write_text("".join(frames))
    plot.movie("run.dump", "a.gif", dpi=30)
    before, during, after = (np.ptp(frame, axis=2) > 50 for frame in decoded("a.gif"))
    assert during.sum() > 3 * max(before.sum(), after.sum())
    with pytest.raises(ValueError, match="frame 2: there are no particles"):
        plot.map("run.dump")


@pytest.mark.parametrize("name", ["a.gif", pytest.param("a.mp4", marks=needs_ffmpeg)])
def test_an_interrupted_movie_leaves_the_older_file(folder, monkeypatch, name):
    titles, set_text = [], mpl.text.Text.set_text

    def interrupt(text, words):
        if str(words).startswith("strain 0.2"):
            titles.append(words)
            raise KeyboardInterrupt
        set_text(text, words)

    monkeypatch.setattr(mpl.text.Text, "set_text", interrupt)
    (folder / name).write_text("older")
    assert main(["map", "run.dump", "--dpi", "30", "-o", name]) == 130
    assert titles == ["strain 0.2 (frame 2, step 2)"]
    assert (folder / name).read_text() == "older"
    assert sorted(path.name for path in folder.iterdir()) == [name, "run.dump"]


@pytest.mark.parametrize(
    ("program", "message"), [("no-ffmpeg", "apt install ffmpeg"), ("false", "ffmpeg failed")]
)
def test_without_a_working_ffmpeg_nothing_is_written(folder, capsys, program, message):
    with mpl.rc_context({"animation.ffmpeg_path": program}):
        assert main(["map", "run.dump", "--dpi", "30", "-o", "a.mp4"]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in folder.iterdir()] == ["run.dump"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("map run.dump --frame 1 -o a.gif", "give only --frames"),
        ("map run.dump --fps 5 -o a.png", "--fps needs an .mp4 or .gif"),
        ("map run.dump --vmin ,2 --vmax ,1 -o a.png", "less than --vmax"),
        ("map run.dump --units furlongs -o a.png", "not one of lj, metal"),
        ("histogram run.dump -o a.gif", "not a .png, .svg or .pdf"),
    ],
)
def test_bad_usage(capsys, words, message):
    with pytest.raises(SystemExit, match="2"):
        main(words.split())
    assert message in capsys.readouterr().err


def test_frames_side_by_side_share_their_scale_and_axes():
    axes = plot.map("run.dump", frames=[0, 2, 4]).axes
    assert [ax.get_title("left") for ax in axes] == ["strain 0.0", "strain 0.2", "strain 0.4"]
    assert {ax.collections[0].get_clim() for ax in axes} == {(1e-4, 1.0)}
    assert len({ax.get_xlim() for ax in axes}) == 1
    assert axes[0].get_xlim()[1] > 8 * 1.4
    assert [len(ax.child_axes) for ax in axes] == [0, 0, 1]
    with pytest.raises(ValueError, match="3 panels, but ax holds one"):
        plot.map("run.dump", frames=[0, 2, 4], ax=axes[0])


def test_frames_that_were_made_alone_count_from_0():
    frames = [amorpha.as_frame(POINTS[:, :2] + k, periodic=False) for k in range(3)]
    assert plot.map(frames, frame=2, field="x").axes[0].get_title("left") == "frame 2"


def test_fields_side_by_side_have_a_scale_each():
    left, right = plot.map("run.dump", field="d2min,psi6_angle", vmin=0.1, vmax=10).axes
    assert (left.collections[0].get_clim(), right.collections[0].get_clim()[1]) == (
        (0.1, 10),
        np.pi,
    )
    assert_allclose(right.collections[0].get_array(), np.linspace(-3, 3, 64))
    wheel = right.collections[0].get_cmap()
    assert_allclose(wheel(0.0), wheel(1.0))


def test_each_field_is_grey_where_its_own_analysis_failed():
    table = {"id": [1, 2], "x": [0, 1], "y": [0, 1], "d2min": [1, 1], "psi6": [1, 1]}
    axes = plot.map(table | {"valid": [0, 1], "order_valid": [1, 0]}, field="d2min,psi6").axes
    assert [ax.collections[0].get_array().mask.tolist() for ax in axes] == [[1, 0], [0, 1]]


def test_angles_wrap_around_a_cyclic_scale():
    figure = plot.map(POINTS[:3, :2], [-10, 100, 190], scale="cyclic", vmin=0, vmax=180)
    assert_array_equal(figure.axes[0].collections[0].get_array(), [170, 100, 10])


def test_a_kind_keeps_its_colour_in_frames_that_lack_others(folder):
    (folder / "a.csv").write_text("frame,x,y,kind\n0,0,0,B\n0,1,1,B\n1,0,0,A\n1,1,1,B\n")
    axes = plot.map("a.csv", field="kind", frames=[0, 1]).axes
    assert [ax.collections[0].get_array().tolist() for ax in axes] == [[1, 1], [0, 1]]


CELL = np.array([[20.0, 0], [6, 20]])
SPREAD = (np.indices((40, 40)).reshape(2, -1).T + 0.5) / 40 @ CELL
WAVE = np.cos(2 * np.pi * SPREAD[:, 1] / 20)


def values_at(figure, points):
    ax = figure.axes[0]
    (image,) = ax.images
    places = (image.get_transform() - ax.transData).inverted().transform(points)
    columns, rows = np.round(places).astype(int).T
    return image.get_array()[rows, columns]


def test_a_coarse_grained_wave_is_damped_as_by_a_gaussian():
    ends = {"vmin": -1, "vmax": 1}
    expected = np.exp(-0.5 * (2 * np.pi * 2 / 20) ** 2) * WAVE
    drawn = plot.map(SPREAD, WAVE, field="wave", box=CELL, coarse_grain=2, **ends)
    given = plot.map(amorpha.coarse_grain(SPREAD, WAVE, length=2, spacing=0.5, cell=CELL), **ends)
    for figure in (drawn, given):
        assert_allclose(values_at(figure, SPREAD[::7]), expected[::7], atol=0.08)


def test_coarse_grained_angles_add_up_as_directions():
    angles = np.where(np.arange(1600) % 2, 3.0, -3.0)
    figure = plot.map(SPREAD, angles, field="psi6_angle", box=CELL, coarse_grain=2)
    assert_allclose(np.abs(values_at(figure, SPREAD)), np.pi, atol=0.01)


def test_the_runners_maps_are_drawn_and_filmed():
    options = {"cutoff": 1.5, "map_of": "d2min", "map_length": 1, "lag": 1}
    jitter = np.random.default_rng(0).normal(0, 0.05, (2, 64, 2))
    frames = POINTS[:, :2] + jitter[[0, 1, 0]]
    amorpha.analyze(frames, "strain", cell=[[8, 0], [2, 8]], map_output="map.csv", **options)
    rows = np.genfromtxt("map.csv", delimiter=",", names=True)
    rows = rows[rows["frame"] == 1]
    figure = plot.map("map.csv", frame=1, vmin=1e-9, vmax=1)
    assert_allclose(values_at(figure, np.c_[rows["x"], rows["y"]]), rows["coarse_d2min"])
    plot.movie("map.csv", "a.gif", dpi=30)
    assert len(decoded("a.gif")) == 2


def test_a_terminated_movie_leaves_no_file(folder):
    write_run(folder / "run.dump", LEVELS * 200)
    with subprocess.Popen(["amorpha", "plot", "map", "run.dump", "-o", "run.gif"]) as process:
        while len(list(folder.iterdir())) == 1 and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.1)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert [path.name for path in folder.iterdir()] == ["run.dump"]

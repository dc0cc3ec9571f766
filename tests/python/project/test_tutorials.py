"""The tutorials: their code runs, prints what they show, and bears out what they say.

To redraw their pictures, run this file's tests with AMORPHA_REDRAW=1 in the environment.
"""

import contextlib
import gzip
import io
import os
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, sparse, spatial
from scipy.sparse.linalg import spsolve
from support import ROOT, call, read_csv

import amorpha
from amorpha import evolve

TUTORIALS = ROOT / "docs" / "tutorials"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PICTURE = re.compile(r"\]\(images/([^)]+)\)")
PICTURE_BYTES = 150_000
SIDE = 64  # Of the glass's cell.


def run_fence(language, code, variables):
    """What it prints. Python's fences share their variables, as a notebook's cells do."""
    if language == "sh":
        return call("bash", "-euo", "pipefail", "-c", code)
    assert language == "python"
    if "import torch" in code:
        pytest.importorskip("torch")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, variables)
    return printed.getvalue()


def store_picture(name):
    """At half the resolution of print, and in 256 colours if it is still too large."""
    stored = TUTORIALS / "images" / name
    with Image.open(name) as picture:
        small = picture.convert("RGB").reduce(2)
    small.save(stored, optimize=True)
    if stored.stat().st_size > PICTURE_BYTES:
        small.quantize(method=Image.Quantize.MAXCOVERAGE).save(stored, optimize=True)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs a page in a folder with only the data, and gives the variables that it leaves."""
    shutil.copytree(TUTORIALS / "data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    plt.switch_backend("agg")

    def follow_page(name, device="cpu"):
        text = (TUTORIALS / name).read_text().replace('device="cuda"', f'device="{device}"')
        variables, printed = {}, None
        for language, code in FENCE.findall(text):
            if language == "text":
                assert code == printed
            else:
                printed = run_fence(language, code, variables)
        pictures = set(PICTURE.findall(text))
        assert pictures == {path.name for path in tmp_path.glob("*.png")}
        if os.environ.get("AMORPHA_REDRAW"):
            for picture in pictures:
                store_picture(picture)
        return SimpleNamespace(**variables)

    with plt.rc_context():
        yield follow_page
    plt.close("all")


def read_plainly(name, frames):
    """The positions and cell of some frames of a dump, without amorpha."""
    with gzip.open(name, "rt") as file:
        texts = file.read().split("ITEM: TIMESTEP\n")[1:]
    for frame in frames:
        lines = texts[frame].splitlines()
        cell = np.array([[SIDE, 0], [float(lines[4].split()[2]), SIDE]])
        yield SimpleNamespace(positions=np.loadtxt(lines[8:], usecols=(2, 3)), cell=cell)


def nearest_image(vectors, cell):
    return vectors - np.round(vectors @ np.linalg.inv(cell)) @ cell


def plain_d2min(before, after, cutoff=1.5):
    shifts = (np.indices((3, 3)).reshape(2, -1).T - 1) @ before.cell
    images = spatial.KDTree(np.concatenate([before.positions + shift for shift in shifts]))
    d2min = []
    for i, found in enumerate(images.query_ball_point(before.positions, cutoff)):
        others = np.setdiff1d(np.mod(found, len(before.positions)), i)
        old, new = (
            nearest_image(frame.positions[others] - frame.positions[i], frame.cell)
            for frame in (before, after)
        )
        misses = new - old @ np.linalg.lstsq(old, new, rcond=None)[0]
        d2min.append((misses**2).sum() / len(others))
    return np.array(d2min)


def nonaffine_displacements(before, after):
    carried = before.positions @ np.linalg.solve(before.cell, after.cell)
    return nearest_image(after.positions - carried, after.cell)


def logged_stresses():
    """Those of the frames: at the end of every third minimisation."""
    with gzip.open("shear.log.gz", "rt") as file:
        rows = re.findall(r"(.*)\nLoop time", file.read())
    return -np.loadtxt(rows)[::3, 3]


def test_the_sheared_glass(follow):
    page = follow("sheared-glass.md")
    first, before, after, last = read_plainly("shear.dump.gz", (0, 6, 7, 40))
    np.testing.assert_allclose(page.total.d2min, plain_d2min(first, last), rtol=1e-6, atol=1e-12)
    assert round(page.total.neighbors.mean()) == 7

    # The upper half slips to the right over the band.
    slip, height = nonaffine_displacements(first, last)[:, 0], last.positions[:, 1]
    assert slip[abs(height - 38) < 2].mean() - slip[abs(height - 26) < 2].mean() > 2

    # Around the event, the radial displacement goes as sin 2θ.
    core = np.average(after.positions, axis=0, weights=page.step.d2min * (page.step.d2min > 0.01))
    offsets = nearest_image(after.positions - core, after.cell)
    distances = np.linalg.norm(offsets, axis=1)
    radial = (nonaffine_displacements(before, after) * offsets).sum(axis=1) / distances
    ring = (distances > 8) & (distances < 20)
    assert np.corrcoef(radial[ring], (offsets.prod(axis=1) / distances**2)[ring])[0, 1] > 0.8

    stress = logged_stresses()
    summary, drops = read_csv("summary.csv"), -np.diff(stress)
    np.testing.assert_allclose(page.stress, stress[1:])
    np.testing.assert_allclose(
        page.events["stress_drop"], drops[page.events["frame"].astype(int) - 1], atol=1e-7
    )
    assert drops.argmax() + 1 == 34
    assert 0.3 < drops.max() / stress[33] < 1 / 3
    assert drops[5] < drops[6] < 0
    assert summary["clusters"][6] == 2
    assert (summary["mean_d2min"][drops > 0] > 1e-3).all()
    assert (abs(np.log10(summary["mean_d2min"][summary["clusters"] == 0]) + 5) < 0.5).all()


def test_the_cutoff_and_the_lag(follow):
    with pytest.warns(amorpha.InputWarning, match="too few neighbors"):
        page = follow("cutoff-and-lag.md")

    (first,) = read_plainly("shear.dump.gz", [0])
    tree = spatial.KDTree(first.positions % SIDE, boxsize=SIDE)
    shells = tree.count_neighbors(tree, [1.25, 1.35, 1.45, 1.55, 1.65, 1.75])
    inner_peak, gap, outer_peak = np.diff(shells)[::2]
    assert 5 * gap < min(inner_peak, outer_peak)

    lit = {cutoff: (strain.d2min > 1e-3).sum() for cutoff, strain in page.by_cutoff.items()}
    assert lit[5] > 2 * lit[1.5]
    scarred = [(page.by_lag[lag].d2min > 0.01).sum() for lag in (1, 10, 34)]
    assert scarred == sorted(scarred)

    def mean_of(window):
        center = window[3]
        moves = [nonaffine_displacements(frame, center) for frame in window]
        return SimpleNamespace(positions=center.positions - np.mean(moves, 0), cell=center.cell)

    warm = list(read_plainly("warm.dump.gz", range(16)))
    averaged = plain_d2min(mean_of(warm[:8]), mean_of(warm[8:]))
    np.testing.assert_allclose(page.strain.d2min, averaged, rtol=1e-6, atol=1e-12)
    assert round(np.median(plain_d2min(warm[3], warm[11])) / np.median(averaged)) == 7
    assert read_csv("warm.csv")["mean_d2min"] == pytest.approx([averaged.mean()])

    # By decade, the counts fall steeply up to the threshold, and then level off.
    values = np.concatenate([step.columns["d2min"] for step in page.steps])
    counts, _ = np.histogram(values, [1e-4, 1e-3, 1e-2, 1e-1])
    assert counts[0] / counts[1] > 3 > 2.5 > counts[1] / counts[2]


def test_the_solver(follow, device):
    page = follow("solver.md", device)
    rows, cols = (index.ravel() for index in np.broadcast_arrays(page.rows, page.cols))
    matrix = sparse.csr_array((page.values.ravel(), (rows, cols)))
    x = page.points[:, 0]
    free = (x > 0) & (x < 1)
    inside = spsolve(matrix[free][:, free], -(matrix @ (x == 0))[free])
    np.testing.assert_allclose(page.temperature[free], inside, atol=1e-6)
    assert page.measured == pytest.approx((1 + page.beta_phi) / (1 - page.beta_phi), rel=0.005)
    assert all(solve.converged for solve in page.solves)
    assert page.solves[-1].iterations <= page.solves[0].iterations + 4


def test_the_transforms(follow):
    page = follow("transforms.md")
    np.testing.assert_allclose(page.full, np.fft.fft2(page.aperture), atol=1e-9)
    copies = [
        page.sky[place] * np.roll(page.star, place, axis=(0, 1))
        for place in zip(*page.sky.nonzero(), strict=True)
    ]
    np.testing.assert_allclose(page.photo, sum(copies), atol=1e-12)

    # Most of the light comes back to within a pixel of its star.
    near_stars = ndimage.maximum_filter(page.sky, 3) > 0
    assert page.photo[near_stars].sum() < 0.4 * page.sky.sum()
    assert page.guess.numpy()[near_stars].sum() > 0.9 * page.sky.sum()


def test_evolution(follow):
    page = follow("evolution.md")
    best = page.populations.best(replicate=0)
    unstopped = evolve.Population(width=10, height=10, seed=1)
    unstopped.step(1000)
    assert unstopped.best().genome == best.genome

    ancestors = read_csv("ancestors.csv")
    assert (ancestors["genome_size"][0], ancestors["functional_genes"][0]) == (5000, 1)
    assert 8 < ancestors["genome_size"][200] / 5000 < 12
    changes = read_csv("mutations.csv")["error_change"]
    assert ((changes < -1e-12).sum(), len(changes)) == (78, 2193)
    assert (abs(changes) < 1e-12).mean() > 0.9
    assert changes.sum() == pytest.approx(best.metabolic_error - ancestors["metabolic_error"][0])


def test_every_picture_is_shown_and_the_downloads_are_small():
    pages = " ".join(page.read_text() for page in TUTORIALS.glob("*.md"))
    sizes = {path.name: path.stat().st_size for path in (TUTORIALS / "images").iterdir()}
    assert sorted(sizes) == sorted(PICTURE.findall(pages))
    assert max(sizes.values()) <= PICTURE_BYTES
    assert sum(path.stat().st_size for path in (TUTORIALS / "data").iterdir()) < 2_000_000

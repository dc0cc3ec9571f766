"""The studies of the manual: their commands run as printed, and their numbers are right.

Their fences are of tildes, so that test_docs.py, whose folder lacks these files, passes over them.
"""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support import DATA, ROOT, run

import amorpha
from amorpha import plot
from amorpha.plot._command import main

pandas = pytest.importorskip("pandas")

PAGE = (ROOT / "docs" / "studies.md").read_text()
STUDIES = re.findall(r"^~~~sh\n(.*?)^~~~", PAGE.replace("\\\n", ""), re.MULTILINE | re.DOTALL)


@pytest.fixture
def study(tmp_path, monkeypatch, device):
    """Runs the study that reads this file."""
    for name in ("metal", "studies"):
        shutil.copytree(DATA.with_name(name), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def carry_out(source):
        (commands,) = (text.splitlines() for text in STUDIES if f" {source} " in text)
        assert len(commands) <= 3
        for program, subcommand, *words in map(shlex.split, commands):
            assert program == "amorpha"
            if subcommand == "plot":
                assert main([*words, "--dpi", "40"]) == 0
            else:
                run(subcommand, *words, "--device", device)

    return carry_out


def thermo(text, columns):
    """The rows of a log, by their step. Of several with one step, the first is the dump's."""
    rows = re.findall(rf"^ +\d+(?: +[-\d.e+]+){{{columns - 1}}} *$", text, re.MULTILINE)
    return pandas.DataFrame(np.loadtxt(rows)).drop_duplicates(0).set_index(0)


def least_squares_d2min(before, after, cutoff):
    """From (n, n, dim) bonds."""
    d2min = np.full(len(before), np.nan)
    for i, (d0, d) in enumerate(zip(before, after, strict=True)):
        near = (np.linalg.norm(d0, axis=1) < cutoff) & d0.any(axis=1)
        if near.sum() > d0.shape[1]:
            gradient = np.linalg.lstsq(d0[near], d[near], rcond=None)[0]
            d2min[i] = np.sum((d[near] - d0[near] @ gradient) ** 2) / near.sum()
    return d2min


def periodic_d2min(first, second, cutoff, shear):
    """Each new bond is the image nearest to the sheared old one."""
    carry = np.eye(first.dimension)
    carry[1, 0] = shear
    before, after = (f.positions - f.positions[:, None] for f in (first, second))
    before -= np.round(before @ np.linalg.inv(first.cell)) @ first.cell
    after -= np.round((after - before @ carry) @ np.linalg.inv(second.cell)) @ second.cell
    return least_squares_d2min(before, after, cutoff)


def test_icosahedra_against_the_rest(study):
    pytest.importorskip("ovito")
    from ovito.io import import_file
    from ovito.modifiers import VoronoiAnalysisModifier

    study("shear.dump.gz")
    summary = pandas.read_csv("metal.csv")
    pipeline, frames = import_file("shear.dump.gz"), amorpha.read("shear.dump.gz")
    pipeline.modifiers.append(VoronoiAnalysisModifier(compute_indices=True))
    cells = pipeline.compute(0).particles
    is_icosahedron = (cells["Voronoi Index"][:, 4] == 12) & (cells["Coordination"][...] == 12)
    for k, row in summary.iterrows():
        d2min = periodic_d2min(frames[0], frames[k], 3.8, 0.12 * k)
        assert row["particles_0-0-12-0"] == is_icosahedron.sum()
        assert row["mean_d2min_0-0-12-0"] == pytest.approx(d2min[is_icosahedron].mean())
        assert row["mean_d2min_rest"] == pytest.approx(d2min[~is_icosahedron].mean())
    assert summary["mean_d2min_0-0-12-0"].mean() < summary["mean_d2min_rest"].mean()

    pxy = thermo(Path("shear.log").read_text(), 4)[2].to_numpy()
    curve = plot.stress("metal.csv", units="metal").axes[0].lines[0].get_xydata()
    assert_allclose(curve.T, [0.12 * np.arange(6), -1e-4 * pxy], rtol=1e-6)


def test_each_stress_drop_has_its_events(study):
    components = pytest.importorskip("scipy.sparse.csgraph").connected_components
    study("quasistatic.dump.gz")
    events, frames = pandas.read_csv("events.csv"), amorpha.read("quasistatic.dump.gz")
    with gzip.open("quasistatic.log.gz", "rt") as log:
        pxy = thermo(log.read(), 5)[3][[frame.step for frame in frames]].to_numpy()
    drops = np.diff(pxy, prepend=pxy[0])
    assert_allclose(events["stress_drop"], drops[events["frame"]], atol=1e-7)
    assert (drops > 0).sum() == 12
    assert set(np.flatnonzero(drops > 0)) <= set(events["frame"])

    for k in np.argsort(drops)[-3:]:
        d2min = periodic_d2min(frames[k - 1], frames[k], 1.5, 0.001)
        points, cell = frames[k].positions[d2min > 0.005], frames[k].cell
        bonds = points - points[:, None]
        bonds -= np.round(bonds @ np.linalg.inv(cell)) @ cell
        labels = components(np.linalg.norm(bonds, axis=2) < 1.5)[1]
        found = events[events["frame"] == k]
        assert_array_equal(found["size"], np.sort(np.bincount(labels))[::-1])
        assert_allclose(found["sum_d2min"].sum(), d2min[d2min > 0.005].sum(), rtol=1e-6)
    with Image.open("quasistatic.gif") as movie:
        assert movie.n_frames == 100


def test_a_liquids_relaxation_by_type(study):
    study("liquid.dump.gz")
    table, frames = pandas.read_csv("liquid.csv"), list(amorpha.read("liquid.dump.gz"))
    told = pandas.read_csv("tau.csv", index_col="type")
    q, reach = told["q"]["all"], told["overlap_length"]["all"]
    places = {frame.step: frame.positions - frame.positions.mean(axis=0) for frame in frames}
    for _, row in table.iterrows():
        steps = round(row["time"] / 0.005)
        moves = [places[s + steps] - places[s] for s in places if s + steps in places]
        for kind in (1, 2):
            u = np.linalg.norm(moves, axis=2)[:, frames[0].types == kind]
            chi4 = u.shape[1] * (u < reach).mean(axis=1).var()
            expected = [np.mean(u**2), np.sinc(q * u / np.pi).mean(), chi4]
            found = [row[f"{name}_{kind}"] for name in ("msd", "fs", "chi4")]
            assert_allclose(found, expected, rtol=1e-6, atol=1e-9)

    times = told["relaxation_time"]
    crossings = [np.interp(np.log(times[k]), np.log(table["time"]), table[f"fs_{k}"]) for k in "12"]
    assert_allclose(crossings, 1 / np.e, rtol=1e-6)
    marks = [line for line in plot.dynamics("liquid.csv").axes[1].lines if line.get_marker() == "D"]
    assert_allclose([mark.get_xdata()[0] for mark in marks], times, rtol=1e-6)
    assert all(f" {number:.3g}" in PAGE for number in (q, times["1"], times["2"]))


def test_drifting_colloids(study):
    freud = pytest.importorskip("freud")
    study("tracks.csv.gz")
    tracks = pandas.read_csv("tracks.csv.gz").set_index(["frame", "particle"])[["x", "y"]]
    first, last = tracks.loc[0], tracks.loc[7]
    both = first.index.intersection(last.index)
    before, after = (frame.loc[both].to_numpy() for frame in (first, last))
    assert_allclose(np.median(after - before, axis=0), [10.5, -5.6], atol=1.5)
    d2min = least_squares_d2min(before - before[:, None], after - after[:, None], 17)
    hexatic = freud.order.Hexatic(6)
    points = np.column_stack([first, np.zeros(len(first))])
    hexatic.compute((freud.box.Box.square(2000), points), {"r_max": 17})
    psi6 = pandas.Series(np.abs(hexatic.particle_order), first.index)

    ids = amorpha.read("colloids.dump")[0].ids
    left, right = plot.map("colloids.dump", field="d2min,psi6", vmin=1e-9, vmax=1e9).axes
    for ax, expected in ((left, pandas.Series(d2min, both)), (right, psi6)):
        assert_allclose(ax.collections[0].get_offsets(), last.loc[ids])
        shown = ax.collections[0].get_array().filled(np.nan)
        assert_allclose(shown, expected.reindex(ids), rtol=1e-6, atol=1e-4)

"""The work follows the particles, and what cannot fit is refused with advice that works."""

import re
import resource
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.special import ive
from support import dump_frame, run

from amorpha import glass

LEANING = np.array([[1, 0, 0], [0.3, 1, 0], [-0.2, 0.4, 1]])


def droplet(dimension=3):
    """About the origin, with a smooth field."""
    points = np.random.default_rng(0).uniform(-5, 5, (10**dimension, dimension))
    points = points[np.linalg.norm(points, axis=1) < 5]
    return points, np.sin(0.6 * points[:, 0])


def wrapped(points, cell):
    return points @ np.linalg.inv(cell) % 1 @ cell


@pytest.mark.parametrize("width", [300, 1e7])
@pytest.mark.parametrize("dimension", [2, 3])
def test_a_droplet_cut_by_the_faces_is_the_droplet_alone(dimension, width, device):
    points, values = droplet(dimension)
    cell = width * LEANING[:dimension, :dimension]
    found = glass.correlate(wrapped(points, cell), values, cell=cell, device=device)
    assert 3 < found.r[-1] < 6
    assert found.smoothing == pytest.approx(0.5, rel=0.35)
    options = {"rmax": found.r[-1], "smoothing": found.smoothing, "device": device}
    alone = glass.correlate(points, values, periodic=False, **options)
    np.testing.assert_allclose(found.radial, alone.radial, atol=1e-5)
    np.testing.assert_allclose(found.cos4, alone.cos4, atol=1e-5)


@pytest.mark.parametrize("periodic", [True, False])
def test_droplets_and_strays_far_apart_give_their_pair_sums(periodic, device):
    points, values = droplet()
    strays = np.array([[4e3, 1e3, 2e3], [4e3 + 2, 1e3, 2e3], [9, 1, 0], [7e3, 7e3, 3]])
    points = np.vstack([points, 0.8 * points[:200] + 3e3, strays])
    values = np.r_[values, values[:200] + 1, 3, -2, 1, 2]
    cell = 1e4 * LEANING
    given = wrapped(points, cell) if periodic else points
    options = {"rmax": 4.0, "smoothing": 0.7, "pixels": 1, "device": device}
    found = glass.correlate(given, values, cell=cell, periodic=periodic, **options)

    bonds = points[:, None] - points
    products = np.outer(values - values.mean(), values - values.mean())
    for i, j in np.ndindex(3, 3):
        squares = ((bonds - [found.axis[i], found.axis[j], 0]) ** 2).sum(axis=2)
        weights = np.exp(-squares / (2 * 0.7**2))
        assert found.map[i, j] == pytest.approx(
            np.vdot(weights, products) / weights.sum(), abs=1e-5
        )


@pytest.mark.parametrize("liquid", [True, False], ids=["droplet", "no droplet"])
@pytest.mark.parametrize(("dimension", "width"), [(2, 400), (3, 80)])
def test_a_vapour_keeps_all_its_pairs(dimension, width, liquid, device):
    random = np.random.default_rng(1)
    points = width * random.random((2000, dimension))
    values = random.normal(3, 1, 2000)
    if liquid:
        drop, wave = droplet(dimension)
        points, values = np.vstack([drop, 1.5 * drop[:40], points]), np.r_[wave, wave[:40], values]
    points %= width
    selected = np.arange(len(points)) % 9 > 0
    options = {"rmax": 5.0, "smoothing": 0.5, "bins": 5, "pixels": 1, "device": device}
    found = glass.correlate(
        points, values, cell=width, selected=selected, tolerance=1e-9, **options
    )

    points, changes = points[selected], values[selected] - values[selected].mean()
    tree = cKDTree(points, boxsize=width)
    near = tree.sparse_distance_matrix(tree, 11, output_type="ndarray")
    bonds = (points[near["i"]] - points[near["j"]] + width / 2) % width - width / 2
    products = changes[near["i"]] * changes[near["j"]]
    x = np.maximum(4 * found.r[:, None] * near["v"], 1e-300)
    shells = np.exp(-2 * (found.r[:, None] - near["v"]) ** 2)
    shells *= ive(0, x) if dimension == 2 else -np.expm1(-2 * x) / x
    np.testing.assert_allclose(found.radial, shells @ products / shells.sum(axis=1), atol=1e-6)
    weights = np.exp(-2 * ((bonds - [5, 0, 0][:dimension]) ** 2).sum(axis=1))
    assert found.map[2, 1] == pytest.approx(weights @ products / weights.sum(), abs=1e-6)
    planar, depth = np.hypot(*bonds[:, :2].T), (bonds[:, 2:] ** 2).sum(axis=1)
    peak = np.exp(-2 * ((5 - planar) ** 2 + depth))
    fourfold = peak * ive(4, 20 * planar) * np.cos(4 * np.arctan2(bonds[:, 1], bonds[:, 0]))
    assert found.cos4[-1] == pytest.approx(
        fourfold @ products / (peak @ ive(0, 20 * planar)), abs=1e-6
    )


def test_a_few_evaporated_particles_leave_the_defaults_alone(device):
    points, values = droplet()
    points = np.vstack([points, [[400, 300, 700], [800, 650, 250]]]) % 1000
    found = glass.correlate(points, np.r_[values, 0, 0], cell=1000, device=device)
    assert 2 < found.r[-1] < 6
    assert found.smoothing == pytest.approx(0.5, rel=0.25)


#: Runs a call with a setting, in a process that may grow by 400 MB.
CONFINED = """
import resource, sys, warnings, numpy as np
from amorpha import glass
warnings.simplefilter("ignore")
random = np.random.default_rng(0)
gas = 100 * random.random((3000, 3))
drop = 8 * random.random((512, 3)) - 4
solid = 100 * random.random((200_000, 3))
mist = np.vstack([drop % 300, 3 * gas[:100]])
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 400_000_000,) * 2)
try:
    eval("glass." + sys.argv[1])
except (MemoryError, ValueError) as error:
    print(error)
"""


def refusal(call, value):
    command = [sys.executable, "-c", CONFINED, call.format(f"{value}, threads=1")]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("call", "value", "advice"),
    [
        ("correlate(gas, gas[:, 0], cell=100, smoothing={})", 0.3, "raise it to"),
        ("correlate(gas, gas[:, 0], cell=100, smoothing={})", 0.01, "raise it to"),
        ("correlate(gas, gas[:, 0], cell=100, smoothing=0.3, rmax={})", 50, "rmax from 50 to"),
        ("correlate(drop % 300, drop[:, 0], cell=300, rmax={})", 150, "lower rmax from 150 to"),
        ("structure_factor(drop, cell=300, qmax={})", 8, "lower qmax to"),
        ("density_modes(drop, 300, {})", 8, "lower qmax to"),
    ],
)
def test_the_advised_value_fits(call, value, advice):
    message = refusal(call, value)
    assert "are available" in message or "the limit is" in message
    assert refusal(call, re.search(advice + r" (\S+) \(", message)[1]) == ""


def test_rmax_is_not_advised_where_it_would_not_help():
    message = refusal("correlate(solid, solid[:, 0], cell={})", 100)
    assert "raise it to" in message
    assert "rmax" not in message


def test_the_defaults_need_little_for_a_droplet_in_its_vapour():
    assert refusal("correlate(mist, mist[:, 0], cell={})", 300) == ""


@pytest.mark.parametrize("threads", [4, 8])
def test_frames_that_do_not_fit_together_take_turns(threads, tmp_path):
    """Each takes about 0.3 GB."""
    points = 100 * np.random.default_rng(0).random((100, 3))
    frames = [dump_frame(points, 100 * np.eye(3), step=step) for step in range(4)]
    (tmp_path / "gas.dump").write_text("".join(frames))
    words = ("structure-factor", tmp_path / "gas.dump", "--qmax", 6, "--device", "cpu")
    run(*words, "--frames", "0:1", "-o", tmp_path / "one.csv")
    run(
        *(*words, "--threads", threads, "-o", tmp_path / "all.csv"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (900_000_000,) * 2),
    )
    one, four = (
        np.loadtxt(tmp_path / f"{n}.csv", delimiter=",", skiprows=1) for n in ("one", "all")
    )
    np.testing.assert_allclose(four[:, 1], one[:, 1], rtol=1e-6)


@pytest.mark.gpu
def test_a_gpu_refuses_what_it_cannot_hold():
    """The amplitudes of 16 types would take over 180 GB."""
    points, _ = droplet()
    types = np.arange(len(points)) % 16
    with pytest.raises(MemoryError, match=r"cuda:0 is out of memory.*available.*lower qmax to"):
        glass.structure_factor(
            points, qmax=3.8, cell=1000, types=types, tolerance=0.01, device="cuda"
        )

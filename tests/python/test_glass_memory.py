"""The work follows the particles, and what cannot fit is refused with advice that works."""

import re
import resource
import subprocess
import sys

import numpy as np
import pytest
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
        ("correlate(drop % 300, drop[:, 0], cell=300, rmax={})", 150, "lower rmax from 150 to"),
        ("structure_factor(drop, cell=300, qmax={})", 8, "lower qmax to"),
        ("density_modes(drop, 300, {})", 8, "lower qmax to"),
    ],
)
def test_the_advised_value_fits(call, value, advice):
    message = refusal(call, value)
    assert "are available" in message or "the limit is" in message
    assert ("rmax" in message) == ("rmax" in advice)
    assert refusal(call, re.search(advice + r" (\S+) \(", message)[1]) == ""


def test_frames_that_do_not_fit_together_take_turns(tmp_path):
    """Each takes about 0.3 GB."""
    points = 100 * np.random.default_rng(0).random((100, 3))
    frames = [dump_frame(points, 100 * np.eye(3), step=step) for step in range(4)]
    (tmp_path / "gas.dump").write_text("".join(frames))
    words = ("structure-factor", tmp_path / "gas.dump", "--qmax", 6, "--device", "cpu")
    run(*words, "--frames", "0:1", "-o", tmp_path / "one.csv")
    run(
        *(*words, "--threads", 4, "-o", tmp_path / "all.csv"),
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

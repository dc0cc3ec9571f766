"""The correlation length, the defaults that it depends on, and the ways to give a field."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import j0
from support import DATA

import amorpha
from amorpha import glass

FRAME = amorpha.read(DATA / "glass2d.main.dump")[1]
WAVE = np.sin(0.6 * FRAME.positions[:, 0])


@pytest.mark.parametrize("options", [{}, {"bins": 1}, {"bins": 10}, {"rmax": 4000.0}])
@pytest.mark.parametrize("waves", [1, 9])
def test_the_length_of_a_wave_does_not_depend_on_the_rows(waves, options, device):
    positions = np.indices((128, 128)).reshape(2, -1).T + 0.5
    q = 2 * np.pi * waves / 128
    values = np.cos(q * positions[:, 0])
    found = glass.correlate(positions, values, cell=128, smoothing=1, device=device, **options)
    wanted = brentq(lambda x: j0(x) - 1 / np.e, 0, 2) / q  # C is J₀(qr), whatever the smoothing.
    assert found.length == pytest.approx(wanted, rel=1e-5)


def test_uncorrelated_values_have_the_floor_and_a_warning(device):
    random = np.random.default_rng(0)
    positions, values = 200 * random.random((40_000, 2)), random.normal(size=40_000)
    with pytest.warns(amorpha.InputWarning, match="only 1.* times the smoothing"):
        found = glass.correlate(positions, values, cell=200, rmax=5, device=device)
    # In a gas of density 1, C(r) = G(r) / (G(r) + 1) times the variance.
    peak = 1 / (2 * np.pi * 0.5**2)
    assert found.smoothing == pytest.approx(0.5)
    assert found.radial[0] == pytest.approx(peak / (peak + 1), rel=0.03)
    wanted = 0.5 * np.sqrt(2 * np.log((peak + 1) * np.e - peak))
    assert found.length == pytest.approx(wanted, rel=0.03)


@pytest.mark.parametrize("space", ["box", "stray", "unselected gas"])
def test_empty_space_does_not_change_the_defaults(space, device):
    random = np.random.default_rng(0)
    positions = 40 * random.random((1600, 2))
    values = np.sin(0.5 * positions[:, 0])
    alone = glass.correlate(positions, values, periodic=False, device=device)
    options = {"cell": 1e5} if space == "box" else {"periodic": False}
    if space == "stray":
        positions[0] = 150
    elif space == "unselected gas":
        positions = np.r_[400 * random.random((5000, 2)), positions]
        values = np.r_[np.zeros(5000), values]
        options["selected"] = np.arange(6600) >= 5000
    found = glass.correlate(positions, values, device=device, **options)
    assert alone.smoothing == pytest.approx(0.5, rel=0.01)
    assert found.smoothing == pytest.approx(0.5, rel=0.2)
    assert found.r[-1] == pytest.approx(20, rel=0.3)
    assert found.length == pytest.approx(alone.length, rel=0.02)


@pytest.mark.parametrize("thickness", [0.0, 0.1])
def test_a_film_has_the_length_of_its_plane(thickness, device):
    random = np.random.default_rng(0)
    positions = random.random((900, 3)) * [30, 30, thickness]
    values = np.sin(2 * np.pi * positions[:, 0] / 15)
    flat = glass.correlate(positions[:, :2], values, cell=30, device=device)
    film = glass.correlate(positions, values, cell=30, periodic=(1, 1, 0), device=device)
    assert film.smoothing == pytest.approx(0.5, rel=0.2)
    assert film.length == pytest.approx(flat.length, rel=0.05)


def test_selections_and_fields_in_every_form():
    kept = FRAME.ids % 3 > 0
    options = {"rmax": 6.0, "smoothing": 0.5}

    def radial(source, values, **more):
        return glass.correlate(source, values, **options, **more).radial

    wanted = radial(FRAME.positions[kept], WAVE[kept], cell=FRAME.cell)
    spoiled = np.where(kept, WAVE, 1e6)
    frame = amorpha.Frame(**{**vars(FRAME), "columns": {"f": spoiled, "core": 1.0 * kept}})
    for found in (
        radial(frame, spoiled, selected=frame.columns["core"]),
        radial([frame], "f", selected="core"),
        radial(frame, np.ma.array(spoiled, mask=~kept)),
        radial(frame, np.ma.array(spoiled, mask=~kept), selected=FRAME.ids > 0),
        radial(frame, spoiled, selected=np.ma.array(FRAME.ids > 0, mask=~kept)),
        radial([frame, frame], "f", selected=[kept & False, kept]),
    ):
        np.testing.assert_allclose(found, wanted, atol=1e-6)
    np.testing.assert_array_equal(radial(FRAME, WAVE > 0), radial(FRAME, 1.0 * (WAVE > 0)))
    with pytest.warns(amorpha.InputWarning):
        np.testing.assert_array_equal(radial(FRAME, "type"), radial(FRAME, FRAME.types))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_running_out_of_memory_names_the_way_out():
    program = """
import resource, numpy, amorpha
x = 100 * numpy.random.default_rng(0).random((100, 3))
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**28,) * 2)
amorpha.glass.correlate(x, x[:, 0], cell=100, smoothing=0.3, threads=1)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "MemoryError: correlate: cpu is out of memory for a grid of" in result.stderr
    assert "the smoothing is 0.3; raise it" in result.stderr

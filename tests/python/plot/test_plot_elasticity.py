"""Moduli against strain and the density of states, from tables whose answers are known."""

import numpy as np
import pytest
from moduli_cases import CASES, IPL, moduli, write_frames
from numpy.testing import assert_allclose
from support import run

from amorpha import plot

SUMMARY = {
    "frame": [0, 1, 2],
    "total_strain": [0, 0.1, 0.2],
    "strain_component": ["none", "xz", "xz"],
    "stress_xy": [0, 9, -9],
    "stress_xz": [0, 1, 2],
    "birch_xz_xz": [5, np.nan, -500],
    "born_xz_xz": [9, np.nan, 10],
    "shear_modulus": [4, np.nan, 3],
    "bulk_modulus": [20, np.nan, 21],
}


def test_moduli_follow_the_plane_that_is_sheared():
    stress, shear, bulk = plot.moduli(SUMMARY, units="metal").axes
    assert_allclose(stress.lines[0].get_xydata(), [[0, 0], [0.1, 160.2177], [0.2, 320.4353]], 1e-6)
    assert_allclose([line.get_ydata()[0] / 160.2177 for line in shear.lines], [5, 9], 1e-6)
    assert shear.get_ylim()[0] == pytest.approx(-1602.177)
    assert shear.get_ylabel() == "modulus $C_{xzxz}$ (GPa)"
    assert bulk.get_xlabel() == "total strain"
    (alone,) = plot.moduli(SUMMARY, columns=["shear_modulus"]).axes
    assert_allclose(alone.lines[0].get_ydata(), SUMMARY["shear_modulus"])


@pytest.mark.parametrize("power", [1, 2])
def test_a_debye_spectrum_is_flat_when_reduced(power):
    omega = np.arange(0.05, 1, 0.1)
    table = {"omega": omega, "dos": (power + 1) * omega**power, "reduced_dos": [power + 1] * 10}
    assert_allclose(plot.vdos(table).axes[1].lines[0].get_ydata(), power + 1)
    whole, reduced = plot.vdos(table, units="metal").axes
    terahertz, density = whole.lines[0].get_data()
    electronvolt, dalton = 1.602176634e-19, 1.66053907e-27
    assert_allclose(terahertz, omega * (electronvolt / dalton) ** 0.5 / 100 / (2 * np.pi), 1e-6)
    assert density.sum() * 2 * terahertz[0] == pytest.approx(1, abs=0.003)
    assert reduced.get_xlabel() == r"frequency $\nu$ (THz)"


def test_the_command_draws_both_and_refuses_other_tables(tmp_path):
    config = write_frames(tmp_path / "glass.dump", IPL, [False, True, False])
    moduli(IPL, "--summary", tmp_path / "moduli.csv", config=config, status=1)
    run(
        "vdos",
        CASES / f"{IPL}.dump",
        "--potential",
        CASES / f"{IPL}.json",
        "-o",
        tmp_path / "vdos.csv",
    )
    for kind, other in (("moduli", "vdos"), ("vdos", "moduli")):
        run("plot", kind, f"{kind}.csv", "-o", f"{kind}.png", cwd=tmp_path)
        assert (tmp_path / f"{kind}.png").read_bytes().startswith(b"\x89PNG")
        refusal = run("plot", kind, f"{other}.csv", "-o", "x.png", cwd=tmp_path, status=1).stderr
        assert f"not a table that amorpha {kind}" in refusal

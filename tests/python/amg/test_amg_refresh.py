"""A refresh keeps the set-up only for as long as that serves."""

import numpy as np
import pytest
from scipy import sparse
from systems import check_solved, convection, diffusion, noise, solve_and_check

from amorpha import amg

K = diffusion((100, 100), neumann=True)
IDENTITY = sparse.eye_array(10_000)


def check_as_quick_as_new(hierarchy, a):
    hierarchy.refresh(a)
    b = a @ np.random.default_rng(0).random(a.shape[0])
    fresh = solve_and_check(a, b, device=hierarchy.device)
    check_solved(a, b, hierarchy.solve(b), fresh.iterations + 4)


@pytest.mark.parametrize("first", [1e-4, 1e-2, 1])
@pytest.mark.parametrize("growth", [4, 1000])
def test_a_growing_time_step(device, first, growth):
    step = first
    hierarchy = amg.Hierarchy(IDENTITY + step * K, device=device)
    while step < 1e5:
        step *= growth
        check_as_quick_as_new(hierarchy, IDENTITY + step * K)


def test_coefficients_that_become_jumps_or_anisotropic(device):
    hierarchy = amg.Hierarchy(diffusion((100, 100)), device=device)
    check_as_quick_as_new(hierarchy, diffusion((100, 100), np.where(noise(100, 100) > 0, 1e4, 1)))
    line = diffusion((100,))
    check_as_quick_as_new(hierarchy, sparse.kronsum(line, 1e-3 * line).tocsr())
    check_as_quick_as_new(hierarchy, sparse.kronsum(1e-3 * line, line).tocsr())


def test_a_part_of_the_pattern_keeps_the_levels(device):
    """SciPy drops the zeros of a sum, so a pattern can shrink and grow back."""
    whole = diffusion((40, 40))
    weak = sparse.coo_array(([1e-3, 1e-3], ([5, 900], [900, 5])), whole.shape)
    hierarchy = amg.Hierarchy(whole - weak, device=device)
    levels = hierarchy.levels
    for a in whole, whole - 2 * weak:
        check_as_quick_as_new(hierarchy, a)
        assert hierarchy.levels == levels


def test_another_pattern_is_set_up_anew(device):
    hierarchy = amg.Hierarchy(diffusion((40, 40)), device=device)
    for a in diffusion((20, 80)), diffusion((10, 10, 16)), diffusion((1600,)):
        check_as_quick_as_new(hierarchy, a)


def test_classical_levels_follow_a_turning_wind(device):
    a = convection(60, 100)
    hierarchy = amg.Hierarchy(a, device=device)
    assert hierarchy.coarsening == "ideal"
    for new in 2 * a, a.T.tocsr(), diffusion((60, 60)):
        check_as_quick_as_new(hierarchy, new)
    assert hierarchy.coarsening == "aggregation"

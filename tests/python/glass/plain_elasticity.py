"""Dense elasticity by brute force, with derivatives taken numerically from the energy alone."""

import itertools
import math

import numpy as np


def smoothing_coefficients(exponent, cutoff, order):
    """From the linear system that makes the derivatives vanish at the cutoff."""

    def derivative(power, times):
        return math.prod(power - k for k in range(times)) * cutoff ** (power - times)

    matrix = [[derivative(2 * k, times) for k in range(order + 1)] for times in range(order + 1)]
    return np.linalg.solve(matrix, [-derivative(-exponent, times) for times in range(order + 1)])


def pair_energy(potential, first, second):
    """The cutoffs, and the energy as a function of r, for pairs with these types or diameters."""
    if potential["style"] == "lj_shifted_force":
        pairs = {frozenset(pair["types"]): pair for pair in potential["pairs"]}
        chosen = [pairs[frozenset(types)] for types in zip(first, second, strict=True)]
        e, s, cutoff = (np.array([p[k] for p in chosen]) for k in ("epsilon", "sigma", "cutoff"))

        def plain(r):
            return 4 * e * ((s / r) ** 12 - (s / r) ** 6)

        slope = plain(cutoff + 1e-30j).imag / 1e-30
        return cutoff, lambda r: plain(r) - plain(cutoff) - (r - cutoff) * slope
    e, s = potential["epsilon"], (first + second) / 2
    if potential["style"] == "soft_sphere":
        return s, lambda r: e / potential["alpha"] * (1 - r / s) ** potential["alpha"]
    s = s * (1 - potential["nonadditivity"] * abs(first - second))
    n, cutoff = potential["exponent"], potential["reduced_cutoff"]
    polynomial = smoothing_coefficients(n, cutoff, potential["smoothing_order"])[::-1]
    return cutoff * s, lambda r: e * ((r / s) ** -n + np.polyval(polynomial, (r / s) ** 2))


class Plain:
    """`kinds` are the types or the diameters. Positions lie within `images` - 1 cells."""

    def __init__(self, positions, potential, cell, kinds, images=2):
        count, dimension = positions.shape
        shifts = np.array([*itertools.product(range(-images, images + 1), repeat=dimension)]) @ cell
        i, j = np.indices((count, count)).reshape(2, -1)
        cutoffs, _ = pair_energy(potential, kinds[i], kinds[j])
        bonds = (positions[j] - positions[i])[:, None] + shifts
        r = np.linalg.norm(bonds, axis=2)
        pair, image = np.nonzero((r > 0) & (r < cutoffs[:, None]))
        i, j, bonds, r = i[pair], j[pair], bonds[pair, image], r[pair, image]

        _, energy = pair_energy(potential, kinds[i], kinds[j])
        step = 1e-4 * np.minimum(cutoffs[pair] - r, 0.1 * r)
        slope, above, below = (energy(r + h + 1e-30j).imag / 1e-30 for h in (0, step, -step))
        along = ((above - below) / (2 * step) - slope / r) / r**2
        blocks = along[:, None, None] * bonds[:, :, None] * bonds[:, None, :]
        blocks += (slope / r)[:, None, None] * np.eye(dimension)

        self.pairs = len(r) // 2
        self.energy = energy(r).sum() / 2
        self.forces = np.zeros_like(positions)
        np.add.at(self.forces, i, (slope / r)[:, None] * bonds)
        hessian = np.zeros((count, count, dimension, dimension))
        np.add.at(hessian, (i, i), blocks)
        np.add.at(hessian, (i, j), -blocks)
        self.hessian = hessian.transpose(0, 2, 1, 3).reshape(count * dimension, -1)

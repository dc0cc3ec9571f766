"""Polynomial smoothers. They need only products, so no cut between ranks changes them."""

from __future__ import annotations

import numpy as np

from ._distributed import Mat, Numbers, Owner, Rows, Vec, block_diagonal, vector_of

_LANCZOS_STEPS = 12
#: Chebyshev's interval, in units of the estimated spectral radius.
_LOWER, _UPPER = 0.2, 1.1
#: A pivot below this share of its function's mass is rounding.
NULL_PIVOT = 1e-13


def pseudoinverses(blocks: Numbers, masses: Numbers) -> Numbers:
    """Of (…, n, n) blocks. Null is judged beside the (…, n) masses, as a whole block may be."""
    scales = 1 / np.sqrt(masses[..., :, None]) / np.sqrt(masses[..., None, :])
    if blocks.shape[-1] == 1:
        left, pivots, right = _phases(blocks), abs(blocks * scales)[..., 0], np.ones_like(blocks)
    else:
        left, pivots, right = np.linalg.svd(blocks * scales)
    inverses = np.divide(1, pivots, out=np.zeros_like(pivots), where=pivots > NULL_PIVOT)
    return np.asarray(scales * ((left * inverses[..., None, :]) @ right).conj().swapaxes(-1, -2))


def _phases(numbers: Numbers) -> Numbers:
    """The signs of real numbers, and 1 for 0."""
    return np.asarray(
        np.divide(numbers, abs(numbers), out=np.ones_like(numbers), where=numbers != 0)
    )


def _noise(first: int, count: int) -> Numbers:
    """In (−1, 1), keyed by the row, and so the same with any number of ranks."""
    keys = np.arange(first + 1, first + count + 1, dtype=np.uint64)
    for _ in range(3):
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return np.asarray(keys / 2.0**63 - 1)


def _lanczos_radius(a: Mat, inverse: Mat, masses: Numbers) -> float:
    """Of D⁻¹ A, which is symmetric in the inner product of D. D may be negative."""
    start = np.sqrt(masses) * _noise(a.getOwnershipRange()[0], len(masses))
    diagonal: list[float] = []
    beside: list[float] = []
    with Owner() as temporary:
        r = temporary(vector_of(start, a.comm))
        z, previous, following = (temporary(r.duplicate()) for _ in range(3))
        previous.zeroEntries()
        for step in range(_LANCZOS_STEPS):
            inverse.mult(r, z)
            square = r.dot(z).real
            norm = abs(square) ** 0.5
            if norm < (1e-8 if step else 1e-300):
                break
            beside.append(norm)
            r.scale(1 / norm)
            z.scale(1 / norm)
            a.mult(z, following)
            diagonal.append(following.dot(z).real * np.sign(square))
            following.maxpy([-diagonal[-1], -norm], [r, previous])
            previous, r, following = r, following, previous
    if not diagonal:
        return 1.0
    return float(abs(np.linalg.eigvalsh(np.diag(diagonal) + np.diag(beside[1:], -1))).max())


class Smoother:
    """Chebyshev's polynomial in D⁻¹ A for a Hermitian matrix, with its nodes' diagonal blocks D.
    For another it is Jacobi's method, with Σⱼ |aᵢⱼ| in the phase of aᵢᵢ as D."""

    def __init__(
        self, a: Mat, size: int, masses: Numbers, is_hermitian: bool, sweeps: int, keep: Owner
    ) -> None:
        self._a = a
        rows, first = Rows.of(a), a.getOwnershipRange()[0]
        if is_hermitian:
            blocks = rows.diagonal_blocks(first, size)
        else:
            blocks = (
                _phases(rows.diagonal_blocks(first, 1)) * rows.sums(abs(rows.values))[:, None, None]
            )
        blocks = pseudoinverses(blocks, masses.reshape(blocks.shape[:2]))
        self.inverse = keep(block_diagonal(blocks, first, a.comm))  #: D⁻¹
        #: The spectral radius of D⁻¹ A.
        self.radius = _lanczos_radius(a, self.inverse, masses) if is_hermitian else 1.0
        # The steps' weights are the reciprocals of the polynomial's roots.
        roots = np.cos(np.pi * (np.arange(sweeps) + 0.5) / sweeps)
        roots = self.radius * (_UPPER + _LOWER + (_UPPER - _LOWER) * roots) / 2
        self._weights = (1 / _leja_order(roots)).tolist() if is_hermitian else [1.0] * sweeps
        self._rest, self._step = keep(a.createVecLeft()), keep(a.createVecLeft())

    def residual(self, b: Vec, x: Vec, *, transposed: bool) -> Vec:
        """b − A x, in a vector that the next call overwrites."""
        (self._a.multTranspose if transposed else self._a.mult)(x, self._rest)
        self._rest.aypx(-1.0, b)
        return self._rest

    def smooth(self, b: Vec, x: Vec, *, transposed: bool, from_zero: bool) -> None:
        if from_zero:
            x.zeroEntries()
        for sweep, weight in enumerate(self._weights):
            rest = b if from_zero and not sweep else self.residual(b, x, transposed=transposed)
            (self.inverse.multTranspose if transposed else self.inverse.mult)(rest, self._step)
            x.axpy(weight, self._step)


def _leja_order(roots: Numbers) -> Numbers:
    """Each root is the farthest from those before it, so that no partial product grows."""
    ordered, distances = [], roots.copy()
    for _ in roots:
        ordered.append(roots[distances.argmax()])
        distances *= abs(roots - ordered[-1]) / (roots.max() / 4)
    return np.array(ordered)

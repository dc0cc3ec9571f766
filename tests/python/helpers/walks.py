"""Random walks whose true paths are known, and their dynamics by a direct sum."""

import itertools

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import j0
from support import dump_frame

CURVES = ("msd", "alpha2", "fs", "overlap", "chi4")
Q, OVERLAP = 6.5, 0.35
SCALES = {"q": Q, "overlap": OVERLAP}


class Walk:
    """Particles that diffuse and drift in a cell that shears, flips and breathes.

    `paths` and `carried` are the positions and cells as if nothing wrapped or flipped.
    """

    def __init__(self, frames=24, count=150, dimension=3, *, shear=0.0, breath=0.0, steps=None,
                 absence=0.0, stride=0.12):  # fmt: skip
        random = np.random.default_rng(7)
        self.dimension = dimension
        self.steps = 50 * np.arange(frames) if steps is None else np.asarray(steps)
        frames = len(self.steps)
        self.ids = 3 * random.permutation(count) - 40 if absence else random.permutation(count) + 1
        self.types = 1 + (np.arange(count) % 4 == 0)
        lengths = count ** (1 / dimension) * np.array([1.1, 0.95, 1.0])[:dimension]
        self.carried = np.array(
            [np.diag(lengths * (1 + breath * random.normal(size=dimension))) for _ in self.steps]
        )
        self.carried[:, 1, 0] = shear * np.arange(frames) * self.carried[:, 0, 0]
        self.cells = self.carried.copy()
        flips = np.rint(self.carried[:, 1, 0] / self.carried[:, 0, 0])
        self.cells[:, 1, 0] -= flips * self.carried[:, 0, 0]
        moves = stride * self.types[:, None] * random.normal(size=(frames, count, dimension)) / 2
        paths = [random.random((count, dimension)) @ self.carried[0]]
        for k in range(1, frames):
            paths.append(paths[-1] @ self.map(k - 1, k) + moves[k] + 0.1)
        self.paths = np.array(paths)
        self.images = np.floor(self.paths @ np.linalg.inv(self.cells)).astype(int)
        self.wrapped = self.paths - self.images @ self.cells
        self.present = random.random((frames, count)) >= absence
        if absence:  # Some are born late, and some are gone for good.
            self.present[: frames // 3, :10] = self.present[frames // 2 :, 10:20] = False
        self.rows = [random.permutation(np.flatnonzero(here)) for here in self.present]

    def map(self, start, end):
        return np.linalg.solve(self.carried[start], self.carried[end])

    def frames(self, record=None):
        for k, rows in enumerate(self.rows):
            positions = (self.paths if record == "unwrapped" else self.wrapped)[k, rows]
            frame = {"positions": positions, "cell": self.cells[k], "step": self.steps[k]}
            frame |= {"ids": self.ids[rows], "types": self.types[rows]}
            if record:
                frame[record] = True if record == "unwrapped" else self.images[k, rows]
            yield frame

    def text(self, k, images=False):
        rows, dimension = self.rows[k], self.dimension
        cell, positions = np.eye(3), np.zeros((len(rows), 3))
        cell[:dimension, :dimension] = self.cells[k]
        positions[:, :dimension] = self.wrapped[k, rows]
        flags = (
            dict(zip(("ix", "iy", "iz"), self.images[k, rows].T, strict=False)) if images else {}
        )
        ids, types = self.ids[rows], self.types[rows]
        return dump_frame(positions, cell, step=self.steps[k], ids=ids, type=types, **flags)

    def write(self, path, **how):
        path.write_text("".join(self.text(k, **how) for k in range(len(self.steps))))
        return path

    def bonds(self, k, cutoff):
        """How many images of each particle are within the cutoff of each."""
        gaps = self.wrapped[k][None] - self.wrapped[k][:, None]
        shifts = np.array([*itertools.product((-1, 0, 1), repeat=self.dimension)]) @ self.cells[k]
        near = sum(np.linalg.norm(gaps + shift, axis=2) < cutoff for shift in shifts)
        return near - np.eye(len(near))

    def displacements(self, start, end, cutoff=None, by_frame=False):
        """Those of the particles in both frames, and their types."""
        spans = itertools.pairwise(range(start, end + 1)) if by_frame else [(start, end)]
        both = self.present[start] & self.present[end]
        u = sum(self.paths[b] - self.paths[a] @ self.map(a, b) for a, b in spans)[both]
        u -= u.mean(axis=0)
        if cutoff:
            bonds = self.bonds(start, cutoff)[both][:, both]
            u = u - bonds @ u / np.maximum(bonds.sum(axis=1), 1)[:, None]
        return u, self.types[both]

    def pairs(self, lag):
        unit = np.gcd.reduce(np.diff(self.steps))
        return np.argwhere(self.steps[None] - self.steps[:, None] == lag * unit)

    def lengths(self, pairs, kind=None, **how):
        """|u| for each pair of frames."""
        moves = (self.displacements(*pair, **how) for pair in pairs)
        return [np.linalg.norm(u[types == kind] if kind else u, axis=1) for u, types in moves]

    def check(self, table, *, choose=lambda pairs: pairs, **how):
        """The table has the direct sums for each of its lags, and of its types."""
        pairs = [choose(self.pairs(lag)) for lag in table["lag"]]
        assert_array_equal(table["origins"], [*map(len, pairs)])
        for kind, suffix in [(None, ""), (1, "_1"), (2, "_2")][: 3 if "fs_1" in table else 1]:
            expected = [curves_of(self.lengths(p, kind, **how), self.dimension) for p in pairs]
            found = np.column_stack([table[name + suffix] for name in CURVES])
            assert_allclose(found, expected, rtol=1e-10, atol=1e-11)


def curves_of(lengths, dimension):
    r = np.concatenate(lengths)
    shares = [np.mean(each < OVERLAP) for each in lengths]
    return (
        np.mean(r**2),
        dimension / (dimension + 2) * np.mean(r**4) / np.mean(r**2) ** 2 - 1,
        np.mean(np.sinc(Q * r / np.pi) if dimension == 3 else j0(Q * r)),
        np.mean(shares),
        len(r) / len(lengths) * np.var(shares),
    )

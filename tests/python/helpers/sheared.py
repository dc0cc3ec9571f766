"""Made-up shear runs whose true motion is known, and their strain by brute force."""

import itertools

import numpy as np
from support import dump_frame

CUTOFF = 1.7


class ShearRun:
    """A disordered solid at each of `strains`, with noise in every frame but the first.

    `positions` and `cells` are never wrapped or flipped, so the expected values need no rule for
    undoing that. The dump is wrapped and flipped as LAMMPS does it, and its rows are shuffled.
    """

    def __init__(self, strains, *, dimension=3, side=5, noise=0.04, seed=1):
        rng = np.random.default_rng(seed)
        sites = np.array(list(itertools.product(range(side), repeat=dimension)))
        fractions = (sites + rng.uniform(0.3, 0.7, sites.shape)) / side
        self.dimension = dimension
        self.cells = np.array([1.1 * side * np.eye(dimension) for _ in strains])
        self.cells[:, 1, 0] = 1.1 * side * np.asarray(strains)
        self.positions = fractions @ self.cells
        self.positions[1:] += rng.normal(0, noise, self.positions[1:].shape)
        self.ids = np.arange(1, len(sites) + 1)
        self.types = rng.choice([1, 2], len(sites), p=[0.7, 0.3])
        self.steps = [100 * frame for frame in range(len(strains))]
        self.rows = [rng.permutation(len(sites)) for _ in strains]  # The particles of each frame.
        self.columns = {}

    def stored_cell(self, frame):
        cell = self.cells[frame].copy()
        cell[1] -= np.round(cell[1, 0] / cell[0, 0]) * cell[0]
        return cell

    def wrapped(self, frame):
        cell = self.stored_cell(frame)
        return self.positions[frame] - np.floor(self.positions[frame] @ np.linalg.inv(cell)) @ cell

    def text(self, frame):
        rows = self.rows[frame]
        cell, positions = np.eye(3), np.zeros((len(rows), 3))
        cell[: self.dimension, : self.dimension] = self.stored_cell(frame)
        positions[:, : self.dimension] = self.wrapped(frame)[rows]
        columns = {name: values[rows].tolist() for name, values in self.columns.items()}
        ids, types = self.ids[rows].tolist(), self.types[rows].tolist()
        return dump_frame(positions, cell, step=self.steps[frame], ids=ids, type=types, **columns)

    def write(self, path, frames=None):
        path.write_text("".join(map(self.text, frames or range(len(self.rows)))))
        return path

    def bonds(self, frame, cutoff):
        """i, j and the whole unflipped cell vectors to add to j, for all pairs within reach.

        `cutoff` is a number, or a matrix over the pairs of particles.
        """
        x, stored = self.positions[frame], self.stored_cell(frame)
        wrapped = self.wrapped(frame)
        images = np.array(list(itertools.product([-1, 0, 1], repeat=self.dimension))) @ stored
        vectors = wrapped[None, None] - wrapped[None, :, None] + images[:, None, None]
        lengths = np.linalg.norm(vectors, axis=-1)
        image, i, j = np.nonzero((lengths > 0) & (lengths < cutoff))
        shifts = (vectors[image, i, j] - (x[j] - x[i])) @ np.linalg.inv(self.cells[frame])
        return i, j, np.round(shifts)

    def strain(self, reference, current, cutoff=CUTOFF, *, bonds_from=None):
        """Neighbor counts, mean D²min and F for the rows of the current frame."""
        i, j, shifts = self.bonds(reference if bonds_from is None else bonds_from, cutoff)
        in_both = np.intersect1d(self.rows[reference], self.rows[current])
        kept = np.isin(i, in_both) & np.isin(j, in_both)
        before, after = (
            self.positions[frame][j] - self.positions[frame][i] + shifts @ self.cells[frame]
            for frame in (reference, current)
        )
        counts, d2min, gradients = [], [], []
        for particle in self.rows[current]:
            own = kept & (i == particle)
            fit = np.linalg.pinv(before[own], rcond=1e-5) @ after[own]
            counts.append(own.sum())
            d2min.append(((after[own] - before[own] @ fit) ** 2).sum() / max(own.sum(), 1))
            gradients.append(fit.T)
        return np.array(counts), np.array(d2min), np.array(gradients)


def green_strain(gradient):
    return (gradient.transpose(0, 2, 1) @ gradient - np.eye(gradient.shape[1])) / 2


def shear_strain(gradient):
    principal = np.linalg.eigvalsh(green_strain(gradient))
    return np.sqrt(((principal - principal.mean(axis=1, keepdims=True)) ** 2).sum(axis=1) / 2)

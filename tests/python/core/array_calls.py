"""A call into each module that takes arrays, so that each array argument can be varied in turn."""

import numpy as np
import pytest
from stress import DISCS, laplacian, liquid

import amorpha
from amorpha import amg, fft, glass, sparse
from amorpha.random import Streams

COUNT = 400
ROWS, COLUMNS, ENTRIES, SHAPE = laplacian(20)
POSITIONS, CELL = liquid(COUNT)
FIELD = np.random.default_rng(3).uniform(0.8, 1.2, COUNT)
FRAME = amorpha.read(DISCS.with_suffix(".dump"))[0]
NEAR = {"cutoff": 1.9, "cell": CELL}

INPUTS = {
    "positions": POSITIONS,
    "current": liquid(COUNT, seed=1)[0],
    "values": FIELD,
    "diameters": FIELD[::-1].copy(),
    "wave": np.sin(2 * np.pi * POSITIONS[:, 0] / CELL[0, 0]),
    "cell": CELL,
    "rows": ROWS.astype(float),
    "entries": ENTRIES,
    "triplets": np.column_stack([ROWS, COLUMNS, ENTRIES]),
    "dense": FIELD.reshape(20, 20),
    "guess": -3 * FIELD,
    "factor": np.array(1.7),
    "discs": FRAME.positions,
    "sizes": FRAME.diameters,
}


def matrix(**where):
    return sparse.from_coo(ROWS, COLUMNS, ENTRIES, SHAPE, **where)


def refilled(entries, **where):
    plan = sparse.AssemblyPlan(ROWS, COLUMNS, SHAPE, **where)
    plan.refill(result := plan.assemble(np.ones(len(ROWS))), entries)
    return result.values


def with_entry(factor, **where):
    result = matrix(**where)
    result[0, 0] = factor
    return result.values


#: The parameters of each name its inputs, and `where` is the device.
CALLS = {
    "strain": lambda positions, current, diameters, **where: (
        amorpha.local_strain(positions, current, diameters=diameters, **NEAR, **where).d2min
    ),
    "reference": lambda positions, current, **where: (
        amorpha.StrainReference(positions, **NEAR, **where).local_strain(current).d2min
    ),
    "neighbors": lambda positions, cell, factor, **where: (
        amorpha.neighbor_list(positions, cutoff=factor, cell=cell, **where).vectors
    ),
    "clusters": lambda positions, values, **where: (
        amorpha.find_clusters(positions, values, 1.15, **NEAR, **where).labels
    ),
    "profile": lambda positions, values, **where: (
        amorpha.profile(positions, values, "y", bins=4, cell=CELL, **where).means
    ),
    "from_coo": lambda rows, entries, **where: (
        sparse.from_coo(rows, COLUMNS, entries, SHAPE, **where).values
    ),
    "from_triplets": lambda triplets, **where: (
        sparse.from_triplets(triplets, SHAPE, **where).values
    ),
    "as_matrix": lambda dense, **where: sparse.as_matrix(dense, **where).values,
    "refill": refilled,
    "product": lambda values, factor, **where: (matrix(**where) * factor) @ values,
    "quotient": lambda factor, **where: (matrix(**where) / factor).values,
    "entry": with_entry,
    "solve": lambda values, guess, **where: (
        amg.solve(matrix(**where), values, x0=guess, max_iterations=2, **where).x
    ),
    "hierarchy": lambda values, diameters, **where: (
        amg.Hierarchy(matrix(**where), near_null=diameters, coarsest_rows=50) @ values
    ),
    "rigid_body_modes": lambda positions, **where: amg.rigid_body_modes(positions, **where),
    "fft": lambda dense, **where: fft.rfft2(dense, **where),
    "density_modes": lambda positions, values, factor, **where: glass.density_modes(
        positions, CELL, factor, weights=values, **where
    )[-1],
    "rdf": lambda positions, factor, **where: (
        amorpha.rdf(positions, rmax=factor, cell=CELL, **where).coordination
    ),
    "correlate": lambda positions, wave, **where: (
        glass.correlate(positions, wave, cell=CELL, **where).radial
    ),
    "hessian": lambda discs, sizes, **where: (
        glass.hessian(
            discs, DISCS.with_suffix(".json"), cell=FRAME.cell, diameters=sizes, **where
        ).values
    ),
    "roulette": lambda values, **where: Streams(1, 50, **where).roulette(values),
}


def inputs_of(name):
    code = CALLS[name].__code__
    return code.co_varnames[: code.co_argcount]


for_each_argument = pytest.mark.parametrize(
    ("name", "argument"), [(name, argument) for name in CALLS for argument in inputs_of(name)]
)


def result_of(name, device="cpu", others=np.asarray, **replaced):
    """On the host. `others` places the inputs that are not replaced."""
    inputs = {key: others(INPUTS[key]) for key in inputs_of(name) if key not in replaced}
    return np.array(CALLS[name](**inputs, **replaced, device=device).tolist())

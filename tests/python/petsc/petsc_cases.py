"""Runs under mpirun with petsc4py and NumPy alone, and prints the named cases' results as JSON."""

import itertools
import json
import sys

import numpy as np
import petsc4py

from amorpha import amg, sparse
from amorpha.petsc import Multigrid

petsc4py.init(["cases", "-chosen_pc_type", "python", "-chosen_pc_amorpha_coarsest_rows", "500",
               "-chosen_pc_python_type", "amorpha.petsc.Multigrid"])  # fmt: skip
from petsc4py import PETSc  # noqa: E402

WORLD = PETSc.COMM_WORLD
IS_COMPLEX = np.issubdtype(PETSc.ScalarType, np.complexfloating)


def grid_edges(shape):
    """For each axis, the two ends of its edges."""
    numbers = np.arange(np.prod(shape)).reshape(shape)
    along = (np.moveaxis(numbers, axis, 0) for axis in range(len(shape)))
    return [np.stack([line[:-1].ravel(), line[1:].ravel()], axis=1) for line in along]


def springs(edges, weights, n):
    values = np.multiply.outer(np.broadcast_to(weights, len(edges)), [[1.0, -1.0], [-1.0, 1.0]])
    return sparse.from_coo(edges[:, :, None], edges[:, None, :], values, (n, n), threads=1)


def diagonal(values):
    places = np.arange(len(values))
    return sparse.from_coo(places, places, values, (len(values),) * 2, threads=1)


def neumann(shape, weights=None):
    edges = grid_edges(shape)
    weights = np.repeat(weights or [1.0] * len(shape), [*map(len, edges)])
    return springs(np.concatenate(edges), weights, np.prod(shape))


def poisson(shape, weights=None):
    a = neumann(shape, weights)
    return a + diagonal(2 * sum(weights or [1.0] * len(shape)) - a.diagonal())


def truss(shape):
    """A lattice with all diagonals, and its points."""
    points = np.indices(shape).reshape(len(shape), -1).T
    bars = []
    for step in itertools.product((-1, 0, 1), repeat=len(shape)):
        if step > (0,) * len(shape):
            starts = np.flatnonzero(((points + step >= 0) & (points + step < shape)).all(axis=1))
            bars.append(np.stack([starts, np.ravel_multi_index((points[starts] + step).T, shape)]))
    bars = np.concatenate(bars, axis=1).T
    d = (points[bars[:, 1]] - points[bars[:, 0]]).astype(float)
    bar = d[:, :, None] * d[:, None, :] / np.linalg.norm(d, axis=1)[:, None, None] ** 3
    blocks = np.array([[1, -1], [-1, 1]])[:, :, None, None] * bar[:, None, None]
    a = sparse.from_coo(bars[:, :, None], bars[:, None, :], blocks, (points.size,) * 2, threads=1)
    return a.without_blocks(), points


def distributed(a, block_size=1, shares=None):
    """`shares` are in proportion to the ranks' rows."""
    ends = np.cumsum([0, *(shares or [1] * WORLD.size)])
    ends = ends * (a.shape[0] // block_size) // ends[-1] * block_size
    first, last = ends[WORLD.rank : WORLD.rank + 2].tolist()
    offsets = a.offsets[first : last + 1]
    entries = slice(offsets[0], offsets[-1])
    csr = offsets - offsets[0], a.columns[entries], a.values[entries].astype(PETSc.ScalarType)
    size = (last - first, a.shape[0])
    matrix = PETSc.Mat().createAIJ((size, size), block_size, csr=csr)
    matrix.assemble()
    return matrix


def vector_for(a, whole):
    vector = a.createVecLeft()
    vector.setArray(whole[slice(*a.getOwnershipRange())])
    return vector


def noise_for(a, seed=0):
    return vector_for(a, np.random.default_rng(seed).standard_normal(a.size[0]))


def solver_for(a, method="cg", kind="python"):
    ksp = PETSc.KSP().create()
    ksp.setOperators(a)
    ksp.setType(method)
    ksp.setNormType(PETSc.KSP.NormType.UNPRECONDITIONED)
    ksp.setTolerances(rtol=1e-8, max_it=200)
    ksp.pc.setType(kind)
    if kind == "python":
        ksp.pc.setPythonContext(Multigrid())
    return ksp


def solved(ksp):
    a = ksp.getOperators()[0]
    b, x, rest = (a.createVecLeft() for _ in range(3))
    a.mult(noise_for(a), b)
    ksp.solve(b, x)
    a.mult(x, rest)
    rest.axpy(-1.0, b)
    found = {"iterations": ksp.getIterationNumber(), "residual": rest.norm() / b.norm()}
    if ksp.pc.getType() == "python":
        context = ksp.pc.getPythonContext()
        found |= {"levels": context.levels, "complexity": context.operator_complexity}
    return found


def elasticity(shape=(24, 7, 7), kind="python", storage="aij"):
    whole, points = truss(shape)
    a = distributed(whole, len(shape))
    clamped = np.flatnonzero(np.repeat(points[:, 0] == 0, len(shape))).astype(PETSc.IntType)
    a.zeroRowsColumns(clamped)
    if storage != "aij":
        a.setOption(PETSc.Mat.Option.SYMMETRIC, True)
        a = a.convert(storage, PETSc.Mat())
    modes = np.linalg.qr(amg.rigid_body_modes(points.astype(float), threads=1))[0]
    a.setNearNullSpace(PETSc.NullSpace().create(vectors=[vector_for(a, mode) for mode in modes.T]))
    return solved(solver_for(a, kind=kind))


def with_zeroed_rows():
    a = distributed(neumann((60, 60)))
    a.zeroRows(np.arange(60, dtype=PETSc.IntType))
    return a


def convection(n=60):
    """Upwind differences, at a cell Péclet number of 10."""
    upstream, downstream = grid_edges((n, n))[0].T
    inflow = sparse.from_coo(downstream, upstream, -10.0, (n * n, n * n), threads=1)
    return distributed(poisson((n, n)) + inflow + diagonal(np.full(n * n, 10.0)))


def stretched(n=60, ratio=100):
    """Bilinear elements, which couple the ends of their long sides with the wrong sign."""
    numbers = np.arange(n * n).reshape(n, n)
    nodes = numbers[:-1, :-1].reshape(-1, 1) + numbers[:2, :2].ravel()
    stiffness, mass = np.array([[1, -1], [-1, 1]]), np.array([[2, 1], [1, 2]]) / 6
    element = np.kron(stiffness, mass) / ratio + np.kron(mass, stiffness) * ratio
    a = sparse.from_coo(nodes[:, :, None], nodes[:, None, :], element, (n * n,) * 2, threads=1)
    return a + diagonal(ratio * (numbers.ravel() % n == 0))


def magnetic():
    """Uᴴ A U for random phases U, which are its near-null vector."""
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(3600))
    a = distributed(diagonal(phases.conj()) @ poisson((60, 60)) @ diagonal(phases))
    a.setNearNullSpace(PETSc.NullSpace().create(vectors=[vector_for(a, phases.conj() / 60)]))
    return a


def shuffled(a):
    order = np.random.default_rng(0).permutation(a.shape[0])
    rows = np.repeat(order, np.diff(a.offsets))
    return sparse.from_coo(rows, order[a.columns], a.values, a.shape, threads=1)


def contrast():
    edges = np.concatenate(grid_edges((60, 60)))
    cells = 10.0 ** (6 * np.random.default_rng(0).integers(2, size=3600))
    a = springs(edges, 2 / (1 / cells[edges]).sum(axis=1), 3600)
    return distributed(a + diagonal(cells * (np.arange(3600) < 60)))


def floating_pieces():
    """A free grid, and 300 free pairs, which each become one null row."""
    pairs = 3600 + np.arange(600).reshape(-1, 2)
    return distributed(springs(np.concatenate([*grid_edges((60, 60)), pairs]), 1.0, 4200))


def random_graph(n=6000):
    edges = np.random.default_rng(0).integers(n, size=(4 * n, 2))
    return distributed(springs(edges, 1.0, n) + diagonal(np.full(n, 1e-3)))


def new_values():
    """The second solve has another matrix in the same object."""
    a = distributed(poisson((60, 60)))
    ksp = solver_for(a)
    solved(ksp)
    distributed(1e3 * poisson((60, 60), [1.0, 1e-3])).copy(a)
    return solved(ksp)


def from_options():
    ksp = solver_for(distributed(poisson((20, 20))), kind="none")
    ksp.setOptionsPrefix("chosen_")
    ksp.setFromOptions()
    return solved(ksp)


def in_a_fieldsplit():
    """Two equations that alternate, and are each given to one preconditioner by the options."""
    a = distributed(poisson((40, 40, 2), [1.0, 1.0, 1e-3]), 2)
    ksp = solver_for(a, kind="fieldsplit")
    ksp.setOptionsPrefix("split_")
    for field in (0, 1):
        options = PETSc.Options(f"split_fieldsplit_{field}_")
        options["pc_type"], options["pc_python_type"] = "python", "amorpha.petsc.Multigrid"
    ksp.pc.setFieldSplitType(PETSc.PC.CompositeType.ADDITIVE)
    ksp.setFromOptions()
    found = solved(ksp)
    context = ksp.pc.getFieldSplitSubKSP()[1].pc.getPythonContext()
    return found | {"complexity": context.operator_complexity}


def transposes():
    """For each matrix, the relative difference of y · M x and x · Mᵀ y."""
    differences = []
    for a in (convection(), with_zeroed_rows(), *([magnetic()] if IS_COMPLEX else [])):
        pc = solver_for(a, "gmres").pc
        x, y, image = noise_for(a, 1), noise_for(a, 2), a.createVecLeft()
        pc.apply(x, image)
        forward = y.tDot(image)
        pc.applyTranspose(y, image)
        differences.append(abs(x.tDot(image) / forward - 1))
    return differences


def refusals():
    """The bad row is on one rank, and the message is that of another."""
    messages = []
    for value in (0.0, np.nan):
        values = np.ones(1000)
        values[990] = value
        try:
            solver_for(distributed(diagonal(values))).setUp()
        except (PETSc.Error, ValueError) as error:
            messages.append(str(error.__cause__ or error.__context__ or error))
    return messages


def plain(a, method="cg", **layout):
    return solved(solver_for(distributed(a, **layout), method))


CASES = {
    "poisson_2d": lambda: plain(poisson((160, 160))),
    "poisson_3d": lambda: plain(poisson((30, 30, 30))),
    "elasticity": elasticity,
    "symmetric_blocks": lambda: elasticity((40, 10), storage="sbaij"),
    "anisotropy": lambda: plain(poisson((80, 80), [1.0, 1e-3])),
    "stretched": lambda: plain(stretched()),
    "negative": lambda: plain(-poisson((60, 60))),
    "empty_ranks": lambda: plain(poisson((60, 60)), shares=[5, 0, 1, 0, 0, 9, 0, 0][: WORLD.size]),
    "shuffled": lambda: plain(shuffled(poisson((60, 60)))),
    "penalty": lambda: plain(neumann((60, 60)) + diagonal(1e4 * (np.arange(3600) < 60))),
    "tiny": lambda: plain(poisson((2, 3))),
    "diagonal": lambda: plain(diagonal(np.arange(1.0, 1000))),
    "contrast": lambda: solved(solver_for(contrast())),
    "floating_pieces": lambda: solved(solver_for(floating_pieces())),
    "random_graph": lambda: solved(solver_for(random_graph())),
    "zeroed_rows": lambda: solved(solver_for(with_zeroed_rows(), "gmres")),
    "convection": lambda: solved(solver_for(convection(), "gmres")),
    "new_values": new_values,
    "from_options": from_options,
    "in_a_fieldsplit": in_a_fieldsplit,
    "transposes": transposes,
    "refusals": refusals,
}
if IS_COMPLEX:
    CASES |= {
        "hermitian": lambda: solved(solver_for(magnetic())),
        "damped": lambda: plain(poisson((60, 60)) + diagonal(np.full(3600, 0.01j)), "gmres"),
    }

if __name__ == "__main__":
    results = {name: CASES[name]() for name in sys.argv[1:] or CASES}
    if WORLD.rank == 0:
        print(json.dumps(results))

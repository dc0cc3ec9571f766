"""Iterations of amorpha.petsc and of GAMG on Poisson's equation, for the ranks that it runs on."""

import math
import time
from typing import Any

import numpy as np
from petsc4py import PETSc

from amorpha.petsc import Multigrid


def poisson(shape: tuple[int, ...]) -> Any:
    """Each rank has a slab of the grid."""
    first, last = PETSc.Vec().createMPI(math.prod(shape)).getOwnershipRange()
    points = np.stack(np.unravel_index(np.arange(first, last), shape), axis=1)
    axes = np.eye(len(shape), dtype=int)
    steps = np.concatenate([-axes, 0 * axes[:1], axes[::-1]])
    neighbors = points[:, None] + steps
    is_inside = ((neighbors >= 0) & (neighbors < shape)).all(axis=2)
    offsets = np.concatenate([[0], is_inside.sum(axis=1).cumsum()]).astype(PETSc.IntType)
    columns = np.ravel_multi_index(tuple(neighbors[is_inside].T), shape).astype(PETSc.IntType)
    stencil = np.where(steps.any(axis=1), -1.0, 2.0 * len(shape))
    values = np.broadcast_to(stencil, is_inside.shape)[is_inside]
    size = last - first, None
    return PETSc.Mat().createAIJ((size, size), csr=(offsets, columns, values))


def main() -> None:
    for shape in ((512, 512), (64, 64, 64)):
        a = poisson(shape)
        x, b = a.createVecs()
        b.set(1.0)
        for kind in ("python", "gamg"):
            ksp = PETSc.KSP().create()
            ksp.setOperators(a)
            ksp.setType("cg")
            ksp.setNormType(PETSc.KSP.NormType.UNPRECONDITIONED)
            ksp.setTolerances(rtol=1e-8)
            ksp.pc.setType(kind)
            if kind == "python":
                ksp.pc.setPythonContext(Multigrid())
            start = time.process_time()
            ksp.setUp()
            ready = time.process_time()
            ksp.solve(b, x)
            PETSc.Sys.Print(
                f"{a.comm.size} ranks, {shape}, {kind}: {ksp.getIterationNumber()} iterations; "
                f"the first rank's CPU time is {ready - start:.2f} s to set up and "
                f"{time.process_time() - ready:.2f} s to solve"
            )
            ksp.destroy()


if __name__ == "__main__":
    main()

"""hypre's BoomerAMG on one core, through its C interface.

It runs at its defaults under CG, and for convection with approximate ideal restriction under GMRES.
"""

from __future__ import annotations

import ctypes
import ctypes.util
import time
from typing import Any

import numpy as np

PARCSR = 5555
#: Restriction at distance 2, Falgout coarsening, ℓ1 Jacobi, and tiny entries lumped.
AIR = {
    "Restriction": 2,
    "CoarsenType": 6,
    "RelaxType": 18,
    "StrongThresholdR": 0.05,
    "ADropTol": 1e-4,
    "ADropType": -1,
}


class Hypre:
    """For a build with 32-bit indices and Open MPI, as Debian's libhypre-dev is."""

    def __init__(self) -> None:
        path = ctypes.util.find_library("HYPRE")
        if path is None:
            raise SystemExit(
                "hypre was not found; install libhypre-dev, or leave it out of --peers"
            )
        self.library = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        self.library.MPI_Init(None, None)
        self.library.HYPRE_Init()
        self.world = ctypes.byref(ctypes.c_char.in_dll(self.library, "ompi_mpi_comm_world"))

    def call(self, name: str, *arguments: Any) -> None:
        def converted(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return value.ctypes.data_as(ctypes.c_void_p)
            return ctypes.c_double(value) if isinstance(value, float) else value

        getattr(self.library, f"HYPRE_{name}")(*map(converted, arguments))

    def made(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(handle))
        return handle

    def filled(self, kind: str, bounds: tuple[int, ...], *values: Any) -> ctypes.c_void_p:
        handle = self.made(f"IJ{kind}Create", self.world, *bounds)
        self.call(f"IJ{kind}SetObjectType", handle, PARCSR)
        self.call(f"IJ{kind}Initialize", handle)
        self.call(f"IJ{kind}SetValues", handle, *values)
        self.call(f"IJ{kind}Assemble", handle)
        return handle

    def solve(
        self, a: Any, b: Any, rtol: float, *, convects: bool = False
    ) -> tuple[float, int, Any]:
        """Seconds of set-up and solve, without the conversion; iterations; and x."""
        n = len(b)
        rows, x = np.arange(n, dtype="int32"), np.zeros(n)
        parts = np.diff(a.indptr).astype("int32"), rows, a.indices.astype("int32"), a.data
        owners = [("Matrix", self.filled("Matrix", (0, n - 1) * 2, n, *parts))]
        owners += [("Vector", self.filled("Vector", (0, n - 1), n, rows, v)) for v in (b, x)]
        system = [self.made(f"IJ{kind}GetObject", owner) for kind, owner in owners]

        method = "GMRES" if convects else "PCG"
        cycle, krylov = self.made("BoomerAMGCreate"), self.made(f"ParCSR{method}Create", self.world)
        self.call("BoomerAMGSetMaxIter", cycle, 1)
        self.call("BoomerAMGSetTol", cycle, 0.0)
        self.call(f"{method}SetTol", krylov, rtol)
        self.call(f"{method}SetMaxIter", krylov, 200)
        if convects:
            self.call("GMRESSetKDim", krylov, 30)
            for setting, value in AIR.items():
                self.call(f"BoomerAMGSet{setting}", cycle, value)
        else:
            self.call("PCGSetTwoNorm", krylov, 1)
        steps = self.library.HYPRE_BoomerAMGSolve, self.library.HYPRE_BoomerAMGSetup
        self.call(f"{method}SetPrecond", krylov, *steps, cycle)
        start = time.perf_counter()
        self.call(f"ParCSR{method}Setup", krylov, *system)
        self.call(f"ParCSR{method}Solve", krylov, *system)
        seconds = time.perf_counter() - start

        iterations = np.zeros(1, "int32")
        self.call(f"{method}GetNumIterations", krylov, iterations)
        self.call("IJVectorGetValues", owners[-1][1], n, rows, x)
        self.call(f"ParCSR{method}Destroy", krylov)
        self.call("BoomerAMGDestroy", cycle)
        for kind, owner in owners:
            self.call(f"IJ{kind}Destroy", owner)
        return seconds, int(iterations[0]), x

    def close(self) -> None:
        self.library.MPI_Finalize()

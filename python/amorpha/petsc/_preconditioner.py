"""The context that PETSc's preconditioner of type "python" calls.

Importing ``petsc4py.PETSc`` starts PETSc, and a later ``petsc4py.init(sys.argv)`` does nothing. So
the modules that import it are themselves imported only once PETSc calls.
"""

from __future__ import annotations

import atexit
import gc
import sys
from typing import TYPE_CHECKING, Any

from .._scalars import positive_integer, real
from ..amg import Level
from ..amg._arguments import SETUP

if TYPE_CHECKING:
    from ._cycle import Cycle

_MAX_COARSEST_ROWS = 4096


class Multigrid:
    """One V cycle of smoothed aggregation, for ``pc.setPythonContext`` or ``-pc_python_type``.

    The nodes are the matrix's blocks, and the candidates its near-null space, or else a constant
    for each row of a node. ``-pc_amorpha_sweeps`` and the like override the arguments.

    Args:
        sweeps: Of the smoother, before and after each coarse correction.
        threshold: Of a strong connection; see `amorpha.amg.strength`.
        coarsest_rows: A level with at most this many rows is inverted on one rank.
        threads: CPU threads of each rank, for its aggregates.
    """

    def __init__(
        self,
        *,
        sweeps: int = 2,
        threshold: float = SETUP.threshold,
        coarsest_rows: int = 128,
        threads: int = 1,
    ) -> None:
        self._cycle: Cycle | None = None
        self._configure(sweeps, threshold, coarsest_rows, threads)

    def _configure(self, sweeps: int, threshold: float, coarsest_rows: int, threads: int) -> None:
        self._sweeps = positive_integer(sweeps, "sweeps", 31)
        self._threshold = real(threshold, "threshold")
        self._coarsest_rows = positive_integer(coarsest_rows, "coarsest_rows", 31)
        self._threads = positive_integer(threads, "threads", 31)
        if not 0 <= self._threshold <= 1:
            raise ValueError(f"threshold is {threshold}, but must be 0 to 1")
        if coarsest_rows > _MAX_COARSEST_ROWS:
            raise ValueError(
                f"coarsest_rows is {coarsest_rows}, but the limit is {_MAX_COARSEST_ROWS}"
            )

    @property
    def levels(self) -> tuple[Level, ...]:
        """Summed over the ranks, the finest first. There are none before the set-up."""
        return self._cycle.sizes if self._cycle else ()

    @property
    def operator_complexity(self) -> float:
        """The numbers stored on all levels over those on the finest."""
        stored = [level.stored for level in self.levels]
        return sum(stored) / stored[0] if any(stored) else 1.0

    def setFromOptions(self, pc: Any) -> None:
        """PETSc calls this to read the options that start with ``-pc_amorpha_``."""
        from petsc4py import PETSc

        options = PETSc.Options(f"{pc.getOptionsPrefix() or ''}pc_amorpha_")
        self._configure(
            options.getInt("sweeps", self._sweeps),
            options.getReal("threshold", self._threshold),
            options.getInt("coarsest_rows", self._coarsest_rows),
            options.getInt("threads", self._threads),
        )

    def setUp(self, pc: Any) -> None:
        """PETSc calls it again whenever the matrix has changed."""
        from ._setup import Options, build_cycle

        self.reset(pc)
        options = Options(self._sweeps, self._threshold, self._coarsest_rows, self._threads)
        self._cycle = build_cycle(pc.getOperators()[1], options)

    def apply(self, pc: Any, b: Any, x: Any) -> None:
        """PETSc calls this to put one cycle's result for `b` in `x`."""
        self._ready(pc).apply(b, x, transposed=False)

    def applyTranspose(self, pc: Any, b: Any, x: Any) -> None:
        """PETSc calls this for the transpose of `apply`."""
        self._ready(pc).apply(b, x, transposed=True)

    def _ready(self, pc: Any) -> Cycle:
        """PETSc does not set up again if only the context was replaced."""
        if self._cycle is None:
            self.setUp(pc)
        assert self._cycle is not None
        return self._cycle

    def view(self, pc: Any, viewer: Any) -> None:
        """PETSc calls this to describe the preconditioner, as for ``-ksp_view``."""
        if viewer.getType() != "ascii":
            return
        viewer.printfASCII(
            f"  smoothed aggregation: {self._sweeps} sweeps, threshold {self._threshold:g}, "
            f"operator complexity {self.operator_complexity:.2f}\n"
        )
        for number, (rows, stored, block_size) in enumerate(self.levels):
            viewer.printfASCII(
                f"  level {number}: {rows} rows, {stored} stored, block size {block_size}\n"
            )

    def reset(self, pc: Any) -> None:
        """Frees the levels on all ranks at once, which garbage collection would not."""
        if self._cycle is not None:
            self._cycle.destroy()
            self._cycle = None

    destroy = reset


@atexit.register
def _keep_solvers() -> None:
    """petsc4py 3.18 destroys the solvers that a program leaves only after Python has ended, and
    crashes at any Python preconditioner in one. With one more reference they stay."""
    petsc = sys.modules.get("petsc4py.PETSc")
    if petsc is None or petsc.Sys.isFinalized():
        return
    solvers = petsc.PC, petsc.KSP, petsc.SNES, petsc.TS, petsc.TAO
    for thing in gc.get_objects():
        if issubclass(type(thing), solvers) and thing.handle:
            thing.incRef()

"""Multigrid across machines, as a preconditioner for petsc4py. Nothing else needs PETSc."""

from importlib.util import find_spec

from ._preconditioner import Multigrid

if find_spec("petsc4py") is None:
    raise ImportError(
        "amorpha.petsc needs petsc4py; run: pip install petsc petsc4py "
        "(or, for the system's Python on Debian: apt install python3-petsc4py)"
    )

__all__ = ["Multigrid"]

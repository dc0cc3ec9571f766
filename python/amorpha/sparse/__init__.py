"""Sparse matrices from triplets in any memory layout, on the CPU or a GPU.

A matrix lives where its triplets did, or on the ``device`` named. It gives arrays of the kind and
on the device that it was built from, and ``A @ x`` gives the kind of ``x``.
"""

from ._assembly import AssemblyPlan, borrow_csr, from_coo, from_csr, from_triplets
from ._boundary import FixedSystem, fix_unknowns, fixed_matrix, fixed_right_side
from ._market import read_matrix_market, write_matrix_market
from ._matrix import Matrix, as_matrix

__all__ = [
    "AssemblyPlan",
    "FixedSystem",
    "Matrix",
    "as_matrix",
    "borrow_csr",
    "fix_unknowns",
    "fixed_matrix",
    "fixed_right_side",
    "from_coo",
    "from_csr",
    "from_triplets",
    "read_matrix_market",
    "write_matrix_market",
]

"""Fast, repeatable kernels for simulation science, on CPU cores and NVIDIA GPUs.

Arrays may be NumPy, PyTorch or CuPy arrays, and results come back as the same kind. Every
computing call takes ``device`` (None: where the data live; "cuda" moves host data there and back)
and ``threads``.
"""

from . import amg, evolve, fft, glass, plot, random, sparse
from ._analyze import Analysis, Results, analyze
from ._average import average_frames
from ._core import build_info
from ._core import version as __version__
from ._dynamics import Dynamics, dynamics
from ._errors import FormatError, InputWarning
from ._events import Events, find_events
from ._fields import (
    Clusters,
    FieldMap,
    Profile,
    coarse_grain,
    find_clusters,
    profile,
    rank_correlation,
)
from ._frames import as_frame, as_frames
from ._local_strain import LocalStrain
from ._neighbors import NeighborList, neighbor_list, suggest_cutoff
from ._rdf import Rdf, rdf
from ._read import read
from ._results import Table
from ._strain import StrainReference, local_strain
from ._strain_stack import StrainStack
from ._structure import Order, Voronoi, order, voronoi
from ._trajectory import Frame, Trajectory
from ._write import write

__all__ = [
    "Analysis",
    "Clusters",
    "Dynamics",
    "Events",
    "FieldMap",
    "FormatError",
    "Frame",
    "InputWarning",
    "LocalStrain",
    "NeighborList",
    "Order",
    "Profile",
    "Rdf",
    "Results",
    "StrainReference",
    "StrainStack",
    "Table",
    "Trajectory",
    "Voronoi",
    "__version__",
    "amg",
    "analyze",
    "as_frame",
    "as_frames",
    "average_frames",
    "build_info",
    "coarse_grain",
    "dynamics",
    "evolve",
    "fft",
    "find_clusters",
    "find_events",
    "glass",
    "local_strain",
    "neighbor_list",
    "order",
    "plot",
    "profile",
    "random",
    "rank_correlation",
    "rdf",
    "read",
    "sparse",
    "suggest_cutoff",
    "voronoi",
    "write",
]

"""The structure and the stiffness of a disordered solid."""

from .._core.glass import NotAtMinimumError, NotConvergedError, UnstableError
from ._correlation import Correlation, correlate
from ._density_of_states import DensityOfStates, density_of_states
from ._elasticity import DipoleResponse, Modes, Moduli, dipole_response, moduli, soft_modes
from ._energy import Energy, energy, hessian, hessian_product
from ._local_moduli import LocalModuli, local_moduli
from ._modes import DensityModes, density_modes
from ._solid import Relaxed, relax
from ._structure_factor import StructureFactor, structure_factor

NotAtMinimumError.__doc__ = "The forces are too large for a minimum; `relax` removes them."
NotConvergedError.__doc__ = "An iteration ended short of its tolerance."
UnstableError.__doc__ = "The forces vanish, but the energy curves downwards in some direction."

__all__ = [
    "Correlation",
    "DensityModes",
    "DensityOfStates",
    "DipoleResponse",
    "Energy",
    "LocalModuli",
    "Modes",
    "Moduli",
    "NotAtMinimumError",
    "NotConvergedError",
    "Relaxed",
    "StructureFactor",
    "UnstableError",
    "correlate",
    "density_modes",
    "density_of_states",
    "dipole_response",
    "energy",
    "hessian",
    "hessian_product",
    "local_moduli",
    "moduli",
    "relax",
    "soft_modes",
    "structure_factor",
]

"""The structure and the stiffness of a disordered solid."""

from .._core.glass import NotAtMinimumError, NotConvergedError, UnstableError
from ._correlation import Correlation, correlate
from ._elasticity import DipoleResponse, Modes, Moduli, dipole_response, hessian, moduli, soft_modes
from ._modes import DensityModes, density_modes
from ._solid import Relaxed, relax
from ._structure_factor import StructureFactor, structure_factor

__all__ = [
    "Correlation",
    "DensityModes",
    "DipoleResponse",
    "Modes",
    "Moduli",
    "NotAtMinimumError",
    "NotConvergedError",
    "Relaxed",
    "StructureFactor",
    "UnstableError",
    "correlate",
    "density_modes",
    "dipole_response",
    "hessian",
    "moduli",
    "relax",
    "soft_modes",
    "structure_factor",
]

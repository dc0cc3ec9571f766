"""The structure of a disordered solid: density modes, structure factors and correlations."""

from ._correlation import Correlation, correlate
from ._modes import DensityModes, density_modes
from ._structure_factor import StructureFactor, structure_factor

__all__ = [
    "Correlation",
    "DensityModes",
    "StructureFactor",
    "correlate",
    "density_modes",
    "structure_factor",
]

"""The local strain of one frame, and what follows from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from . import _core
from ._arrays import Array, Placement
from ._describe import summarized
from ._identity import Identified, Join, has_row_numbers, identified
from ._results import DataFrame, components, data_frame

BY_PARTICLE = "d2min", "gradient", "neighbors", "valid", "nonaffine_displacement"


@summarized
@dataclass(frozen=True, eq=False)
class LocalStrain:
    """D²min and the strain of each particle, from `local_strain`.

    It has a row for each row of the current frame. Derived measures are computed on first use.

    Another frame may list the particles in another order: see `matched_to`.
    """

    d2min: Array  #: (n,), in length².
    gradient: Array  #: (n, dim, dim): the best-fit F, with d ≈ F d₀.
    neighbors: Array  #: (n,): the number of bonds in the fit.
    valid: Array  #: (n,): False where the neighbours do not fix F well.
    #: (n, dim): the displacement less the affine one. None unless ``displacements=True``.
    nonaffine_displacement: Array
    missing_from_current: int  #: Reference particles that the current frame lacks.
    missing_from_reference: int  #: Current particles that the reference lacks; they are not valid.
    #: (dim, dim), in NumPy: the cell's F, with flips undone. With ``displacements`` or
    #: ``remove_cell_strain``, it is the particles' own fit along open axes.
    affine_gradient: Array = field(default=None, repr=False)
    #: (n,): the current frame's, or `current_ids`. None for bare arrays and with ``match="row"``.
    ids: Array = field(default=None, repr=False)
    _threads: int | None = field(default=None, repr=False)
    #: The caller gave `ids` to the rows of a frame that has none, so such a frame goes by row.
    _ids_name_rows: bool = field(default=False, repr=False)

    def matched_to(self, other: Identified) -> LocalStrain:
        """This result with the rows of a frame, of another result or of an array of ids.

        Particles that it lacks are zero and not valid. The counts of missing particles stay those
        of the two frames that were compared.

        Raises:
            ValueError: If this result or the other has no ids.
        """
        joined = Join(self, other := identified(other)).fields(self, *BY_PARTICLE)
        return replace(
            self, **joined, _ids_name_rows=self._ids_name_rows and has_row_numbers(other)
        )

    def _columns(self) -> dict[str, Array]:
        columns = {"id": self.ids, "neighbors": self.neighbors, "valid": self.valid}
        columns |= {"d2min": self.d2min, **components("F{}", self.gradient)}
        columns |= {"shear_strain": self.shear_strain, "volumetric_strain": self.volumetric_strain}
        return columns | components("nonaffine_{}", self.nonaffine_displacement)

    def to_pandas(self) -> DataFrame:
        """A row for each particle, with the columns that ``amorpha strain`` computes by default."""
        return data_frame(self._columns())

    def _measure(self, kernel: Callable[[_core.Executor, Array], _core.Result]) -> Array:
        placement = Placement(self.gradient, None, self._threads)
        return placement.give(kernel(placement.executor, self.gradient))

    @cached_property
    def green_strain(self) -> Array:
        """E = (FᵀF − I)/2."""
        return self._measure(_core.green_strain)

    @cached_property
    def shear_strain(self) -> Array:
        """√(½ dev E : dev E)."""
        return self._measure(_core.shear_strain)

    @cached_property
    def volumetric_strain(self) -> Array:
        """tr E / dim."""
        return self._measure(_core.volumetric_strain)

    @cached_property
    def _polar(self) -> list[Array]:
        placement = Placement(self.gradient, None, self._threads)
        return [*map(placement.give, _core.polar_decomposition(placement.executor, self.gradient))]

    @property
    def rotation(self) -> Array:
        """R in F = R U."""
        return self._polar[0]

    @property
    def stretch(self) -> Array:
        """U in F = R U."""
        return self._polar[1]

"""D²min as a modifier for OVITO. Importing this module imports OVITO."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from ovito.pipeline import ModifierInterface
from ovito.traits import OvitoObject
from ovito.vis import VectorVis
from traits.api import Bool, Enum, Range

from ._foreign.ovito import of_data
from ._frames import as_frames
from ._local_strain import LocalStrain
from ._strain import local_strain

__all__ = ["StrainModifier"]


class _Upstream:
    """The input frames from `start` on. They outlast a call, so that each flip is followed once."""

    def __init__(self, slot: Any, start: int) -> None:
        self.slot, self.start = slot, start
        self.frames = as_frames(self)

    def __len__(self) -> int:
        return int(self.slot.num_frames) - self.start

    def __getitem__(self, index: int) -> Any:
        return of_data(self.slot.compute(self.start + index), self.slot.input_node)


def _in_space(values: Any, fill: Any) -> Any:
    """Vectors or tensors of a 2D run, with the z parts of `fill`."""
    full = np.tile(fill, (len(values),) + (1,) * fill.ndim)
    full[tuple(map(slice, values.shape))] = values
    return full


class StrainModifier(ModifierInterface):  # type: ignore[misc]
    """`amorpha.local_strain` of each frame, as particle properties. Box flips are followed."""

    #: The neighbour radius in the reference frame.
    cutoff = Range(low=0.0, exclude_low=True, value=3.0, label="Cutoff radius")
    #: The frame that all others are compared with.
    reference_frame = Range(low=0, value=0, label="Reference frame")
    #: If not 0, the reference is this many frames back.
    lag = Range(low=0, value=0, label="Lag (0 for a fixed reference)")
    #: "mean" divides D²min by the number of neighbours; "sum" is OVITO's own convention.
    normalize = Enum("mean", "sum", label="D²min over the neighbors")
    #: Whether to take the affine deformation out of F.
    remove_cell_strain = Bool(False, label="Take the affine deformation out of F")
    displacement_vis = OvitoObject(VectorVis, title="Nonaffine displacements", enabled=False)

    def _reference_of(self, frame: int) -> int:
        return int(frame - self.lag if self.lag else self.reference_frame)

    def input_caching_hints(self, frame: int, **_: Any) -> list[int]:
        return [frame, max(self._reference_of(frame), 0)]

    def _strain(self, frame: int, slot: Any, cache: Any) -> LocalStrain:
        reference = self._reference_of(frame)
        if self.lag and self.reference_frame:
            raise ValueError("lag excludes reference_frame; set one of them to 0")
        if not 0 <= reference < slot.num_frames:
            raise ValueError(
                f"frame {frame} needs frame {reference} as its reference, but there are the frames "
                f"0 to {slot.num_frames - 1}"
            )
        start = reference if self.lag else 0
        upstream = cache.get("upstream")
        if upstream is None or upstream.start != start:
            upstream = cache["upstream"] = _Upstream(slot, start)
        upstream.slot = slot
        return local_strain(
            upstream.frames[reference - start],
            upstream.frames[frame - start],
            cutoff=self.cutoff,
            normalize=self.normalize,
            remove_cell_strain=self.remove_cell_strain,
            displacements=True,
        )

    def modify(
        self, data: Any, *, frame: int, input_slots: Mapping[str, Any], data_cache: Any, **_: Any
    ) -> None:
        strain = self._strain(frame, input_slots["upstream"], data_cache.attributes)
        gradient = _in_space(strain.gradient, np.eye(3))
        green = _in_space(strain.green_strain, np.zeros((3, 3)))
        create = data.particles_.create_property
        create("D2min", data=strain.d2min)
        create("Valid", data=strain.valid.astype(np.int32))
        create("Neighbors", data=strain.neighbors)
        # OVITO's own tensors: F by columns, and E as XX, YY, ZZ, XY, XZ, YZ.
        create("Deformation Gradient", data=gradient.transpose(0, 2, 1).reshape(-1, 9))
        create("Strain Tensor", data=green[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]])
        create("Shear Strain", data=strain.shear_strain)
        create("Volumetric Strain", data=strain.volumetric_strain)
        moves = _in_space(strain.nonaffine_displacement, np.zeros(3))
        vectors = create("Nonaffine Displacement", data=moves, components=["X", "Y", "Z"])
        vectors.vis = self.displacement_vis
        data.attributes["Strain.invalid_particle_count"] = int((~strain.valid).sum())

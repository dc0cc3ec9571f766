"""D²min and local strain."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import Array, Home, Placement, as_array, copy_to, dtype_name
from ._describe import counted
from ._errors import warn
from ._foreign import contents_of, is_frame
from ._frames import as_frames, with_first
from ._identity import has_row_numbers
from ._inputs import (
    Cutoff,
    DiameterRule,
    NeighborRule,
    Particles,
    Periodic,
    VoronoiRule,
    by_frame,
    framed,
    has_own_cell,
    holds_frames,
    native_cell,
    particles,
)
from ._local_strain import BY_PARTICLE, LocalStrain
from ._scalars import choice, integer
from ._strain_stack import StrainStack
from ._trajectory import Frame, Trajectory, geometry_of


def _alike(current: Any, dimension: int) -> Any:
    """Another library's frame in the reference's dimension, unless that would drop a varying z."""
    if isinstance(current, Frame | np.ndarray) or (contents := contents_of(current)) is None:
        return current
    if dimension == 2 and len(contents.positions) > 1 and not contents.is_planar:
        raise ValueError(
            "z varies in the current frame, but the reference is 2D; give both the dimension, 2 or "
            "3, by amorpha.as_frame"
        )
    return framed(contents, dimension=dimension if dimension in (2, 3) else None)


class StrainReference:
    """A reference frame, binned once for use against many frames.

    The arguments are those of `local_strain`.
    """

    def __init__(
        self,
        reference: Array | Frame,
        *,
        cutoff: Cutoff | None = None,
        nearest: int | None = None,
        voronoi: VoronoiRule = False,
        cell: Any = None,
        periodic: Periodic | None = None,
        diameters: Array = None,
        diameter_rule: DiameterRule = "shift",
        normalize: Literal["mean", "sum"] = "mean",
        types: Array = None,
        ids: Array = None,
        origin: Any = None,
        neighbors_from: Literal["reference", "current"] = "reference",
        remove_cell_strain: bool = False,
        displacements: bool = False,
        min_neighbors: int = 0,
        images: Literal["recorded", "nearest"] = "recorded",
        unwrapped: bool = False,
        match: Literal["id", "row"] | None = None,
        flips: bool = True,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        choice("normalize", normalize, ("mean", "sum"))
        choice("neighbors_from", neighbors_from, ("reference", "current"))
        self._takes_record = choice("images", images, ("recorded", "nearest")) == "recorded"
        self._unwrapped = bool(unwrapped)
        matching = "auto" if match is None else choice("match", match, ("id", "row"))
        self._ignores_ids = matching == "row"
        self._checks_cells = bool(flips)
        self._rule = NeighborRule(cutoff, diameters, diameter_rule, nearest, voronoi)
        self._from_current = neighbors_from == "current"
        self._displacements = bool(displacements)
        self._threads = threads
        self._periodic = periodic
        self._types = types
        given = particles(
            reference,
            "reference",
            cell=cell,
            periodic=periodic,
            origin=origin,
            ids=ids,
            types=types,
            diameters=diameters,
        )
        placement = Placement(given.positions, device, threads)
        self._device = placement.device
        self._prepared = _core.prepare_reference(
            placement.executor,
            self._placed(given, placement, has_bonds=not self._from_current),
            self._rule.options,
            sums=normalize == "sum",
            from_current=self._from_current,
            remove_cell_strain=bool(remove_cell_strain),
            displacements=self._displacements,
            min_neighbors=integer(min_neighbors, "min_neighbors", 31),
            match=_core.Match[matching],
            check_cells=self._checks_cells,
        )
        self._size, self._dimension = given.positions.shape
        self._reference = replace(given, positions=None, ids=None, images=None)

    def _placed(self, given: Particles, placement: Placement, has_bonds: bool) -> _core.Frame:
        return given.placed_to_compare(
            placement,
            self._rule if has_bonds else None,
            codes=given.provenance.type_codes,
            takes_record=self._takes_record,
            unwrapped=self._unwrapped,
        )

    def __repr__(self) -> str:
        return f"<strain reference of {counted(self._size, 'particle')}, on {self._device}>"

    def _described(self, current: Array | Frame, cell: Any, origin: Any, ids: Array) -> Particles:
        reference = self._reference
        has_cell = has_own_cell(current)
        given = particles(
            current,
            "current",
            cell=reference.cell if cell is None and not has_cell else cell,
            origin=reference.origin if origin is None and not has_cell else origin,
            periodic=self._periodic if has_cell else reference.periodic,
            ids=ids,
            types=self._types if isinstance(current, Frame) else reference.types,
            diameters=reference.diameters,
        )
        earlier, known = reference.provenance, given.provenance
        sizes = {earlier.ids_are_rows: self._size, known.ids_are_rows: len(given.positions)}
        if len(sizes) == 2 and sizes[True] < sizes[False]:  # Row numbers are not a subset's ids.
            raise ValueError(
                f"one frame has {sizes[False]} particles, and the other only {sizes[True]} and no "
                "ids, so they cannot be matched; give it ids, or take the same particles from both"
            )
        if origin is None and not has_cell:
            known = replace(known, has_origin=earlier.has_origin)
        if cell is None and not has_cell:
            given = replace(given, unflipped=reference.unflipped)
            known = replace(known, cell_is_assumed=True)
        if known.is_centered and not 0 != known.history == earlier.history:
            # A flip spoils the image flags, and none can be ruled out unless the cell stood still.
            stood_still = np.array_equal(given.cell, reference.cell)
            given = given if stood_still else replace(given, images=None)
        compares_flips = self._checks_cells and known.history == earlier.history
        if compares_flips and known.last_unknown_flip != earlier.last_unknown_flip:
            raise ValueError(
                "between these frames a box flip cannot be told from true shear; read them with "
                'flips=False if the box never flips, or flips="cells" if the tilt moves by less '
                "than half the cell a frame"
            )
        return replace(given, provenance=known)

    def _result_ids(self, given: Particles, ids: Array, d2min: Array) -> Array:
        if self._ignores_ids:
            return None
        # A running simulation may reorder its array of ids in place.
        return given.ids if ids is None else copy_to(Home.of(d2min), ids, "int64", "ids")

    def local_strain(
        self, current: Array | Frame, *, cell: Any = None, origin: Any = None, ids: Array = None
    ) -> LocalStrain:
        """The strain up to `current`. An array's cell and origin default to the reference's."""
        current = _alike(current, self._dimension)
        names_rows = ids is not None and has_row_numbers(current)
        given = self._described(current, cell, origin, ids)
        placement = Placement(given.positions, self._device, self._threads)
        frame = self._placed(given, placement, has_bonds=self._from_current)
        results, gone, new, affine, doubts = _core.local_strain(
            placement.executor, self._prepared, frame
        )
        if doubts:
            message = f"the current frame {' and '.join(doubts)}"
            warn(message)
        d2min, gradient, neighbors, valid = map(placement.give, results[:4])
        moves = placement.give(results[4]) if self._displacements else None
        size = given.positions.shape[1]
        affine_gradient = np.array(affine)[:size, :size]
        ids = self._result_ids(given, ids, d2min)
        arrays = d2min, gradient, neighbors, valid, moves
        return LocalStrain(*arrays, gone, new, affine_gradient, ids, self._threads, names_rows)

    def _one_by_one(self, source: Any, cell: Any, origin: Any, ids: Array) -> StrainStack:
        """In the rows of the first frame."""
        frames: Any = source
        if not isinstance(source, Trajectory):
            size = (
                3 if self._dimension == 3 and not isinstance(with_first(source)[1], Frame) else None
            )
            frames = as_frames(source, dimension=size, flips=self._checks_cells and cell is None)
        cells = by_frame(cell, "cell", 2, len(frames))
        origins = by_frame(origin, "origin", 1, len(frames))
        strains: list[LocalStrain] = []
        for frame, own_cell, own_origin in zip(frames, cells, origins, strict=True):
            strain = self.local_strain(frame, cell=own_cell, origin=own_origin, ids=ids)
            if strains and strain.ids is not None:
                if not np.array_equal(np.sort(strain.ids), np.sort(strains[0].ids)):
                    raise ValueError(
                        f"frame {len(strains)} of the stack has other particles than its first; "
                        "pass the frames to local_strain one by one, or to amorpha.analyze"
                    )
                strain = strain.matched_to(strains[0])
            strains.append(strain)
        if not strains:
            raise ValueError("the stack has no frames")
        parts = {
            name: [getattr(each, name) for each in strains]
            for name in (*BY_PARTICLE, "affine_gradient")
        }
        arrays: Any = {
            name: None if each[0] is None else np.stack(each) for name, each in parts.items()
        }
        empty: Any = dict.fromkeys(arrays)
        return StrainStack(**arrays, _common=replace(strains[0], **empty))

    def local_strains(
        self, stack: Array, *, cell: Any = None, origin: Any = None, ids: Array = None
    ) -> StrainStack:
        """`local_strain` for each frame of a (frames, n, dim) array, with the same bits.

        For small frames this is several times quicker than a loop. `cell` and `origin` are those
        of all frames, or (frames, dim, dim) and (frames, dim). All frames have the same `ids`.
        A trajectory or a list of frames is taken frame by frame, in the rows of its first.
        """
        if is_frame(stack) or holds_frames(stack):
            return self._one_by_one(stack, cell, origin, ids)
        stack = as_array(stack, "stack")
        if stack.ndim != 3 or len(stack) == 0:
            raise ValueError(
                f"stack has shape {tuple(stack.shape)}, but must be (frames, n, dim), with at "
                "least one frame"
            )
        count, _, size = stack.shape
        cells, origins = by_frame(cell, "cell", 2, count), by_frame(origin, "origin", 1, count)
        given = self._described(stack[0], cells[0], origins[0], ids)
        placement = Placement(stack, self._device, self._threads)
        stack = placement.take(
            stack, "float32" if dtype_name(stack) == "float32" else "float64", "stack"
        )
        own_cells = [
            native_cell(
                given.cell if c is None else c,
                given.origin if o is None else o,
                given.periodic,
                size,
            )
            for c, o in zip(cells, origins, strict=True)
            if cells[0] is not cell or origins[0] is not origin
        ]
        first = self._placed(given, placement, has_bonds=self._from_current)
        results, gone, new, affine, doubts = _core.local_strains(
            placement.executor, self._prepared, first, stack, own_cells
        )
        if doubted := [k for k in range(count) if doubts[k]]:
            more = f"; {len(doubted) - 1} more have such warnings" if len(doubted) > 1 else ""
            message = f"frame {doubted[0]} of the stack {' and '.join(doubts[doubted[0]])}{more}"
            warn(message)
        d2min, gradient, neighbors, valid = map(placement.give, results[:4])
        moves = placement.give(results[4]) if self._displacements else None
        ids = self._result_ids(given, ids, d2min)
        common = LocalStrain(None, None, None, None, None, gone, new, None, ids, self._threads)
        affine_gradient = np.array(affine)[:, :size, :size]
        return StrainStack(d2min, gradient, neighbors, valid, moves, affine_gradient, common)


def _pair(reference: Any, current: Any, cell: Any) -> tuple[Any, Any]:
    """Other libraries' frames as ours. A flat one is 3D beside one that is, as a sheet bulges."""
    if not is_frame(reference) and not is_frame(current):
        return reference, current
    given = [contents_of(each) or each for each in (reference, current)]
    frames = [framed(each, cell) for each in given]
    sizes = {np.shape(each.positions if isinstance(each, Frame) else each)[1:] for each in frames}
    if sizes == {(2,), (3,)}:
        frames = [framed(each, dimension=3) for each in given]
    return frames[0], frames[1]


def local_strain(
    reference: Array | Frame,
    current: Array | Frame,
    *,
    cutoff: Cutoff | None = None,
    nearest: int | None = None,
    voronoi: VoronoiRule = False,
    cell: Any = None,
    current_cell: Any = None,
    periodic: Periodic | None = None,
    diameters: Array = None,
    diameter_rule: DiameterRule = "shift",
    normalize: Literal["mean", "sum"] = "mean",
    types: Array = None,
    ids: Array = None,
    current_ids: Array = None,
    origin: Any = None,
    current_origin: Any = None,
    neighbors_from: Literal["reference", "current"] = "reference",
    remove_cell_strain: bool = False,
    displacements: bool = False,
    min_neighbors: int = 0,
    images: Literal["recorded", "nearest"] = "recorded",
    unwrapped: bool = False,
    match: Literal["id", "row"] | None = None,
    flips: bool = True,
    device: object = None,
    threads: int | None = None,
) -> LocalStrain:
    """Measures how far each neighbourhood is from having deformed affinely.

    For each particle, finds the F that minimises Σ |d − F d₀|² over its bonds d₀ in `reference`
    and d in `current`. The minimum is D²min (Falk and Langer, Phys. Rev. E 57, 7192, 1998).

    Args:
        reference, current: (n, dim) positions with dim from 1 to 4, or frames from `read`, which
            bring their own cells, periodicity, ids and types, with box flips undone. A frame
            and an array are matched by row unless the array is given ids. A frame may be another
            library's; see `as_frame`.
        cutoff: The neighbour radius, or a dict with one for each pair of `types`.
        nearest: In place of a cutoff, so many neighbours for each particle.
        voronoi: In place of a cutoff, those that share a Voronoi face; a dict may set "min_face"
            and "min_edge". `diameters` make the cells radical.
        cell, current_cell: Cell vectors as rows, or box lengths. `current_cell` defaults
            to `cell`, and is then refused if the particles show that the box deforms.
        periodic: One flag, or one for each axis. Arrays default to periodic.
        diameters: Turn on `diameter_rule`; for a frame, pass its `diameters`. "shift" takes
            r − ((Dᵢ + Dⱼ)/2 − 1) < cutoff, and "scale" takes r < cutoff (Dᵢ + Dⱼ)/2.
        normalize: "mean" divides D²min by the number of neighbours; "sum" is OVITO's value.
        ids, current_ids: Match particles by these rather than by row.
        origin, current_origin: The cells' corners. They matter only for `displacements`, which
            without them lose their mean.
        neighbors_from: The frame that decides who is a neighbour. `types` and `diameters` follow
            its rows.
        remove_cell_strain: Takes the affine deformation out of F: the cell's along periodic axes,
            and the particles' own least-squares fit along open ones.
        displacements: Also gives the non-affine displacements.
        min_neighbors: Marks particles with fewer neighbours invalid.
        images: "recorded" follows the frames' unwrapped positions or image flags, if both have
            them; "nearest" ignores those.
        unwrapped: Says that the positions are continuous in time, as arrays cannot themselves.
        match: "id" requires ids. "row" ignores them, and accepts rows that look reordered.
        flips: Undoes a box flip that the particles show between the two cells. False takes the
            cells as given.
        device: None runs where the data are; or "cpu", "cuda", "cuda:N", "auto".
        threads: CPU threads; None takes all. The result does not depend on it, or on the device.

    Raises:
        ValueError: For a bad argument, such as a NaN position, a duplicate id or a singular cell,
            and for rows that were reordered.
    """
    reference, current = _pair(reference, current, cell)
    arguments = dict(locals())  # All but those of the current frame are StrainReference's.
    shared = {name: value for name, value in arguments.items() if not name.startswith("current")}
    if ids is not None and current_ids is None and not isinstance(current, Frame):
        raise ValueError("ids needs current_ids too; without both, particles are matched by row")
    if current_ids is not None and ids is None and not isinstance(reference, Frame):
        raise ValueError("current_ids needs ids too; without both, particles are matched by row")
    prepared = StrainReference(**shared)
    if current_cell is None and cell is not None and has_own_cell(current):
        current_cell = cell
        given, _ = geometry_of(native_cell(cell, None, False, current.dimension))
        if not np.allclose(given, current.cell, rtol=1e-12, atol=0):
            raise ValueError(
                "current is a frame whose cell differs from cell; pass current_cell too, or "
                "two frames and neither cell"
            )
    return prepared.local_strain(current, cell=current_cell, origin=current_origin, ids=current_ids)

"""The V cycle over distributed levels."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..amg import Level
from ._distributed import Mat, Owner, Vec
from ._smoother import Smoother


class Transfer(NamedTuple):
    """Between a level and the next."""

    p: Mat
    r_transposed: Mat  #: The restrictor's transpose.
    coarse_b: Vec
    coarse_x: Vec


class Lift(NamedTuple):
    """Moves fixed unknowns to the right-hand side: A = (I − L) F, where F has their columns
    cleared. As L² = 0, A⁻¹ = F⁻¹ (I + L)."""

    matrix: Mat
    lifted: Vec


@dataclass
class Cycle:
    """The last level has an `inverse`, or else nothing to aggregate and only a smoother."""

    keep: Owner = field(default_factory=Owner)
    smoothers: list[Smoother] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    inverse: Mat | None = None
    lift: Lift | None = None
    sizes: tuple[Level, ...] = ()

    def apply(self, b: Vec, x: Vec, *, transposed: bool) -> None:
        if self.lift is None:
            self._descend(0, b, x, transposed)
            return
        matrix, lifted = self.lift
        if transposed:
            self._descend(0, b, lifted, transposed)
            matrix.multTransposeAdd(lifted, lifted, x)
        else:
            matrix.multAdd(b, b, lifted)
            self._descend(0, lifted, x, transposed)

    def _descend(self, level: int, b: Vec, x: Vec, transposed: bool) -> None:
        if self.inverse is not None and level == len(self.smoothers):
            (self.inverse.multTranspose if transposed else self.inverse.mult)(b, x)
            return
        smoother = self.smoothers[level]
        smoother.smooth(b, x, transposed=transposed, from_zero=True)
        if level < len(self.transfers):
            up, down, coarse_b, coarse_x = self.transfers[level]
            if transposed:
                up, down = down, up
            down.multTranspose(smoother.residual(b, x, transposed=transposed), coarse_b)
            self._descend(level + 1, coarse_b, coarse_x, transposed)
            up.multAdd(coarse_x, x, x)
        smoother.smooth(b, x, transposed=transposed, from_zero=False)

    def destroy(self) -> None:
        self.keep.close()

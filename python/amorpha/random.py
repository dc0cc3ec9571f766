"""Counter-based random numbers, with the same bits on the CPU and the GPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import HOST, Array, Home, Placement
from ._core import random as native
from ._describe import counted
from ._locks import ObjectLock
from ._scalars import integer, integer_in, real

__all__ = ["Streams"]


class Streams:
    """A Threefry-2x64-20 stream for each of some items.

    Draw c of item i, counted from 1, is the first word of the counter (i + items · phase, c)
    enciphered with the key (0, seed). Each method gives one value for each item or, with `draws`,
    an (items, draws) array.

    Args:
        seed: From 0 to 2⁶⁴ − 1.
        phase: Streams of another phase and the same `items` are independent of these. With another
            number of items they may be the very same streams, so give those another seed.
        like: Results are this kind of array, on its device. Default: NumPy.
    """

    def __init__(
        self,
        seed: int,
        items: int = 1,
        *,
        phase: int = 0,
        like: Array = None,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        self._placement = Placement(Home("numpy", HOST) if like is None else like, device, threads)
        self._items = integer(items, "items")
        self._lock = ObjectLock("Streams")
        self._streams = native.Streams(
            self._placement.executor,
            self._items,
            integer_in(seed, "seed", 0, 2**64 - 1),
            integer(phase, "phase"),
        )

    @property
    def counts(self) -> NDArray[np.uint64]:
        """A read-only copy of each item's draws so far. Assign it later to go back."""
        with self._lock():
            counts = self._streams.counts(self._placement.executor).numpy()
        counts.flags.writeable = False
        return counts

    @counts.setter
    def counts(self, counts: Any) -> None:
        given = np.asarray(counts)
        if given.shape != (self._items,) or given.dtype.kind not in "iu" or (given < 0).any():
            raise ValueError(f"counts must be {self._items} integers, none of them negative")
        with self._lock():
            self._streams.restore(self._placement.executor, np.ascontiguousarray(given, np.uint64))

    def bits(self, *, draws: int | None = None) -> Array:
        """64 random bits, as uint64."""
        return self._draw(self._streams.bits, draws)

    def uniform(self, *, draws: int | None = None) -> Array:
        """Multiples of 2⁻⁵³ in [0, 1)."""
        return self._draw(self._streams.uniform, draws)

    def normal(self, *, draws: int | None = None) -> Array:
        """With mean 0 and variance 1."""
        return self._draw(self._streams.normal, draws)

    def integers(self, bound: int, *, draws: int | None = None) -> Array:
        """In [0, bound), without bias."""
        return self._draw(self._streams.integers, draws, integer(bound, "bound", 63))

    def binomial(self, trials: int, p: float, *, draws: int | None = None) -> Array:
        """The successes in up to 10¹⁵ trials; exact in every regime."""
        return self._draw(self._streams.binomial, draws, integer(trials, "trials"), real(p, "p"))

    def roulette(self, weights: Array, *, draws: int | None = None) -> Array:
        """Indices, with chances in proportion to `weights`."""
        on_host = Placement(weights, "cpu", None).take(weights, "float64", "weights")
        if isinstance(on_host, _core.Result):
            on_host = on_host.numpy()
        if on_host.ndim != 1:
            raise ValueError(f"weights has shape {tuple(on_host.shape)}, but must have one axis")
        return self._draw(self._streams.roulette, draws, np.ascontiguousarray(on_host))

    def __repr__(self) -> str:
        return f"<{counted(self._items, 'random stream')}, on {self._placement.device}>"

    def _draw(self, sampler: Callable[..., _core.Result], draws: int | None, *rest: Any) -> Array:
        count = 1 if draws is None else integer(draws, "draws")
        with self._lock():
            values = self._placement.give(sampler(self._placement.executor, count, *rest))
        return values[:, 0] if draws is None else values

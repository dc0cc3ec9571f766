"""Counter-based random numbers, with the same bits on the CPU and the GPU."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import HOST, Array, Home, Placement, as_array
from ._core import random as native
from ._describe import counted
from ._errors import warn
from ._locks import ObjectLock
from ._scalars import integer, integer_in, member, real

__all__ = ["Streams"]


class Streams:
    """A stream of random numbers for each of some items.

    Each method gives one value for each item or, with `draws`, an (items, draws) array. The values
    do not depend on how the draws are split among calls. A distribution's parameter is one number,
    or an array with one for each item. A pickled or copied object continues with the same values.

    Args:
        seed: From 0 to 2⁶⁴ − 1.
        phase: Streams of another phase and the same `items` are independent of these. With another
            number of items they may be the very same streams, so give those another seed.
        generator: "threefry" for Threefry-2x64-20, or "philox" for Philox4x32-10, which is faster.
        like: Results are this kind of array, on its device. Default: NumPy.
    """

    def __init__(
        self,
        seed: int,
        items: int = 1,
        *,
        phase: int = 0,
        generator: str = "threefry",
        like: Array = None,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        self._home = Home("numpy", HOST) if like is None else Home.of(like)
        self._placement = Placement(self._home, device, threads)
        self._threads = threads
        self._seed = integer_in(seed, "seed", 0, 2**64 - 1)
        self._items = integer(items, "items")
        self._phase = integer(phase, "phase")
        self._generator = member("generator", generator, native.Generator)
        self._lock = ObjectLock("Streams")
        self._streams = native.Streams(
            self._placement.executor, self._items, self._seed, self._phase, self._generator
        )

    @property
    def generator(self) -> str:
        """The cipher's name: "threefry" or "philox"."""
        return str(self._generator.name)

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

    def normal(
        self, mean: float | Array = 0.0, deviation: float | Array = 1.0, *, draws: int | None = None
    ) -> Array:
        """With this mean and standard deviation."""
        parameters = self._reals(mean, "mean"), self._reals(deviation, "deviation")
        return self._draw(self._streams.normal, draws, *parameters)

    def integers(self, bound: int | Array, *, draws: int | None = None) -> Array:
        """In [0, bound), without bias."""
        return self._draw(self._streams.integers, draws, self._integers(bound, "bound"))

    def binomial(self, trials: int | Array, p: float | Array, *, draws: int | None = None) -> Array:
        """The successes in up to 10¹⁵ trials; exact in every regime."""
        parameters = self._integers(trials, "trials"), self._reals(p, "p")
        return self._draw(self._streams.binomial, draws, *parameters)

    def poisson(self, mean: float | Array, *, draws: int | None = None) -> Array:
        """Counts with a mean of up to 10¹⁵; exact in every regime."""
        return self._draw(self._streams.poisson, draws, self._reals(mean, "mean"))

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

    def __getstate__(self) -> dict[str, Any]:
        return {
            "seed": self._seed,
            "phase": self._phase,
            "generator": self.generator,
            "counts": self.counts.astype("<u8", copy=False).tobytes(),
            "home": tuple(self._home),
            "device": self._placement.device,
            "threads": self._threads,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        counts = np.frombuffer(state["counts"], "<u8")
        home, device = _available(Home(*state["home"]), state["device"])
        kept = {name: state[name] for name in ("phase", "generator", "threads")}
        Streams.__init__(self, state["seed"], len(counts), like=home, device=device, **kept)
        self.counts = counts

    def _reals(self, value: Any, name: str) -> Any:
        return self._by_item(value, "float64", name) if _has_axes(value) else real(value, name)

    def _integers(self, value: Any, name: str) -> Any:
        return self._by_item(value, "int64", name) if _has_axes(value) else integer(value, name, 63)

    def _by_item(self, values: Array, dtype: str, name: str) -> Array:
        values = as_array(values, name)
        if tuple(values.shape) != (self._items,):
            raise ValueError(
                f"{name} has shape {tuple(values.shape)}, but must be one number, or one for each "
                f"item: shape ({self._items},)"
            )
        return self._placement.take(values, dtype, name)

    def _draw(self, sampler: Callable[..., _core.Result], draws: int | None, *rest: Any) -> Array:
        count = 1 if draws is None else integer(draws, "draws")
        with self._lock():
            values = self._placement.give(sampler(self._placement.executor, count, *rest))
        return values[:, 0] if draws is None else values


def _has_axes(value: Any) -> bool:
    if isinstance(value, int | float | str | bytes):
        return False
    return isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0


def _available(home: Home, device: str) -> tuple[Home, str]:
    """The kind of array and the device of stored streams or, failing those, NumPy and the CPU."""
    try:
        import_module(home.library)
        Placement(Home("numpy", HOST), device, None)
        Placement(home, None, None)
    except (
        ImportError,
        RuntimeError,
        AssertionError,
    ) as error:  # The last is a CPU-only PyTorch's.
        warn(
            f"streams that gave {home.library} arrays from {device} continue with the same values "
            f"as NumPy arrays from the CPU, because: {error}"
        )
        return Home("numpy", HOST), "cpu"
    return home, device

"""Times solvers in turn, so that a slow spell of the machine meets all of them."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

RTOL = 1e-8
Outcome = tuple[float, int, Any]  # Seconds, iterations and x.


def compare(a: Any, b: Any, tools: dict[str, Callable[[], Outcome]], repeats: int) -> None:
    runs = [{name: tool() for name, tool in tools.items()} for _ in range(repeats)]
    seconds = {name: statistics.median(run[name][0] for run in runs) for name in tools}
    ours = next(iter(seconds.values()))
    for name, (_, iterations, x) in runs[-1].items():
        residual = np.linalg.norm(b - a @ x) / np.linalg.norm(b)
        print(
            f"  {name:20}{seconds[name]:7.3f} s {seconds[name] / ours:6.2f}x"
            f"{iterations:5} iterations, residual {residual:.1e}",
            flush=True,
        )

"""Times bulk draws beside NumPy's counter-based and default generators, or CuPy's on a GPU."""

import argparse
import importlib
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

from amorpha.random import Streams

# Our method and its arguments, then the peers'.
SAMPLERS = [
    ("uniform", (), "random", ()),
    ("normal", (), "standard_normal", ()),
    ("integers", (1000,), "integers", (0, 1000)),
    ("binomial", (5000, 1e-5), "binomial", (5000, 1e-5)),
    ("binomial", (5000, 0.3), "binomial", (5000, 0.3)),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--draws", type=int, default=100, help="Of each stream")
    options = parser.parse_args()
    on_gpu = options.device == "cuda"
    library = importlib.import_module("cupy" if on_gpu else "numpy")
    count = 100_000_000 if on_gpu else 4_000_000
    names = ("Philox4x3210", "XORWOW") if on_gpu else ("Philox", "PCG64")
    peers = {name: library.random.Generator(getattr(library.random, name)(1)) for name in names}
    streams = Streams(1, count // options.draws, like=library.empty(0), threads=1)

    def seconds(draw: Callable[[], Any]) -> float:
        return min(timeit.repeat(lambda: draw().ravel()[-1].item(), number=1, repeat=5))

    for name, arguments, peer_name, peer_arguments in SAMPLERS:
        ours = seconds(partial(getattr(streams, name), *arguments, draws=options.draws))
        line = f"{name}{arguments}: {count / ours / 1e6:.0f} million/s"
        for label, peer in peers.items():
            theirs = seconds(partial(getattr(peer, peer_name), *peer_arguments, size=count))
            line += f", {theirs / ours:.2f}× {label}"
        print(line, flush=True)


if __name__ == "__main__":
    main()

"""Pictures of amorpha's results, drawn with matplotlib.

Each picture takes a file or data in memory and returns a figure, which `save` writes. None of them
uses pyplot or needs a display.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "convergence",
    "correlation",
    "curve",
    "error",
    "genome",
    "grid",
    "histogram",
    "lineage",
    "map",
    "phenotype",
    "profile",
    "save",
    "series",
    "structure_factor",
    "summary",
]

if TYPE_CHECKING:
    from ._convergence import convergence
    from ._curve import curve
    from ._generations import error, lineage
    from ._histogram import histogram
    from ._map import map  # noqa: A004
    from ._population import genome, grid, phenotype
    from ._presets import correlation, structure_factor, summary
    from ._profile import profile
    from ._save import save
    from ._series import series
else:
    _SHARED_MODULES = {
        **dict.fromkeys(["error", "lineage"], "generations"),
        **dict.fromkeys(["genome", "grid", "phenotype"], "population"),
        **dict.fromkeys(["correlation", "structure_factor", "summary"], "presets"),
    }

    # Loaded on first use, so that the command starts without matplotlib and can say so.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(import_module(f"._{_SHARED_MODULES.get(name, name)}", __name__), name)
        except ModuleNotFoundError as error:
            message = f"plotting needs matplotlib ({error}); run: pip install matplotlib"
            raise ImportError(message) from None

    def __dir__():
        return __all__

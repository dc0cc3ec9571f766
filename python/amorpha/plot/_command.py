"""``amorpha plot``. Each option is the keyword argument of the same name."""

from __future__ import annotations

import argparse
import math
import re
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from .. import plot
from ._selection import Frames

T = TypeVar("T")

# What each picture shows, the command that writes its input, and a name for that.
_KINDS = {
    "map": (
        "Particles in their cell, colored by D2min or another column",
        "strain -o or moduli --fields",
        "strain.dump",
    ),
    "histogram": ("The distribution of D2min or another column", "strain -o", "strain.dump"),
    "summary": (
        "D2min, participation and clusters against strain",
        "strain --summary",
        "summary.csv",
    ),
    "profile": (
        "Mean D2min and shear strain across the cell",
        "strain --profile",
        "strain.profile.csv",
    ),
    "convergence": (
        "The residual of a linear solve against its iterations",
        "solve --json",
        "solve.json",
    ),
    "structure-factor": (
        "S(q) and its partials, by shell or in a plane",
        "structure-factor -o",
        "sq.csv",
    ),
    "correlation": ("A correlation's curves or its map", "correlate -o or --map", "radial.csv"),
    "error": ("The metabolic error of an evolving population against time", "evolve run -o", "run"),
    "phenotype": ("The best organism's phenotype against the target", "evolve run -o", "run"),
    "grid": ("The metabolic error in each cell of the grid", "evolve run -o", "run"),
    "genome": ("A circular map of the best organism's RNAs and genes", "evolve run -o", "run"),
    "lineage": (
        "The error and genome of an organism's ancestors",
        "evolve lineage --ancestors",
        "ancestors.csv",
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"amorpha: error: {message} (see --help)\n")


def _typed(
    convert: Callable[[str], T], wanted: str, accept: Callable[[T], bool] = lambda _: True
) -> Callable[[str], T]:
    def parse(text: str) -> T:
        try:
            if accept(value := convert(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return parse


def _count(least: int, most: int) -> Callable[[str], int]:
    return _typed(int, f"a whole number from {least} to {most}", lambda n: least <= n <= most)


def _parse_frames(text: str) -> Frames:
    if ":" not in text:
        return [int(word) for word in text.split(",")]
    parts = [int(word) if word else None for word in text.split(":")]
    if len(parts) > 3 or any(step is not None and step < 1 for step in parts[2:]):
        raise ValueError
    return slice(*parts)


def _is_colormap(name: str) -> bool:
    import matplotlib

    return name in matplotlib.colormaps


_number = _typed(float, "a finite number", math.isfinite)
_positive = _typed(float, "a positive number", lambda value: 0 < value < math.inf)
_frames = _typed(_parse_frames, "K, K,L,... or A:B[:STEP] with a positive step")
_colormap = _typed(str, "a matplotlib color map, such as viridis", _is_colormap)
_picture = _typed(
    Path, "a .png, .svg or .pdf file", lambda path: path.suffix.lower() in (".png", ".svg", ".pdf")
)
_box = _typed(
    lambda text: [_positive(word) for word in text.split(",")],
    "Lx,Ly or Lx,Ly,Lz",
    lambda lengths: len(lengths) in (2, 3),
)
_gaussian = _typed(
    lambda text: [_number(word) for word in text.split(",")],
    "three numbers, as in 1.2,0.52,0.12",
    lambda numbers: len(numbers) == 3,
)
_setting = _typed(lambda text: re.split(r"[\s=]+", text.strip(), maxsplit=1), "KEYWORD VALUE")


def _add_color_options(add: Callable[..., object], bar: str = "the color bar") -> None:
    add("--vmin", type=_number, metavar="V", help=f"The low end of {bar}")
    add("--vmax", type=_number, metavar="V", help="Its high end")
    add("--cmap", type=_colormap, metavar="NAME", help="A matplotlib color map")


def _add_map_options(add: Callable[..., object]) -> None:
    scales = ("auto", "log", "linear", "diverging", "categorical")
    add("--frame", type=int, metavar="K", help="As amorpha strain numbers it (default: the last)")
    add("--slab", choices=("x", "y", "z"), help="In 3D, the axis to look along (default: z)")
    add("--position", type=_number, metavar="P", help="The slab's middle (default: the cell's)")
    add("--thickness", type=_positive, metavar="T", help="Default: two particle spacings")
    add("--arrows", action="store_true", help="Draw non-affine displacements, or --field's vector")
    add("--arrow-field", metavar="VECTOR", help="Draw this vector instead, such as mode_1")
    add("--arrow-scale", type=_positive, metavar="X", help="Magnify them this much (default: fit)")
    add("--scale", choices=scales, help="Of the colors")
    _add_color_options(add)
    add("--diameter", type=_positive, metavar="D", help="Default: from a column, or the density")
    add("--box", type=_box, metavar="Lx,Ly[,Lz]", help="The cell of a table")
    add("--shear", type=_number, metavar="STRAIN", help="That cell's xy shear strain")
    add("--centered", action="store_true", help="That cell is centered on 0")


def _add_curve_or_map_options(add: Callable[..., object], kind: str) -> None:
    if kind == "structure-factor":
        add("--field", metavar="COLUMN", help="The one column to draw, such as S_1_2")
    add("--scale", choices=("linear", "log"), help="Of the curves or the colors")
    _add_color_options(add, "that scale")


def _add_model_options(add: Callable[..., object]) -> None:
    rules = ("aevol5", "mini2018", "mini2021")
    add("--rules", choices=rules, help="These six score a genome file, as in amorpha evolve run")
    add("--params", metavar="FILE", help="Aevol's param.in; the other flags override it")
    add(
        "--set",
        type=_setting,
        action="append",
        dest="settings",
        metavar="'KEYWORD VALUE'",
        help="A further line of it; repeat it",
    )
    add("--w-max", type=_positive, metavar="W", help="The widest triangle's half-base")
    add(
        "--gaussian",
        type=_gaussian,
        action="append",
        dest="gaussians",
        metavar="HEIGHT,CENTER,WIDTH",
        help="A term of the target; repeat it",
    )
    add("--true-area", action="store_true", help="The error is the exact area between the curves")


def _add_evolution_options(add: Callable[..., object], kind: str) -> None:
    default = "all" if kind == "error" else "the first"
    add("--replicate", type=_count(0, 10**9), metavar="R", help=f"Default: {default}")
    if kind == "error":
        add("--scale", choices=("linear", "log"), help="Of the vertical axis")
    elif kind == "grid":
        _add_color_options(add)
    else:
        _add_model_options(add)


def _parser() -> _Parser:
    parser = _Parser(
        prog="amorpha plot",
        description="Draw the results of amorpha's other subcommands",
        epilog="Example: amorpha plot map strain.dump -o map.png",
    )
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)
    for kind, (purpose, writer, example) in _KINDS.items():
        # Options that are not given stay out, so the functions' defaults are the only ones.
        add = kinds.add_parser(
            kind,
            help=purpose,
            description=purpose,
            epilog=f"Example: amorpha plot {kind} {example} -o {kind}.png",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        ).add_argument
        add("source", metavar="FILE", help=f"What amorpha {writer} wrote")
        add("-o", "--output", type=_picture, required=True, help=".png, .svg or .pdf")
        if kind in ("map", "histogram"):
            drawn = "The column to draw, or a vector for its length"
            add("--field", metavar="COLUMN", help=f"{drawn} (default: d2min or softness)")
        if kind in ("histogram", "profile"):
            default = "the last" if kind == "histogram" else "up to 6, evenly spread"
            add("--frames", type=_frames, metavar="K,L,...|A:B:STEP", help=f"Default: {default}")
        if kind == "map":
            _add_map_options(add)
        elif kind == "histogram":
            add("--bins", type=_count(1, 10_000), metavar="N", help="Default: 40")
            add("--scale", choices=("auto", "log", "linear"), help="Of the bins")
        elif kind == "summary":
            add("--against", metavar="COLUMN", help="Default: total_strain, or step if that is 0")
        elif kind == "profile":
            add("--scale", choices=("linear", "log"), help="Of the vertical axes")
        elif kind in ("error", "phenotype", "grid", "genome"):
            _add_evolution_options(add, kind)
        elif kind != "lineage":
            _add_curve_or_map_options(add, kind)
        add("--title", metavar="TEXT", help="The words above the picture")
        add("--dpi", type=_count(30, 1200), default=200, metavar="N", help="Default: 200")
        add("-q", "--quiet", action="store_true", help="Print only warnings and errors")
    return parser


def _with_negatives_attached(arguments: Sequence[str]) -> list[str]:
    """argparse takes values such as -1e-3 and -2: for options, unless they follow an "="."""
    joined: list[str] = []
    for word in arguments:
        if joined and re.fullmatch(r"--[a-z-]+", joined[-1]) and re.match(r"-[\d.]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _options(arguments: Sequence[str]) -> dict[str, Any]:
    parser = _parser()
    options = vars(parser.parse_args(_with_negatives_attached(arguments)))
    needs = {"shear": "box", "centered": "box", "arrow_scale": "arrows", "arrow_field": "arrows"}
    for option, needed in needs.items():
        if option in options and needed not in options:
            parser.error(f"--{option.replace('_', '-')} needs --{needed}")
    if options.get("vmin", -math.inf) >= options.get("vmax", math.inf):
        parser.error("--vmin must be less than --vmax")
    if options["output"].exists() and options["output"].samefile(options["source"]):
        cause = "is an input, and writing the output would overwrite it; choose another name"
        parser.error(f"{options['output']} {cause}")
    lines = options.pop("settings", [])
    for keyword, *value in lines:
        options.setdefault("settings", {}).setdefault(keyword, []).append(value or [""])
    return options


def _draw(
    kind: str, source: str, output: Path, dpi: int, quiet: bool = False, **options: Any
) -> None:
    start = time.perf_counter()
    plot.save(getattr(plot, kind.replace("-", "_"))(source, **options), output, dpi=dpi)
    if not quiet:
        print(f"amorpha: wrote {output} in {time.perf_counter() - start:.3g} s", file=sys.stderr)


def _report(level: str, message: object) -> None:
    print(f"amorpha: {level}: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status, except that bad usage exits with 2."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            _draw(**_options(sys.argv[1:] if arguments is None else arguments))
    except OSError as error:
        cause = error.strerror or error
        _report("error", f"{error.filename}: {cause}" if error.filename else cause)
    except (ValueError, RuntimeError, ImportError) as error:
        _report("error", error)
    except MemoryError:
        _report("error", "out of memory")
    except KeyboardInterrupt:
        _report("error", "interrupted")
        return 130
    else:
        return 0
    return 1

"""``amorpha plot``. Each option is the keyword argument of the same name."""

from __future__ import annotations

import argparse
import math
import re
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TypeAlias, TypeVar

from .. import plot
from ._selection import Frames
from ._units import DIMENSIONS, STYLES, unit_system

T = TypeVar("T")
_Option: TypeAlias = dict[str, Any]  # The keyword arguments of add_argument.
_Options: TypeAlias = dict[str, _Option]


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
_PICTURES, _MOVIES = (".png", ".svg", ".pdf"), (".mp4", ".gif")
_picture = _typed(Path, "a .png, .svg or .pdf file", lambda path: path.suffix.lower() in _PICTURES)
_picture_or_movie = _typed(
    Path,
    "a .png, .svg or .pdf file, or an .mp4 or .gif movie",
    lambda path: path.suffix.lower() in _PICTURES + _MOVIES,
)
_units = _typed(
    unit_system,
    f"one of {', '.join(STYLES)}, or pairs such as length=nm for any of {', '.join(DIMENSIONS)}",
)
_label = _typed(lambda text: text.split("=", 1), "NAME=TEXT", lambda pair: len(pair) == 2)
_lags = _typed(lambda text: [int(word) for word in text.split(",")], "whole numbers, as in 1,10")
_SCALES = ("auto", "log", "linear", "diverging", "cyclic", "categorical")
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
_columns = _typed(lambda text: text.split(","), "A,B,...", all)


def _valued(convert: Callable[[str], object], metavar: str, words: str, **more: str) -> _Option:
    return {"type": convert, "metavar": metavar, "help": words, **more}


def _by_field(convert: Callable[[str], object], metavar: str, words: str) -> _Option:
    """A value for the first field, or one for each, where an empty one is the default."""

    def parse(text: str) -> list[object]:
        return [convert(word) if word else None for word in text.split(",")]

    return _valued(parse, f"{metavar}[,...]", words)


def _scale(words: str, *choices: str) -> _Options:
    return {"scale": {"choices": choices, "help": words}}


_FIELD = {
    "field": _valued(str, "COLUMN", "Or a vector, for its length (default: d2min or softness)")
}
_COLUMNS = {"columns": _valued(_columns, "A,B,...", "Default: the first after the keys")}
_AGAINST = {
    "against": _valued(
        str, "COLUMN", "Or cycle, or accumulated_strain (default: as suits the strain)"
    )
}
_VERTICAL = _scale("Of the vertical axes", "linear", "log")
_ENDS = {
    "vmin": _valued(_number, "V", "The low end of the colors or the vertical axis"),
    "vmax": _valued(_number, "V", "The high end"),
}
_COLORS = _ENDS | {"cmap": _valued(_colormap, "NAME", "A matplotlib color map")}
_CURVES_OR_MAP = _scale("Of the curves or the colors", "linear", "log") | _COLORS
_MAP: _Options = {
    "field": _valued(str, "COLUMN[,...]", "Or a vector, for its length. Several go side by side"),
    "frame": _valued(int, "K", "As amorpha strain numbers it (default: the last)"),
    "frames": _valued(_frames, "K,L,...|A:B:STEP", "Side by side, or in a movie (there: all)"),
    "fps": _valued(_positive, "N", "A movie's frames a second (default: 10)"),
    "slab": {"choices": ("x", "y", "z"), "help": "In 3D, the axis to look along (default: z)"},
    "position": _valued(_number, "P", "The slab's middle (default: where the particles are)"),
    "thickness": _valued(_positive, "T", "Default: two particle spacings"),
    "arrows": {"action": "store_true", "help": "Draw non-affine motion, or --field's vector"},
    "arrow-field": _valued(str, "VECTOR", "Draw this vector instead, such as mode_1"),
    "arrow-scale": _valued(_positive, "X", "Magnify them this much (default: fit)"),
    "scale": _by_field(
        _typed(str, f"one of {', '.join(_SCALES)}", _SCALES.__contains__),
        "SCALE",
        f"Of each field's colors: {', '.join(_SCALES)}",
    ),
    "vmin": _by_field(_number, "V", "The low end of each field's colors"),
    "vmax": _by_field(_number, "V", "The high end"),
    "cmap": _by_field(_colormap, "NAME", "A matplotlib color map for each field"),
    "coarse-grain": _valued(_positive, "LENGTH", "Draw the local mean over this length"),
    "diameter": _valued(_positive, "D", "Default: from a column, or the density"),
    "box": _valued(_box, "Lx,Ly[,Lz]", "The cell of a table"),
    "shear": _valued(_number, "STRAIN", "That cell's xy shear strain"),
    "centered": {"action": "store_true", "help": "That cell is centered on 0"},
}
_HISTOGRAM = {
    "frames": _valued(_frames, "K,L,...|A:B:STEP", "Default: the last, or with --pool all"),
    "pool": {"action": "store_true", "help": "Count the frames together, in one curve"},
    "bins": _valued(_count(1, 10_000), "N", "Default: 40"),
    **_scale("Of the bins", "auto", "log", "linear"),
}
_SPREAD = {"frames": _valued(_frames, "K,L,...|A:B:STEP", "Default: up to 6, evenly spread")}
_REPLICATE = {"replicate": _valued(_count(0, 10**9), "R", "Default: the first, or for error all")}
_MODEL: _Options = {
    "rules": {
        "choices": ("aevol5", "mini2018", "mini2021"),
        "help": "These six score a genome file, as in amorpha evolve run",
    },
    "params": _valued(str, "FILE", "Aevol's param.in; the other flags override it"),
    "set": _valued(_setting, "'KEYWORD VALUE'", "A further line of it; repeat it", action="append"),
    "w-max": _valued(_positive, "W", "The widest triangle's half-base"),
    "gaussian": _valued(
        _gaussian,
        "HEIGHT,CENTER,WIDTH",
        "A term of the target; repeat it",
        action="append",
        dest="gaussians",
    ),
    "true-area": {"action": "store_true", "help": "The error is the exact area between the curves"},
}
_WORDING: _Options = {
    "units": _valued(_units, "UNITS", f"{', '.join(STYLES)}, or pairs as in length=µm,time=s"),
    "label": _valued(
        _label, "NAME=TEXT", "Words for a column, type or class; repeat it", action="append"
    ),
    "xlabel": _valued(str, "TEXT", "The label of the horizontal axis"),
    "ylabel": _valued(str, "TEXT", "That of the vertical axis, in the first panel"),
    "math": {"action": "store_true", "help": "Set $...$ in the title and labels as mathematics"},
}
_RUNS: _Options = {
    "by": _valued(_columns, "A,B,...", "The settings that give the colors (default: all others)"),
    "of": {
        "choices": ("lineage", "best", "mean"),
        "help": "For a folder, as in amorpha evolve table",
    },
    **{name: option for name, option in _WORDING.items() if name != "units"},
}
_CONDITIONS: _Options = {
    "columns": _valued(_columns, "A,B,...", "Default: non_essential, or else metabolic_error"),
    "against": _valued(str, "COLUMN", "Default: the first setting that differs"),
    "fit": {"action": "store_true", "help": "Fit a power law, and state its exponent"},
    **_scale("Of the vertical axes, or of both", "auto", "linear", "log", "log-log"),
}
_COURSES: _Options = {
    "columns": _valued(_columns, "A,B,...", "Default: metabolic_error"),
    **_scale("Of the vertical axes", "auto", "linear", "log"),
}
_WITHOUT_UNITS = (
    "convergence",
    "error",
    "phenotype",
    "grid",
    "genome",
    "lineage",
    "conditions",
    "courses",
)
# What each picture shows, the command that writes its input, and its options.
_KINDS: dict[str, tuple[str, str, _Options]] = {
    "map": (
        "Particles colored by a column, also as a movie; or any table on a grid",
        "strain -o",
        _MAP,
    ),
    "histogram": ("The distribution of D2min or another column", "strain -o", _FIELD | _HISTOGRAM),
    "curve": (
        "Any table's columns against its first, such as g(r)",
        "rdf -o",
        _COLUMNS | _scale("Of the vertical axis, or of both", "linear", "log", "log-log") | _ENDS,
    ),
    "series": ("Any columns along a run", "strain --summary", _COLUMNS | _AGAINST | _VERTICAL),
    "summary": ("D2min, participation and clusters against strain", "strain --summary", _AGAINST),
    "stress": (
        "Stress against strain, beside mean D2min",
        "strain --summary --log",
        {
            "stress": _valued(str, "COLUMN", "Default: the pressure that the strain loads"),
            "field": _valued(str, "COLUMN", "Of the second panel (default: mean_d2min)"),
            **_AGAINST,
            **_scale("Of the second panel", "auto", "linear", "log"),
        },
    ),
    "events": (
        "The distributions of event sizes and stress drops",
        "strain --events",
        {
            "columns": _valued(_columns, "A,B,...", "Default: size, and stress_drop"),
            "bins": _valued(_count(1, 10_000), "N", "Default: about 5 for each decade"),
        },
    ),
    "rdf": (
        "g(r) and its partials",
        "rdf -o",
        {
            "field": _valued(str, "COLUMN", "The one column to draw, such as g_1_2"),
            "vmax": _valued(_positive, "V", "The top of the vertical axis"),
        },
    ),
    "dynamics": (
        "MSD, Fs and chi4 by type, with the relaxation time",
        "dynamics -o",
        {"columns": _valued(_columns, "A,B,...", "Default: msd,alpha2,fs,chi4")},
    ),
    "van-hove": (
        "The distribution of displacements at each lag",
        "dynamics --van-hove",
        {"lags": _valued(_lags, "K,L,...", "Default: up to 6, evenly spread")},
    ),
    "voronoi": (
        "The commonest Voronoi indices",
        "voronoi -o or --classes",
        {
            "frames": _valued(_frames, "K,L,...|A:B:STEP", "Counted together (default: all)"),
            "top": _valued(_count(1, 100), "N", "The number of bars (default: 10)"),
        },
    ),
    "moduli": (
        "Stress and moduli against strain",
        "moduli --summary",
        {"columns": _valued(_columns, "A,B,...", "Default: the stress, shear and bulk modulus")}
        | _AGAINST,
    ),
    "vdos": ("The vibrational density of states, and the boson peak", "vdos -o", {}),
    "profile": ("Means across the cell", "strain --profile", _COLUMNS | _SPREAD | _VERTICAL),
    "convergence": ("The residual of a linear solve against its iterations", "solve --json", {}),
    "structure-factor": (
        "S(q) and its partials, by shell or in a plane",
        "structure-factor -o",
        {"field": _valued(str, "COLUMN", "The one column to draw, such as S_1_2")} | _CURVES_OR_MAP,
    ),
    "correlation": ("A correlation's curves or its map", "correlate -o or --map", _CURVES_OR_MAP),
    "error": ("A population's error against time", "evolve run -o", _REPLICATE | _VERTICAL),
    "phenotype": ("The best phenotype against the target", "evolve run -o", _REPLICATE | _MODEL),
    "grid": ("The metabolic error in each cell of the grid", "evolve run -o", _REPLICATE | _COLORS),
    "genome": ("The best organism's RNAs and genes", "evolve run -o", _REPLICATE | _MODEL),
    "lineage": (
        "The error and genome of an organism's ancestors",
        "evolve lineage --ancestors",
        {},
    ),
    "conditions": ("Time averages of runs against a setting", "evolve table", _CONDITIONS | _RUNS),
    "courses": ("Each condition's runs against time", "evolve table --every", _COURSES | _RUNS),
}


def _parser() -> _Parser:
    parser = _Parser(
        prog="amorpha plot",
        description="Draw the results of amorpha's other subcommands",
        epilog="Example: amorpha plot map strain.dump -o map.png",
    )
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)
    for kind, (purpose, writer, options) in _KINDS.items():
        # Options that are not given stay out, so the functions' defaults are the only ones.
        add = kinds.add_parser(
            kind,
            help=purpose,
            description=purpose,
            epilog=f"Example: amorpha plot {kind} FILE -o {kind}.png",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        ).add_argument
        add("source", metavar="FILE", help=f"Such as amorpha {writer} writes")
        output, movies = (_picture_or_movie, "; .mp4 or .gif") if kind == "map" else (_picture, "")
        add("-o", "--output", type=output, required=True, help=f".png, .svg or .pdf{movies}")
        for name, settings in (options if kind in _WITHOUT_UNITS else options | _WORDING).items():
            add(f"--{name}", **settings)
        add("--title", metavar="TEXT", help="The words above the picture")
        add(
            "--dpi",
            type=_count(30, 1200),
            metavar="N",
            help="Default: 300; SVG and MP4 200; GIF 100",
        )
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
    ends = (options.get(name) for name in ("vmin", "vmax"))
    pairs = zip(*(end if isinstance(end, list) else [end] for end in ends), strict=False)
    if any(None not in (low, high) and low >= high for low, high in pairs):
        parser.error("--vmin must be less than --vmax")
    is_movie = options["output"].suffix.lower() in _MOVIES
    if "frame" in options and (is_movie or "frames" in options):
        parser.error("--frame draws one frame; for a movie or several, give only --frames")
    if "fps" in options and not is_movie:
        parser.error("--fps needs an .mp4 or .gif file")
    if "label" in options:
        options["labels"] = dict(options.pop("label"))
    if options["output"].exists() and options["output"].samefile(options["source"]):
        cause = "is an input, and writing the output would overwrite it; choose another name"
        parser.error(f"{options['output']} {cause}")
    for keyword, *value in options.pop("set", []):
        options.setdefault("settings", {}).setdefault(keyword, []).append(value or [""])
    return options


def _draw(kind: str, source: str, output: Path, quiet: bool = False, **options: Any) -> None:
    start = time.perf_counter()
    if output.suffix.lower() in _MOVIES:
        plot.movie(source, output, **options)
    else:
        dpi = options.pop("dpi", None)
        plot.save(getattr(plot, kind.replace("-", "_"))(source, **options), output, dpi=dpi)
    if not quiet:
        print(f"amorpha: wrote {output} in {time.perf_counter() - start:.3g} s", file=sys.stderr)


def _report(level: str, message: object) -> None:
    print(f"amorpha: {level}: {message}", file=sys.stderr)


@contextmanager
def _unwinding_at_signals() -> Iterator[None]:
    """A scheduler's SIGTERM, or a closed terminal, then leaves no unfinished file behind."""

    def stop(number: int, _: object) -> NoReturn:
        raise SystemExit(128 + number)

    # Under nohup, SIGHUP stays ignored.
    caught = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status, except that bad usage exits with 2."""
    try:
        with warnings.catch_warnings(), _unwinding_at_signals():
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

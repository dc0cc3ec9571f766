"""A map for each frame, with one colour scale and fixed axes."""

from __future__ import annotations

import pathlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from .._scalars import Path
from .._trajectory import Frame
from ._figure import figure_of
from ._labels import Labels, Wording
from ._layout import decimals_for, map_panels
from ._notes import add_titles
from ._samples import Sample, samples_of
from ._save import whole_or_absent
from ._scene import MapOptions, Scene
from ._selection import Frames
from ._video import ffmpeg_path, write_gif, write_mp4

_DEFAULT_DPI = {".mp4": 200, ".gif": 100}
_MARGIN = 0.08  # In inches.


def _title(scene: Scene, sample: Sample, decimals: int | None) -> str:
    """The user's title leads the strain, which a viewer cannot do without."""
    words = scene.words
    if not words.title:
        return words.typed(words.title, sample.title(words, decimals))
    return f"{words.typed(words.title)}: {sample.title(words, decimals, is_short=True)}"


def _set_stage(scene: Scene, title: str, dpi: float) -> tuple[list[Axes], Text, Any]:
    """Draws all that stays, on a canvas just large enough for it and for this title."""
    count = len(scene.fields)
    axes = map_panels(scene, 1, count, count)
    lines = max(len(scene.notes(k)) for k in range(count))
    titles = []
    for k, ax in enumerate(axes):
        scene.set_up(ax)
        if k:
            ax.set_ylabel("")
        titles.append(add_titles(ax, "" if k else title, scene.notes(k), lines))
        scene.colorings[k].add_bar(ax, scene.fields[k], scene.words)
    figure = figure_of(axes[0])
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")

    used, size = figure.get_tightbbox().padded(_MARGIN), figure.get_size_inches().copy()
    # H.264 takes only even sides. The hundredth of a pixel survives rounding down.
    fitted = (2 * np.ceil(np.array(used.size) * dpi / 2) + 0.01) / dpi
    for ax in axes:
        place = ax.get_position()
        ax.set_position(Bbox((place.get_points() * size - used.p0) / fitted))
    figure.set_size_inches(*fitted)
    return axes, titles[0], canvas


def _images(scene: Scene, samples: Sequence[Sample], dpi: float) -> Iterator[NDArray[np.uint8]]:
    """RGBA, each valid until the next. Only what moves is drawn again."""
    decimals = decimals_for(scene)
    # The last frame's numbers are the longest, but for a sign.
    axes, title, canvas = _set_stage(scene, _title(scene, samples[-1], decimals) + "−", dpi)
    title.set_animated(True)
    canvas.draw()
    stage = canvas.copy_from_bbox(canvas.figure.bbox)
    for sample in samples:
        canvas.restore_region(stage)
        for k, ax in enumerate(axes):
            for artist in scene.draw(ax, sample, k):
                ax.draw_artist(artist)
                artist.remove()
        title.set_text(_title(scene, sample, decimals))
        axes[0].draw_artist(title)
        yield np.asarray(canvas.buffer_rgba())


def movie(
    source: Path | Sequence[Frame],
    path: Path,
    *,
    frames: Frames | None = None,
    field: str | Sequence[str] | None = None,
    fps: float = 10,
    dpi: float | None = None,
    title: str | None = None,
    **options: Any,
) -> None:
    """Writes the maps of frames as an MP4 or a GIF file, which appears only when whole.

    The frames are read twice, one at a time: to choose the colour scale and axes, and to draw.

    Args:
        source: A file from ``amorpha strain -o``, or frames.
        path: Ends in .mp4, which needs the program ffmpeg, or in .gif.
        frames: Numbers in the input of ``amorpha strain``, or a slice. By default all.
        fps: Frames a second. A GIF shows each for a whole number of hundredths, at least 2.
        dpi: By default 200 for MP4 and 100 for GIF.
        title: Goes before the strain.
        field, options: As for `map`, but for `frame`, `colorbar` and `ax`.

    Raises:
        ValueError: As `map` does.
        RuntimeError: If ffmpeg is missing or fails.
    """
    extension = pathlib.Path(path).suffix.lower()
    if extension not in _DEFAULT_DPI:
        raise ValueError(f"{path}: the extension of a movie must be .mp4 or .gif")
    if not 0.01 <= fps <= (most := 50 if extension == ".gif" else 240):
        raise ValueError(f"{path}: fps is {fps}, but must be from 0.01 to {most}")
    ffmpeg = ffmpeg_path() if extension == ".mp4" else None
    words = Labels(
        title, **{key: options.pop(key) for key in Wording.__annotations__ & options.keys()}
    )
    settings = MapOptions(**options)
    fields = [field] if isinstance(field, str) else [*(field or [])]
    chosen = slice(None) if frames is None else frames
    with whole_or_absent(path) as partial:
        samples = samples_of("movie", source, None, chosen, fields, settings.columns)
        scene = Scene(samples, settings, words)
        images = _images(scene, samples, dpi or _DEFAULT_DPI[extension])
        if ffmpeg:
            write_mp4(ffmpeg, images, partial, fps)
        else:
            write_gif(images, [colors.colormap for colors in scene.colorings], partial, fps)

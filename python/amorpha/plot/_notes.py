"""A panel's title, and the small notes under it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import Bbox, Transform, offset_copy

from ._figure import figure_of

_NOTE_SIZE = 0.9  #: Of the figure's text.
_LEADING = 1.33  #: From line to line, in font sizes.
_LEAST_WIDTH = 12  #: In font sizes. Over a thinner panel, each word would have its own line.


def _above(ax: Axes, points: float) -> Transform:
    return offset_copy(ax.transAxes, figure_of(ax), y=points, units="points")


def _words(note: str) -> list[str]:
    """A line may break between these: not within mathematics, nor around a × or an =."""
    words: list[str] = []
    for word in note.split(" "):
        last = words[-1] if words else ""
        if (
            word in ("×", "=")
            or last.endswith(("×", "="))
            or last.replace(r"\$", "").count("$") % 2
        ):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return words


class _Notes(Text):
    """Lifts the panel's title to make room for itself."""

    def __init__(self, ax: Axes, notes: Sequence[str], title: Text, lines: int) -> None:
        self._size = _NOTE_SIZE * mpl.rcParams["font.size"]
        style: dict[str, Any] = {"va": "bottom", "fontsize": self._size, "color": "0.3"}
        super().__init__(0, 1, "\n".join(notes), transform=_above(ax, 3), clip_on=False, **style)
        self._panel, self._notes, self._title = ax, notes, title
        self._lift_title(lines)

    def _lift_title(self, lines: int) -> None:
        self._title.set_transform(_above(self._panel, 5 + _LEADING * self._size * lines))


class _WrappedNotes(_Notes):
    """Breaks its lines to the panel's width, which is known only once the figure is laid out."""

    def _fit(self, renderer: Any) -> None:
        least = _LEAST_WIDTH * self._size * figure_of(self._panel).dpi / 72
        width = max(self._panel.bbox.width, least)
        lines = []
        for note in self._notes:
            first, *others = _words(note)
            lines.append(first)
            for word in others:
                self.set_text(longer := f"{lines[-1]} {word}")
                fits = super().get_window_extent(renderer).width <= width
                lines[-1:] = [longer] if fits else [lines[-1], word]
        self.set_text("\n".join(lines))
        self._lift_title(len(lines))

    def get_tightbbox(self, renderer: Any = None) -> Bbox | None:
        self._fit(renderer)
        return super().get_tightbbox(renderer)

    def draw(self, renderer: Any) -> None:
        self._fit(renderer)
        super().draw(renderer)


def add_titles(ax: Axes, title: str, notes: Sequence[str], lines: int | None = None) -> Text:
    """The notes go under the title, in place of any earlier ones.

    They get `lines` lines, which keeps a row's titles level; or else are wrapped to the panel.
    """
    for earlier in [text for text in ax.texts if isinstance(text, _Notes)]:
        earlier.remove()
    heading = ax.set_title(title, loc="left", y=1.0)
    kind = _WrappedNotes if lines is None else _Notes
    ax.add_artist(kind(ax, notes, heading, len(notes) if lines is None else lines))
    return heading

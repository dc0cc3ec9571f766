"""Encodes images as they come, so that memory does not grow with their number."""

from __future__ import annotations

import pathlib
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from tempfile import TemporaryFile

import matplotlib as mpl
import numpy as np
from matplotlib.colors import Colormap
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

_GREYS = 32


def ffmpeg_path() -> str:
    """The program that matplotlib is set to use."""
    name = str(mpl.rcParams["animation.ffmpeg_path"])
    if (found := shutil.which(name)) is None:
        raise RuntimeError(
            f"an MP4 file needs the program {name}; install it, as with apt install ffmpeg or "
            "conda install ffmpeg, or write a .gif file"
        )
    return found


def write_mp4(
    ffmpeg: str, images: Iterator[NDArray[np.uint8]], path: pathlib.Path, fps: float
) -> None:
    """H.264 in the form that browsers and slides play. Threads would change its bytes."""
    first = next(images)
    height, width, _ = first.shape
    command = (
        f"-loglevel error -f rawvideo -pix_fmt rgba -s {width}x{height} -framerate {fps:g} -i - "
        "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 "
        "-color_trc bt709 -c:v h264 -preset veryfast -crf 20 -threads 2 -pix_fmt yuv420p "
        "-movflags +faststart -fflags +bitexact -f mp4"
    )
    with TemporaryFile() as messages:
        arguments = [ffmpeg, *command.split(), f"file:{path}"]
        process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=messages)
        assert process.stdin is not None
        is_whole = False
        try:
            with suppress(BrokenPipeError):
                for image in chain([first], images):
                    process.stdin.write(image.data)
                process.stdin.close()
                is_whole = True
            process.wait()
        finally:
            process.kill()
            with suppress(BrokenPipeError):
                process.stdin.close()
            process.wait()
        if process.returncode or not is_whole:
            messages.seek(0)
            cause = messages.read(500).decode(errors="replace").strip().partition("\n")[0]
            raise RuntimeError(f"ffmpeg failed: {cause or f'status {process.returncode}'}")


def _palette(colormaps: Sequence[Colormap]) -> Image.Image:
    """One for all frames, or the colour bar would flicker: greys, the bars, and the discs' rims."""
    share = (256 - _GREYS) // len(colormaps)
    colors = [np.linspace(0, 1, _GREYS)[:, None].repeat(3, axis=1)]
    for colormap in colormaps:
        colors.append(colormap(np.linspace(0, 1, share - share // 4))[:, :3])
        colors.append(0.8 * colormap(np.linspace(0, 1, share // 4))[:, :3])
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.round(255 * np.vstack(colors)).astype(np.uint8).tobytes())
    return palette


def write_gif(
    images: Iterator[NDArray[np.uint8]],
    colormaps: Sequence[Colormap],
    path: pathlib.Path,
    fps: float,
) -> None:
    """Pillow's own `save` would hold all frames, and merge those that are alike."""
    palette = _palette(colormaps)
    with path.open("wb") as file:
        for count, pixels in enumerate(images):
            image = Image.fromarray(pixels).convert("RGB")
            image = image.quantize(palette=palette, dither=Image.Dither.NONE)
            if count == 0:
                file.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
            parts = GifImagePlugin.getdata(image, duration=10 * round(100 / fps))
            file.writelines(parts)
            parts.clear()  # Some versions keep the list in a class, until the collector runs.
        file.write(b";")

"""Films of an episode, with the values as bars."""

import io
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.legend import bars, colour_of
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.replay import Replay
from maxfollow_ros.task_spec import TaskSpec

_PILLOWS_FORMATS = {".gif": "GIF", ".png": "PNG", ".webp": "WEBP"}
_HEIGHT, _PANEL, _ROW, _MARGIN = 360, 220, 32, 12  # pixels


class Shot(NamedTuple):
    """One step: its row of a `Replay`, and the decision."""

    row: list[float]
    choice: int
    values: Floats


def pictures(
    task: TaskSpec, names: Sequence[str], seed: int, shots: Sequence[Shot], stride: int
) -> list[Image.Image]:
    """Every `stride`-th step. It raises `RenderError` where nothing can draw."""
    replay = Replay(task=task, seed=seed, rows=[shot.row for shot in shots], stride=stride)
    steps = range(0, len(shots), stride)
    return [
        _with_bars(Image.fromarray(picture), names, step, shots[step])
        for picture, step in zip(replay.pictures(), steps, strict=True)
    ]


def check_format(suffix: str) -> None:
    """Raise unless `encode` can write that kind of file here."""
    if suffix not in (*_PILLOWS_FORMATS, ".mp4"):
        raise InputError(f"a video's name ends in .mp4, {', '.join(_PILLOWS_FORMATS)}")
    if suffix == ".mp4" and not shutil.which("ffmpeg"):
        raise InputError("an .mp4 needs ffmpeg: install it, or ask for .webp or .gif")


def encode(frames: Sequence[Image.Image], suffix: str, seconds_each: float) -> bytes:
    """The contents of an animated file."""
    if suffix in _PILLOWS_FORMATS:
        file, timing = io.BytesIO(), {"duration": round(1000 * seconds_each), "loop": 0}
        frames[0].save(file, _PILLOWS_FORMATS[suffix], append_images=frames[1:], method=1, **timing)
        return file.getvalue()
    width, height = frames[0].size
    raw = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {1 / seconds_each} -i -"
    with tempfile.TemporaryDirectory() as folder:  # an mp4 cannot be written to a pipe
        command = ["ffmpeg", "-v", "error", *raw.split(), "-pix_fmt", "yuv420p", "film.mp4"]
        subprocess.run(
            command, input=b"".join(map(Image.Image.tobytes, frames)), cwd=folder, check=True
        )
        return Path(folder, "film.mp4").read_bytes()


def _with_bars(picture: Image.Image, names: Sequence[str], step: int, shot: Shot) -> Image.Image:
    width = round(picture.width * _HEIGHT / picture.height)
    whole = Image.new("RGB", (width + _PANEL, _HEIGHT), "white")
    whole.paste(picture.resize((width, _HEIGHT)))
    pen, font = ImageDraw.Draw(whole), ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 12)
    left = width + _MARGIN
    pen.text((left, _MARGIN), f"step {step}", "black", font)
    for row, bar in enumerate(bars(names, shot.values, shot.choice), 1):
        top = _MARGIN + row * _ROW - 8
        pen.text((left, top), bar.label, "black" if bar.leads else "gray", font)
        box = (left, top + 16, left + bar.length * (_PANEL - 2 * _MARGIN), top + 24)
        pen.rectangle(
            box, tuple(np.round(np.multiply(colour_of(bar.constituent), 255)).astype(int))
        )
    return whole

"""A short film of one episode, with the values as bars."""

import io
import math
from collections.abc import Sequence

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from maxfollow_ros.ensemble.colours import colour_of
from maxfollow_ros.ensemble.ensemble import Decision, Ensemble
from maxfollow_ros.sim.catalogue import make_simulator
from maxfollow_ros.sim.episode import Episode
from maxfollow_ros.sim.replay import Replay

_PICTURES, _PICTURE_TIME = 40, 150  # at most; ms
_HEIGHT, _PANEL, _ROW, _MARGIN = 360, 220, 32, 12  # pixels
_NAME_LENGTH = 28


def film(ensemble: Ensemble, seed: int) -> bytes:
    """An animated WebP. It raises `RenderError` where nothing can draw."""
    task, names = ensemble.constituents.task, ensemble.constituents.names
    episode, decisions = Episode(make_simulator(task, threads=1), seed), list[Decision]()
    while not episode.over:
        decisions.append(ensemble.act(episode.observation, decisions[-1] if decisions else None))
        episode.step(decisions[-1].action)
    actions, stride = [d.action.tolist() for d in decisions], math.ceil(len(decisions) / _PICTURES)
    pictures = Replay(task=task, seed=seed, actions=actions, stride=stride).pictures()
    first, *others = (
        with_bars(Image.fromarray(picture), names, decision)
        for picture, decision in zip(pictures, decisions[::stride], strict=True)
    )
    file = io.BytesIO()
    first.save(file, "WEBP", save_all=True, append_images=others, duration=_PICTURE_TIME, method=1)
    return file.getvalue()


def with_bars(picture: Image.Image, names: Sequence[str], decision: Decision) -> Image.Image:
    """The picture, beside the highest values in the order of their constituents."""
    width = round(picture.width * _HEIGHT / picture.height)
    whole = Image.new("RGB", (width + _PANEL, _HEIGHT), "white")
    whole.paste(picture.resize((width, _HEIGHT)))
    pen, font = ImageDraw.Draw(whole), ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 12)
    left, values = width + _MARGIN, decision.values
    pen.text((left, _MARGIN), f"step {decision.step}", "black", font)
    shown = {decision.choice, *np.argsort(-values)[: _HEIGHT // _ROW - 2].tolist()}
    # Only differences decide, so the bars span those.
    lengths = 0.1 + 0.9 * (values - values.min()) / (np.ptp(values) or 1)
    for row, k in enumerate(sorted(shown), 1):
        top, leads = _MARGIN + row * _ROW - 8, k == decision.choice
        name = names[k] if len(names[k]) <= _NAME_LENGTH else f"…{names[k][1 - _NAME_LENGTH :]}"
        pen.text((left, top), f"▶ {name}" if leads else name, "black" if leads else "gray", font)
        bar = (left, top + 16, left + lengths[k] * (_PANEL - 2 * _MARGIN), top + 24)
        pen.rectangle(bar, tuple(round(255 * part) for part in colour_of(k)))
    return whole

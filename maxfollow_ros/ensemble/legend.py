"""How constituents and their values are shown, in reports, films and viewers alike."""

import colorsys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Floats

_GOLDEN_TURN = 0.381966  # keeps any number of hues apart
_MOST_BARS, _NAME_LENGTH = 10, 24


class Bar(NamedTuple):
    """One constituent's value."""

    constituent: int
    label: str
    length: float  # from 0.1 for the lowest value to 1 for the highest: only differences decide
    leads: bool


def colour_of(constituent: int) -> tuple[float, float, float]:
    """Red, green and blue, from 0 to 1."""
    hue = (0.58 - constituent * _GOLDEN_TURN) % 1
    return colorsys.hls_to_rgb(hue, (0.47, 0.56, 0.38)[constituent % 3], 0.68)


def bars(names: Sequence[str], values: Floats, choice: int) -> list[Bar]:
    """The leader and those with the highest values, in the order of the constituents."""
    values = np.nan_to_num(values, posinf=0, neginf=0)
    lengths = 0.1 + 0.9 * (values - values.min()) / (np.ptp(values) or 1)
    shown = list(dict.fromkeys([choice, *np.argsort(-values).tolist()]))[:_MOST_BARS]
    return [
        Bar(
            k,
            f"{'> ' * (k == choice)}{_short(names[k])}  {values[k]:.4g}",
            float(lengths[k]),
            k == choice,
        )
        for k in sorted(shown)
    ]


def _short(name: str) -> str:
    """Names that share a folder or an arm differ at their ends."""
    return name if len(name) <= _NAME_LENGTH else f"..{name[2 - _NAME_LENGTH :]}"

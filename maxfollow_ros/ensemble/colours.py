"""The colour that stands for a constituent, in reports, films and rviz."""

import colorsys

_GOLDEN_TURN = 0.381966  # keeps any number of hues apart


def colour_of(constituent: int) -> tuple[float, float, float]:
    """Red, green and blue, from 0 to 1."""
    hue = (0.58 - constituent * _GOLDEN_TURN) % 1
    return colorsys.hls_to_rgb(hue, (0.47, 0.56, 0.38)[constituent % 3], 0.68)

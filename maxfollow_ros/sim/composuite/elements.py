"""The words in the names of CompoSuite's tasks. Listing them needs neither MuJoCo nor numba."""

import re

from maxfollow_ros.errors import InputError

ELEMENTS = {
    "arm": ("iiwa", "jaco", "gen3", "panda"),
    "object": ("box", "dumbbell", "plate", "hollow_box"),
    "obstacle": ("no_obstacle", "object_wall", "object_door", "goal_wall"),
    "objective": ("pick_and_place", "push", "shelf", "trash_can"),
}
# Where CompoSuite's own spelling differs by more than letter case and underscores.
_ORIGINAL_SPELLING = {"kinova3": "gen3", "none": "noobstacle", "pickplace": "pickandplace"}


def parse_element(axis: str, word: str) -> str:
    """Our spelling of one element of an axis."""
    key = re.sub(r"[\s_]", "", word.lower())
    for element in ELEMENTS[axis]:
        if element.replace("_", "") == _ORIGINAL_SPELLING.get(key, key):
            return element
    raise InputError(f"unknown {axis} '{word}': choose from {', '.join(ELEMENTS[axis])}")

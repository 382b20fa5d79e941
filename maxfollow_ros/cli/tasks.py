"""`maxfollow tasks`."""

import itertools
import json

from maxfollow_ros.cli.flags import CommonFlags
from maxfollow_ros.sim.composuite.elements import ELEMENTS, parse_element


class Flags(CommonFlags):
    """List the tasks, or those that have the given elements."""

    arm: str = ""
    """iiwa, jaco, gen3 or panda."""
    object: str = ""
    """box, dumbbell, plate or hollow_box."""
    obstacle: str = ""
    """no_obstacle, object_wall, object_door or goal_wall."""
    objective: str = ""
    """pick_and_place, push, shelf or trash_can."""


def main(arguments: list[str]) -> None:
    """Print one name a line."""
    flags = Flags.parse("tasks", arguments)
    wanted = {parse_element(axis, word) for axis in ELEMENTS if (word := getattr(flags, axis))}
    names = [
        "-".join(each) for each in itertools.product(*ELEMENTS.values()) if wanted <= set(each)
    ]
    print(json.dumps({"tasks": names}) if flags.as_json else "\n".join(names))

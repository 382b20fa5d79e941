"""CompoSuite's 256 tasks: their names, and the parts in `config/composuite.yaml`."""

import functools
import itertools
import re
from typing import Literal, NamedTuple

from maxfollow_ros.arm.cell import Box, Delivery, Detour, Grasping
from maxfollow_ros.arm.profile import Pose, Vector
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE, Schema, read_yaml

HORIZON, CONTROL_PERIOD = 500, 0.05  # steps in an episode, seconds in a step
ELEMENTS = {
    "arm": ("iiwa", "jaco", "gen3", "panda"),
    "object": ("box", "dumbbell", "plate", "hollow_box"),
    "obstacle": ("no_obstacle", "object_wall", "object_door", "goal_wall"),
    "objective": ("pick_and_place", "push", "shelf", "trash_can"),
}
# One task for each arm, as the paper pictures them.
SHOWCASE = (
    "iiwa-box-no_obstacle-pick_and_place",
    "jaco-hollow_box-object_door-push",
    "gen3-plate-goal_wall-trash_can",
    "panda-dumbbell-object_wall-shelf",
)
# Where CompoSuite's own spelling differs by more than letter case and underscores.
_ORIGINAL_SPELLING = {"kinova3": "gen3", "none": "noobstacle", "pickplace": "pickandplace"}


class Task(NamedTuple):
    """One element from each of the four axes."""

    arm: str
    object: str
    obstacle: str
    objective: str

    @classmethod
    def parse(cls, name: str) -> "Task":
        """Read `<arm>-<object>-<obstacle>-<objective>`, in our spelling or CompoSuite's."""
        words = name.split("-")
        if len(words) != len(ELEMENTS):
            raise InputError(
                f"unknown task '{name}': a name is <arm>-<object>-<obstacle>-<objective>, "
                "and `maxfollow tasks` lists them"
            )
        return cls(*map(parse_element, ELEMENTS, words))

    @property
    def name(self) -> str:
        """The name in our spelling."""
        return "-".join(self)

    def one_hots(self) -> list[bool]:
        """The 16 numbers that name the task to CompoSuite's multi-task policies."""
        order = ELEMENTS | {"arm": ("iiwa", "jaco", "panda", "gen3")}
        axes = ("object", "arm", "obstacle", "objective")
        return [element in self for axis in axes for element in order[axis]]

    def neighbours(self) -> list["Task"]:
        """The nine tasks of the same arm that differ from this one in exactly one element."""
        return [
            other
            for other in ALL_TASKS
            if other.arm == self.arm and len(set(other) - set(self)) == 1
        ]


ALL_TASKS = tuple(itertools.starmap(Task, itertools.product(*ELEMENTS.values())))


def parse_element(axis: str, word: str) -> str:
    """Our spelling of one element of an axis."""
    key = re.sub(r"[\s_]", "", word.lower())
    for element in ELEMENTS[axis]:
        if element.replace("_", "") == _ORIGINAL_SPELLING.get(key, key):
            return element
    raise InputError(f"unknown {axis} '{word}': choose from {', '.join(ELEMENTS[axis])}")


class Shape(Schema):
    """A colliding primitive, in the frame of the part that it belongs to."""

    type: Literal["box", "cylinder", "plane"] = "box"
    size: tuple[float, ...]
    pos: Vector = (0, 0, 0)
    rough: bool = False  # resists twisting as much as sliding
    hard: bool = False  # makes stiff contacts, which also carry torsion


class Object(Schema):
    """The thing to be moved."""

    mass: float
    centre_of_mass: Vector
    inertia: Vector  # about the centre of mass, along the object's own axes
    start_z: float
    rest_offset: float  # from the surface it stands on up to its origin
    radius: float  # clearance when it is placed
    rim_grasp: bool = False  # one finger may hold it by any part, not only by the pad
    grasping: Grasping
    shapes: tuple[Shape, ...]


class Obstacle(Schema):
    """What is in the way, and the region that it leaves for the object to start in."""

    object_x: tuple[float, float]
    object_y: tuple[float, float]
    pose: Pose | None = None
    radius: float = 0
    detour: Detour = Detour()
    walls: tuple[Box, ...] = ()  # the shapes, as the arm has to keep clear of them in the world
    shapes: tuple[Shape, ...] = ()


class Objective(Schema):
    """The goal on its surface, and the furniture around it."""

    goal: Vector
    delivery: Delivery
    walls: tuple[Box, ...] = ()  # the furniture that the arm could run into
    shapes: tuple[Shape, ...]


class Parts(Schema):
    """Every part that a task can name."""

    objects: dict[str, Object]
    obstacles: dict[str, Obstacle]
    objectives: dict[str, Objective]
    furniture: tuple[Shape, ...]


@functools.cache
def load_parts() -> Parts:
    """The built-in parts."""
    return read_yaml(SHARE / "config" / "composuite.yaml", Parts)

"""What a simulator says about its task, and a bundle remembers of it."""

from pydantic import PositiveFloat, PositiveInt

from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.cell_file import CellFile
from maxfollow_ros.files import Schema

# What each of the 16 numbers that name a task to CompoSuite's multi-task policies stands for.
INDICATORS = (
    *("box", "dumbbell", "plate", "hollow_box"),
    *("iiwa", "jaco", "panda", "gen3"),
    *("no_obstacle", "object_wall", "object_door", "goal_wall"),
    *("pick_and_place", "push", "shelf", "trash_can"),
)


class TaskSpec(Schema):
    """The shape of a task. With a `cell`, observations are those of `arm.observation`."""

    name: str
    observation_size: PositiveInt
    action_size: PositiveInt
    horizon: PositiveInt  # steps in an episode
    control_period: PositiveFloat = 1.0  # seconds in a step
    cell: Cell | None = None
    cell_file: CellFile | None = None  # a user's own cell, whole, so that it can be simulated again
    action_low: tuple[float, ...] = (-1,)  # one bound for the whole action, or one for each number
    action_high: tuple[float, ...] = (1,)
    discrete: bool = False  # an action is then one whole number, within the bounds

"""What stands around an arm during a task, and how the built-in skills deal with it."""

from pydantic import Field, PositiveFloat

from maxfollow_ros.arm.profile import Pose, Vector
from maxfollow_ros.files import Schema

Box = tuple[Vector, Vector]  # its lowest and its highest corner


class Grasping(Schema):
    """How to take hold of an object. Poses and points are in the object's frame."""

    poses: tuple[Pose, ...] = Field(min_length=1)  # of the hand
    symmetry: int = Field(ge=1, le=360)  # each pose serves at this many even turns about z
    width: PositiveFloat  # m between the pads while they hold it
    region: Box  # where the hand is in while it holds it


class Detour(Schema):
    """How to get past an obstacle, in the world. The way out runs along +x, and back along +y."""

    out: Vector | None = None  # the empty hand passes this point on its way to the object
    back: Vector | None = None  # the object passes this point on its way to the goal
    posture: Vector = (0.42, 0.1, -0.9)  # the best direction for the fingers to take it from
    lean: float = 1.0  # the most that the fingers may point along +x while they take the object


class Delivery(Schema):
    """How to bring an object to the goal. Boxes are in the world, for the object's middle."""

    entry: Box  # where carrying ends
    end: Box  # where placing ends
    orientation: tuple[float, float, float, float] | None = None  # the hand's there, if it matters
    ceiling: float | None = None  # the highest that the object's origin is raised


class Handling(Schema):
    """What the built-in skills need to know about a task."""

    grasping: Grasping
    detour: Detour
    delivery: Delivery
    walls: tuple[Box, ...] = ()  # for the arm to keep clear of


class Cell(Schema):
    """What stands still during a task: the arm's model, the goal and the obstacle."""

    arm: str
    goal: Pose
    obstacle: Pose | None = None
    handling: Handling | None = None

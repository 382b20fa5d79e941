"""An arm as its YAML profile in `config/arms/` describes it."""

import functools
import math

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE, Schema, read_yaml

JOINTS = 7
FINGER_JOINTS = ("l_finger_joint", "r_finger_joint")

Vector = tuple[float, float, float]
Box = tuple[Vector, Vector]  # its lowest and its highest corner


class Pose(Schema):
    """A position in metres, and a quaternion as x, y, z, w."""

    position: Vector
    orientation: tuple[float, float, float, float] = (0, 0, 0, 1)

    def as_array(self) -> Floats:
        """Position, then the normalised quaternion: (7,)."""
        length = math.hypot(*self.orientation)
        return np.array([*self.position, *(part / length for part in self.orientation)])


class Joint(Schema):
    """A joint that turns about its own z axis. Angles are in radians."""

    name: str
    origin: Pose
    home: float
    range: tuple[float, float] = (-math.inf, math.inf)


class Sphere(Schema):
    """A part of the arm's bulk, in the frame of the joint that carries it."""

    joint: int = Field(ge=1, le=JOINTS)
    position: Vector
    radius: PositiveFloat


class Dynamics(Schema):
    """What only the simulator needs: the MJCF file, and a figure for each joint."""

    model: str
    armature: tuple[float, ...]
    damping: tuple[float, ...]
    friction: tuple[float, ...]


class ArmProfile(Schema):
    """A serial arm, from its mount in the world to its hand."""

    mount: Pose
    joints: tuple[Joint, ...]
    hand: Pose
    body: tuple[Sphere, ...] = ()  # what to keep off walls
    simulation: Dynamics

    @property
    def home(self) -> Floats:
        """The joint angles that an episode starts from: (7,)."""
        return np.array([joint.home for joint in self.joints])

    @property
    def joint_names(self) -> list[str]:
        """The arm's joints, then the two fingers."""
        return [*(joint.name for joint in self.joints), *FINGER_JOINTS]

    @property
    def chain(self) -> Floats:
        """The mount, each joint's origin and the hand, each in the frame before it: (9, 7)."""
        poses = [self.mount, *(joint.origin for joint in self.joints), self.hand]
        return np.array([pose.as_array() for pose in poses])


class Grasping(Schema):
    """How to take hold of an object. Poses and points are in the object's frame."""

    poses: tuple[Pose, ...] = Field(min_length=1)  # of the hand
    symmetry: PositiveInt  # each pose also serves at this many even turns about z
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


@functools.cache
def load_arm(name: str) -> ArmProfile:
    """The profile of a built-in arm."""
    profiles = {path.stem: path for path in (SHARE / "config" / "arms").glob("*.yaml")}
    if name not in profiles:
        raise InputError(f"unknown arm '{name}': choose from {', '.join(sorted(profiles))}")
    return read_yaml(profiles[name], ArmProfile)

"""An arm as its YAML profile in `config/arms/` describes it."""

import functools
import math
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE, Schema, read_yaml

JOINTS = 7
FINGER_JOINTS = ("l_finger_joint", "r_finger_joint")

Vector = tuple[float, float, float]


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

    @property
    def usual_angle(self) -> float:
        """A first reading of the joint is taken to lie within half a turn of this."""
        low, high = self.range
        return (low + high) / 2 if high - low < math.tau else self.home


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
    driver: dict[str, Any] = Field({})  # `driver.load_driver` reads it, with a user's changes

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


@functools.cache
def load_arm(name: str) -> ArmProfile:
    """The profile of a built-in arm."""
    profiles = {path.stem: path for path in (SHARE / "config" / "arms").glob("*.yaml")}
    if name not in profiles:
        raise InputError(f"unknown arm '{name}': choose from {', '.join(sorted(profiles))}")
    return read_yaml(profiles[name], ArmProfile)

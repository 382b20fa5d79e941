"""Putting what sensors report into the order and conventions that the policies were trained on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm.profile import JOINTS, ArmProfile
from maxfollow_ros.arrays import Floats

WORLD_FRAME = "world"


class JointReport(NamedTuple):
    """Joints by name. A stamp is in nanoseconds, on the sender's clock."""

    stamp: int
    names: Sequence[str]
    positions: Sequence[float]
    speeds: Sequence[float]


class ObjectReport(NamedTuple):
    """The object's position and quaternion (x, y, z, w)."""

    stamp: int
    frame: str
    pose: Sequence[float]


class BadReadingError(ValueError):
    """A report that the arm must not act on. The message says why."""


class ReadingBuilder:
    """Builds one episode's readings, as `Observer` takes them.

    The observation's quaternions change sign if a joint's angle wraps by 2 pi, or if a tracker
    reports -q for q. Both are undone here, by staying closest to the reading before.
    """

    def __init__(self, arm: ArmProfile) -> None:
        self._names = arm.joint_names
        self._angles = np.array([joint.usual_angle for joint in arm.joints])
        self._orientation = np.array([0.0, 0.0, 0.0, 1.0])

    def __call__(self, joint_report: JointReport, item: ObjectReport) -> Floats:
        """Joints in any order, and the object's pose, to a reading (25,)."""
        _, names, positions, speeds = joint_report
        if item.frame != WORLD_FRAME:
            raise BadReadingError(
                f"the object's pose is in frame '{item.frame}', not '{WORLD_FRAME}'"
            )
        if missing := [name for name in self._names if name not in names]:
            raise BadReadingError(f"the joint state has no {', '.join(missing)}")
        if not len(names) == len(positions) == len(speeds):
            raise BadReadingError("the joint state lacks a position or a velocity for some joints")
        order = [names.index(name) for name in self._names]
        joints, pose = np.array([positions, speeds])[:, order], np.array(item.pose, float)
        if not np.isfinite(joints).all():
            raise BadReadingError("the joint state holds NaN or infinity")
        if not np.isfinite(pose).all():
            raise BadReadingError("the object's pose holds NaN or infinity")
        if not math.isclose(length := math.hypot(*pose[3:]), 1, abs_tol=0.1):
            raise BadReadingError("the object's orientation is not a unit quaternion")

        angles = joints[0, :JOINTS]
        self._angles = angles + math.tau * np.round((self._angles - angles) / math.tau)
        self._orientation = pose[3:] / math.copysign(length, pose[3:] @ self._orientation)
        return np.concatenate(
            [self._angles, joints[0, JOINTS:], pose[:3], self._orientation, joints[1]]
        )

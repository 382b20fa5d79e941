"""A cell's `Handling`, in the form that kernels read."""

import math
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm.cell import Box, Grasping, Handling
from maxfollow_ros.arm.geometry import Quaternion, Vector, multiply, pointed, rotate
from maxfollow_ros.arm.kinematics import frame_at
from maxfollow_ros.arm.profile import Pose
from maxfollow_ros.arrays import Floats

_DOWN = (1.0, 0.0, 0.0, 0.0)  # the hand at home
_PASSED = (-math.inf, -math.inf, -math.inf)  # a waypoint that everything is already beyond


class Guide(NamedTuple):
    """`Grasping`, `Detour` and `Delivery` describe the fields."""

    grasps: Floats  # (G, 7): every pose at every turn
    width: float
    region: Box
    out: Vector
    back: Vector
    posture: Quaternion
    lean: float
    entry: Box
    end: Box
    corridor: Box  # the smallest box around `entry` and `end`
    oriented: bool
    orientation: Quaternion
    ceiling: float

    @classmethod
    def of(cls, handling: Handling) -> "Guide":
        """Flatten the three parts, and fill in what they leave out."""
        grasping, detour, delivery = handling.grasping, handling.detour, handling.delivery
        corners = np.array(delivery.entry + delivery.end)
        final = Pose(position=(0, 0, 0), orientation=delivery.orientation or _DOWN)
        return cls(
            grasps=_turned_poses(grasping),
            width=grasping.width,
            region=grasping.region,
            out=detour.out or _PASSED,
            back=detour.back or _PASSED,
            posture=pointed(_DOWN, detour.posture),
            lean=detour.lean,
            entry=delivery.entry,
            end=delivery.end,
            corridor=(tuple(corners.min(axis=0)), tuple(corners.max(axis=0))),
            oriented=delivery.orientation is not None,
            orientation=frame_at(final.as_array(), 0)[1],
            ceiling=math.inf if delivery.ceiling is None else delivery.ceiling,
        )


def _turned_poses(grasping: Grasping) -> Floats:
    poses = [frame_at(pose.as_array(), 0) for pose in grasping.poses]
    halves = np.linspace(0, math.pi, grasping.symmetry, endpoint=False)
    turns = [(0.0, 0.0, math.sin(half), math.cos(half)) for half in halves]
    return np.array([rotate(turn, p) + multiply(turn, q) for turn in turns for p, q in poses])

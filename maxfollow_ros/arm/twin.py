"""An arm with a gripper of another length, posed so that its fingertips are in the same place.

A policy reads the joints as well as the hand, and has only ever seen the two agree.
"""

from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm.jacobian import allocate_joints, locate_joints, move_hand, way_between
from maxfollow_ros.arm.kinematics import Frame, hand_pose
from maxfollow_ros.arm.least_squares import Fit, restart
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

_PASSES = 3  # a fixed number keeps the angles smooth in the pose
_DAMPING = 0.05  # m; with less, the angles jump where the arm is stretched out
_TURN_WEIGHT = 0.3  # m/rad


class Twin(NamedTuple):
    """The arm's chain, its angles as `imitate` left them, and room to work in."""

    chain: Floats
    angles: Floats
    joints: Floats
    fit: Fit

    @classmethod
    def of(cls, chain: Floats) -> "Twin":
        """One for a chain, as `ArmProfile.chain` lays it out."""
        return cls(chain, np.empty(JOINTS), allocate_joints(), Fit.allocate())


@kernel
def imitate(twin: Twin, hand: Frame, angles: Floats) -> None:
    """Give the twin a hand's pose, with the least change from the angles that gave that."""
    for joint in range(JOINTS):
        twin.angles[joint] = angles[joint]
    for _ in range(_PASSES):
        own = hand_pose(twin.chain, twin.angles)
        shift, turn = way_between(own, hand)
        locate_joints(twin.chain, twin.angles, twin.joints)
        restart(twin.fit, _DAMPING)
        move_hand(twin.fit, twin.joints, own[0], shift, turn, _TURN_WEIGHT)
        for joint in range(JOINTS):
            twin.angles[joint] += twin.fit.action[joint]

"""Where the hand is, given the joint angles, and how an action moves those."""

import math

from maxfollow_ros.arm.geometry import (
    Quaternion,
    Vector,
    add,
    multiply,
    quaternion_at,
    rotate,
    vector_at,
)
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

GRIP_OFFSET = 0.109  # m along the hand's z axis, to the point between the fingertips

# The controller in training is a critically damped spring, anchored anew at every step.
STIFFNESS = 50.0  # 1/s^2
STEP_SIZE = 0.05  # rad from the joint to the anchor, for an action of 1

Frame = tuple[Vector, Quaternion]


@kernel
def frame_at(values: Floats, start: int) -> Frame:
    """Seven consecutive numbers of an array, as a position and a quaternion."""
    return vector_at(values, start), quaternion_at(values, start + 3)


@kernel
def next_frame(frame: Frame, origin: Floats, angle: float) -> Frame:
    """The frame of a joint, from that of the joint before it."""
    position, orientation = frame
    offset, turn = frame_at(origin, 0)
    spin = (0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2))
    return add(position, rotate(orientation, offset)), multiply(multiply(orientation, turn), spin)


@kernel
def hand_pose(chain: Floats, angles: Floats) -> Frame:
    """The point between the fingertips, with the hand's orientation, in the world.

    Args:
        chain: `ArmProfile.chain`.
        angles: At least the 7 joint angles. A turn of 2 pi flips the quaternion's sign.
    """
    frame = frame_at(chain[0], 0)
    for joint in range(JOINTS):
        frame = next_frame(frame, chain[joint + 1], angles[joint])
    position, orientation = next_frame(frame, chain[JOINTS + 1], 0.0)
    return add(position, rotate(orientation, (0.0, 0.0, GRIP_OFFSET))), orientation

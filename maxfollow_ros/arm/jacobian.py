"""How the joints move points on the arm, as equations for `least_squares`."""

import numpy as np

from maxfollow_ros.arm.geometry import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    Vector,
    add,
    cross,
    dot,
    inverse,
    multiply,
    quaternion_at,
    rotate,
    scale,
    store,
    subtract,
    vector_at,
    with_positive_w,
)
from maxfollow_ros.arm.kinematics import Frame, frame_at, next_frame
from maxfollow_ros.arm.least_squares import Fit, equate
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

_AXIS, _ORIENTATION, _COLUMNS = 3, 6, 10  # in a row of `joints`, after the position


def allocate_joints() -> Floats:
    """An array for `locate_joints` to fill."""
    return np.empty((JOINTS, _COLUMNS))


@kernel
def locate_joints(chain: Floats, angles: Floats, joints: Floats) -> None:
    """Write each joint's position, axis and orientation in the world."""
    frame = frame_at(chain[0], 0)
    for joint in range(JOINTS):
        frame = next_frame(frame, chain[joint + 1], angles[joint])
        store(joints[joint], 0, frame[0] + rotate(frame[1], Z_AXIS) + frame[1])


@kernel
def carried(joint: Floats, point: Vector) -> Vector:
    """A point in a joint's frame, in the world."""
    return add(vector_at(joint, 0), rotate(quaternion_at(joint, _ORIENTATION), point))


@kernel
def way_between(start: Frame, goal: Frame) -> tuple[Vector, Vector]:
    """The shift in metres, and about the turn in radians."""
    turn = with_positive_w(multiply(goal[1], inverse(start[1])))
    return subtract(goal[0], start[0]), scale(turn[:3], 2.0)


@kernel
def sweep(fit: Fit, joints: Floats, carrier: int, point: Vector, direction: Vector) -> None:
    """Set the row to how far each joint moves a point along a direction, in m/rad."""
    fit.row[:] = 0
    for joint in range(carrier + 1):
        lever = subtract(point, vector_at(joints[joint], 0))
        fit.row[joint] = dot(cross(vector_at(joints[joint], _AXIS), lever), direction)


@kernel
def move_hand(
    fit: Fit, joints: Floats, hand: Vector, shift: Vector, turn: Vector, turn_weight: float
) -> None:
    """Add the six equations. `turn_weight` is the metres that count as much as a radian."""
    for direction in (X_AXIS, Y_AXIS, Z_AXIS):
        sweep(fit, joints, JOINTS - 1, hand, direction)
        equate(fit, dot(shift, direction), 1.0)
        for joint in range(JOINTS):
            fit.row[joint] = dot(vector_at(joints[joint], _AXIS), direction)
        equate(fit, dot(turn, direction), turn_weight)

"""Joint actions that move the hand towards a pose, and keep the arm off walls and joint limits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.cell import Box
from maxfollow_ros.arm.geometry import Z_AXIS, add, into_box, norm, rotate, scale, vector_at
from maxfollow_ros.arm.jacobian import (
    allocate_joints,
    carried,
    locate_joints,
    move_hand,
    sweep,
    way_between,
)
from maxfollow_ros.arm.kinematics import frame_at
from maxfollow_ros.arm.least_squares import Fit, bound, bound_joint, fastest, restart, shrink
from maxfollow_ros.arm.profile import JOINTS, ArmProfile
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

# A target is the hand's pose, then the metres of position error that count as much as a radian of
# orientation error, then the metres that the hand may rise.
_TURN_WEIGHT, _HEADROOM, TARGET_SIZE = 7, 8, 9

_GAIN = 20.0  # action for each radian of joint error; an action of 1 turns a joint at 0.16 rad/s
_DAMPING = 0.03  # m; keeps the step bounded near a singularity
_MAX_SHIFT, _MAX_TURN = 0.15, 0.4  # m, rad; so that neither error makes the other wait
_OVERDRIVE = 1.4  # asking for more than the busiest joint can give makes the others help it
_PASSES = 3  # over the inequalities, since enforcing one can break another
_WALL_MARGIN, _WALL_RANGE = 0.004, 0.08  # m to keep from a wall, and within which it matters
_JOINT_MARGIN = 0.03  # rad
_PALM = ((0.004, -0.028, 0.04), (0.004, 0.028, 0.04))  # two spheres in the hand's frame
_PALM_RADIUS = 0.035


class _Model(NamedTuple):
    chain: Floats
    ranges: Floats  # (7, 2)
    spheres: Floats  # (S, 5): index of the joint, position in its frame, radius
    walls: Floats  # (W, 2, 3)


class Steering:
    """Damped least squares on one arm's Jacobian, with inequalities for what is in the way."""

    def __init__(self, arm: ArmProfile, walls: Sequence[Box] = ()) -> None:
        flange, turn = frame_at(arm.hand.as_array(), 0)
        spheres = [(sphere.joint - 1, *sphere.position, sphere.radius) for sphere in arm.body]
        spheres += [(JOINTS - 1, *add(flange, rotate(turn, palm)), _PALM_RADIUS) for palm in _PALM]
        ranges = np.array([joint.range for joint in arm.joints])
        self._model = _Model(arm.chain, ranges, np.array(spheres), np.reshape(walls, (-1, 2, 3)))

    def __call__(self, observations: Floats, targets: Floats) -> Floats:
        """Joint actions (N, 7) within [-1, 1], towards targets (N, 9)."""
        actions, joints = np.empty((len(targets), JOINTS)), allocate_joints()
        _steer(self._model, observations, targets, joints, Fit.allocate(), actions)
        return actions


@kernel
def _steer(
    model: _Model, observations: Floats, targets: Floats, joints: Floats, fit: Fit, actions: Floats
) -> None:
    for index in range(len(observations)):
        seen, target = observations[index], targets[index]
        for joint in range(JOINTS):
            fit.row[joint] = _angle(seen, joint)
        locate_joints(model.chain, fit.row, joints)
        restart(fit, _DAMPING)
        _pursue(fit, joints, seen, target)
        shrink(fit, _OVERDRIVE)
        for _ in range(_PASSES):
            _avoid_walls(fit, joints, model)
            sweep(fit, joints, JOINTS - 1, vector_at(seen, at.HAND), Z_AXIS)
            bound(fit, _GAIN * target[_HEADROOM])
            _avoid_joint_limits(fit, model.ranges, seen)
            busiest = fastest(fit)
            bound_joint(fit, busiest, math.copysign(1, fit.action[busiest]), 1.0)
        shrink(fit, 1.0)
        for joint in range(JOINTS):
            actions[index, joint] = fit.action[joint]


@kernel
def _pursue(fit: Fit, joints: Floats, seen: Floats, target: Floats) -> None:
    hand = frame_at(seen, at.HAND)
    shift, turn = way_between(hand, frame_at(target, 0))
    shift = scale(shift, _GAIN / max(norm(shift) / _MAX_SHIFT, 1.0))
    turn = scale(turn, _GAIN / max(norm(turn) / _MAX_TURN, 1.0))
    move_hand(fit, joints, hand[0], shift, turn, target[_TURN_WEIGHT])


@kernel
def _avoid_walls(fit: Fit, joints: Floats, model: _Model) -> None:
    for sphere in model.spheres:
        joint = int(sphere[0])
        centre = carried(joints[joint], vector_at(sphere, 1))
        for wall in model.walls:
            towards = into_box((vector_at(wall[0], 0), vector_at(wall[1], 0)), centre)
            distance = norm(towards)
            room = distance - sphere[4] - _WALL_MARGIN
            if distance > 0 and room < _WALL_RANGE:
                sweep(fit, joints, joint, centre, scale(towards, 1 / distance))
                bound(fit, _GAIN * room)


@kernel
def _avoid_joint_limits(fit: Fit, ranges: Floats, seen: Floats) -> None:
    for joint in range(JOINTS):
        low, high = ranges[joint, 0], ranges[joint, 1]
        if high - low < math.tau:  # else a sine and a cosine cannot tell how near a limit is
            off_centre = (_angle(seen, joint) - (low + high) / 2 + math.pi) % math.tau - math.pi
            room = (high - low) / 2 - _JOINT_MARGIN - abs(off_centre)
            bound_joint(fit, joint, math.copysign(1, off_centre), _GAIN * room)


@kernel
def _angle(seen: Floats, joint: int) -> float:
    return math.atan2(seen[at.SINES + joint], seen[at.COSINES + joint])

"""Joint actions that move the hand towards a pose."""

import numpy as np

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.geometry import (
    cross,
    inverse,
    multiply,
    rotate,
    scale,
    store,
    subtract,
    with_positive_w,
)
from maxfollow_ros.arm.kinematics import frame_at, next_frame
from maxfollow_ros.arm.profile import JOINTS, ArmProfile
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

_GAIN = 20.0  # action for each radian of joint error; an action of 1 turns a joint at 0.16 rad/s
_TURN_WEIGHT = 0.15  # m of position error that count as much as a radian of orientation error
_DAMPING = 0.03  # m; keeps the step bounded near a singularity


class Steering:
    """Damped least squares on one arm's Jacobian."""

    def __init__(self, arm: ArmProfile) -> None:
        self._chain = arm.chain

    def __call__(self, observations: Floats, targets: Floats) -> Floats:
        """Joint actions (N, 7) within [-1, 1], towards hand poses (N, 7)."""
        angles = np.arctan2(
            observations[:, at.SINES : at.SPEEDS], observations[:, at.COSINES : at.SINES]
        )
        jacobians, errors = np.empty((len(angles), JOINTS, 6)), np.empty((len(angles), 6))
        _linearise(self._chain, angles, observations, targets, jacobians, errors)
        gram = jacobians.mT @ jacobians + _DAMPING**2 * np.eye(6)
        actions = _GAIN * (jacobians @ np.linalg.solve(gram, errors[..., None]))[..., 0]
        # Scaling, unlike clipping, keeps the hand's direction.
        return np.divide(actions, np.abs(actions).max(axis=1, keepdims=True, initial=1))


@kernel
def _linearise(
    chain: Floats,
    angles: Floats,
    observations: Floats,
    targets: Floats,
    jacobians: Floats,
    errors: Floats,
) -> None:
    for row in range(len(angles)):
        hand, goal = frame_at(observations[row], at.HAND), frame_at(targets[row], 0)
        turn = with_positive_w(multiply(goal[1], inverse(hand[1])))
        store(errors[row], 0, subtract(goal[0], hand[0]) + scale(turn[:3], 2 * _TURN_WEIGHT))
        frame = frame_at(chain[0], 0)
        for joint in range(JOINTS):
            frame = next_frame(frame, chain[joint + 1], angles[row, joint])
            axis = rotate(frame[1], (0.0, 0.0, 1.0))
            sweep = cross(axis, subtract(hand[0], frame[0]))
            store(jacobians[row, joint], 0, sweep + scale(axis, _TURN_WEIGHT))

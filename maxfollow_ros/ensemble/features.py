"""What the value networks are shown: the observation without sign jumps, and the time left."""

import math

import numpy as np

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.geometry import (
    Quaternion,
    Vector,
    norm,
    quaternion_at,
    rotate,
    scale,
    store,
    subtract,
    vector_at,
)
from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.task_spec import TaskSpec

_ARM_FEATURES = 65
# Typical sizes, which bring every feature to about 1.
_REACH, _CLOSE, _FINGER = 0.1, 0.03, 0.005  # m
_JOINT_SPEED, _FINGER_SPEED = 0.3, 0.05  # rad/s, m/s


def feature_count(task: TaskSpec) -> int:
    """The width of what `features` returns."""
    return (_ARM_FEATURES if task.cell else task.observation_size) + 1


def features(task: TaskSpec, observations: Floats, steps: Ints) -> Floats:
    """Observations (N, O) at steps (N,) to network inputs (N, F)."""
    out = np.empty((len(observations), feature_count(task)), np.float32)
    if task.cell:
        _arm_features(observations, out)
    else:
        out[:, :-1] = observations
    _time_left(steps, task.horizon, out)
    return out


def regions(task: TaskSpec, observations: Floats) -> Ints:
    """Number the observations so that like ones share a number. Without an arm, all are alike."""
    if not task.cell:
        return np.zeros(len(observations), int)
    item, hand = observations[:, at.OBJECT : at.OBJECT + 3], observations[:, at.HAND : at.HAND + 7]
    cells = np.c_[item / 0.04, (hand[:, :3] - item) / 0.08 + 0.5, np.abs(hand[:, 3:]) / 0.25]
    keys = np.floor(cells).astype(int) @ 61 ** np.arange(cells.shape[1])
    return np.unique(keys, return_inverse=True)[1]


@kernel
def _time_left(steps: Ints, horizon: int, out: Floats) -> None:
    if len(steps) != len(out):
        raise ValueError("each observation needs a step")
    for index in range(len(out)):
        out[index, -1] = 1 - steps[index] / horizon


@kernel
def _arm_features(observations: Floats, out: Floats) -> None:
    for index in range(len(observations)):
        seen, row = observations[index], out[index]
        item, hand = vector_at(seen, at.OBJECT), vector_at(seen, at.HAND)
        in_hand = vector_at(seen, at.OBJECT + at.IN_HAND_FRAME)
        to_goal = vector_at(seen, at.OBJECT_TO_GOAL)
        store(row, 0, _both_scales(in_hand) + _both_scales(subtract(item, hand)))
        store(row, 12, _both_scales(to_goal) + scale(hand, 1 / _REACH))
        store(row, 21, _two_axes(quaternion_at(seen, at.OBJECT + 3)))
        store(row, 27, _two_axes(quaternion_at(seen, at.OBJECT + at.IN_HAND_FRAME + 3)))
        store(row, 33, _two_axes(quaternion_at(seen, at.HAND + 3)))
        row[39] = math.tanh(norm(in_hand) / _REACH)
        for column in range(14):
            row[40 + column] = seen[at.COSINES + column]
        for joint in range(7):
            row[54 + joint] = math.tanh(seen[at.SPEEDS + joint] / _JOINT_SPEED)
        for finger in range(2):
            row[61 + finger] = seen[at.FINGERS + finger] / _FINGER
            row[63 + finger] = math.tanh(seen[at.FINGER_SPEEDS + finger] / _FINGER_SPEED)


@kernel
def _both_scales(offset: Vector) -> tuple[float, ...]:
    """An offset, and a close-up of it: a grasp is decided within millimetres."""
    x, y, z = scale(offset, 1 / _CLOSE)
    return scale(offset, 1 / _REACH) + (math.tanh(x), math.tanh(y), math.tanh(z))


@kernel
def _two_axes(orientation: Quaternion) -> tuple[float, ...]:
    """A rotation as where it takes y and z, which q and -q agree on."""
    return rotate(orientation, (0.0, 1.0, 0.0)) + rotate(orientation, (0.0, 0.0, 1.0))

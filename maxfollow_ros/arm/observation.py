"""CompoSuite's 77-number observation. The simulator and the controller both build it here."""

import math

import numpy as np

from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.geometry import (
    inverse,
    multiply,
    rotate,
    store,
    subtract,
    vector_at,
    with_positive_w,
)
from maxfollow_ros.arm.kinematics import Frame, frame_at, hand_pose
from maxfollow_ros.arm.profile import JOINTS, load_arm
from maxfollow_ros.arm.twin import Twin, imitate
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

# Where each group starts. Object, obstacle and goal take 14 numbers each: position and quaternion
# in the world, then in the hand's frame.
OBJECT, OBSTACLE, GOAL, OBJECT_TO_GOAL = 0, 14, 28, 42
COSINES, SINES, SPEEDS, HAND, FINGERS, FINGER_SPEEDS = 45, 52, 59, 66, 73, 75
IN_HAND_FRAME = 7
OBSERVATION_SIZE = 77

# A reading is 7 joint and 2 finger positions, the object's pose, then the 9 joint speeds.
READ_OBJECT, READ_SPEEDS, READING_SIZE = 9, 16, 25


class Observer:
    """Turns readings of one cell into observations.

    `chain` is that of an arm with another gripper. The joints shown are then its trained twin's.
    """

    def __init__(self, cell: Cell, chain: Floats | None = None) -> None:
        trained = load_arm(cell.arm).chain
        self._chain = trained if chain is None else chain
        self._twin = None if (self._chain == trained).all() else Twin.of(trained)
        self._goal = cell.goal.as_array()
        self._obstacle = cell.obstacle.as_array() if cell.obstacle else np.zeros(7)

    def __call__(self, readings: Floats) -> Floats:
        """Readings (N, 25 or more) to observations (N, 77)."""
        observations = np.empty((len(readings), OBSERVATION_SIZE), np.float32)
        _observe(self._chain, self._twin, self._obstacle, self._goal, readings, observations)
        return observations


@kernel
def _observe(
    chain: Floats, twin: Twin | None, obstacle: Floats, goal: Floats, readings: Floats, out: Floats
) -> None:
    for index in range(len(readings)):
        reading, row = readings[index], out[index]
        hand, angles = hand_pose(chain, reading), reading
        if twin is not None:
            imitate(twin, hand, reading)
            angles = twin.angles
        _store_pose(row, OBJECT, frame_at(reading, READ_OBJECT), hand)
        _store_pose(row, OBSTACLE, frame_at(obstacle, 0), hand)
        _store_pose(row, GOAL, frame_at(goal, 0), hand)
        store(row, OBJECT_TO_GOAL, subtract(vector_at(goal, 0), vector_at(reading, READ_OBJECT)))
        store(row, HAND, hand[0] + hand[1])
        for joint in range(JOINTS):
            row[COSINES + joint] = math.cos(angles[joint])
            row[SINES + joint] = math.sin(angles[joint])
            row[SPEEDS + joint] = reading[READ_SPEEDS + joint]
        for finger in range(2):
            row[FINGERS + finger] = reading[JOINTS + finger]
            row[FINGER_SPEEDS + finger] = reading[READ_SPEEDS + JOINTS + finger]


@kernel
def _store_pose(row: Floats, start: int, pose: Frame, hand: Frame) -> None:
    position, orientation = pose
    store(row, start, position + orientation)
    if orientation == (0.0, 0.0, 0.0, 0.0):  # an absent obstacle stands at the world's origin
        orientation = (0.0, 0.0, 0.0, 1.0)
    to_hand = inverse(hand[1])
    offset = rotate(to_hand, subtract(position, hand[0]))
    store(row, start + IN_HAND_FRAME, offset + with_positive_w(multiply(to_hand, orientation)))

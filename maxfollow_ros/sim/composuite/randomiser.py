"""What a randomised cell draws for each episode, and how that disturbs readings and actions.

It all lives at the end of the state's row, so a copy of a row has the same future anywhere.
"""

import math

import numpy as np

from maxfollow_ros.arm.cell_file import Randomisation
from maxfollow_ros.arm.geometry import multiply, norm, quaternion_at, scale, store
from maxfollow_ros.arm.observation import READ_OBJECT, READING_SIZE
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Bools, Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.sim.composuite.stepping import FRICTION, MASS
from maxfollow_ros.sim.composuite.tasks import CONTROL_PERIOD

# After the mass and the friction: the delay in steps, a counter that decides this step's noise,
# and the latest actions, newest first.
DELAY, NOISE_COUNTER, SENT = FRICTION + 1, FRICTION + 2, FRICTION + 3

_ACTION_SIZE = JOINTS + 1
_DRAWS = JOINTS + 6  # for one reading: the joints, then the object's position and orientation


class Randomiser:
    """Fills and reads the extra columns of one task's states."""

    def __init__(self, ranges: Randomisation, mass: float) -> None:
        self._masses, self._frictions = ranges.mass or (mass, mass), ranges.friction
        self._delays = np.divide(ranges.delay, CONTROL_PERIOD)
        self._remembered = math.ceil(self._delays[1])
        self._noises = (
            math.radians(ranges.joint_noise),
            float(ranges.position_noise),
            math.radians(ranges.orientation_noise),
        )
        self.state_size = SENT + _ACTION_SIZE * self._remembered

    def draw(self, state: Floats, rng: np.random.Generator) -> None:
        """Begin an episode in one state."""
        state[MASS], state[FRICTION] = rng.uniform(*self._masses), rng.uniform(*self._frictions)
        state[DELAY], state[NOISE_COUNTER] = rng.uniform(*self._delays), rng.integers(2**48)

    def readings(self, states: Floats) -> Floats:
        """What the sensors report: (N, 25)."""
        readings = states[:, :READING_SIZE].copy()
        _add_noise(readings, states[:, NOISE_COUNTER].astype(np.int64), *self._noises)
        return readings

    def delayed(self, states: Floats, actions: Floats) -> Floats:
        """The actions that reach the arm now. A delay between two whole steps blends them."""
        sent = self._sent(states, actions).reshape(len(states), self._remembered + 1, _ACTION_SIZE)
        weights = 1 - np.abs(np.arange(self._remembered + 1) - states[:, DELAY, None])
        arriving: Floats = (weights.clip(min=0)[..., None] * sent).sum(axis=1)
        return arriving

    def move_on(self, states: Floats, actions: Floats, stepped: Bools) -> None:
        """Remember the actions and renew the noise, in the states that took their step."""
        states[stepped, SENT:] = self._sent(states, actions)[stepped, :-_ACTION_SIZE]
        states[stepped, NOISE_COUNTER] += 1

    def _sent(self, states: Floats, actions: Floats) -> Floats:
        return np.hstack([actions.clip(-1, 1), states[:, SENT:]])


@kernel
def _add_noise(
    readings: Floats, counters: Ints, joint: float, position: float, orientation: float
) -> None:
    for index in range(len(readings)):
        reading, first = readings[index], counters[index] * _DRAWS
        for column in range(JOINTS):
            reading[column] += joint * _normal(first + column)
        for axis in range(3):
            reading[READ_OBJECT + axis] += position * _normal(first + JOINTS + axis)
        last = first + _DRAWS - 1
        half = scale((_normal(last - 2), _normal(last - 1), _normal(last)), orientation / 2)
        cosine = 1 / math.hypot(1, norm(half))
        turn = scale(half, cosine) + (cosine,)
        store(reading, READ_OBJECT + 3, multiply(turn, quaternion_at(reading, READ_OBJECT + 3)))


@kernel
def _normal(index: int) -> float:
    """The index-th of a fixed sequence of standard normals: SplitMix64, then Box and Muller."""
    bits = np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    high, low = float(bits >> np.uint64(32)), float(bits & np.uint64(0xFFFFFFFF))
    return math.sqrt(-2 * math.log((high + 1) / 2**32)) * math.cos(math.tau * low / 2**32)

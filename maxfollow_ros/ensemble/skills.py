"""Built-in constituents. Each moves the hand towards one pose, and none can finish a task."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.profile import load_arm
from maxfollow_ros.arm.steering import Steering
from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

_OPEN, _CLOSE = -1.0, 1.0
_DOWN = (np.cos(0.15), 0.0, np.sin(0.15), 0.0)
_CARRY_HEIGHT = 1.05


class Scene(NamedTuple):
    hand: Floats
    item: Floats
    goal: Floats
    gap: Floats


def _reach(scene: Scene) -> tuple[Floats, float]:
    target = scene.item + (0, 0, 0.005)
    target[:, 2] += np.minimum(np.linalg.norm((scene.item - scene.hand)[:, :2], axis=1), 0.06)
    return target, _OPEN


def _lift(scene: Scene) -> tuple[Floats, float]:
    target = scene.hand.copy()
    target[:, 2] = np.where(scene.gap < 0.006, _CARRY_HEIGHT, target[:, 2])
    return target, _CLOSE


def _carry(scene: Scene) -> tuple[Floats, float]:
    target = scene.goal.copy()
    target[:, 2] = _CARRY_HEIGHT
    return target, _CLOSE


def _lower(scene: Scene) -> tuple[Floats, float]:
    target = scene.hand.copy()
    target[:, 2] = scene.goal[:, 2] + 0.04
    return target, _CLOSE


def _release(scene: Scene) -> tuple[Floats, float]:
    return scene.hand.copy(), _OPEN


SKILLS: dict[str, Callable[[Scene], tuple[Floats, float]]] = {
    "reach": _reach,
    "lift": _lift,
    "carry": _carry,
    "lower": _lower,
    "release": _release,
}


class Skill:
    """A built-in skill on one task's arm."""

    def __init__(self, name: str, task: TaskSpec) -> None:
        if not task.cell:
            raise InputError(f"the skill '{name}' needs an arm, and {task.name} has none")
        self.name = name
        self._steer = Steering(load_arm(task.cell.arm))

    def __call__(self, observations: Floats) -> Floats:
        """The skill's action for each observation."""
        seen = observations.astype(np.float64)
        hand, item, goal = (seen[:, start : start + 3] for start in (at.HAND, at.OBJECT, at.GOAL))
        gap = (seen[:, at.FINGERS] - seen[:, at.FINGERS + 1]) / 2
        position, grip = SKILLS[self.name](Scene(hand, item, goal, gap))
        targets = np.c_[position, np.broadcast_to(_DOWN, (len(seen), 4))]
        return np.c_[self._steer(observations, targets), np.full(len(seen), grip)]

"""The max-following policy."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.cpu import CpuValues
from maxfollow_ros.ensemble.cuda import CudaValues
from maxfollow_ros.ensemble.features import features
from maxfollow_ros.ensemble.switching import NOBODY, SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.errors import InputError

_START = (0, NOBODY, NOBODY)


class Decision(NamedTuple):
    """One step's action (A,), the constituent that gave it, and the values behind that (K,)."""

    action: Floats
    choice: int
    values: Floats
    step: int  # of the episode, from 0
    leaf: int  # see `Constituents.resolve`


@dataclass(frozen=True)
class Ensemble:
    """Constituents, a value for each, and the rule that picks one."""

    constituents: Constituents
    networks: ValueNetworks
    rule: SwitchingRule

    def act(self, observation: ArrayLike, previous: Decision | None = None) -> Decision:
        """Take the step that follows `previous`, or without it the first of an episode."""
        task, seen = self.constituents.task, np.asarray(observation, np.float32).reshape(1, -1)
        if seen.size != task.observation_size:  # the kernels check no bounds
            raise InputError(
                f"{task.name} observes {task.observation_size} numbers, not {seen.size}"
            )
        before = (previous.step + 1, previous.choice, previous.leaf) if previous else _START
        steps, incumbents, leaves = np.array(before)[:, None]
        values = self.values_of_one(features(task, seen, steps))
        choices = self.rule.choose(values, steps, incumbents)
        leaves = self.constituents.resolve(seen, steps, choices, leaves)
        action = self.constituents.act(seen, leaves)[0]
        return Decision(action, int(choices[0]), values[0], before[0], int(leaves[0]))

    @functools.cached_property
    def values_of_one(self) -> CpuValues | CudaValues:
        """The networks as they are at the first call, made ready for one state at a time."""
        return (CudaValues if self.networks.unit.is_cuda else CpuValues)(self.networks)

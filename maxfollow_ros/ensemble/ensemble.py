"""The max-following policy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.switching import NOBODY, SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks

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

    def act(self, observation: Floats, previous: Decision | None = None) -> Decision:
        """Take the step that follows `previous`, or without it the first of an episode."""
        before = (previous.step + 1, previous.choice, previous.leaf) if previous else _START
        observations, (steps, incumbents, leaves) = observation[None], np.array(before)[:, None]
        values = self.networks.values(observations, steps)
        choices = self.rule.choose(values, steps, incumbents)
        leaves = self.constituents.resolve(observations, steps, choices, leaves)
        action = self.constituents.act(observations, leaves)[0]
        return Decision(action, int(choices[0]), values[0], before[0], int(leaves[0]))

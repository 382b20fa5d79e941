"""The max-following policy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.switching import NOBODY, SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks


class Decision(NamedTuple):
    """One step's action (A,), the constituent that gave it, and the values behind that (K,)."""

    action: Floats
    choice: int
    values: Floats


@dataclass(frozen=True)
class Ensemble:
    """Constituents, a value for each, and the rule that picks one."""

    constituents: Constituents
    networks: ValueNetworks
    rule: SwitchingRule

    def act(self, observation: Floats, step: int, incumbent: int = NOBODY) -> Decision:
        """Act at one step of an episode. `incumbent` is the choice of the step before."""
        observations, steps = observation[None], np.array([step])
        values = self.networks.values(observations, steps)
        choices = self.rule.choose(values, steps, np.array([incumbent]))
        return Decision(self.constituents.act(observations, choices)[0], int(choices[0]), values[0])

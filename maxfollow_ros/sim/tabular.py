"""A finite MDP behind the simulator interface, for checking the algorithms exactly."""

from collections.abc import Iterable

import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.sim.interface import Step
from maxfollow_ros.task_spec import TaskSpec


class TabularMdp:
    """A state, an observation and an action are each one number. S states, A actions.

    Args:
        transitions: The chance of each next state: (S, A, S).
        rewards: (S, A).
        start: The chance of each first state: (S,).
        horizon: Steps in an episode.
        rng: Draws the transitions.
    """

    capacity: int | None = None

    def __init__(
        self,
        transitions: Floats,
        rewards: Floats,
        start: Floats,
        horizon: int,
        rng: np.random.Generator,
    ) -> None:
        self.transitions, self.rewards, self.start, self._rng = transitions, rewards, start, rng
        self.spec = TaskSpec(
            name="tabular",
            observation_size=1,
            action_size=1,
            horizon=horizon,
            action_low=(0,),
            action_high=(rewards.shape[1] - 1,),
            discrete=True,
        )

    def reset(self, seeds: Iterable[int]) -> Floats:
        """A first state for each seed."""
        draws = np.array([np.random.default_rng(seed).random() for seed in seeds])
        return _pick(self.start, draws)

    def observe(self, states: Floats) -> Floats:
        """The states themselves."""
        return states.copy()

    def step(self, states: Floats, actions: Floats) -> Step:
        """Advance the states in place. An episode ends only at its horizon."""
        pairs = states[:, 0].astype(int), actions[:, 0].astype(int)
        states[:] = _pick(self.transitions[pairs], self._rng.random(len(states)))
        return Step(states.copy(), self.rewards[pairs], *np.zeros((3, len(states)), bool))


def _pick(chances: Floats, draws: Floats) -> Floats:
    """For each uniform draw (N,), the state whose share of [0, 1) it falls in: (N, 1)."""
    bounds = np.cumsum(chances, axis=-1)[..., :-1]
    return np.sum(draws[:, None] >= bounds, axis=1, keepdims=True, dtype=float)

"""Small MDPs with their constituents, and dynamic programming on them."""

from typing import NamedTuple

import numpy as np

from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.learn.evaluation import play, play_alone
from maxfollow_ros.learn.max_iteration import exact_rounds, max_iteration
from maxfollow_ros.learn.oracle import TableOracle
from maxfollow_ros.learn.rollouts import Rollouts, switching
from maxfollow_ros.sim.tabular import TabularMdp

H, EPSILON = 10, 0.1
RIGHT, LEFT, UP = range(3)

# The paper's figures, as (state, action): (next state, reward). Other actions stay put for nothing.
OBSERVATION_1 = {(0, RIGHT): (1, 1), (1, RIGHT): (2, 1), (1, LEFT): (0, 1), (2, LEFT): (1, 1)}
OBSERVATION_2 = {
    (0, RIGHT): (1, 0),
    (1, UP): (4, 0),
    (4, UP): (4, 1),
    (2, LEFT): (1, 0),
    (2, RIGHT): (3, EPSILON),
}
OBSERVATION_3 = {
    (0, RIGHT): (1, 0),
    (0, LEFT): (2, EPSILON),
    (2, RIGHT): (3, EPSILON),
    (3, LEFT): (3, 1),
}


class Problem(NamedTuple):
    mdp: TabularMdp
    actions: np.ndarray  # (K, S): what each constituent does in each state

    @property
    def rollouts(self):
        policies = {
            str(k): lambda seen, row=row: row[seen.astype(int)]
            for k, row in enumerate(self.actions)
        }
        return Rollouts(self.mdp, Constituents(self.mdp.spec, policies))

    def table(self):
        return TableOracle(self.mdp.spec.horizon, *self.actions.shape[::-1])

    def learn(self, oracle=None, episodes=1):
        oracle = oracle or self.table()
        rounds = exact_rounds(self.rollouts, episodes, np.random.default_rng(0))
        list(max_iteration(rounds, oracle, SwitchingRule(hold=1)))
        return oracle

    def earns(self, oracle):
        return play(self.rollouts, switching(oracle.values, SwitchingRule(hold=1)), [0]).returns[0]

    def earns_alone(self, k):
        return play_alone(self.rollouts, k, [0]).returns[0]

    def backup(self, next_values):
        """Following each constituent for a step, then earning `next_values` (S,): (S, K)."""
        states = np.arange(self.actions.shape[1])
        pairs = states, self.actions
        return (self.mdp.rewards[pairs] + self.mdp.transitions[pairs] @ next_values).T

    def true_values(self):
        """Each constituent's value: (H + 1, S, K)."""
        values = self.table().table
        for h, k in np.ndindex(len(values) - 1, len(self.actions)):
            values[-h - 2, :, k] = self.backup(values[-h - 1, :, k])[:, k]
        return values

    def worst_return(self, allowed):
        """The least return of any switcher that keeps to the allowed choices (H, S, K)."""
        values = np.zeros(self.actions.shape[1])
        for h in reversed(range(self.mdp.spec.horizon)):
            values = np.where(allowed[h], self.backup(values), np.inf).min(axis=1)
        return self.mdp.start @ values


def from_figure(edges, start, constituents):
    transitions, rewards = np.repeat(np.eye(5)[:, None], 3, axis=1), np.zeros((5, 3))
    for pair, (target, reward) in edges.items():
        transitions[pair], rewards[pair] = np.eye(5)[target], reward
    mdp = TabularMdp(transitions, rewards, np.eye(5)[start], H, np.random.default_rng(0))
    return Problem(mdp, np.repeat(np.array(constituents)[:, None], 5, axis=1))


def at_random(seed, states=5, actions=3, constituents=3, horizon=6):
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.full(states, 0.5), (states, actions))
    start = rng.dirichlet(np.ones(states))
    mdp = TabularMdp(transitions, rng.random((states, actions)), start, horizon, rng)
    return Problem(mdp, rng.integers(actions, size=(constituents, states)))

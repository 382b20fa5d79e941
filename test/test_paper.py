"""What Hussing et al. (2024) state, checked on the exact form of MaxIteration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mdps import (
    EPSILON,
    LEFT,
    OBSERVATION_1,
    OBSERVATION_2,
    OBSERVATION_3,
    RIGHT,
    UP,
    H,
    Problem,
    at_random,
    from_figure,
)

from maxfollow_ros.learn.oracle import TableOracle
from maxfollow_ros.sim.tabular import TabularMdp

seeds = st.integers(0, 2**31)


def within(values, beta):
    """The choices open to a beta-approximate max-following policy."""
    return values >= values.max(axis=-1, keepdims=True) - beta


@pytest.mark.parametrize("start", [0, 1, 2])
def test_observation_1_switching_wins_by_any_margin(start):
    problem = from_figure(OBSERVATION_1, start, [RIGHT, LEFT])
    assert max(problem.earns_alone(0), problem.earns_alone(1)) <= 2
    assert problem.earns(problem.learn()) == H
    assert problem.worst_return(within(problem.true_values(), 0.99)) == H


def test_observation_2_max_following_can_be_far_from_optimal():
    problem = from_figure(OBSERVATION_2, 2, [RIGHT, LEFT, UP])
    assert problem.earns(problem.learn()) == pytest.approx(EPSILON)


@pytest.mark.parametrize(
    ("order", "earned"),
    [([RIGHT, LEFT, UP], H - 2), ([LEFT, UP, RIGHT], 0), ([UP, RIGHT, LEFT], 0)],
)
def test_observation_2_the_tie_decides(order, earned):
    problem = from_figure(OBSERVATION_2, 0, order)
    oracle = problem.learn()
    assert not oracle.table[0, 0].any()
    assert problem.earns(oracle) == earned


def test_observation_3_a_small_error_costs_the_whole_return():
    problem = from_figure(OBSERVATION_3, 0, [RIGHT, LEFT])
    oracle = problem.learn()
    assert problem.earns(oracle) == pytest.approx(H - 2 + 2 * EPSILON)
    assert oracle.table[0, 0] == pytest.approx([0, EPSILON])
    oracle.table[0, 0] = EPSILON, 0
    assert problem.earns(oracle) == 0


class AffineOracle:
    def __init__(self):
        self.lines = np.zeros((H + 1, 2, 2))

    def fit(self, examples):
        for k in range(2):
            rows = examples.choices == k
            line = np.polyfit(examples.observations[rows, 0], examples.labels[rows], 1)
            self.lines[examples.steps[0], k] = line

    def values(self, observations, steps):
        return self.lines[steps, :, 0] * observations + self.lines[steps, :, 1]


def test_observation_4_the_switchers_value_leaves_the_constituents_class():
    s = np.linspace(0, 1, 11)
    stay = np.repeat(np.eye(11)[:, None], 2, axis=1)
    mdp = TabularMdp(stay, np.c_[1 - s, s], np.full(11, 1 / 11), H, np.random.default_rng(0))
    problem = Problem(mdp, np.repeat([[0], [1]], 11, axis=1))
    oracle = problem.learn(AffineOracle(), episodes=30)
    fitted = oracle.values(np.arange(11.0)[:, None], np.zeros(11, int))
    assert fitted == pytest.approx(H * np.c_[1 - s, s], abs=1e-9)
    for index, position in enumerate(s):
        mdp.start = np.eye(11)[index]
        assert problem.earns(oracle) == pytest.approx(H * max(position, 1 - position))


@given(seeds, st.sampled_from([0, 0.01, 0.1]))
def test_lemma_4_1_any_approximate_switcher_nearly_matches_the_best_constituent(seed, beta):
    problem = at_random(seed)
    values = problem.true_values()
    best_constituent = (problem.mdp.start @ values[0]).max()
    worst_switcher = problem.worst_return(within(values, beta))
    assert worst_switcher >= best_constituent - beta * problem.mdp.spec.horizon - 1e-9


@given(seeds)
def test_theorem_3_1_the_learned_policy_nearly_matches_the_worst_approximate_switcher(seed):
    problem = at_random(seed)
    beta = EPSILON / problem.mdp.spec.horizon
    learned = problem.learn(episodes=1500).table
    followed = learned.argmax(axis=-1, keepdims=True) == np.arange(len(problem.actions))
    benchmark = problem.worst_return(within(problem.true_values(), beta))
    assert problem.worst_return(followed) >= benchmark - EPSILON


def test_the_theorems_bound_is_not_one_that_a_single_constituent_meets():
    gains = []
    for problem in map(at_random, range(20)):
        values = problem.true_values()
        benchmark = problem.worst_return(within(values, EPSILON / problem.mdp.spec.horizon))
        gains.append(benchmark - (problem.mdp.start @ values[0]).max())
    assert np.median(gains) > EPSILON


@pytest.mark.parametrize(("horizon", "count"), [(1, 1), (4, 2), (7, 5)])
def test_there_is_one_regression_for_each_step_and_constituent(horizon, count):
    regressions = []

    class Counting(TableOracle):
        def fit(self, examples):
            regressions.extend(sorted(set(zip(examples.steps, examples.choices, strict=True))))
            super().fit(examples)

    at_random(0, constituents=count, horizon=horizon).learn(Counting(horizon, 5, count), episodes=8)
    assert regressions == list(np.ndindex(horizon, count))

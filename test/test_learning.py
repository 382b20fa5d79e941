import itertools

import numpy as np
import pytest
from mdps import LEFT, OBSERVATION_1, OBSERVATION_2, OBSERVATION_3, RIGHT, UP, H, from_figure

from maxfollow_ros.ensemble.switching import NOBODY, SwitchingRule
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn import training
from maxfollow_ros.learn.evaluation import Episodes, play_alone
from maxfollow_ros.learn.max_iteration import Round, branch, label, replay
from maxfollow_ros.learn.policy_iteration import policy_iteration
from maxfollow_ros.learn.returns import Objective
from maxfollow_ros.learn.rollouts import Rollouts, following
from maxfollow_ros.learn.selection import select
from maxfollow_ros.learn.training import Training
from maxfollow_ros.settings import TrainSettings


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    monkeypatch.setattr(training, "_UPDATES", 25)


def train(problem, report=lambda _: None, **settings):
    settings = TrainSettings(
        **{"task": "tabular", "out": "unused", "hold": 1, "steps": 2000} | settings
    )
    rollouts = Rollouts(problem.mdp, problem.rollouts.constituents, settings.hold)
    return Training(rollouts, rollouts, settings, report).run()[0]


def test_a_path_has_a_row_for_each_choice_and_ends_at_the_horizon():
    problem = from_figure(OBSERVATION_3, 3, [LEFT])
    rollouts = Rollouts(problem.mdp, problem.rollouts.constituents, hold=4)
    paths = rollouts.run(rollouts.reset([0]), following(np.array([0])))
    assert paths.steps.tolist() == [0, 4, 8, 10]
    assert paths.rewards.tolist() == [4, 4, 2, 0]
    assert paths.choices.tolist() == [0, 0, 0, NOBODY]
    assert paths.ended.tolist() == [False, False, False, True]


@pytest.mark.parametrize("lookahead", [3, H])
def test_labels_are_discounted_returns_whether_or_not_a_branch_is_cut_short(lookahead):
    rollouts = from_figure(OBSERVATION_3, 3, [LEFT]).rollouts
    this = Round(rollouts, [0], np.zeros((1, 1), int), lookahead, labelled=2)
    examples = label(this, branch(this, following(np.array([0]))), Objective(discount=0.5))
    assert examples.labels == pytest.approx([2 - 0.5**9, 2 - 0.5**8])


def test_replaying_from_the_seed_gives_the_examples_that_a_snapshot_gives():
    rollouts = from_figure(OBSERVATION_1, 0, [RIGHT, LEFT]).rollouts
    this = Round(rollouts, [0, 1], np.array([[0, 3], [2, 7]]), lookahead=4, labelled=2)
    restored, replayed = (
        label(this, way(this, lambda now: now.steps // 2 % 2), Objective(0.9))
        for way in (branch, replay)
    )
    assert len(restored.labels) == 4 * 2 * 2 and np.ptp(restored.labels) > 0
    assert all(map(np.array_equal, restored, replayed))


def test_an_unstable_episode_is_counted_and_is_in_no_score():
    problem = from_figure(OBSERVATION_3, 3, [LEFT])
    step = problem.mdp.step

    def first_of_three_breaks(states, actions):
        result = step(states, actions)
        if len(states) == 3:
            result.rewards[0], result.unstable[0] = 1e9, True
        return result

    problem.mdp.step, rollouts = first_of_three_breaks, problem.rollouts
    score = play_alone(rollouts, 0, range(3)).score
    assert (score.mean_return, score.episodes, score.unstable) == (H, 2, 1)
    assert rollouts.unstable_paths == 1


def test_policy_iteration_reaches_the_optimum_that_max_following_misses():
    problem = from_figure(OBSERVATION_2, 2, [RIGHT, LEFT, UP])
    oracle, rollouts = problem.learn(), problem.rollouts
    experience = rollouts.run(rollouts.reset(range(3)), following(np.arange(3)))
    rounds = itertools.repeat((rollouts, 1000), 30)
    list(
        policy_iteration(
            rounds, oracle, SwitchingRule(hold=1), [experience], np.random.default_rng(0)
        )
    )
    assert problem.earns(oracle) == H - 2


@pytest.mark.parametrize("algorithm", ["max-iteration", "policy-iteration"])
def test_networks_learn_to_switch(algorithm):
    bundle = train(from_figure(OBSERVATION_1, 0, [RIGHT, LEFT]), algorithm=algorithm)
    assert bundle.training.validation.ensemble.mean_return == H
    assert bundle.ensemble.rule.only is None


@pytest.mark.parametrize("algorithm", ["max-iteration", "policy-iteration"])
@pytest.mark.parametrize(("steps", "hold"), [(70, 1), (333, 3), (901, 7), (500, 50)])
def test_steps_bounds_every_simulator_step(algorithm, steps, hold):
    problem, spent = from_figure(OBSERVATION_1, 0, [RIGHT, LEFT]), []
    step = problem.mdp.step
    problem.mdp.step = lambda states, actions: (spent.append(len(states)), step(states, actions))[1]
    bundle = train(problem, algorithm=algorithm, steps=steps, hold=hold)
    assert 0 < sum(spent) == bundle.training.steps_spent <= steps


def test_many_constituents_still_get_their_rounds():
    bundle = train(
        from_figure(OBSERVATION_1, 0, [RIGHT, LEFT] * 10), algorithm="max-iteration", steps=900
    )
    assert bundle.training.steps_spent > 800


def test_too_small_a_budget_is_refused():
    with pytest.raises(InputError, match="at least 70"):
        train(from_figure(OBSERVATION_1, 0, [RIGHT, LEFT]), steps=69)


def test_a_seed_repeats_a_run():
    def weights(seed):
        bundle = train(from_figure(OBSERVATION_1, 0, [RIGHT, LEFT]), steps=400, seed=seed)
        return bundle.ensemble.networks.baseline.weight.tolist()

    assert weights(1) == weights(1) != weights(2)


def test_the_best_constituent_is_kept_when_switching_does_not_beat_it():
    bundle = train(from_figure(OBSERVATION_3, 3, [RIGHT, LEFT]), steps=400)
    assert bundle.ensemble.rule.only == 1
    assert bundle.ensemble.act(np.array([3.0])).choice == 1


def episodes(returns, succeeding=0):
    return Episodes(np.array(returns, float), np.arange(len(returns)) < succeeding, None)


def test_more_return_does_not_make_up_for_less_success():
    hovers, ends, alone = episodes([400] * 9, 5), episodes([200] * 9, 6), episodes([100] * 9, 6)
    assert select([hovers], {3: alone}) == (False, 3)
    assert select([hovers, ends], {3: alone}) == (True, 1)


def test_a_lead_in_return_counts_only_if_it_is_clear_seed_by_seed():
    alone = {0: episodes([-900, -100, -500, -300])}
    assert select([episodes([-100, -900, -300, -400])], alone) == (False, 0)
    assert select([episodes([-890, -91, -489, -290])], alone) == (True, 0)

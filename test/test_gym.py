import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete

import maxfollow_ros
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn import training
from maxfollow_ros.learn.checkpoint import Checkpoint
from maxfollow_ros.sim.gym import GymTask

STEPS_TAKEN = []


class Corridor(gymnasium.Env):
    """Walk to the far end, and back for a reward. It cannot be copied, and takes 32-bit seeds."""

    def __init__(self, scale=1.0, broken=None, actions=None):
        self.observation_space = Dict(place=Box(0, 4 * scale), turned=Discrete(2))
        self.action_space = actions or Discrete(3, start=-1)
        self._scale, self._broken = scale, broken

    def __deepcopy__(self, memo):
        raise TypeError("no snapshots")

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self._place, self._turned = np.random.RandomState(seed).randint(3), False
        return self._observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        STEPS_TAKEN.append(1)
        self._place = min(max(self._place + action, 0), 4)
        arrived = self._place == 4 and not self._turned
        self._turned |= arrived
        home = bool(self._turned and self._place == 0)
        if self._broken == "raises" and arrived:
            raise KeyError("the door")
        reward = self._scale * (arrived + 2 * home - 0.1)
        if self._broken == "nan" and arrived:
            reward = np.nan
        return self._observe(), reward, home, False, {"is_success": home}

    def _observe(self):
        return {"place": np.float32([self._place * self._scale]), "turned": int(self._turned)}


def corridor(**options):
    name = f"Corridor{len(gymnasium.registry)}-v0"
    gymnasium.register(
        name, Corridor, max_episode_steps=20, kwargs=options, disable_env_checker=True
    )
    return f"gym:{name}"


def back(observation):
    return -1


def forth(observation):
    return 1


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    monkeypatch.setattr(training, "_UPDATES", 20)


def train(task, out, **settings):
    given = {"steps": 4000, "hold": 1, "discount": 0.9, "success_bonus": 0, "report": False}
    return maxfollow_ros.train(task, [back, forth], out=out, **given | settings)


@pytest.mark.parametrize(
    ("algorithm", "scale"),
    [("policy-iteration", 1e-4), ("policy-iteration", 1e5), ("max-iteration", 1)],
)
def test_switching_is_learned_without_snapshots_at_any_scale(algorithm, scale, tmp_path):
    STEPS_TAKEN.clear()
    reports = []
    train(corridor(scale=scale), tmp_path, algorithm=algorithm, on_progress=reports.append)
    assert 2000 < len(STEPS_TAKEN) == reports[-1].steps_spent <= 4000
    scores = maxfollow_ros.evaluate(tmp_path, episodes=40, allow_imports=True)
    assert scores.ensemble.success == 1 and scores.ensemble.mean_return > 2 * scale
    assert [score.success for score in scores.constituents.values()] == [0, 0]


def torque(observation):
    return [-3 * observation[2]]  # past the limit of 2


def test_scores_are_those_of_a_plain_gymnasium_loop(tmp_path):
    ensemble = maxfollow_ros.train(
        "gym:Pendulum-v1", [torque, forth], out=tmp_path, steps=1000, horizon=30, report=False
    )
    env, returns = gymnasium.make("Pendulum-v1", max_episode_steps=30), []
    for seed in range(5, 45):  # more than run side by side
        (observation, _), decision, earned = env.reset(seed=seed), None, 0
        for _ in range(30):
            decision = ensemble.act(observation, decision)
            assert env.action_space.contains(decision.action)
            observation, reward, *_ = env.step(decision.action)
            earned += reward
        returns.append(earned)
    scores = maxfollow_ros.evaluate(tmp_path, episodes=40, seed=5, allow_imports=True)
    assert scores.ensemble.mean_return == pytest.approx(np.mean(returns))


def test_training_never_sees_a_seed_that_evaluation_can_use():
    seeds = GymTask("gym:CartPole-v1").reset([0, 2**31 + 10**6, 2**32, 2**63 - 1])[:, 0]
    assert seeds[:2].tolist() == [0, 2**31 + 10**6]
    assert (seeds[1] < seeds[2:]).all() and (seeds < 2**32).all()


def test_episodes_with_nan_are_left_out(tmp_path):
    ensemble = train(corridor(broken="nan"), tmp_path, steps=1000)
    assert read_manifest(tmp_path).training.unstable_paths > 0
    assert all(weights.isfinite().all() for weights in ensemble.networks.state_dict().values())


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("gym:Pendulm-v1", "Did you mean: `Pendulum`"),
        ("gym:nowhere:Env-v0", "No module named 'nowhere'"),
        (corridor(actions=MultiDiscrete([2, 2])), "has MultiDiscrete actions"),
        (corridor(broken="raises"), "raised KeyError: 'the door'"),
    ],
)
def test_a_task_that_cannot_be_used_is_named(task, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as caught:
        train(task, tmp_path / "new")
    assert task in str(caught.value) and not any(tmp_path.iterdir())


def test_a_bundle_imports_the_module_of_its_task_only_when_allowed(tmp_path, checkpoint):
    policy, _ = checkpoint(inputs=3, outputs=1)
    task = "gym:gymnasium.envs:Pendulum-v1"
    maxfollow_ros.train(task, [policy], out=tmp_path, steps=60, horizon=10, report=False)
    with pytest.raises(InputError, match="allow-imports"):
        maxfollow_ros.evaluate(tmp_path)
    assert maxfollow_ros.evaluate(tmp_path, episodes=2, allow_imports=True).ensemble.episodes == 2


def test_episodes_far_shorter_than_the_horizon_take_few_rounds(tmp_path, monkeypatch):
    rounds = []
    monkeypatch.setattr(training, "_UPDATES", 1)
    monkeypatch.setattr(Checkpoint, "save", lambda _, saved: rounds.append(saved.standing.rounds))
    maxfollow_ros.train("gym:Blackjack-v1", forth, out=tmp_path, steps=20_000, report=False)
    assert max(rounds) <= 150

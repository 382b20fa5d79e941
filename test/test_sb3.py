"""Stable-Baselines3 archives, against the library itself.

MAXFOLLOW_SB3_AGENTS names a folder of `<environment>/<algorithm>/model.zip` to check as well.
"""

import os
import pickle
import sys
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import TransformObservation
from policy_tools import (
    EXPORTERS,
    Trap,
    act,
    actions_of,
    discrete_task,
    make_task,
    observations,
    through_a_bundle,
)
from sb3_contrib import TQC, TRPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.errors import InputError

AGENTS = os.environ.get("MAXFOLLOW_SB3_AGENTS")
LOPSIDED = gymnasium.spaces.Box(np.float32([-0.5, 1]), np.float32([2, 3]))
SYMMETRIC = gymnasium.spaces.Box(-1, 1, (2,))
CHOICES = gymnasium.spaces.Discrete(3)
TASK = make_task(bound=9)


class Noise(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (5,))

    def __init__(self, actions=LOPSIDED):
        self.action_space = actions

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.normal(0.3, 0.5, 5).astype(np.float32), {}

    def step(self, action):
        return self.reset()[0], 0.0, False, False, {}


def normalised(actions=LOPSIDED, **options):
    env = VecNormalize(DummyVecEnv([lambda: Noise(actions)]), clip_obs=3, **options)
    env.obs_rms and env.obs_rms.update(observations() / 2 + 0.3)
    return env


def save(model, path):
    with torch.no_grad():  # a new actor's outputs are all near zero, where clipping cannot show
        for parameter in model.policy.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
    model.save(path)
    return path


@pytest.mark.parametrize(
    ("algorithm", "actions", "use_sde", "options"),
    [
        (PPO, LOPSIDED, False, {}),
        (PPO, LOPSIDED, False, {"net_arch": []}),
        (PPO, LOPSIDED, True, {"squash_output": True, "activation_fn": torch.nn.ELU}),
        (PPO, CHOICES, False, {"activation_fn": torch.nn.SiLU}),
        (A2C, LOPSIDED, True, {"activation_fn": torch.nn.LeakyReLU}),
        (TRPO, LOPSIDED, False, {"activation_fn": torch.nn.Sigmoid}),
        (SAC, LOPSIDED, False, {"net_arch": [32, 32]}),
        (SAC, LOPSIDED, True, {"net_arch": [32], "clip_mean": 0.7}),
        (TQC, LOPSIDED, False, {"net_arch": [32]}),
        (TD3, LOPSIDED, None, {"net_arch": [40, 30]}),
        (DQN, CHOICES, None, {}),
    ],
)
def test_an_agent_acts_as_in_its_library(tmp_path, algorithm, actions, use_sde, options):
    env, sde = normalised(actions), {"use_sde": True} if use_sde else {}
    model = algorithm("MlpPolicy", env, policy_kwargs=options, seed=0, device="cpu", **sde)
    path = save(model, tmp_path / "mon modèle.zip")
    env.save(tmp_path / "vecnormalize.pkl")
    expected = model.predict(env.normalize_obs(observations()), deterministic=True)[0]
    constituents = load_constituents(discrete_task() if actions is CHOICES else TASK, [path])
    ours = act(constituents, observations())
    assert len(np.unique(expected)) > 1
    assert ours == pytest.approx(expected.reshape(100, -1), abs=1e-5)
    assert (act(through_a_bundle(constituents, tmp_path / "out"), observations()) == ours).all()


class Deterministic(torch.nn.Module):
    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, seen):
        return self.policy(seen, deterministic=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("how", ["trace", "export", "onnx"])
@pytest.mark.parametrize(
    ("algorithm", "actions"), [(PPO, SYMMETRIC), (PPO, CHOICES), (SAC, SYMMETRIC)]
)
def test_an_exported_agent_acts_as_in_its_library(tmp_path, monkeypatch, how, algorithm, actions):
    # torch.export cannot follow the checks that distributions make of their arguments.
    monkeypatch.setattr(torch.distributions.Distribution, "_validate_args", False)
    model = algorithm("MlpPolicy", Noise(actions), seed=0, device="cpu")
    save(model, tmp_path / "model.zip")
    EXPORTERS[how](Deterministic(model.policy).eval(), (torch.zeros(1, 5),), str(tmp_path / "p"))
    expected = model.predict(observations(), deterministic=True)[0].reshape(100, -1)
    task = discrete_task() if actions is CHOICES else make_task()
    assert actions_of(tmp_path / "p", task) == pytest.approx(expected, abs=1e-5)


def trained(env):
    return A2C("MlpPolicy", env, seed=0, device="cpu").learn(5)


@pytest.mark.parametrize(
    ("archive", "statistics"),
    [
        ("a.zip", "a_vecnormalize.pkl"),
        ("a.zip", "a/vecnormalize.pkl"),
        ("run_500_steps.zip", "run_vecnormalize_500_steps.pkl"),
    ],
)
def test_statistics_are_required_and_found_where_tools_put_them(tmp_path, archive, statistics):
    model = trained(env := normalised())
    path = save(model, tmp_path / archive)
    with pytest.raises(InputError, match=r"statistics are missing.*vecnormalize\.pkl"):
        actions_of(path, TASK)
    (tmp_path / statistics).parent.mkdir(exist_ok=True)
    env.save(tmp_path / statistics)
    expected = model.predict(env.normalize_obs(observations()), deterministic=True)[0]
    assert actions_of(path, TASK) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("bound", "dtype"), [(np.inf, np.float64), (0.1, np.float32)], ids=["as MuJoCo's", "bounded"]
)
def test_an_off_policy_agent_needs_statistics_only_if_it_shows_that_it_had_them(
    tmp_path, bound, dtype
):
    space = gymnasium.spaces.Box(-bound, bound, (5,), dtype)
    env = TransformObservation(Noise(), lambda seen: (seen / 30).astype(dtype), space)
    for name, given in [("plain", env), ("scaled", VecNormalize(DummyVecEnv([lambda: env])))]:
        SAC("MlpPolicy", given, buffer_size=9, seed=0, device="cpu").learn(5).save(tmp_path / name)
    assert len(load_constituents(TASK, [tmp_path / "plain.zip"])) == 1
    with pytest.raises(InputError, match="statistics are missing"):
        load_constituents(TASK, [tmp_path / "scaled.zip"])


def test_another_agents_statistics_are_not_applied(tmp_path):
    path = save(model := trained(Noise()), tmp_path / "plain.zip")
    normalised().save(tmp_path / "vecnormalize.pkl")
    expected = model.predict(observations(), deterministic=True)[0]
    assert actions_of(path, TASK) == pytest.approx(expected, abs=1e-5)


def test_statistics_run_no_code(tmp_path):
    path = save(trained(normalised()), tmp_path / "model.zip")
    (tmp_path / "vecnormalize.pkl").write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    with pytest.raises(InputError, match="not saved by VecNormalize"):
        actions_of(path, TASK)
    assert not (tmp_path / "ran").exists()


class Doubling(FlattenExtractor):
    def forward(self, seen):
        return 2 * seen


class Contrary(PPO.policy_aliases["MlpPolicy"]):
    def _predict(self, seen, deterministic):
        return -super()._predict(seen, deterministic)


@pytest.mark.parametrize(
    ("algorithm", "policy", "actions", "options", "cause"),
    [
        (PPO, "MlpPolicy", LOPSIDED, {"activation_fn": torch.nn.Mish}, "activation.*Mish"),
        (PPO, "MlpPolicy", LOPSIDED, {"features_extractor_class": Doubling}, "Doubling"),
        (PPO, Contrary, LOPSIDED, {}, "policy class.*test_sb3"),
        (RecurrentPPO, "MlpLstmPolicy", LOPSIDED, {"lstm_hidden_size": 4}, "Recurrent"),
        (PPO, "MlpPolicy", gymnasium.spaces.Discrete(2), {}, "action space is Discrete"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(tmp_path, algorithm, policy, actions, options, cause):
    path = save(algorithm(policy, Noise(actions), policy_kwargs=options), tmp_path / "model.zip")
    with pytest.raises(InputError, match=cause):
        actions_of(path, TASK)


def test_weights_without_their_configuration_are_refused_at_the_start(tmp_path):
    with zipfile.ZipFile(save(trained(Noise()), tmp_path / "model.zip")) as whole:
        weights = whole.extract("policy.pth", tmp_path)
    with zipfile.ZipFile(tmp_path / "part.zip", "w") as part:
        part.write(weights, "policy.pth")
    with pytest.raises(InputError, match="configuration and its observation scaler are missing"):
        load_constituents(TASK, [weights])
    with pytest.raises(InputError, match="has no 'data'"):
        load_constituents(TASK, [tmp_path / "part.zip"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "path",
    sorted(Path(AGENTS).glob("*/*/model.zip")) if AGENTS else [],
    ids=lambda path: "-".join(path.parts[-3:-1]),
)
def test_a_published_agent_acts_as_in_its_library(path, monkeypatch):
    for module in ("", ".spaces", ".spaces.box", ".spaces.discrete"):  # as old pickles name them
        monkeypatch.setitem(sys.modules, f"gym{module}", sys.modules[f"gymnasium{module}"])
    env = gymnasium.make(path.parts[-3].replace("Hopper-v3", "Hopper-v5"))
    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}
    unused = {"learning_rate": 0.0, "lr_schedule": None, "clip_range": 0.0}
    algorithm = {"a2c": A2C, "ppo": PPO, "trpo": TRPO}[path.parent.name]
    model = algorithm.load(path, device="cpu", custom_objects=spaces | unused)
    statistics = path.with_name("vecnormalize.pkl")
    normalise = (
        pickle.loads(statistics.read_bytes()).normalize_obs if statistics.exists() else np.array
    )

    seen, expected = [0 * env.reset(seed=0)[0]], []
    for _ in range(100):
        expected.append(model.predict(normalise(seen[-1]), deterministic=True)[0])
        seen.append(env.step(expected[-1])[0].astype(np.float32))
    size, actions = len(seen[0]), env.action_space
    task = make_task(size, *actions.shape, bound=9) if actions.shape else discrete_task(size)
    ours = actions_of(path, task, np.array(seen[:-1]))
    assert ours == pytest.approx(np.reshape(expected, (100, -1)), abs=1e-5)

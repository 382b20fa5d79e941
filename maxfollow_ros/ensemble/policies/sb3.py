"""Stable-Baselines3 archives, as the network behind `predict(deterministic=True)`."""

import base64
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.network import Layer, Network, affine, clip, linear, sequential
from maxfollow_ros.ensemble.policies.policy import describe_actions
from maxfollow_ros.ensemble.policies.reading import (
    as_arrays,
    load_weights,
    numbers,
    read_file,
    unpickle,
)
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

_ACTIVATIONS = {
    f"<class 'torch.nn.modules.activation.{name}'>": kind
    for name, kind in [
        ("Tanh", "tanh"),
        ("ReLU", "relu"),
        ("LeakyReLU", "leaky_relu"),
        ("ELU", "elu"),
        ("SiLU", "silu"),
        ("Sigmoid", "sigmoid"),
    ]
}
_EXPORT = "Export the agent as ONNX, torch.export or TorchScript"


class _Agent(NamedTuple):
    """An archive's settings and weights."""

    data: dict[str, Any]
    state: dict[str, Floats]

    def option(self, name: str, default: Any = None) -> Any:
        """One of the `policy_kwargs`. A class is there as its `repr`."""
        return self.data["policy_kwargs"].get(name, default)

    def pickled(self, name: str) -> Any:
        return unpickle(base64.b64decode(self.data[name][":serialized:"]))

    def hidden(self, prefix: str, default_activation: str) -> list[Layer]:
        chosen = self.option("activation_fn")
        if chosen and chosen not in _ACTIVATIONS:
            raise InputError(f"its activation, {chosen}, is not supported. {_EXPORT}")
        return sequential(self.state, prefix, _ACTIVATIONS.get(chosen, default_activation))

    def head(self, prefix: str) -> Layer:
        return linear(self.state[f"{prefix}weight"], self.state[f"{prefix}bias"])

    def bounded(self, squashed: bool) -> list[Layer]:
        """From the network's output to the action space. Logits stay as they are."""
        space = self.pickled("action_space")
        if space.origin.endswith(".Discrete"):
            return []
        low, high = numbers(space.state["low"]), numbers(space.state["high"])
        return [affine((high - low) / 2, (high + low) / 2) if squashed else clip(low, high)]


def read_archive(members: dict[str, bytes], path: Path, task: TaskSpec) -> Network:
    """The actor in an archive, behind the normalisation that was saved beside it."""
    if missing := {"data", "policy.pth"} - set(members):
        raise InputError(
            f"the archive has no '{min(missing)}': "
            "its configuration ('data') and its weights ('policy.pth') are both needed"
        )
    agent = _Agent(json.loads(members["data"]), as_arrays(load_weights(members["policy.pth"])))
    actor = _find_actor(agent)
    _check_spaces(agent, task)
    return Network([*_normalisation(agent, path), *actor(agent)])


def _actor_critic(agent: _Agent) -> list[Layer]:
    squashed = agent.option("squash_output", False)
    return [
        *agent.hidden("mlp_extractor.shared_net.", "tanh"),
        *agent.hidden("mlp_extractor.policy_net.", "tanh"),
        agent.head("action_net."),
        *([Layer("tanh")] if squashed and agent.data["use_sde"] else []),
        *agent.bounded(squashed),
    ]


def _soft_actor(agent: _Agent) -> list[Layer]:
    if "actor.mu.0.weight" in agent.state:  # with gSDE, the mean is clipped
        limit = agent.option("clip_mean", 2.0)
        mean = [agent.head("actor.mu.0."), clip(-limit, limit)]
    else:
        mean = [agent.head("actor.mu.")]
    return [*agent.hidden("actor.latent_pi.", "relu"), *mean, Layer("tanh"), *agent.bounded(True)]


def _deterministic_actor(agent: _Agent) -> list[Layer]:
    return [*agent.hidden("actor.mu.", "relu")[:-1], Layer("tanh"), *agent.bounded(True)]


def _q_network(agent: _Agent) -> list[Layer]:
    return agent.hidden("q_net.q_net.", "relu")[:-1]


_ACTORS = {
    "stable_baselines3.common.policies.ActorCriticPolicy": _actor_critic,  # PPO, A2C, TRPO
    "stable_baselines3.sac.policies.SACPolicy": _soft_actor,
    "sb3_contrib.tqc.policies.TQCPolicy": _soft_actor,
    "stable_baselines3.td3.policies.TD3Policy": _deterministic_actor,  # and DDPG
    "stable_baselines3.dqn.policies.DQNPolicy": _q_network,
}


def _find_actor(agent: _Agent) -> Callable[[_Agent], list[Layer]]:
    # A class defined in a script is pickled whole, and has no name to look up.
    module = agent.data["policy_class"].get("__module__", "")
    is_standard = module.startswith(("stable_baselines3.", "sb3_contrib."))
    name = agent.pickled("policy_class").origin if is_standard else f"defined in {module}"
    if name not in _ACTORS:
        raise InputError(
            f"its policy class ({name}) is not supported: only the MlpPolicy of "
            "PPO, A2C, TRPO, SAC, TQC, TD3, DDPG and DQN is"
        )
    extractor = agent.option("features_extractor_class")
    if extractor not in (None, "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"):
        raise InputError(f"its features extractor, {extractor}, is not supported. {_EXPORT}")
    return _ACTORS[name]


def _check_spaces(agent: _Agent, task: TaskSpec) -> None:
    actions = agent.pickled("action_space").origin.rpartition(".")[2]
    if actions != ("Discrete" if task.discrete else "Box"):
        raise InputError(
            f"its action space is {actions}, but {task.name} has {describe_actions(task)}"
        )
    seen = agent.data["observation_space"]
    if seen.get("dtype") == "uint8" and len(seen.get("_shape") or seen["shape"]) == 3:
        raise InputError("it observes images, and only vectors are supported")


def _normalisation(agent: _Agent, path: Path) -> list[Layer]:
    """What `VecNormalize` did to observations."""
    used = _used_statistics(agent)
    if used is False:
        return []  # so any statistics in the folder are another agent's
    if found := next(filter(Path.is_file, _places_for_statistics(path)), None):
        return _read_statistics(found)
    if used:
        raise InputError(
            "it was trained under VecNormalize, and the statistics are missing: "
            f"put them beside it as vecnormalize.pkl or {path.stem}_vecnormalize.pkl"
        )
    return []


def _used_statistics(agent: _Agent) -> bool | None:
    """Whether training ran under `VecNormalize`, or None where the archive does not show it."""
    last = ("_last_original_obs", "_last_obs")
    has_raw, has_seen = (agent.data.get(name) is not None for name in last)
    if not has_raw:
        return False if has_seen else None
    if "buffer_size" not in agent.data:
        return True
    if not has_seen:
        return None
    # With a replay buffer the raw one is always kept, and without statistics it is a step older. So
    # the two differ either way, but only normalising changes the type or leaves the bounds.
    raw, seen = (numbers(agent.pickled(name)) for name in last)
    strays = _is_in_bounds(agent, raw) and not _is_in_bounds(agent, seen)
    return True if raw.dtype != seen.dtype or strays else None


def _is_in_bounds(agent: _Agent, observations: Floats) -> bool:
    space = agent.pickled("observation_space")
    if not space.origin.endswith(".Box"):
        return True
    low, high = numbers(space.state["low"]), numbers(space.state["high"])
    rows = observations.reshape(-1, len(low))  # one for each environment
    return bool(((low <= rows) & (rows <= high)).all())


def _places_for_statistics(path: Path) -> list[Path]:
    names = (
        re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1", path.stem, count=1),  # CheckpointCallback's
        f"{path.stem}/vecnormalize",  # RL Zoo's
        "vecnormalize",
        "vec_normalize",
    )
    return [path.parent / f"{name}.pkl" for name in names]


def _read_statistics(path: Path) -> list[Layer]:
    contents = read_file(path)
    try:
        saved = unpickle(contents).state
        if not saved["norm_obs"]:
            return []
        mean, variance = (numbers(saved["obs_rms"].state[name]) for name in ("mean", "var"))
        deviation, limit = np.sqrt(variance + numbers(saved["epsilon"])), numbers(saved["clip_obs"])
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"{path} is damaged, or was not saved by VecNormalize") from error
    return [affine(1 / deviation, -mean / deviation), clip(-limit, limit)]

"""Any Gymnasium environment behind the simulator interface."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim, flatten

from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.settings import FIRST_TRAINING_SEED
from maxfollow_ros.sim.interface import Step
from maxfollow_ros.task_spec import TaskSpec

PREFIX = "gym:"
MAX_OBSERVATION_SIZE = 4096

_DEFAULT_HORIZON = 1000  # for an environment that states no limit
_SLOT = 1  # a state is a seed, then the number of the environment that runs it


class GymTask:
    """Holds its episodes in live environments, as few of those can be copied or restored.

    Args:
        name: `gym:<id>`.
        horizon: Steps in an episode; 0 for the environment's own limit.
    """

    capacity: int | None = 32

    def __init__(self, name: str, horizon: int = 0) -> None:
        self._name, self._horizon = name, horizon
        self._envs = [first := make_env(name, horizon)]
        self._observations, self._actions = first.observation_space, first.action_space
        self.spec = _describe(name, first, horizon)

    def reset(self, seeds: Iterable[int]) -> Floats:
        """A name for each episode, which `observe` then starts."""
        return np.array([(_narrow(seed), -1) for seed in seeds], float).reshape(-1, 2)

    def observe(self, states: Floats) -> Floats:
        """Start these episodes in place of those that were running."""
        while len(self._envs) < len(states):
            self._envs.append(make_env(self._name, self._horizon))
        states[:, _SLOT] = np.arange(len(states))
        with _blaming(self._name):
            starts = [
                self._envs[slot].reset(seed=seed) for seed, slot in states.astype(int).tolist()
            ]
            return self._as_rows([observation for observation, _ in starts])

    def step(self, states: Floats, actions: Floats) -> Step:
        """Advance the episodes that the states name."""
        slots = states[:, _SLOT].astype(int).tolist()
        with _blaming(self._name):
            results = [
                self._envs[slot].step(action)
                for slot, action in zip(slots, as_actions(self._actions, actions), strict=True)
            ]
            seen, rewards, terminated, truncated, infos = zip(*results, strict=True)
            observations, paid = self._as_rows(seen), np.array(rewards, float).reshape(len(slots))
        successes = [bool(info.get("is_success", info.get("success"))) for info in infos]
        unstable = ~(np.isfinite(observations).all(axis=1) & np.isfinite(paid))
        over = np.logical_or(terminated, truncated)
        return Step(observations, paid, np.array(successes), over, unstable)

    def _as_rows(self, observations: Any) -> Floats:
        if not isinstance(self._observations, Box):
            observations = [flatten(self._observations, each) for each in observations]
        return np.array(observations, np.float32).reshape(-1, self.spec.observation_size)


def make_env(name: str, horizon: int = 0, **options: Any) -> gymnasium.Env[Any, Any]:
    """The environment that `gym:<id>` names."""
    with _blaming(name):
        return gymnasium.make(name[len(PREFIX) :], horizon or None, **options)


def as_actions(space: gymnasium.Space[Any], rows: Floats) -> Any:
    """Rows of numbers, as a sequence of the actions of a space."""
    if isinstance(space, Discrete):
        return rows[:, 0].astype(int).tolist()
    return rows.astype(space.dtype).reshape(-1, *space.shape or ())


def _describe(name: str, env: gymnasium.Env[Any, Any], horizon: int) -> TaskSpec:
    seen, actions = env.observation_space, env.action_space
    if not seen.is_np_flattenable or flatdim(seen) > MAX_OBSERVATION_SIZE:
        raise InputError(
            f"{name} does not observe a vector of at most {MAX_OBSERVATION_SIZE:,} numbers"
        )
    if isinstance(actions, Discrete):
        low, high = np.array([[actions.start], [actions.start + actions.n - 1]])
    elif isinstance(actions, Box):
        low, high = np.nan_to_num([actions.low.ravel(), actions.high.ravel()])
    else:
        raise InputError(f"{name} has {type(actions).__name__} actions, not Box or Discrete")
    return TaskSpec(
        name=name,
        observation_size=flatdim(seen),
        action_size=len(low),
        horizon=horizon or (env.spec and env.spec.max_episode_steps) or _DEFAULT_HORIZON,
        action_low=low.tolist(),
        action_high=high.tolist(),
        discrete=isinstance(actions, Discrete),
    )


def _narrow(seed: int) -> int:
    """Some environments take only 32 bits. Training gets the top quarter, above any evaluation."""
    return seed if seed < FIRST_TRAINING_SEED else 3 * 2**30 + seed % 2**30


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the environment is the user's code
        raise InputError(f"{name} raised {type(error).__name__}: {error}") from error

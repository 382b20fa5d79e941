"""The tasks as a Gymnasium environment, and as a native vector environment."""

import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from maxfollow_ros.arm.observation import COSINES
from maxfollow_ros.arrays import Bools, Floats, Ints
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite.camera import Camera
from maxfollow_ros.sim.composuite.physics import Physics
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.stepping import STATE_SIZE, make_state
from maxfollow_ros.sim.composuite.tasks import CONTROL_PERIOD, HORIZON, SHOWCASE

_METADATA = {"render_modes": ["rgb_array"], "render_fps": round(1 / CONTROL_PERIOD)}


class CompoSuiteVectorEnv(VectorEnv[Floats, Floats, Any]):
    """Many episodes of one task. One that has ended is reset by the next step.

    `info["is_success"]` says whether any step of the episode has succeeded. Where the simulation
    breaks down, the episode is truncated with `info["unstable"]` set: leave it out of any score.

    Args:
        num_envs: How many episodes run side by side.
        task: The task's name, or a cell file.
        physics: `reference` for scoring, or `fast` for training.
        multi_task: Whether observations also name the task, which makes them 93 numbers.
        threads: How many to step on; by default one for each core. Results do not depend on it.
        render_mode: `rgb_array`, or none.
        max_episode_steps: When an episode is truncated.
    """

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        task: str | Path = SHOWCASE[0],
        physics: Physics = "reference",
        multi_task: bool = False,
        threads: int | None = None,
        render_mode: str | None = None,
        max_episode_steps: int = HORIZON,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"unknown render_mode '{render_mode}': the only one is 'rgb_array'")
        self.simulator = CompoSuite(task, physics, threads)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.unstable_episodes = 0
        self._horizon = max_episode_steps
        self._one_hots = np.array(self.simulator.task.one_hots() if multi_task else [], np.float32)
        self._camera = Camera(self.simulator.task)

        spec = self.simulator.spec
        self.single_observation_space = Box(
            -np.inf, np.inf, (spec.observation_size + self._one_hots.size,)
        )
        self.single_action_space = Box(-1, 1, (spec.action_size,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        self._generators = np.random.default_rng().spawn(num_envs)
        self.states = self.simulator.reset(self._generators)
        self._steps = np.zeros(num_envs, int)
        self._succeeded, self._ended = np.zeros((2, num_envs), bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Floats, dict[str, Any]]:
        """Start new episodes: all, or those in `options["reset_mask"]`.

        One seed s stands for s, s + 1 and so on.
        """
        rows = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        seeds = seed + np.arange(self.num_envs) if isinstance(seed, int | np.integer) else seed
        for row in rows.tolist():
            if seeds is not None and (own := seeds[row]) is not None:
                self._generators[row] = np.random.default_rng(own)
        self._restart(rows)
        return self._widen(self.simulator.observe(self.states)), {}

    def start(self, states: Floats) -> Floats:
        """Start new episodes from the simulator's states, and return their observations."""
        self.states = states
        self._steps[:] = self._succeeded[:] = self._ended[:] = 0
        return self._widen(self.simulator.observe(states))

    def step(self, actions: Floats) -> tuple[Floats, Floats, Bools, Bools, dict[str, Any]]:
        """Step every episode."""
        observations, rewards, successes, terminated, unstable = self.simulator.step(
            self.states, actions
        )
        self._steps += 1
        self._succeeded |= successes
        if len(rows := np.flatnonzero(self._ended)):
            self._restart(rows)
            observations[rows] = self.simulator.observe(self.states[rows])
            rewards[rows] = terminated[rows] = unstable[rows] = 0
        if unstable.any():
            self.unstable_episodes += int(unstable.sum())
            rewards[unstable] = self._succeeded[unstable] = terminated[unstable] = 0
            warnings.warn("the simulation went unstable: see info['unstable']", RuntimeWarning, 2)
        truncated = (self._steps >= self._horizon) | unstable
        self._ended = terminated | truncated
        info = {"is_success": self._succeeded.copy(), "unstable": unstable}
        info |= {f"_{key}": np.ones(self.num_envs, bool) for key in info}  # Gymnasium's masks
        return self._widen(observations), rewards, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        """A picture of each episode."""
        return tuple(map(self._camera.picture, self.states)) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        """Free the renderer."""
        self._camera.close()

    def _restart(self, rows: Ints) -> None:
        self.states[rows] = self.simulator.reset(self._generators[row] for row in rows)
        self._steps[rows] = self._succeeded[rows] = self._ended[rows] = 0

    def _widen(self, observations: Floats) -> Floats:
        if not self._one_hots.size:
            return observations
        one_hots = np.broadcast_to(self._one_hots, (self.num_envs, self._one_hots.size))
        return np.hstack([observations[:, :COSINES], one_hots, observations[:, COSINES:]])


class CompoSuiteEnv(gymnasium.Env[Floats, Floats]):
    """One episode at a time. See `CompoSuiteVectorEnv` for the arguments and for `info`."""

    metadata = _METADATA

    def __init__(
        self,
        task: str | Path = SHOWCASE[0],
        physics: Physics = "reference",
        multi_task: bool = False,
        render_mode: str | None = None,
    ) -> None:
        # The time limit is left to the wrapper that `gymnasium.make` adds.
        self._batch = CompoSuiteVectorEnv(1, task, physics, multi_task, 1, render_mode, sys.maxsize)
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start a new episode."""
        super().reset(seed=seed)
        observation: Floats = self._batch.start(self._batch.simulator.reset([self.np_random]))[0]
        return observation, {}

    def set_state(self, qpos: Floats, qvel: Floats, grip_target: float) -> Floats:
        """Go on from MuJoCo's `qpos` (16,) and `qvel` (15,), and return the observation."""
        states = self._batch.states
        states[0, :STATE_SIZE] = make_state(qpos, qvel, grip_target)  # what was randomised stays
        return self._batch.start(states)[0]

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Step the episode."""
        observations, rewards, terminated, truncated, info = self._batch.step(
            np.asarray(action)[None]
        )
        flags = {key: bool(info[key][0]) for key in ("is_success", "unstable")}
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), flags

    def render(self) -> Any:
        """A picture of the episode: (480, 640, 3) bytes."""
        pictures = self._batch.render()
        return pictures[0] if pictures else None

    def close(self) -> None:
        """Free the renderer."""
        self._batch.close()

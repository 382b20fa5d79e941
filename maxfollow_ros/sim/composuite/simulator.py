"""A task behind the simulator interface, stepped on a pool of threads."""

import copy
import math
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mujoco
import numpy as np

from maxfollow_ros.arm.observation import READ_OBJECT, READ_SPEEDS, Observer
from maxfollow_ros.arm.profile import JOINTS, load_arm
from maxfollow_ros.arrays import Bools, Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite import engine, rewards
from maxfollow_ros.sim.composuite.description import describe
from maxfollow_ros.sim.composuite.payload import Payload
from maxfollow_ros.sim.composuite.physics import GRADES, Physics
from maxfollow_ros.sim.composuite.randomiser import Randomiser
from maxfollow_ros.sim.composuite.scene import OPEN_FINGERS, build_scene
from maxfollow_ros.sim.composuite.stepping import STATE_SIZE, Workspace, advance
from maxfollow_ros.sim.composuite.tasks import Task
from maxfollow_ros.sim.interface import Step

_SUBSTEPS_A_THREAD = 24  # waking a thread for fewer costs more than it saves


class CompoSuite:
    """One of the 256 tasks, or a user's cell. `stepping` and `randomiser` lay out its states.

    A state's future depends on its own row alone: not on the batch, nor on the number of threads.

    Args:
        task: The task, its name, or its cell file.
        physics: `reference` for scoring, or `fast` for training.
        threads: How many to step on; by default one for each core.
    """

    capacity: int | None = None

    def __init__(
        self, task: str | Path | Task, physics: Physics = "reference", threads: int | None = None
    ) -> None:
        self.task = task if isinstance(task, Task) else Task.parse(task)
        self.spec = describe(self.task)
        assert self.spec.cell
        self._observer, self._rule = Observer(self.spec.cell), rewards.rule_of(self.task)
        ranges = self.task.randomisation
        self._randomiser = Randomiser(ranges, self.task.object.mass) if ranges else None
        self._width = self._randomiser.state_size if self._randomiser else STATE_SIZE

        if physics not in GRADES:
            raise InputError(f"unknown physics '{physics}': choose from {', '.join(GRADES)}")
        model, self._servo = GRADES[physics](build_scene(self.task))
        # Each thread edits its model's pair table, so they cannot share one.
        models = [copy.copy(model) for _ in range(threads or len(os.sched_getaffinity(0)))]
        self._engines = [(own, mujoco.MjData(own)) for own in models]
        rim_grasp = self.task.object.rim_grasp
        self._spaces = [Workspace.attach(*pair, rim_grasp) for pair in self._engines]
        self._payloads = [
            Payload.attach(own, space.broadphase.every) if ranges else None
            for own, space in zip(models, self._spaces, strict=True)
        ]
        self._pool = ThreadPoolExecutor(len(models))
        engine.stop_profiling()

    def reset(self, seeds: Iterable[int | np.random.Generator]) -> Floats:
        """The arm at home and the object upright, at a place that each seed decides."""
        generators = [np.random.default_rng(seed) for seed in seeds]
        states = np.zeros((len(generators), self._width))
        states[:, :READ_OBJECT] = (*load_arm(self.task.arm).home, *OPEN_FINGERS)
        for state, rng in zip(states, generators, strict=True):
            state[READ_OBJECT:READ_SPEEDS] = *self._place_object(rng), *self._turn_object(rng)
            if self._randomiser:
                self._randomiser.draw(state, rng)
        return states

    def readings(self, states: Floats) -> Floats:
        """What the sensors report of each state, with any noise: (N, 25 or more)."""
        return self._randomiser.readings(states) if self._randomiser else states

    def observe(self, states: Floats) -> Floats:
        """What a policy makes of those readings: (N, 77)."""
        return self._observer(self.readings(states))

    def step(self, states: Floats, actions: Floats) -> Step:
        """Advance states from `reset` in place by actions (N, 8)."""
        actions = np.ascontiguousarray(actions, np.float64)
        self._check(states, actions)
        grasping, unstable, successes, terminated = np.zeros((4, len(states)), bool)
        arriving = self._randomiser.delayed(states, actions) if self._randomiser else actions
        self._advance(states, arriving, grasping, unstable)

        seen, paid = self._observer(states), np.empty(len(states))
        rewards.score(self._rule, states, seen, arriving, grasping, paid, successes, terminated)
        if self._randomiser:
            self._randomiser.move_on(states, actions, ~unstable)
            seen = self.observe(states)
        return Step(seen, paid, successes, terminated, unstable)

    def _check(self, states: Floats, actions: Floats) -> None:
        count = len(states)
        # The kernels check no bounds.
        if states.shape != (count, self._width) or actions.shape != (count, JOINTS + 1):
            raise InputError(
                f"expected states (N, {self._width}) and actions (N, {JOINTS + 1}), "
                f"got {states.shape} and {actions.shape}"
            )
        if not math.isfinite(actions.sum()):
            raise InputError("an action holds NaN or infinity")

    def _advance(self, states: Floats, actions: Floats, grasping: Bools, unstable: Bools) -> None:
        substeps = len(states) * self._servo.substeps
        threads = min(len(self._spaces), max(substeps // _SUBSTEPS_A_THREAD, 1))
        work = (self._servo, states, actions, grasping, unstable)
        others = [
            self._pool.submit(advance, self._spaces[i], self._payloads[i], *work, (i, threads))
            for i in range(1, threads)
        ]
        advance(self._spaces[0], self._payloads[0], *work, (0, threads))
        for other in others:
            other.result()

    def _turn_object(self, rng: np.random.Generator) -> tuple[float, float, float, float]:
        low, high = self.task.object.start_yaw
        # With nothing to choose nothing is drawn, which would shift the generator's later episodes.
        yaw = rng.uniform(low, high) if low < high else low
        return 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)

    def _place_object(self, rng: np.random.Generator) -> tuple[float, float, float]:
        item, obstacle = self.task.object, self.task.obstacle
        while True:
            # For a wide object the two ends cross; the interval between them still counts.
            x, y = (
                low + item.radius + rng.random() * (high - low - 2 * item.radius)
                for low, high in (obstacle.object_x, obstacle.object_y)
            )
            clearance = item.radius + obstacle.radius
            if not obstacle.pose or math.dist((x, y), obstacle.pose.position[:2]) >= clearance:
                return x, y, item.start_z

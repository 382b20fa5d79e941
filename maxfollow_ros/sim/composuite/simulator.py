"""A CompoSuite task behind the simulator interface, stepped on a pool of threads."""

import copy
import math
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np

from maxfollow_ros.arm.observation import READ_OBJECT, READ_SPEEDS, Observer
from maxfollow_ros.arm.profile import JOINTS, load_arm
from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite import engine, rewards
from maxfollow_ros.sim.composuite.description import describe
from maxfollow_ros.sim.composuite.physics import GRADES, Physics
from maxfollow_ros.sim.composuite.scene import build_scene
from maxfollow_ros.sim.composuite.stepping import STATE_SIZE, Workspace, advance
from maxfollow_ros.sim.composuite.tasks import ELEMENTS, Task, load_parts
from maxfollow_ros.sim.interface import Step

_OPEN_FINGERS = (0.020833, -0.020833)
_SUBSTEPS_A_THREAD = 24  # waking a thread for fewer costs more than it saves


class CompoSuite:
    """One of the 256 tasks. `stepping` lays out its states.

    A state's future depends on its own row alone: not on the batch, nor on the number of threads.

    Args:
        task: The task, or its name.
        physics: `reference` for scoring, or `fast` for training.
        threads: How many to step on; by default one for each core.
    """

    capacity: int | None = None

    def __init__(
        self, task: str | Task, physics: Physics = "reference", threads: int | None = None
    ) -> None:
        self.task = Task.parse(task) if isinstance(task, str) else task
        self.spec = describe(self.task)
        assert self.spec.cell
        self.observe = Observer(self.spec.cell)
        self._objective = ELEMENTS["objective"].index(self.task.objective)

        if physics not in GRADES:
            raise InputError(f"unknown physics '{physics}': choose from {', '.join(GRADES)}")
        model, self._servo = GRADES[physics](build_scene(self.task))
        # Each thread edits its model's pair table, so they cannot share one.
        models = [copy.copy(model) for _ in range(threads or len(os.sched_getaffinity(0)))]
        self._engines = [(own, mujoco.MjData(own)) for own in models]
        rim_grasp = load_parts().objects[self.task.object].rim_grasp
        self._spaces = [Workspace.attach(*pair, rim_grasp) for pair in self._engines]
        self._pool = ThreadPoolExecutor(len(models))
        engine.stop_profiling()

    def reset(self, seeds: Iterable[int | np.random.Generator]) -> Floats:
        """The arm at home and the object upright, at a place that each seed decides."""
        places = [self._place_object(np.random.default_rng(seed)) for seed in seeds]
        states = np.zeros((len(places), STATE_SIZE))
        states[:, :READ_OBJECT] = (*load_arm(self.task.arm).home, *_OPEN_FINGERS)
        states[:, READ_OBJECT : READ_OBJECT + 3] = np.reshape(places, (-1, 3))
        states[:, READ_SPEEDS - 1] = 1
        return states

    def step(self, states: Floats, actions: Floats) -> Step:
        """Advance states (N, 47) in place by actions (N, 8)."""
        count = len(states)
        actions = np.ascontiguousarray(actions, np.float64)
        # The kernels check no bounds.
        if states.shape != (count, STATE_SIZE) or actions.shape != (count, JOINTS + 1):
            raise InputError(
                f"expected states (N, {STATE_SIZE}) and actions (N, {JOINTS + 1}), "
                f"got {states.shape} and {actions.shape}"
            )
        if not math.isfinite(actions.sum()):
            raise InputError("an action holds NaN or infinity")

        grasping, unstable, successes, terminated = np.zeros((4, count), bool)
        threads = min(len(self._spaces), max(count * self._servo.substeps // _SUBSTEPS_A_THREAD, 1))
        work = (self._servo, states, actions, grasping, unstable)
        others = [
            self._pool.submit(advance, self._spaces[thread], *work, (thread, threads))
            for thread in range(1, threads)
        ]
        advance(self._spaces[0], *work, (0, threads))
        for other in others:
            other.result()

        observations, paid = self.observe(states), np.empty(count)
        rewards.score(self._objective, observations, actions, grasping, paid, successes, terminated)
        return Step(observations, paid, successes, terminated, unstable)

    def _place_object(self, rng: np.random.Generator) -> tuple[float, float, float]:
        parts = load_parts()
        item, obstacle = parts.objects[self.task.object], parts.obstacles[self.task.obstacle]
        while True:
            # For a wide object the two ends cross; the interval between them still counts.
            x, y = (
                low + item.radius + rng.random() * (high - low - 2 * item.radius)
                for low, high in (obstacle.object_x, obstacle.object_y)
            )
            clearance = item.radius + obstacle.radius
            if not obstacle.pose or math.dist((x, y), obstacle.pose.position[:2]) > clearance:
                return x, y, item.start_z

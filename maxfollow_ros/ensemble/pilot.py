"""Running an ensemble on an arm, under its supervisor."""

from __future__ import annotations

import contextlib
import math
from typing import TYPE_CHECKING

import numpy as np

from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.observation import OBSERVATION_SIZE, READING_SIZE, Observer
from maxfollow_ros.arm.profile import JOINTS, load_arm
from maxfollow_ros.arm.supervisor import Supervisor
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

if TYPE_CHECKING:  # a launch file checks a bundle's arm, and should not wait for torch
    from maxfollow_ros.ensemble.ensemble import Decision, Ensemble


def cell_of(task: TaskSpec, model: str | None = None) -> Cell:
    """A task's cell, if the task is one for an arm, and for the model that is named."""
    if not task.cell or (task.observation_size, task.action_size) != (OBSERVATION_SIZE, JOINTS + 1):
        raise InputError(f"the bundle for {task.name} does not describe an arm to control")
    if model not in (None, task.cell.arm):
        raise InputError(f"the bundle is for another arm: {task.cell.arm}, not {model}")
    return task.cell


class Pilot:
    """Answers each reading that the supervisor finds due, until the episode's horizon."""

    def __init__(self, ensemble: Ensemble, supervisor: Supervisor) -> None:
        self.ensemble, self.task = ensemble, ensemble.constituents.task
        self._supervisor, self.cell = supervisor, cell_of(self.task, supervisor.model)
        self._observe = Observer(self.cell, supervisor.chain)
        self._previous: Decision | None = None
        self._progress = 0.0
        # A user's cell says where its table is, and the hand is kept above that.
        self._floor = -self.task.cell_file.base_height if self.task.cell_file else -math.inf
        self._warm_up()

    @property
    def step(self) -> int:
        """The episode's step. At half speed, each takes two decisions."""
        return int(self._progress)

    def start(self, now: float) -> None:
        """Begin an episode, or raise `InputError` with the reasons against it."""
        cell = self._supervisor.start(self.cell, self.task.control_period, now, self._floor)
        self._observe = Observer(cell, self._supervisor.chain)
        self._previous, self._progress = None, 0.0

    def home(self, now: float) -> None:
        """Begin the move to the home pose, or raise `InputError` with the reasons against it."""
        self._supervisor.home(now, self._floor)

    def decide(self, now: float) -> Decision | None:
        """Take a step, if one is due and safe. `now` is in seconds on a steady clock."""
        supervisor = self._supervisor
        if (reading := supervisor.reading(now)) is None:
            return None
        if self.step >= self.task.horizon:
            supervisor.stop("the episode reached its horizon", now)
            return None
        try:
            decision = self.ensemble.act(self._observe(reading[None])[0], self._previous)
            if not math.isfinite(sum(decision.values.tolist())):
                raise InputError("the value networks gave NaN or infinity")
        except Exception as error:  # from a GPU or a user's policy, of any kind
            supervisor.stop(f"the ensemble failed: {error}", now, fault=True)
            return None
        supervisor.follow(decision.action.tolist(), now)
        self._progress, self._reading = self._progress + supervisor.speed, reading
        self._previous = decision._replace(step=self.step - 1)
        return decision

    def rehearse(self) -> None:
        """Decide again on the last reading, and command nothing.

        Just before a step, this brings the code and the weights back into the processor's cache.
        """
        if self._supervisor.mode == "running" and self._previous:
            with contextlib.suppress(Exception):  # the step itself will meet it, and stop
                self.ensemble.act(self._observe(self._reading[None])[0], self._previous)
            self._supervisor.rehearse()

    def _warm_up(self) -> None:
        """Load or compile every kernel now, and not in the middle of a motion."""
        count = self.ensemble.constituents.leaf_count
        reading = np.zeros((count, READING_SIZE))
        reading[:, :JOINTS] = load_arm(self.cell.arm).home
        observations = self._observe(reading)
        self.ensemble.constituents.act(observations, np.arange(count))
        self.ensemble.act(observations[0])

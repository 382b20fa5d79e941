"""A task's scene with a driver's position servo, and a gripper as long as the real one."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.kinematics import STEP_SIZE
from maxfollow_ros.arm.observation import READ_SPEEDS, Observer
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Floats
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.tasks import Task
from maxfollow_ros.sim.hardware.controllers import CYCLE, State

_FREQUENCY = 40.0  # rad/s: 32 times the stiffness in training
_ROTOR_INERTIA = 0.1  # kg m^2; the trained model has up to 5, which a driver's gains would not damp


class StiffArm(CompoSuite):
    """Reference physics, in which a step is one cycle of a driver.

    At half `speed`, an episode has twice the time.
    """

    def __init__(self, task: Task, driver: Driver, speed: float) -> None:
        if task.randomisation:  # its delay is for whole actions, and would unsettle the servo
            prompt = task.randomisation.model_copy(update={"delay": (0, 0)})
            task = dataclasses.replace(task, randomisation=prompt)
        super().__init__(task, threads=1)
        period = self.spec.control_period
        self.cycles = round(period / speed / CYCLE)  # in one step of the task
        timing = {"horizon": self.cycles * self.spec.horizon, "control_period": CYCLE}
        self.spec = self.spec.model_copy(update=timing)
        [(model, _)] = self._engines
        self._gains, frequency = driver.stand_in.gains, _FREQUENCY
        if self._gains:  # MuJoCo's springs then do the servo's work, but for holding up the arm
            model.jnt_stiffness[:JOINTS], frequency = self._gains.stiffness, 0.0
            model.dof_damping[:JOINTS] += self._gains.damping
            model.dof_armature[:JOINTS] = _ROTOR_INERTIA
        self._anchors = model.qpos_spring[:JOINTS]
        self._servo = self._servo._replace(
            substeps=round(self._servo.substeps * CYCLE / period),
            stiffness=frequency**2,
            damping=2 * frequency,
        )
        model.body("gripper/gripper_base").pos[2] += driver.extension
        model.body("gripper/gripper_base").sameframe = 0
        assert self.spec.cell
        self._observer = Observer(self.spec.cell, driver.chain)
        self._home = driver.home

    def reset(self, seeds: Iterable[int | np.random.Generator]) -> Floats:
        """As in training, but at the real arm's home."""
        states = super().reset(seeds)
        states[:, :JOINTS] = self._home
        return states

    def aim(self, state: Floats, setpoint: State, closing: bool) -> Floats:
        """Set the servo to pass a setpoint at the end of the cycle, and give the action for it."""
        (angles, speeds), gains = setpoint, self._gains
        # The anchor is still during a cycle, and stands ahead by as much as the damping holds back.
        drag = np.divide(gains.damping, gains.stiffness) if gains else 2 / _FREQUENCY
        self._anchors[:] = angles + speeds * (drag - CYCLE / 2)
        return np.append((self._anchors - state[:JOINTS]) / STEP_SIZE, 1.0 if closing else -1.0)


def measure(state: Floats) -> State:
    """The arm's angles and speeds in a state."""
    return state[:JOINTS].copy(), state[READ_SPEEDS : READ_SPEEDS + JOINTS].copy()

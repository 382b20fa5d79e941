"""A supervisor on an arm that is exactly at its driver's setpoint, unless it is disturbed."""

import math

import numpy as np

from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.driver import Driver, load_driver
from maxfollow_ros.arm.hardware import HardwareSupervisor
from maxfollow_ros.arm.profile import Pose
from maxfollow_ros.arm.readings import JointReport, PoseReport
from maxfollow_ros.arm.supervisor import Patience
from maxfollow_ros.sim.hardware.controllers import CYCLE, make_controller

ARMS = ["iiwa", "jaco", "gen3", "panda"]
KINDS = ["trajectory", "position", "kinova_velocity"]
BOX = (0.6, -0.1, -0.06, 0, 0, 0.6, 0.8)  # in the base frame
EVERYWHERE = [[-9] * 3, [9] * 3]


def driver_for(name, kind=None, servo=(), **limits):
    data = load_driver(name).model_dump()
    data["commands"]["kind"] = kind or data["commands"]["kind"]
    data["limits"] |= limits
    data["servo"] |= dict(servo)
    return Driver.model_validate(data)


def push(joint, amount=1.0, grip=0.0):
    return [amount * (index == joint) for index in range(7)] + [grip]


class IdealArm:
    """`joints` and `pose` may be replaced, to change or drop a report before it is heard.

    `disturb` may be replaced, to give the angles that the arm reaches for a setpoint.
    """

    def __init__(self, driver, angles=None, speed=1.0, shadow=False):
        self.driver, self.cell = driver, Cell(arm=driver.model, goal=Pose(position=(0.1, 0.2, 0.8)))
        self.state = np.array(driver.home if angles is None else angles), np.zeros(7)
        self.controller = make_controller(driver, self.state[0])
        self.supervisor = HardwareSupervisor(driver, None if shadow else self, Patience())
        self.supervisor.speed = speed
        self.joints = self.pose = lambda report: report
        self.cycles, self.clock_ahead, self.disturb = 0, 0.0, None
        self.commands, self.goals, self.readings, self.path = [], [], [], []
        self.run(0.2)

    @property
    def now(self):
        return self.cycles * CYCLE

    def start(self):
        self.supervisor.start(self.cell, 0.05, self.now)
        return self

    def start_anywhere(self):
        """An episode, with none of the objections to one but those to homing."""
        supervisor = self.supervisor
        supervisor.home(self.now)
        supervisor.mode = "disarmed"
        supervisor._arm("running", list, 0.05, -math.inf, self.now)
        return self

    def block(self):
        self.disturb = lambda wanted: self.state[0]

    def move(self, command):
        self.commands.append(command)
        self.controller.receive(command, self.state, self.now + self.clock_ahead)

    def grip(self, goal):
        self.goals.append(goal)

    def run(self, seconds, action=(0.0,) * 8, supervised=True):
        """Returns the angles (N, 7) of each cycle. `action` may be a function of the reading."""
        cycles = round(seconds / CYCLE)
        for _ in range(cycles):
            self.cycles += 1
            setpoint = self.controller.setpoint(self.now + self.clock_ahead)
            angles = self.disturb(setpoint[0]) if self.disturb else setpoint[0]
            self.state = angles, (angles - self.state[0]) / CYCLE
            if self.driver.commands.kind == "trajectory" and not self.disturb:
                self.state = setpoint
            self.path.append(angles)
            if supervised:
                self._supervise(action)
        return np.array(self.path[-cycles:])

    def _supervise(self, action):
        driver, senses, stamp = self.driver, self.supervisor.senses, round(self.now * 1e9)
        angles, speeds = (column.tolist() for column in self.state)
        if driver.states.wrapped:
            angles = [math.remainder(angle, math.tau) for angle in angles]
        names, finger = [*driver.joints, driver.gripper.joint], driver.gripper.position(0.05)
        if joints := self.joints(JointReport(stamp, names, [*angles, finger], [*speeds, 0.0])):
            senses.hear_joints(joints, self.now)
        if pose := self.pose(PoseReport(stamp, driver.base_frame, BOX)):
            senses.hear_pose("object", pose, self.now)
        if (reading := self.supervisor.reading(self.now)) is not None:
            self.readings.append(reading)
            self.supervisor.follow(action(reading) if callable(action) else action, self.now)
        self.supervisor.pulse(self.now)

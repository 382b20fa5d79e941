"""Arm commands and gripper goals as the messages that drivers take, and back for the stand-in."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from maxfollow_ros.arm.commands import Point, Trajectory
from maxfollow_ros.arm.driver import Fingers
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.ros.messages import nanoseconds

_KINOVA_JOINTS = [f"joint{number}" for number in range(1, JOINTS + 1)]


class CommandFormat(NamedTuple):
    """A message type. `fill` writes into a message that is kept, as making one is slow."""

    type_name: str
    fill: Callable[[Any, Any], None]
    read: Callable[[Any], Any]


class GoalFormat(NamedTuple):
    """How to put a gripper's position into an action's goal, and find it there."""

    fill: Callable[[Any, float, Fingers], None]
    read: Callable[[Any], float]


def _fill_trajectory(message: JointTrajectory, trajectory: Trajectory) -> None:
    if not message.points:
        message.joint_names = list(trajectory.names)
        message.points = [JointTrajectoryPoint() for _ in trajectory.points]
    for point, (time, positions, speeds) in zip(message.points, trajectory.points, strict=True):
        point.positions, point.velocities = positions, speeds
        point.time_from_start.sec, point.time_from_start.nanosec = divmod(round(time * 1e9), 10**9)


def _read_trajectory(message: JointTrajectory) -> Trajectory:
    points = [
        Point(nanoseconds(point.time_from_start) * 1e-9, point.positions, point.velocities)
        for point in message.points
    ]
    return Trajectory(message.joint_names, points, nanoseconds(message.header.stamp))


def _fill_positions(message: Any, angles: list[float]) -> None:
    message.data = angles


def _fill_kinova_velocity(message: Any, speeds: list[float]) -> None:
    for field, speed in zip(_KINOVA_JOINTS, speeds, strict=True):
        setattr(message, field, math.degrees(speed))


def _read_kinova_velocity(message: Any) -> list[float]:
    return [math.radians(getattr(message, field)) for field in _KINOVA_JOINTS]


def _fill_gripper_command(goal: Any, position: float, fingers: Fingers) -> None:
    goal.command.position, goal.command.max_effort = position, fingers.effort


def _fill_parallel_command(goal: Any, position: float, fingers: Fingers) -> None:
    command = goal.command
    command.name, command.position, command.effort = [fingers.joint], [position], [fingers.effort]


def _fill_kinova_fingers(goal: Any, position: float, fingers: Fingers) -> None:
    goal.fingers.finger1 = goal.fingers.finger2 = goal.fingers.finger3 = position


COMMANDS = {
    "trajectory": CommandFormat(
        "trajectory_msgs/msg/JointTrajectory", _fill_trajectory, _read_trajectory
    ),
    "position": CommandFormat(
        "std_msgs/msg/Float64MultiArray", _fill_positions, lambda message: list(message.data)
    ),
    "kinova_velocity": CommandFormat(
        "kinova_msgs/msg/JointVelocity", _fill_kinova_velocity, _read_kinova_velocity
    ),
}
GOALS = {
    "control_msgs/action/GripperCommand": GoalFormat(
        _fill_gripper_command, lambda goal: goal.command.position
    ),
    "control_msgs/action/ParallelGripperCommand": GoalFormat(
        _fill_parallel_command, lambda goal: goal.command.position[0]
    ),
    "kinova_msgs/action/SetFingersPosition": GoalFormat(
        _fill_kinova_fingers, lambda goal: goal.fingers.finger1
    ),
}

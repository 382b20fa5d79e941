"""Arm commands and gripper goals as the messages that drivers take, and back for the stand-in."""

import functools
import math
import re
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.serialization import serialize_message
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from maxfollow_ros.arm.commands import Point, Trajectory
from maxfollow_ros.arm.driver import Fingers
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.ros.messages import nanoseconds

_KINOVA_JOINTS = [f"joint{number}" for number in range(1, JOINTS + 1)]
_ROW = struct.Struct(f"{JOINTS}d")


class CommandFormat(NamedTuple):
    """A message type. `write` takes its class and a command, and gives what to publish."""

    type_name: str
    write: Callable[[type, Any], Any]
    read: Callable[[Any], Any]


class GoalFormat(NamedTuple):
    """How to put a gripper's position into an action's goal, and find it there."""

    fill: Callable[[Any, float, Fingers], None]
    read: Callable[[Any], float]


def _write_trajectory(kind: type, trajectory: Trajectory) -> bytes:
    """Only the numbers change, and packing those is quicker than rclpy's conversion."""
    names, points, _ = trajectory
    parts = list(_around_rows(tuple(names), tuple(point.time for point in points)))
    parts[1::2] = [_ROW.pack(*row) for point in points for row in point[1:]]
    return b"".join(parts)


@functools.lru_cache(8)
def _around_rows(names: tuple[str, ...], times: tuple[float, ...]) -> list[bytes]:
    """A serialised trajectory in parts, of which every other one is a row of numbers."""
    marks = [math.pi] * JOINTS
    points = [
        JointTrajectoryPoint(
            positions=marks, velocities=marks, time_from_start=Duration(seconds=time).to_msg()
        )
        for time in times
    ]
    whole = serialize_message(JointTrajectory(joint_names=names, points=points))
    return re.split(b"(%s)" % re.escape(_ROW.pack(*marks)), whole)


def _read_trajectory(message: JointTrajectory) -> Trajectory:
    points = [
        Point(nanoseconds(point.time_from_start) * 1e-9, point.positions, point.velocities)
        for point in message.points
    ]
    return Trajectory(message.joint_names, points, nanoseconds(message.header.stamp))


def _write_kinova_velocity(kind: type, speeds: list[float]) -> Any:
    return kind(**dict(zip(_KINOVA_JOINTS, map(math.degrees, speeds), strict=True)))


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
        "trajectory_msgs/msg/JointTrajectory", _write_trajectory, _read_trajectory
    ),
    "position": CommandFormat(
        "std_msgs/msg/Float64MultiArray",
        lambda kind, angles: kind(data=angles),
        lambda message: list(message.data),
    ),
    "kinova_velocity": CommandFormat(
        "kinova_msgs/msg/JointVelocity", _write_kinova_velocity, _read_kinova_velocity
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

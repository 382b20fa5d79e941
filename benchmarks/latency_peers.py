"""The nodes that the controller's latency is compared with."""

from pathlib import Path

import numpy as np
import rclpy
import torch
from actors import make_actor
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from rclpy.experimental import EventsExecutor
from sensor_msgs.msg import JointState
from torch import nn
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from maxfollow_ros.arm.observation import OBSERVATION_SIZE, Observer
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.ros import messages


def echo() -> None:
    """Send each joint state straight back, on the faster of rclpy's executors."""
    rclpy.init()
    node, executor = rclpy.create_node("echo", namespace="echo"), EventsExecutor()
    publisher = node.create_publisher(JointState, "command", 1)
    node.create_subscription(JointState, "joint_states", publisher.publish, messages.NEWEST)
    executor.add_node(node)
    while True:
        executor.spin_once(timeout_sec=0.1)


def plain(bundle: Path) -> None:
    """The default executor, and a torch call for each network. It checks and limits nothing."""
    torch.set_num_threads(1)
    manifest, pose = read_manifest(bundle), [0.0] * 6 + [1.0]
    observe, widths = Observer(manifest.task.cell), manifest.widths
    critics = [_make_critic([*widths.shared, *widths.own]) for _ in manifest.constituents]
    actors = [make_actor() for _ in critics]

    def on_object(message: PoseStamped) -> None:
        pose[:] = messages.read_pose(message).pose

    @torch.inference_mode()
    def on_joints(state: JointState) -> None:
        reading = np.array([[*state.position, 0, *pose, *state.velocity, 0]])
        seen = torch.from_numpy(observe(reading)[0])
        best = np.argmax([critic(seen).item() for critic in critics])
        target = reading[0, :7] + 0.05 * actors[best](seen).numpy()[:7]
        point = JointTrajectoryPoint(positions=target, time_from_start=Duration(nanosec=50_000_000))
        publisher.publish(JointTrajectory(joint_names=state.name[:7], points=[point]))

    rclpy.init()
    node = rclpy.create_node("plain", namespace="plain")
    publisher = node.create_publisher(JointTrajectory, "command", 1)
    node.create_subscription(JointState, "joint_states", on_joints, messages.NEWEST)
    node.create_subscription(PoseStamped, "/object_pose", on_object, messages.NEWEST)
    rclpy.spin(node)


def _make_critic(widths: list[int]) -> nn.Module:
    sizes = zip([OBSERVATION_SIZE, *widths], widths, strict=False)
    hidden = (part for size in sizes for part in (nn.Linear(*size), nn.ReLU()))
    return nn.Sequential(*hidden, nn.Linear(widths[-1], 1))

"""The trainer: `ros2 launch maxfollow_ros train.launch.py task:=... out:=...`."""

from launch import LaunchDescription
from maxfollow_ros.ros.graph import training_nodes
from maxfollow_ros.ros.launching import describe_launch
from maxfollow_ros.settings import TrainSettings


def generate_launch_description() -> LaunchDescription:
    """Several policies are given as a list: `policy:="[a.pt, b.pt]"`."""
    return describe_launch(TrainSettings, training_nodes)

"""The controller on a real arm: `ros2 launch maxfollow_ros arm.launch.py arm:=gen3 bundle:=...`."""

from launch import LaunchDescription
from maxfollow_ros.ros.graph import ArmSettings, arm_nodes
from maxfollow_ros.ros.launching import describe_launch


def generate_launch_description() -> LaunchDescription:
    """The arm stays still until `controller/home` or `controller/start` is called."""
    return describe_launch(ArmSettings, arm_nodes)

"""A simulated arm under the controller: `ros2 launch maxfollow_ros sim.launch.py`."""

from launch import LaunchDescription
from maxfollow_ros.ros.graph import LaunchSettings, simulation_nodes
from maxfollow_ros.ros.launching import describe_launch


def generate_launch_description() -> LaunchDescription:
    """With `episodes:=0` the nodes wait for their services to be called."""
    return describe_launch(LaunchSettings, simulation_nodes)

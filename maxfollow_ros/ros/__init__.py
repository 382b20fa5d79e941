"""The ROS 2 nodes: messages in and out, around logic that lives in the other packages."""

import importlib.util

from maxfollow_ros.errors import InputError


def require_ros() -> None:
    """Raise with advice, where importing a node would end in a traceback."""
    if not importlib.util.find_spec("rclpy"):
        raise InputError(
            "rclpy is not installed: source ROS 2, or install this package's `ros` extra"
        )

"""The ROS 2 nodes: messages in and out, around logic that lives in the other packages."""

"""An arm without ROS: its profile, its kinematics, and the observation of it."""

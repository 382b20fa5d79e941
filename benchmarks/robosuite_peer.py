"""Steps a CPU second of robosuite's Lift. `speed.py` runs this in robosuite's own environment."""

import json
import time

import numpy as np
import robosuite

env = robosuite.make(
    "Lift",
    robots="IIWA",
    gripper_types="RethinkGripper",
    controller_configs=robosuite.load_controller_config(default_controller="JOINT_POSITION"),
    control_freq=20,
    reward_shaping=True,
    has_offscreen_renderer=False,
    use_camera_obs=False,
)
env.step(np.zeros(8))  # compiles its own kernels
started = time.process_time()
env.reset()
reset_seconds = time.process_time() - started

actions = np.random.default_rng(0).uniform(-1, 1, (500, 8))
started = time.process_time()
for action in actions:
    env.step(action)
print(json.dumps({"rate": len(actions) / (time.process_time() - started), "reset": reset_seconds}))

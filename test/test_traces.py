"""Reference physics against episodes recorded from CompoSuite 1fa36f6 on robosuite 1.4.0.

`data/traces.npz` holds every twelfth transition of 21 episodes. To check whole recordings instead,
set COMPOSUITE_TRACES to a folder of `<task>.npz` files.
"""

import os
from pathlib import Path

import numpy as np
import pytest

from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.stepping import make_state


def load_traces():
    traces = {}
    if folder := os.environ.get("COMPOSUITE_TRACES"):
        for path in sorted(Path(folder).glob("*.npz")):
            whole = np.load(path)
            trace = traces[path.stem] = {key: whole[key] for key in ("action", "reward")}
            trace |= {key: whole[key][:-1] for key in ("qpos", "qvel", "grip_target")}
            trace |= {f"next_{key}": whole[key][1:] for key in ("qpos", "qvel", "obs")}
    else:
        for key, column in np.load(Path(__file__).parent / "data" / "traces.npz").items():
            task, field = key.split("/")
            traces.setdefault(task, {})[field] = column
    return traces


TRACES = load_traces()


def states_of(trace, prefix=""):
    columns = trace[f"{prefix}qpos"], trace[f"{prefix}qvel"], trace["grip_target"]
    return np.array([make_state(*row) for row in zip(*columns, strict=True)], float)


@pytest.mark.parametrize("task", TRACES)
def test_observations_and_rewards_of_recorded_states(task):
    trace, simulator = TRACES[task], CompoSuite(task)
    simulator._servo = simulator._servo._replace(substeps=0)  # scores a state without moving it
    step = simulator.step(states_of(trace, "next_"), trace["action"])
    assert (np.abs(step.observations - trace["next_obs"]).max(axis=1) < 1e-5).mean() >= 0.99
    assert (np.abs(step.rewards - trace["reward"]) < 1e-3).mean() >= 0.99


@pytest.mark.parametrize("task", TRACES)
def test_arm_joints_one_step_later(task):
    trace = TRACES[task]
    states = states_of(trace)
    CompoSuite(task).step(states, trace["action"])
    errors = np.abs(states[:, :7] - trace["next_qpos"][:, :7]).max(axis=1)
    assert np.median(errors) < 1e-4
    assert np.quantile(errors, 0.95) < 3e-3

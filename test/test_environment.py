import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO
from support import needs_osmesa

from maxfollow_ros.sim.composuite.stepping import QPOS_ORDER
from maxfollow_ros.sim.composuite.tasks import SHOWCASE

ID = "maxfollow_ros:CompoSuite-v0"
HOLD = np.zeros(8, np.float32)


def start_of(env):
    qpos = np.empty(16)
    qpos[list(QPOS_ORDER)] = env.unwrapped._batch.simulator.reset([0])[0, :16]
    return qpos


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize("options", [{}, {"physics": "fast", "multi_task": True}])
def test_gymnasiums_checker_passes(options):
    check_env(gymnasium.make(ID, task=SHOWCASE[1], **options).unwrapped, skip_render_check=True)


def test_the_horizon_truncates():
    env = gymnasium.make(ID, physics="fast")
    env.reset(seed=0)
    assert [env.step(HOLD)[2:4] for _ in range(500)] == [(False, False)] * 499 + [(False, True)]


def test_lifting_the_object_terminates_a_push():
    env = gymnasium.make(ID, task="iiwa-box-no_obstacle-push")
    env.reset(seed=0)
    qpos = start_of(env)
    qpos[11] = 1.0
    assert env.unwrapped.set_state(qpos, np.zeros(15), 0.0)[2] == 1.0
    assert env.step(HOLD)[2:4] == (True, False)


def test_success_is_remembered_until_the_episode_ends():
    env = gymnasium.make(ID, task="iiwa-box-no_obstacle-shelf")
    env.reset(seed=0)
    qpos, qvel = start_of(env), np.zeros(15)
    qpos[9:12], qvel[10] = (0.1, 0.25, 1.05), -0.8  # flies out of the shelf
    env.unwrapped.set_state(qpos, qvel, 0.0)
    steps = [env.step(HOLD) for _ in range(20)]
    assert steps[0][1] == 1 > steps[-1][1]
    assert steps[-1][4]["is_success"]
    env.reset()
    assert not env.step(HOLD)[4]["is_success"]


def test_an_unstable_episode_is_cut_off_and_reported():
    envs = gymnasium.make_vec(ID, 2)
    envs.reset(seed=0)
    envs.states[1, 16] = 1e6
    with pytest.warns(RuntimeWarning, match="unstable"):
        _, rewards, _, truncated, info = envs.step(np.zeros((2, 8)))
    assert truncated.tolist() == info["unstable"].tolist() == [False, True]
    assert (rewards[1], envs.unstable_episodes) == (0, 1)
    assert not envs.step(np.zeros((2, 8)))[3].any()


def test_the_93_numbers_name_the_task_after_the_goal():
    task = "gen3-plate-object_door-push"
    wide, _ = gymnasium.make(ID, task=task, multi_task=True).reset(seed=3)
    narrow, _ = gymnasium.make(ID, task=task).reset(seed=3)
    assert wide[45:61].reshape(4, 4).tolist() == np.eye(4)[[2, 3, 2, 1]].tolist()
    assert (np.delete(wide, np.s_[45:61]) == narrow).all()


@pytest.mark.parametrize("threads", [1, 3])
def test_the_vector_environment_equals_single_ones_across_resets(threads):
    options = {"num_envs": 5, "task": SHOWCASE[2], "max_episode_steps": 4}
    native = gymnasium.make_vec(ID, threads=threads, **options)
    singles = gymnasium.make_vec(ID, vectorization_mode="sync", **options)
    assert (native.reset(seed=7)[0] == singles.reset(seed=7)[0]).all()
    for actions in np.random.default_rng(0).uniform(-1, 1, (12, 5, 8)):
        for ours, theirs in zip(native.step(actions)[:4], singles.step(actions)[:4], strict=True):
            assert (ours == theirs).all()


def test_a_masked_reset_leaves_the_other_episodes_alone():
    envs = gymnasium.make_vec(ID, 2)
    start, _ = envs.reset(seed=np.array([4, 5]))
    moved = envs.step(np.ones((2, 8)))[0]
    after, _ = envs.reset(seed=4, options={"reset_mask": np.array([False, True])})
    assert (after == [moved[0], start[1]]).all()


def test_stable_baselines3_trains_on_it():
    model = PPO("MlpPolicy", gymnasium.make(ID, physics="fast"), n_steps=512, n_epochs=1, seed=0)
    before = model.policy.parameters_to_vector()
    model.learn(1024)
    assert [episode["l"] for episode in model.ep_info_buffer] == [500, 500]
    after = model.policy.parameters_to_vector()
    assert np.isfinite(after).all() and (after != before).any()


@needs_osmesa
def test_frames_show_the_red_object_where_it_is(tmp_path):
    # MuJoCo picks its OpenGL when it is imported.
    script = f"""
import gymnasium, numpy
env = gymnasium.make("{ID}", render_mode="rgb_array")
numpy.save("frames", [(env.reset(seed=seed), env.render())[1] for seed in (0, 1)])
env.close()
"""
    subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"MUJOCO_GL": "osmesa"},
        check=True,
    )
    frames = np.load(tmp_path / "frames.npy").astype(int)
    red = frames[..., 0] > 3 * frames[..., 1] + 20
    assert frames.shape == (2, 480, 640, 3)
    assert (red[0] & ~red[1]).sum() > 100

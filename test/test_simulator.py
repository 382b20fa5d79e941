import importlib.metadata
import math

import mujoco
import numpy as np
import pytest

from maxfollow_ros.arm import observation as at
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE
from maxfollow_ros.sim.composuite.description import describe
from maxfollow_ros.sim.composuite.scene import build_scene
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.stepping import QPOS_ORDER
from maxfollow_ros.sim.composuite.tasks import ALL_TASKS, SHOWCASE, Task

RANDOMISED_CELL = SHARE / "config" / "cells" / "bottle_onto_stand.yaml"


def random_actions(*shape):
    return np.random.default_rng(0).uniform(-1, 1, (*shape, 8))


def test_all_256_tasks_build_and_step():
    assert len({task.name for task in ALL_TASKS}) == 256
    for index, task in enumerate(ALL_TASKS):
        simulator = CompoSuite(task.name, "fast" if index % 5 else "reference", threads=1)
        states = simulator.reset([index])
        start = states.copy()
        for actions in random_actions(4, 1):
            step = simulator.step(states, actions)
        assert 0 < step.rewards[0] < 0.2 and not step.unstable[0], task.name
        assert 1e-3 < np.abs(states - start)[0, :7].max() < 0.05, task.name
        assert np.abs(states - start)[0, 9:12].max() < 0.005, task.name


@pytest.mark.parametrize(
    "name", ["Kinova3-Hollowbox-None-PickPlace", " GEN3-hollow_box-No_Obstacle-pick_and_place"]
)
def test_names_are_read_in_either_spelling(name):
    assert Task.parse(name).name == "gen3-hollow_box-no_obstacle-pick_and_place"


@pytest.mark.parametrize("name", SHOWCASE)
def test_a_task_is_described_as_its_shipped_bundle_remembers_it(name):
    assert describe(Task.parse(name)) == read_manifest(SHARE / "models" / name).task


def test_a_task_has_three_neighbours_on_each_axis_but_the_arm():
    for task in ALL_TASKS[::17]:
        changed = [tuple(np.not_equal(list(task), list(other))) for other in task.neighbours()]
        assert sorted(changed) == sorted(map(tuple, np.eye(4, dtype=bool)[1:].repeat(3, axis=0)))


@pytest.mark.parametrize("item", ["box", "plate"])
def test_objects_start_in_their_region_and_clear_of_the_obstacle(item):
    simulator = CompoSuite(f"iiwa-{item}-object_wall-push")
    (x, y), radius = simulator.reset(range(500))[:, 9:11].T, simulator.task.object.radius
    low, high = sorted([0.1 + radius, 0.2 - radius])
    assert low <= x.min() < x.max() <= high and x.max() > high - 0.005
    assert np.hypot(x - 0.00909091, y + 0.26).min() > 0.1 + radius


@pytest.mark.parametrize(
    ("task", "physics"),
    [(SHOWCASE[3], "reference"), (SHOWCASE[3], "fast"), (RANDOMISED_CELL, "fast")],
)
def test_a_future_depends_on_neither_threads_nor_batch_and_snapshots_restore_it(task, physics):
    one, three = (CompoSuite(task, physics, threads) for threads in (1, 3))
    actions, states = random_actions(30, 40), three.reset(range(40))
    for step_actions in actions[:10]:
        three.step(states, step_actions)
    snapshot = states[[31, 2]]
    for step_actions in actions[10:]:
        together = three.step(states, step_actions)
        apart = one.step(snapshot, step_actions[[31, 2]])
    assert (states[[31, 2]] == snapshot).all()
    assert (together.observations[[31, 2]] == apart.observations).all()
    assert (one.observe(snapshot) == apart.observations).all()


def plain_step(model, data, action, grip_target):
    """The benchmark's control step, on MuJoCo's own pipeline and collision search."""
    goal, inertia = data.qpos[:7] + 0.05 * action[:7], np.zeros((15, 15))
    for _ in range(25):
        mujoco.mj_step1(model, data)
        mujoco.mj_fullM(model, data, inertia)
        acceleration = 50 * (goal - data.qpos[:7]) - 2 * math.sqrt(50) * data.qvel[:7]
        data.ctrl[:7] = inertia[:7, :7] @ acceleration + data.qfrc_bias[:7]
        grip_target = np.clip(grip_target + 0.01 * np.sign(action[7]), -1, 1)
        data.ctrl[7:] = np.array([1, -1]) * (0.0046665 + 0.0161665 * grip_target)
        mujoco.mj_step2(model, data)


@pytest.mark.parametrize("task", SHOWCASE)
def test_reference_physics_is_mujocos_own_while_the_arm_blunders_into_things(task):
    simulator, model = CompoSuite(task), build_scene(Task.parse(task)).compile()
    data, states, touching, errors = mujoco.MjData(model), simulator.reset(range(8)), set(), []
    actions = np.sign(random_actions(8))
    actions[:, 1] = 1  # leans the arm onto the table
    for step in range(200):
        before = states.copy()
        simulator.step(states, actions)
        row = step % 8
        data.qpos[list(QPOS_ORDER)], data.qvel, data.qacc_warmstart = np.split(
            before[row, :-1], [16, 31]
        )
        plain_step(model, data, actions[row], before[row, -1])
        errors.append(np.abs(data.qpos[list(QPOS_ORDER)] - states[row, :16]).max())
        touching |= set(map(tuple, data.contact.geom))
    assert len(touching) > 4
    # Contacts come in another order, so the solver stops at another point within its tolerance.
    assert np.median(errors) < 1e-8 and np.quantile(errors, 0.95) < 1e-5


@pytest.mark.parametrize("physics", ["reference", "fast"])
def test_a_full_action_turns_a_joint_at_the_benchmarks_speed(physics):
    simulator = CompoSuite(SHOWCASE[0], physics)
    states, angles = simulator.reset([0]), []
    for _ in range(20):
        simulator.step(states, 5 * np.eye(8)[:1])
        angles.append(states[0, 0])
    assert angles[-1] - angles[-2] == pytest.approx(0.0080, rel=0.02)


def test_an_unstable_state_is_flagged_and_leaves_its_neighbour_alone(simulator):
    states, sound = simulator.reset([0, 0, 0]), simulator.reset([0])
    states[0, at.READ_SPEEDS], states[2, at.READ_SPEEDS + 9] = 1e6, math.nan
    assert simulator.step(states, np.zeros((3, 8))).unstable.tolist() == [True, False, True]
    simulator.step(sound, np.zeros((1, 8)))
    assert (states[1] == sound[0]).all()


@pytest.mark.parametrize("actions", [np.zeros((1, 7)), np.zeros((2, 8)), np.full((1, 8), np.nan)])
def test_bad_actions_are_refused(simulator, actions):
    with pytest.raises(InputError, match="action"):
        simulator.step(simulator.reset([0]), actions)


def test_another_robosuite_is_refused_with_the_version_needed(tmp_path, monkeypatch):
    (tmp_path / "robosuite-1.5.1.dist-info").mkdir()
    (tmp_path / "robosuite-1.5.1.dist-info" / "METADATA").write_text(
        "Name: robosuite\nVersion: 1.5.1\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert importlib.metadata.version("robosuite") == "1.5.1"
    with pytest.raises(InputError, match=r"robosuite 1\.4\.0, but 1\.5\.1"):
        CompoSuite(SHOWCASE[0])

import math
import shutil

import gymnasium
import mujoco
import numpy as np
import pytest
import yaml
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from maxfollow_ros import jobs
from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.cell_file import CellFile
from maxfollow_ros.arm.supervisor import Patience, SimulationSupervisor
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.pilot import Pilot
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE, parse_yaml, read_yaml, validate
from maxfollow_ros.settings import TrainSettings
from maxfollow_ros.sim.composuite.description import recognise
from maxfollow_ros.sim.composuite.randomiser import DELAY
from maxfollow_ros.sim.composuite.scene import build_scene
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.stepping import FRICTION, MASS, STATE_SIZE
from maxfollow_ros.sim.composuite.tasks import Task

BLOCK = SHARE / "config" / "cells" / "block_over_divider.yaml"
BOTTLE = SHARE / "config" / "cells" / "bottle_onto_stand.yaml"  # with every randomisation
BASE = np.array([-0.5, -0.1, 0.912])
POSITION, ORIENTATION, VELOCITY = np.s_[9:12], np.s_[12:16], np.s_[25:28]  # the object's


def changed(**changes):
    return parse_yaml(BLOCK) | changes


def task_with(**changes):
    return Task.of_cell("cell", validate(changed(**changes), CellFile, "cell"))


def simulate(physics="fast", **changes):
    return CompoSuite(task_with(**changes), physics, threads=1)


def made_of(*shapes, mass=0.2):
    return {"object": {"mass": mass, "shapes": list(shapes)}}


def hold(simulator, states, steps):
    return [simulator.step(states, np.zeros((len(states), 8))) for _ in range(steps)][-1]


def test_a_bundle_outlives_its_cell_file(tmp_path, checkpoint):
    path = shutil.copy(BOTTLE, tmp_path / "ma cellule d'été.YML")
    task, policies = Task.parse(str(path)), ("reach", str(checkpoint()[0]))
    jobs.train(
        TrainSettings(task=str(path), out=tmp_path / "b", policy=policies, steps=3500, report=False)
    )
    path.unlink()
    ensemble = load_bundle(tmp_path / "b").ensemble
    assert recognise(ensemble.constituents.task) == task
    supervisor = SimulationSupervisor(task.arm, print, Patience())
    assert Pilot(ensemble, supervisor).task.name == "ma cellule d'été"
    assert CompoSuite(task).spec == ensemble.constituents.task


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_a_cell_is_a_gymnasium_environment():
    env = gymnasium.make("maxfollow_ros:CompoSuite-v0", task=str(BOTTLE), physics="fast").unwrapped
    check_env(env, skip_render_check=True)
    qpos = np.r_[np.zeros(9), 0.3, 0.2, 1.5, 1, 0, 0, 0]
    assert env.set_state(qpos, np.zeros(15), 0)[:3] == pytest.approx([0.3, 0.2, 1.5], abs=0.01)
    with pytest.raises(InputError, match="a cell of your own"):
        gymnasium.make("maxfollow_ros:CompoSuite-v0", task=BOTTLE, multi_task=True)


def test_the_examples_and_the_manuals_cell_are_feasible():
    assert len({Task.parse(path).arm for path in BLOCK.parent.glob("*.yaml")}) == 3
    manual = (SHARE / "docs" / "cells.md").read_text()
    assert yaml.safe_load(manual.split("```yaml")[1].split("```")[0]) == parse_yaml(BLOCK)


def test_places_are_measured_from_the_table_under_the_base():
    simulator = simulate(base_height=0.1)
    states, table = simulator.reset(range(200)), BASE - (0, 0, 0.1)
    seen = hold(simulator, states, 3).observations
    starts, yaws = seen[:, :3] - table, np.degrees(2 * np.arcsin(seen[:, 5]))
    assert starts.min(axis=0) == pytest.approx([0.45, -0.25, 0.03], abs=0.003)
    assert starts.max(axis=0) == pytest.approx([0.6, -0.1, 0.03], abs=0.003)
    assert (yaws.min(), yaws.max()) == pytest.approx((-30, 30), abs=1)
    assert seen[0, at.GOAL : at.GOAL + 3] - table == pytest.approx([0.5, 0.28, 0.03], abs=1e-6)
    assert seen[0, at.OBSTACLE :][:3] - table == pytest.approx([0.55, 0.1, 0.06], abs=1e-6)


def test_two_halves_have_the_inertia_of_the_whole():
    half = {"box": [0.05, 0.04, 0.02]}
    task = task_with(**made_of(half | {"at": [1, 0]}, half | {"at": [1.05, 0]}, mass=1.2))
    body, rotation = build_scene(task).compile().body("object"), np.zeros((3, 3))
    mujoco.mju_quat2Mat(rotation.ravel(), body.iquat)
    squares = np.square([0.1, 0.04, 0.02])
    expected = np.diag(1.2 / 12 * (squares.sum() - squares))
    assert rotation * body.inertia @ rotation.T == pytest.approx(expected, abs=1e-9)
    assert body.ipos == pytest.approx([0, 0, 0]) and body.mass == 1.2


@given(st.floats(0.02, 0.05), st.floats(0.02, 0.2), st.floats(0.015, 0.2), st.booleans())
def test_a_box_is_gripped_across_a_side_that_fits_and_clear_of_the_table(a, b, height, swap):
    size = [b, a, height] if swap else [a, b, height]
    grasping = task_with(**made_of({"box": size})).object.grasping
    assert 0.02 <= grasping.width <= 0.05
    for pose in grasping.poses:
        closing = np.zeros(3)
        mujoco.mju_rotVecQuat(closing, np.eye(3)[1], np.roll(pose.orientation, 1))
        assert np.abs(closing) @ size == pytest.approx(grasping.width, abs=1e-5)
        fingertips = pose.position[2] - 0.014
        assert -height / 2 < fingertips < height / 2 - 0.009


@pytest.mark.parametrize(
    ("offset", "tilt", "speed", "succeeds"),
    [
        ((0, 0, 0), 0, 0, True),
        ((0.02, 0.02, 0), 0, 0, True),
        ((0.022, 0.022, 0), 0, 0, False),
        ((0, 0, 0.03), 0, 0, False),
        ((0, 0, 0), 180, 0, False),
        ((0, 0, 0), 0, 0.2, False),
    ],
)
def test_success_is_the_object_standing_still_at_the_true_goal(offset, tilt, speed, succeeds):
    simulator = simulate(randomise={"position_noise": 0.05, "friction": 0.1})
    states, half = simulator.reset(range(8)), math.radians(tilt) / 2
    states[:, POSITION] = BASE + (0.5, 0.28, 0.03) + offset
    states[:, ORIENTATION] = math.sin(half), 0, 0, math.cos(half)
    states[:, VELOCITY] = speed, 0, 0
    step = hold(simulator, states, 1)
    assert (step.successes == succeeds).all() and ((step.rewards == 1) == succeeds).all()


@pytest.mark.parametrize("physics", ["reference", "fast"])
@pytest.mark.parametrize(
    "shapes",
    [[{"box": [0.04] * 3}], [{"box": [0.04] * 3}, {"box": [0.02] * 3, "at": [0.03, 0.01]}]],
)
def test_a_drawn_mass_acts_as_that_mass_compiled_in(physics, shapes):
    drawn = simulate(physics, **made_of(*shapes, mass=0.1), randomise={})
    varied = drawn.reset([0])
    varied[0, MASS] = 0.7
    varied[0, 11], varied[0, 25:31] = 0.96, (0.2, 0, 0, 3, 2, 1)  # it tumbles onto the table
    plain = varied[:, :STATE_SIZE].copy()
    hold(drawn, varied, 5)
    hold(simulate(physics, **made_of(*shapes, mass=0.7)), plain, 5)
    assert varied[0, :31] == pytest.approx(plain[0, :31], abs=1e-5)


def test_the_lightest_object_tumbles_stably_on_fast_physics():
    simulator = simulate(**made_of({"box": [0.02] * 3}, mass=0.005))
    states = simulator.reset([0])
    states[0, 11], states[0, 28:31] = 1.2, (3, 2, 1)
    assert not hold(simulator, states, 3).unstable.any()
    assert states[0, 28:31] == pytest.approx([3, 2, 1], rel=0.05)


def test_episodes_draw_from_the_whole_of_each_range():
    drawn = CompoSuite(BOTTLE, "fast", 1).reset(range(500))[:, [MASS, FRICTION, DELAY]]
    assert drawn.min(axis=0) == pytest.approx([0.1, 0.6, 0], abs=0.02)
    assert drawn.max(axis=0) == pytest.approx([0.4, 1.2, 2], abs=0.02)


def test_the_object_slides_as_far_as_its_drawn_friction_allows():
    simulator = simulate(
        "reference", **made_of({"box": [0.1, 0.04, 0.02]}), randomise={"friction": [0.1, 0.5]}
    )
    states = simulator.reset(range(6))
    states[:, VELOCITY], before = (0, -0.5, 0), states[:, 10].copy()
    hold(simulator, states, 15)
    assert before - states[:, 10] == pytest.approx(0.5**2 / (2 * 9.81 * states[:, FRICTION]), 0.1)


def test_a_delay_holds_actions_back_by_that_long():
    late, prompt = simulate(randomise={"delay": 0.1}), simulate()
    actions, nothing = np.random.default_rng(0).uniform(-1, 1, (8, 1, 8)), np.zeros((2, 1, 8))
    delayed, plain = late.reset([0]), prompt.reset([0])
    for sent, arrived in zip(actions, np.r_[nothing, actions], strict=False):
        late.step(delayed, sent), prompt.step(plain, arrived)
    assert delayed[:, :16] == pytest.approx(plain[:, :16], abs=1e-9)

    delayed, plain = late.reset([0]), prompt.reset([0])
    delayed[:, DELAY] = 0.25
    late.step(delayed, actions[0]), prompt.step(plain, 0.75 * actions[0])
    assert delayed[:, :16] == pytest.approx(plain[:, :16], abs=1e-9)


def test_noise_has_the_size_asked_for_and_is_new_at_each_step():
    noises = {"position_noise": 0.003, "orientation_noise": 2, "joint_noise": 0.5}
    simulator = simulate(start={"x": 0.5, "y": -0.2}, randomise=noises)
    states = simulator.reset(range(600))
    first, second = simulator.observe(states), hold(simulator, states, 1).observations
    angles = np.arctan2(first[:, at.SINES :][:, :7], first[:, at.COSINES :][:, :7])
    assert first[:, :3].mean(axis=0) == pytest.approx(states[0, POSITION], abs=0.001)
    assert first[:, :3].std(axis=0) == pytest.approx([0.003] * 3, rel=0.1)
    assert np.degrees(2 * first[:, 3:6]).std(axis=0) == pytest.approx([2] * 3, rel=0.1)
    assert np.degrees(angles).std(axis=0) == pytest.approx([0.5] * 7, rel=0.1)
    correlations = np.corrcoef(np.c_[first[:, :6], second[:, :6], angles].T)
    assert np.abs(correlations - np.eye(19)).max() < 0.2


def from_file(folder, **changes):
    """Only a cell that is read from a file is checked for feasibility."""
    (path := folder / "cell.yaml").write_text(yaml.safe_dump(changed(**changes)))
    return Task.parse(path)


def wall(*place, size=(0.1, 0.01, 0.1)):
    return {"obstacles": [{"box": list(size), "at": list(place)}]}


LID = {"box": [0.1, 0.1, 0.01], "at": [0, 0, 0.05]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (made_of({"cylinder": [0.066, 0.1]}), "too wide for the gripper.* not 0.066"),
        (made_of({"box": [0.01, 0.01, 0.1]}), "too thin"),
        (made_of({"box": [0.04, 0.04, 0.005]}), "too flat"),
        (made_of({"box": [0.04, 0.04, 0.05]}, LID), "other shapes keep the hand"),
        (made_of({"box": [0.04] * 3}, mass=150), "too heavy at 150 kg"),
        (made_of({"box": [40, 40, 60]}), "shapes.0.box.0: .* in metres"),
        (made_of({"box": [0.04] * 3, "cylinder": [0.04] * 2}), "give either"),
        (made_of({"sphere": 0.04}), "unknown key 'object.shapes.0.sphere'$"),
        (made_of(), "at least 1 item"),
        (made_of(*[{"box": [0.04] * 3}] * 9), "at most 8 items"),
        ({"obstacles": wall(1, 1)["obstacles"] * 33}, "at most 32 items"),
        ({"obstacles": [{"box": [1, 1, 1]}]}, "obstacles.0.at: Field required"),
        ({"arm": "ur5"}, "unknown arm 'ur5'"),
        ({"start": {"x": [0.5, 0.9], "y": -0.2}}, r"start at \[0.9, -0.2, 0\] is out of .* reach"),
        ({"start": {"x": [0.4, 0.6], "y": -0.2, "z": 0.1}}, "start .* nothing to stand on"),
        ({"start": {"x": 0.46, "y": 0}} | made_of({"cylinder": [0.04, 0.2]}), "touches the arm"),
        ({"goal": {"at": [0, 1.1]}}, "goal .* out of the panda's reach"),
        ({"goal": {"at": [-0.13, 0.05]}}, "goal .* inside the arm's base"),
        ({"goal": {"at": [0.55, 0.1]}}, "goal .* inside obstacles.0"),
        ({"goal": {"at": [0.5, 0.3, -0.05]}}, "goal .* inside the table"),
        ({"goal": {"at": [0.5, 0.3, 0.2]}}, "goal .* nothing to stand on"),
        ({"goal": {"at": [0.5, -0.27]}}, "overlaps the start region"),
        (wall(0.52, -0.17), "start .* inside obstacles.0"),
        (wall(0.46, 0, size=(0.1, 0.1, 0.2)), "obstacles.0 is in the way of the panda at home"),
        ({"randomise": {"mass": [0.8, 1.2]}}, "must contain object.mass"),
        ({"randomise": {"friction": [0.02, 1]}}, "too heavy .* friction of 0.02"),
    ],
)
def test_an_impossible_cell_is_refused_with_the_cause(changes, cause, tmp_path):
    with pytest.raises(InputError, match=f"cell.yaml: .*{cause}"):
        from_file(tmp_path, **changes)


@pytest.mark.parametrize("arm", ["iiwa", "jaco", "gen3", "panda"])
@pytest.mark.parametrize("goal", [[0.3, 0.6], [-0.3, 0.4], [-0.3, -0.4]])
def test_every_arm_reaches_beside_and_behind_itself(arm, goal, tmp_path):
    task = from_file(tmp_path, arm=arm, goal={"at": goal})
    assert task.objective.goal[:2] == pytest.approx(BASE[:2] + goal)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_in_capitals_reads_the_same(encoding, tmp_path):
    text = (
        BOTTLE.read_text()
        .upper()
        .replace("BASE_H", "Base h")
        .replace("0.002", "2e-3")
        .replace("MISE", "MIZE")
    )
    (path := tmp_path / "cell.yaml").write_text(text, encoding, newline="\r\n")
    assert read_yaml(path, CellFile) == read_yaml(BOTTLE, CellFile)

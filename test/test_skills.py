import functools
from pathlib import Path

import numpy as np
import pytest

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.geometry import into_box, norm
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.ensemble.skills import SKILLS, Skill
from maxfollow_ros.ensemble.skills.grasping import choose_grasp, holds
from maxfollow_ros.ensemble.skills.guide import Guide
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.tasks import SHOWCASE
from maxfollow_ros.task_spec import TaskSpec

PERIOD = 10  # steps between choices

EXAMPLES = [
    SHARE / "config" / "cells" / name
    for name in ("block_over_divider.yaml", "bottle_onto_stand.yaml")
]


@functools.cache
def simulator(task, physics):
    return CompoSuite(task, physics, threads=1)


def due_skill(task, guide, seen, previous):
    """The skill that a person would pick."""
    item = tuple(seen[at.OBJECT : at.OBJECT + 3].astype(float))
    x, y, z = into_box(guide.end, item)
    if task.objective.reward == "trash_can" and np.hypot(x, y) < 0.06 and z > -0.03:
        return "release"
    if task.objective.reward == "set_down":
        to_goal = seen[at.OBJECT_TO_GOAL : at.OBJECT_TO_GOAL + 3]
        if (np.abs(to_goal) < (0.025, 0.025, 0.008)).all():
            return "release"
    if not holds(guide, seen):
        distance = np.linalg.norm(choose_grasp(guide, seen)[0] - seen[at.HAND : at.HAND + 3])
        return "lift" if distance < 0.04 else "reach"
    arrived = previous == "place" or norm(into_box(guide.entry, item)) < 0.05
    return "place" if arrived else "carry"


def sequencer(sim):
    guide = Guide.of(sim.spec.cell.handling)

    def choose(observations, choices):
        rows = zip(observations, choices, strict=True)
        return np.array([SKILLS.index(due_skill(sim.task, guide, o, SKILLS[c])) for o, c in rows])

    return choose


def play(sim, seeds, choose, steps=500):
    """Observations (T, N, 77) and successes (T, N)."""
    skills, states = load_constituents(sim.spec), sim.reset(seeds)
    observations, successes = [sim.observe(states)], []
    choices, ended = np.zeros(len(states), int), np.zeros(len(states), bool)
    for time in range(steps):
        if time % PERIOD == 0:
            choices = choose(observations[-1], choices)
        step = sim.step(states, skills.act(observations[-1], choices))
        ended |= step.terminated
        observations.append(step.observations)
        successes.append(step.successes & ~ended)
    return np.array(observations[1:]), np.array(successes)


@functools.cache
def sequenced(task):
    sim = simulator(task, "reference")
    return play(sim, range(2), sequencer(sim))


@pytest.mark.parametrize("task", [*SHOWCASE, *EXAMPLES], ids=lambda task: Path(task).stem)
def test_skills_in_sequence_solve_the_task_and_it_stays_solved(task):
    _, successes = sequenced(task)
    assert successes[-20:].all()


@pytest.mark.parametrize("task", SHOWCASE)
def test_no_skill_succeeds_alone(task):
    choices = np.repeat(np.arange(len(SKILLS)), 2)
    _, successes = play(simulator(task, "fast"), range(len(choices)), lambda *_: choices)
    assert not successes.any()


@pytest.mark.parametrize("task", SHOWCASE)
def test_actions_are_bounded_and_independent_of_the_batch(task):
    visited = sequenced(task)[0][::25].reshape(-1, at.OBSERVATION_SIZE)
    noise = np.random.default_rng(0).normal(size=visited.shape).astype(np.float32)
    observations = np.r_[visited, visited + 0.05 * noise, noise, 0 * noise[:1]]
    for name in SKILLS:
        skill = Skill(name, simulator(task, "fast").spec)
        actions = skill(observations)
        assert actions.shape == (len(observations), JOINTS + 1)
        assert (np.abs(actions) <= 1).all()
        np.testing.assert_array_equal(actions, [skill(row[None])[0] for row in observations])


@pytest.mark.parametrize(
    ("arm", "shapes", "obstacles"),
    [
        ("gen3", "{box: [0.1, 0.03, 0.015]}", ""),
        ("panda", "{box: [0.03, 0.1, 0.04]}", ""),
        ("panda", "{box: [0.12, 0.03, 0.03]}, {box: [0.03, 0.08, 0.03], at: [0.045, 0.055]}", ""),
        ("jaco", "{cylinder: [0.045, 0.1]}", "{box: [0.3, 0.02, 0.15], at: [0.55, 0.12]}"),
        ("iiwa", "{box: [0.04, 0.04, 0.06]}", "{cylinder: [0.05, 1], at: [0.62, 0.05]}"),
    ],
    ids=["flat", "crosswise", "bent", "over a wall", "round a pole"],
)
def test_the_hints_derived_for_a_cell_solve_it(arm, shapes, obstacles, tmp_path):
    (path := tmp_path / "cell.yaml").write_text(f"""
        arm: {arm}
        object: {{mass: 0.2, shapes: [{shapes}]}}
        obstacles: [{obstacles}]
        start: {{x: [0.52, 0.58], y: [-0.28, -0.2], yaw: [-20, 20]}}
        goal: {{at: [0.58, 0.3]}}
    """)
    sim = simulator(path, "fast")
    _, successes = play(sim, range(3), sequencer(sim))
    assert successes[-1].all() and not successes[:100].any()


def test_a_dropped_object_is_picked_up_again():
    sim = simulator(SHOWCASE[0], "fast")
    due, calls = sequencer(sim), iter(range(50))

    def choose(observations, choices):
        interrupted = next(calls) in (10, 11)
        return np.full(4, SKILLS.index("release")) if interrupted else due(observations, choices)

    observations, successes = play(sim, range(4), choose)
    assert not successes[:130].any()
    assert observations[100, :, at.OBJECT + 2].max() > 0.9
    assert successes[-1].all()


def test_a_skill_needs_a_known_name_and_a_cell():
    bare = TaskSpec(name="grid", observation_size=2, action_size=1, horizon=5)
    with pytest.raises(InputError, match="needs an arm"):
        Skill("reach", bare)
    with pytest.raises(InputError, match="unknown skill"):
        Skill("juggle", simulator(SHOWCASE[0], "fast").spec)

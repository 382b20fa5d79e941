"""The stand-in enforces a driver's rules, and the shipped bundles succeed under them."""

import dataclasses
import gc
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ideal_arm import driver_for

from maxfollow_ros.arm.cell_file import Randomisation
from maxfollow_ros.arm.commands import Point, Trajectory
from maxfollow_ros.arm.kinematics import hand_pose
from maxfollow_ros.arm.observation import HAND
from maxfollow_ros.arm.readings import OBJECT_TOPIC
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.ensemble.pilot import Pilot
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.files import SHARE
from maxfollow_ros.sim.composuite.description import describe, recognise
from maxfollow_ros.sim.composuite.tasks import SHOWCASE, Task
from maxfollow_ros.sim.hardware.rehearsal import Rehearsal
from maxfollow_ros.sim.hardware.stand_in import StandIn

IIWA = driver_for("iiwa")
HOME, STILL = IIWA.home, np.zeros(7)
HOLD = Point(0.1, HOME, STILL)


def rehearse(name, kind=None, **conditions):
    ensemble = load_bundle(SHARE / "models" / name).ensemble
    task = recognise(ensemble.constituents.task)
    rehearsal = Rehearsal(StandIn(task, driver_for(task.arm, kind), **conditions))
    return rehearsal, Pilot(ensemble, rehearsal.supervisor)


@pytest.mark.parametrize(
    ("name", "kind"), [*((name, None) for name in SHOWCASE), (SHOWCASE[0], "position")]
)
def test_a_shipped_bundle_succeeds_as_hardware_with_noise_and_delay(name, kind):
    rehearsal, pilot = rehearse(name, kind, pose_noise=0.002, delay=0.03)
    successes = 0
    for seed in range(5):
        rehearsal.play(pilot, seed)
        assert rehearsal.stand_in.fault is None
        assert rehearsal.supervisor.reason == "the episode reached its horizon"
        successes += rehearsal.stand_in.episode.succeeded
    assert successes >= 4


def test_at_the_default_speed_an_episode_takes_four_times_as_long_and_succeeds():
    rehearsal, pilot = rehearse(SHOWCASE[3], speed=0.25)
    rehearsal.play(pilot, seed=0)
    assert rehearsal.stand_in.now == pytest.approx(100, abs=1)
    assert rehearsal.stand_in.episode.succeeded and not rehearsal.stand_in.fault


def test_episodes_leave_nothing_behind_in_memory():
    (rehearsal, pilot), blocks = rehearse(SHOWCASE[1]), []
    for _ in range(6):
        rehearsal.play(pilot, seed=0)
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[-1] - blocks[1] < 500  # over 2,000 ticks


KERNELS_IN_AN_EPISODE = """
import gc, numba, test_stand_in as test
rehearsal, pilot = test.rehearse(test.SHOWCASE[2])
kernels = [each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher]
for _ in range(2):
    print(sum(len(kernel.overloads) for kernel in kernels))
    rehearsal.play(pilot, seed=0)
"""


def test_no_kernel_is_loaded_while_the_arm_moves():
    command = [sys.executable, "-c", KERNELS_IN_AN_EPISODE]
    before, after = map(int, subprocess.check_output(command, cwd=Path(__file__).parent).split())
    assert 0 < before == after


def test_a_users_cell_is_reached_into_as_hardware_whatever_its_randomised_delay():
    task = Task.parse(SHARE / "config" / "cells" / "block_over_divider.yaml")
    slow = dataclasses.replace(task, randomisation=Randomisation(delay=0.2))
    stand_in = StandIn(slow, driver_for(task.arm))
    ensemble = load_bundle(SHARE / "models" / SHOWCASE[0]).ensemble
    reach = dataclasses.replace(
        ensemble, constituents=load_constituents(describe(task)), rule=SwitchingRule(hold=1, only=0)
    )
    rehearsal = Rehearsal(stand_in)
    rehearsal.play(Pilot(reach, rehearsal.supervisor), seed=0)
    seen = stand_in.episode.observation
    assert not stand_in.fault and math.dist(seen[:3], seen[HAND : HAND + 3]) < 0.03


def trajectory(*points, names=IIWA.joints, stamp=0):
    return Trajectory(names, points, stamp)


@pytest.mark.parametrize(
    ("kind", "commands", "fault"),
    [
        ("trajectory", [trajectory()], "is empty"),
        ("trajectory", [trajectory(HOLD, HOLD)], "do not rise"),
        ("trajectory", [trajectory(HOLD, names=[*IIWA.joints, "finger"])], "exactly the arm's"),
        ("trajectory", [trajectory(HOLD._replace(speeds=STILL + 0.1))], "does not end at rest"),
        ("trajectory", [trajectory(HOLD._replace(speeds=[]))], "lacks"),
        ("trajectory", [trajectory(HOLD, stamp=1)], "ends in the past"),
        ("trajectory", [trajectory(HOLD._replace(positions=HOME * math.nan))], "finite"),
        ("trajectory", [trajectory(Point(1, HOME - 0.3 * np.eye(7)[3], STILL))], "position limit"),
        ("trajectory", [trajectory(Point(0.05, HOME + np.eye(7)[0], STILL))], "following error"),
        (
            "trajectory",
            [trajectory(HOLD), trajectory(Point(0.01, HOME, STILL + 2), HOLD)],
            "acceleration limit",
        ),
        ("position", [HOME, HOME + 0.05], "velocity limit"),
        ("position", [HOME[:6]], "7 finite numbers"),
        ("kinova_velocity", [STILL + 2], "velocity limit"),
    ],
)
def test_the_stand_in_faults_as_a_driver_would(kind, commands, fault):
    stand_in = StandIn(Task.parse(SHOWCASE[0]), driver_for("iiwa", kind))
    for command in [None] * 20 + commands + [None] * 100:
        if command is not None:
            stand_in.move(command)
        stand_in.cycle()
    assert fault in stand_in.fault


@pytest.mark.parametrize(("goals", "fault"), [([0.08], "out of range"), ([0, 0.03], "came before")])
def test_the_franka_hand_takes_one_fingers_travel_and_one_goal_at_a_time(goals, fault):
    stand_in = StandIn(Task.parse(SHOWCASE[3]), driver_for("panda"))
    for goal in goals:
        stand_in.grip(goal)
    assert fault in stand_in.fault


def test_reports_have_the_drivers_rate_and_the_noise_and_delay_asked_for():
    stand_in = StandIn(Task.parse(SHOWCASE[1]), driver_for("jaco"), pose_noise=0.002, delay=0.03)
    reports = [(*report, stand_in.now) for _ in range(1003) for report in stand_in.cycle()]
    positions = [report.pose[:3] for topic, report, _ in reports if topic == OBJECT_TOPIC]
    assert len(reports) - len(positions) == 100
    assert np.std(positions, axis=0) == pytest.approx(0.002, rel=0.15)
    assert all(now - report.stamp / 1e9 == pytest.approx(0.03) for _, report, now in reports)


def test_the_stand_in_has_and_is_scored_on_the_real_grippers_length():
    driver = driver_for("jaco")
    arm = StandIn(Task.parse(SHOWCASE[1]), driver).arm
    states = arm.reset([0])
    scored = arm.step(states, np.zeros((1, 8))).observations[0, HAND : HAND + 3]
    assert scored == pytest.approx(hand_pose(driver.chain, states[0])[0], abs=1e-6)
    [(_, data)] = arm._engines
    pads = np.mean([data.geom(f"gripper/{side}_fingerpad_g0").xpos for side in "lr"], axis=0)
    assert math.dist(pads, scored) < 0.01 < driver.extension

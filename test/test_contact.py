"""A stiff arm gives way to what it touches, and to nothing else."""

import collections

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ideal_arm import ARMS, EVERYWHERE, KINDS, IdealArm, driver_for, push

from maxfollow_ros.sim.composuite.tasks import SHOWCASE, Task
from maxfollow_ros.sim.hardware.rehearsal import Rehearsal
from maxfollow_ros.sim.hardware.stand_in import StandIn

NUMB = {"slack": [1] * 7}
each_kind = pytest.mark.parametrize("kind", KINDS)


def joint(index):
    return np.eye(7)[index]


@each_kind
@pytest.mark.parametrize("speed", [0.25, 1])
def test_it_slides_along_a_wall_and_presses_no_harder_with_time(kind, speed):
    arm = IdealArm(driver_for("gen3", kind, workspace=EVERYWHERE), speed=speed).start()
    home, normal, depths = arm.driver.home, 0.6 * joint(0) + 0.8 * joint(5), []

    def wall(wanted):
        depths.append(max((wanted - home) @ normal - 0.02, 0))
        return wanted - depths[-1] * normal

    arm.disturb = wall
    path = arm.run(10, push(0)) - home
    assert arm.supervisor.mode == "running" and arm.supervisor.contact > 0.3
    assert path[-1, 5] < -0.25 * speed  # with no action of its own; 0.77 on the trained arm
    assert np.mean(depths[-300:]) < 0.008 and max(depths) < 0.015
    assert np.abs(np.diff(path, axis=0)).max() / 0.01 < 0.3 * speed


@pytest.mark.parametrize(("speed", "seconds"), [(0.25, 100), (1, 25)])
def test_a_velocity_driver_does_not_wind_up_against_a_springy_wall(speed, seconds):
    arm = IdealArm(driver_for("jaco"), speed=speed).start()
    rng, depths = np.random.default_rng(0), []
    edge = arm.driver.home[0] + 0.02

    def wall(wanted):
        depths.append(max(wanted[0] - edge, 0))
        return wanted - 0.8 * depths[-1] * joint(0)

    arm.disturb = wall
    arm.joints = lambda report: report._replace(speeds=report.speeds + rng.normal(0, 0.02, 8))
    arm.run(seconds, push(0))
    first, *_, last = np.reshape(depths, (5, -1)).max(axis=1)
    assert arm.supervisor.reason == "running" and last < 1.2 * first


@pytest.mark.parametrize("kind", ["position", "kinova_velocity"])
@pytest.mark.parametrize("sag", [0.002, 0.005, 0.01])
def test_a_load_is_accepted_and_then_lifted_at_the_trained_speed(kind, sag):
    arm = IdealArm(driver_for("gen3", kind)).start()
    arm.disturb = lambda wanted: wanted + sag * joint(1)
    arm.run(5)
    lifted = arm.run(3, push(1, -1))[:, 1]
    assert lifted[-101] - lifted[-1] == pytest.approx(0.16, abs=0.01)


@settings(max_examples=60)
@given(
    st.sampled_from(ARMS),
    st.sampled_from(KINDS),
    st.floats(0.5, 3),
    st.sampled_from([0, 0.02, 0.3]),
    st.sampled_from([0, 0.02]),
)
def test_no_load_or_false_report_takes_an_idle_arms_plan_far(name, kind, slacks, speed, creep):
    arm = IdealArm(driver_for(name, kind)).start()
    sag, on_the_way = slacks * arm.driver.servo.slack[1], collections.deque([None] * 3)

    def falsify(report):
        positions = report.positions + creep * arm.now * np.eye(8)[2]
        on_the_way.append(
            report._replace(positions=positions, speeds=report.speeds + speed * np.eye(8)[0])
        )
        return on_the_way.popleft()

    arm.disturb, arm.joints = lambda wanted: wanted + sag * joint(1), falsify
    arm.run(6)
    planned = arm.supervisor._drive._reference.plan.at(arm.now)[0]
    assert np.abs(planned - arm.driver.home).max() < 0.035


@pytest.mark.parametrize("name", ARMS)
def test_an_arm_that_is_only_late_moves_as_if_contact_were_never_felt(name):
    paths, actions = [], np.repeat(np.random.default_rng(0).uniform(-1, 1, (8, 8)), 5, axis=0)
    for servo in ({}, NUMB):
        arm, script = IdealArm(driver_for(name, servo=servo)).start(), iter(actions.tolist())
        on_the_way = collections.deque([None] * 3)
        arm.joints = lambda report, late=on_the_way: late.append(report) or late.popleft()
        paths.append(arm.run(2, lambda reading, script=script: next(script)))
    assert np.abs(paths[0] - paths[1]).max() < 0.001 < 0.08 < np.ptp(paths[0], axis=0).max()


def test_small_actions_overcome_friction_that_is_within_the_slack():
    arm = IdealArm(driver_for("gen3", "position")).start()
    arm.disturb = lambda wanted: np.clip(arm.state[0], wanted - 0.001, wanted + 0.001)
    assert arm.run(10, push(0, 0.05))[-1, 0] - arm.driver.home[0] > 0.95 * 10 * 0.16 * 0.05


class Presser:
    """Drives the hand into the tray beside the object, and notes the shoulder's load."""

    def __init__(self, rehearsal):
        self._supervisor, self._arm = rehearsal.supervisor, rehearsal.stand_in.arm
        self.torques = []

    def start(self, now):
        self._supervisor.start(self._arm.spec.cell, 0.05, now)

    def decide(self, now):
        if self._supervisor.reading(now) is not None:
            [(_, data)] = self._arm._engines
            self.torques.append(abs(data.qfrc_constraint[1]))
            self._supervisor.follow(push(1), now)
        if len(self.torques) == 160:
            self._supervisor.stop("enough", now)


@pytest.mark.parametrize("name", [SHOWCASE[0], SHOWCASE[2]])
def test_a_stiff_servo_leans_on_the_table_with_less_force_and_without_a_fault(name):
    task, runs = Task.parse(name), []
    for servo in ({}, NUMB):
        rehearsal = Rehearsal(
            StandIn(task, driver_for(task.arm, servo=servo, workspace=EVERYWHERE))
        )
        rehearsal.play(presser := Presser(rehearsal), seed=0)
        pressed = [torque for torque in presser.torques if torque > 1]
        runs.append((np.mean(pressed), rehearsal.supervisor.faulted or rehearsal.stand_in.fault))
    (gentle, fault), (hard, _) = runs
    assert gentle < 0.85 * hard and not fault  # the motors' limits hold the other down

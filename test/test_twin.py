"""With a gripper of another length, policies still see an arm that they know."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ideal_arm import ARMS

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.arm.profile import Pose


def observe(name, angles, chain=None):
    reading = np.r_[angles, 0, 0, 0.1, -0.2, 0.85, 0, 0, 0, 1, np.zeros(9)]
    return at.Observer(Cell(arm=name, goal=Pose(position=(0, 0, 1))), chain)(reading[None])[0]


def joints_in(seen, near):
    angles = np.arctan2(seen[at.SINES : at.SINES + 7], seen[at.COSINES : at.COSINES + 7])
    return near + (angles - near + np.pi) % (2 * np.pi) - np.pi


@given(st.sampled_from(ARMS), st.lists(st.floats(-0.4, 0.4), min_size=7, max_size=7))
def test_the_trained_arm_gives_the_same_observation_at_the_joints_shown(name, offsets):
    driver = load_driver(name)
    angles = driver.home + offsets
    seen = observe(name, angles, driver.chain)
    trained = observe(name, joints_in(seen, angles))
    assert trained[at.COSINES :] == pytest.approx(seen[at.COSINES :], abs=2e-3)


@pytest.mark.parametrize("name", ARMS)
def test_the_real_home_is_seen_as_the_trained_one(name):
    driver = load_driver(name)
    trained = pytest.approx(observe(name, driver.arm.home)[at.COSINES :], abs=3e-3)
    assert observe(name, driver.home, driver.chain)[at.COSINES :] == trained
    assert observe(name, driver.arm.home, driver.chain)[at.COSINES :] != trained


def test_the_joints_shown_stay_near_and_smooth_as_the_arm_stretches_beyond_its_twins_reach():
    driver = load_driver("iiwa")
    path = np.linspace(driver.home, np.zeros(7), 400)
    shown = np.array([joints_in(observe("iiwa", each, driver.chain), each) for each in path])
    assert np.abs(shown - path).max() < 0.6 and np.abs(np.diff(shown, axis=0)).max() < 0.03

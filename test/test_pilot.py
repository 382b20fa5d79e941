"""A pilot on the simulator's reports, which set its pace."""

import math

import numpy as np
import pytest

from maxfollow_ros.arm.profile import load_arm
from maxfollow_ros.arm.readings import JointReport, PoseReport
from maxfollow_ros.arm.supervisor import Patience, SimulationSupervisor
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.pilot import Pilot
from maxfollow_ros.errors import InputError

MILLISECOND = 10**6
ARM = load_arm("iiwa")
JOINTS = JointReport(0, ARM.joint_names, [*ARM.home, 0.02, -0.02], np.linspace(0, 0.1, 9).tolist())
ITEM = PoseReport(0, "world", (0.1, -0.2, 0.85, 0, 0, 0.6, 0.8))


class Flight:
    def __init__(self, ensemble, model="iiwa"):
        self.actions = []
        self.supervisor = SimulationSupervisor(
            model, lambda action, stamp: self.actions.append(action), Patience(pose_lag=0.1)
        )
        self.pilot = Pilot(ensemble, self.supervisor)

    def feed(self, milliseconds, joints=JOINTS, item=ITEM, stamps=None):
        now, stamps = milliseconds / 1000, stamps or (milliseconds, milliseconds)
        self.supervisor.senses.hear_joints(joints._replace(stamp=stamps[0] * MILLISECOND), now)
        self.supervisor.senses.hear_pose(
            "object", item._replace(stamp=stamps[1] * MILLISECOND), now
        )
        return self.pilot.decide(now)

    def failed(self, reason):
        supervisor = self.supervisor
        return supervisor.faulted and reason in supervisor.reason and not any(self.actions[-1])


@pytest.fixture
def flight(ensemble):
    flight = Flight(ensemble)
    flight.pilot.start(now=0)
    return flight


def test_nothing_is_decided_before_a_start(ensemble):
    assert Flight(ensemble).feed(0) is None


def test_a_bundle_for_another_arm_is_refused(ensemble):
    with pytest.raises(InputError, match="another arm: iiwa, not gen3"):
        Flight(ensemble, "gen3")


@pytest.mark.parametrize("interval", [1, 33, 40, 47, 50])
def test_states_at_any_rate_from_twenty_a_second_give_twenty_steps_a_second(flight, interval):
    assert sum(flight.feed(time) is not None for time in range(0, 5000, interval)) in (100, 101)


def test_other_devices_joints_are_ignored_and_another_arm_is_named(flight):
    panda = JOINTS._replace(names=load_arm("panda").joint_names)
    assert flight.feed(0, panda) is None and flight.supervisor.mode == "running"
    assert flight.feed(300, panda) is None and flight.failed("another arm")


def test_a_jump_in_the_stamps_stops_it(flight):
    assert flight.feed(0)
    assert flight.feed(50, stamps=(60_000, 60_000)) is None and flight.failed("jumped")


def test_it_stops_at_the_horizon(flight):
    steps = [decision.step for n in range(510) if (decision := flight.feed(50 * n))]
    assert steps == list(range(500))
    assert (flight.supervisor.mode, flight.supervisor.faulted) == ("disarmed", False)


def test_at_half_speed_each_step_takes_two_decisions(flight):
    flight.supervisor.speed = 0.5
    assert [flight.feed(50 * n).step for n in range(5)] == [0, 0, 1, 1, 2]


def test_a_frozen_stamp_is_stale_and_the_stop_latches(flight):
    assert flight.feed(0)
    assert flight.feed(200, stamps=(0, 0)) is None and flight.supervisor.mode == "running"
    assert flight.feed(300, stamps=(0, 0)) is None and flight.failed("no new joint state")
    assert flight.feed(350) is None


def test_an_old_pose_is_never_acted_on(flight):
    assert flight.feed(101, stamps=(101, 0)) is None
    assert flight.feed(300, stamps=(300, 0)) is None and flight.failed("stale input")


@pytest.mark.parametrize(
    ("joints", "item", "reason"),
    [
        (JOINTS._replace(positions=[math.nan] * 9), ITEM, "NaN"),
        (JOINTS._replace(names=[*JOINTS.names[:8], "pan"]), ITEM, "has r_finger_joint"),
        (JOINTS, ITEM._replace(pose=(1e300, 0, 0, 0, 0, 0, 1)), "NaN"),
        (JOINTS, ITEM._replace(frame="camera"), "frame 'camera'"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_input_stops_it_with_the_reason(flight, joints, item, reason):
    assert flight.feed(0, joints, item) is None and flight.failed(reason)


def test_any_error_from_the_ensemble_is_a_latched_stop(flight, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("CUDA error: device-side assert")

    assert flight.feed(0)
    with monkeypatch.context() as patch:
        patch.setattr(Ensemble, "act", fail)
        assert flight.feed(50) is None
    assert flight.feed(100) is None and flight.failed("CUDA error")


def test_a_rehearsal_commands_nothing_and_changes_no_later_step(flight, ensemble):
    plain = Flight(ensemble)
    plain.pilot.start(now=0)
    for time in range(0, 1000, 50):
        flight.feed(time), plain.feed(time)
        flight.pilot.rehearse()
    assert len(flight.actions) == flight.pilot.step == 20 and flight.actions == plain.actions

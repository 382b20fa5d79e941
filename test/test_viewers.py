"""rviz2's rules for what it is sent."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool, String
from visualization_msgs.msg import Marker, MarkerArray

from maxfollow_ros.ensemble.legend import bars, colour_of
from maxfollow_ros.files import SHARE
from maxfollow_ros.ros import markers, messages
from maxfollow_ros.ros.graph import (
    ArmSettings,
    DemoSettings,
    LaunchSettings,
    arm_nodes,
    simulation_nodes,
)
from maxfollow_ros.ros.interfaces import interface
from maxfollow_ros.ros.processes import running

pytestmark = pytest.mark.usefixtures("interfaces")
CONFIG = yaml.safe_load((SHARE / "config" / "maxfollow.rviz").read_text())["Visualization Manager"]


def check_drawable(marker):
    at, turn, size = marker.pose.position, marker.pose.orientation, marker.scale
    assert math.isfinite(at.x + at.y + at.z) and marker.color.a > 0
    assert math.hypot(turn.x, turn.y, turn.z, turn.w) == pytest.approx(1)
    needed = {Marker.TEXT_VIEW_FACING: [size.z], Marker.LINE_STRIP: [size.x]}
    assert all(0 < part < 9 for part in needed.get(marker.type, [size.x, size.y, size.z]))
    assert len(marker.colors) == len(marker.points) and marker.text.isascii()


@given(st.lists(st.tuples(st.text(), st.floats(width=32)), min_size=1, max_size=70), st.data())
def test_any_names_and_values_make_drawable_bars_with_one_leader(constituents, data):
    names, values = zip(*constituents, strict=True)
    choice = data.draw(st.integers(0, len(names) - 1))
    shown = bars(names, np.array(values), choice)
    assert [bar.constituent for bar in shown if bar.leads] == [choice]
    for marker in markers.value_bars(shown):
        check_drawable(marker)


class Rviz:
    """Subscribes as the shipped configuration and tf2 do."""

    def __init__(self, probe):
        _, arm, drawn = CONFIG["Displays"]
        self.arrays = probe.listen(MarkerArray, drawn["Topic"]["Value"])
        self.urdf = probe.listen(String, arm["Description Topic"]["Value"], messages.LATCHED)
        kind, latched = interface("tf2_msgs/msg/TFMessage"), DurabilityPolicy.TRANSIENT_LOCAL
        self.moving = probe.listen(kind, "/tf", 100)
        self.fixed = probe.listen(kind, "/tf_static", QoSProfile(depth=100, durability=latched))

    def newest(self, group):
        arrays = ([m for m in array.markers if m.ns == group] for array in reversed(self.arrays))
        return next(filter(None, arrays), [])

    def check(self, anchor):
        for array in self.arrays:
            assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
            for marker in array.markers:
                check_drawable(marker)
                assert marker.header.frame_id == CONFIG["Global Options"]["Fixed Frame"]
        transforms = [*self.fixed[-1].transforms, *self.moving[-1].transforms]
        parents = {each.child_frame_id: each.header.frame_id for each in transforms}
        links = {
            link.get("name") for link in ElementTree.fromstring(self.urdf[-1].data).iter("link")
        }
        assert set(parents) == links and set(parents.values()) - links == {anchor}


def test_a_simulation_is_drawn_with_its_leader_trail_and_reason_for_stopping(probe, ensemble):
    simulator, controller, visualiser = simulation_nodes(LaunchSettings(rviz=True, episodes=0))
    with running(simulator), running(controller), running(visualiser):
        rviz, usual = Rviz(probe), probe.listen(String, "robot_description", messages.LATCHED)
        probe.until(lambda: rviz.newest("cell") and rviz.newest("object") and rviz.moving and usual)
        assert probe.call("controller/start").success
        probe.until(lambda: rviz.newest("trail") and len(rviz.newest("trail")[0].points) > 5)
        labels = [marker.text for marker in rviz.newest("values") if marker.text]
        assert [label.split()[-2] for label in labels] == ensemble.constituents.names
        assert sum(label.startswith(">") for label in labels) == 1
        [trail] = rviz.newest("trail")
        assert trail.colors[0].b == pytest.approx(colour_of(0)[2])  # reach leads at first

        probe.node.create_publisher(Bool, "estop", messages.LATCHED).publish(Bool(data=True))
        probe.until(lambda: "e-stop" in rviz.newest("state")[0].text and rviz.fixed and rviz.urdf)
        rviz.check("world")


def test_a_real_arm_is_drawn_on_its_base_and_keeps_its_own_description(probe, shipped):
    stand_in, *_ = simulation_nodes(DemoSettings(as_hardware=True))
    _, visualiser = arm_nodes(ArmSettings(arm="iiwa", bundle=shipped, rviz=True))
    with running(stand_in), running(visualiser):
        rviz = Rviz(probe)
        probe.until(lambda: rviz.newest("object") and rviz.moving and rviz.fixed and rviz.urdf)
        rviz.check("lbr_link_0")
        assert rviz.newest("object")[0].pose.position.z == pytest.approx(0.85, abs=0.01)
        assert not probe.node.count_publishers("robot_description")

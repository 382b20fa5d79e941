"""The visualiser node: the arm's description, its transforms and the markers, for rviz."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Transform, TransformStamped, Vector3
from rclpy.node import Node
from std_msgs.msg import Header, String
from visualization_msgs.msg import Marker, MarkerArray

from maxfollow_ros.arm.frames import IDENTITY
from maxfollow_ros.arm.kinematics import hand_pose
from maxfollow_ros.arm.profile import FINGER_JOINTS, load_arm
from maxfollow_ros.arm.readings import WORLD_FRAME
from maxfollow_ros.ros import markers, messages
from maxfollow_ros.ros.graph import frame_prefix
from maxfollow_ros.ros.inputs import listen_to_tf
from maxfollow_ros.ros.interfaces import interface
from maxfollow_ros.ros.onlooker import Onlooker
from maxfollow_ros.ros.parameters import VisualiserSettings
from maxfollow_ros.ros.runtime import declare_settings, every, read_settings, run
from maxfollow_ros.sim.composuite.urdf import ROOT, Appearance

_DRAWING_PERIOD, _SCENERY_PERIOD = 0.05, 1.0  # s
_LIFETIME = Duration(sec=1)  # of what moves, so that nothing stale stays on the screen
_NICENESS = 10


class Visualiser(Node):
    """Its frames have a prefix of their own, so none clashes with those of a real arm's driver."""

    finished = False

    def __init__(self) -> None:
        super().__init__("visualiser", automatically_declare_parameters_from_overrides=True)
        declare_settings(self, VisualiserSettings)
        settings = read_settings(self, VisualiserSettings)
        self._seen = seen = Onlooker(self, settings.bundle, settings.arm)
        if seen.driver:
            listen_to_tf(self, seen.frames)
        self._prefix, self._arm = frame_prefix(self.get_namespace()), load_arm(seen.task.arm)
        self._appearance = Appearance(seen.task, self._prefix)
        self._solids = self._appearance.solids()
        self._trail, self._episode = markers.new_trail(), ""

        self._tf_message = interface("tf2_msgs/msg/TFMessage")
        self._tf = self.create_publisher(self._tf_message, "/tf", messages.RELIABLE)
        self._markers = self.create_publisher(MarkerArray, "~/markers", messages.RELIABLE)
        self._describe_arm()
        every(self, _DRAWING_PERIOD, self._draw)
        every(self, _SCENERY_PERIOD, self._draw_scenery)

    def finish(self) -> None:
        """Nothing is left to send."""

    def _describe_arm(self) -> None:
        driver, arm = self._seen.driver, self._arm
        urdf = self._appearance.urdf(
            [*driver.joints, *FINGER_JOINTS] if driver else arm.joint_names
        )
        # A real driver has a description of its own under the usual name, and may obey a new one.
        for topic in ("~/robot_description", *(() if driver else ["robot_description"])):
            self.create_publisher(String, topic, messages.LATCHED).publish(String(data=urdf))
        at, turn = driver.cell_in_base if driver else IDENTITY
        anchor = (self._prefix + ROOT, driver.base_frame if driver else WORLD_FRAME, at + turn)
        fixed = [link[:3] for link in self._appearance.links(arm.home) if not link.moves]
        static = self.create_publisher(self._tf_message, "/tf_static", messages.LATCHED)
        static.publish(self._tf_message(transforms=self._transforms([anchor, *fixed])))

    def _draw(self) -> None:
        seen = self._seen
        if (episode := seen.field("episode")) != self._episode:
            self._trail, self._episode = markers.new_trail(), episode
        if (joints := seen.joints()) is not None:
            moving = [link[:3] for link in self._appearance.links(joints) if link.moves]
            self._tf.publish(self._tf_message(transforms=self._transforms(moving)))
            if seen.field("mode") == "running" and seen.choice is not None:
                markers.extend_trail(self._trail, hand_pose(seen.chain, joints)[0], seen.choice)
        is_fault = bool(seen.status and seen.status.level == seen.status.ERROR)
        drawn = [markers.headline(seen.headline(), is_fault), *markers.value_bars(seen.bars())]
        if len(self._trail.points) > 1:
            drawn.append(self._trail)
        if pose := seen.object_pose():
            drawn += markers.moved_object(self._solids, pose)
        self._publish(drawn, _LIFETIME)

    def _draw_scenery(self) -> None:
        """Again and again, for an rviz that starts late and for a bundle that has been swapped."""
        seen = self._seen
        if (bundle := Path(seen.field("bundle") or seen.bundle)) != seen.bundle and bundle.is_dir():
            seen.open(bundle)
            self._solids = Appearance(seen.task).solids()
        assert seen.spec.cell
        lifetime = Duration(sec=round(3 * _SCENERY_PERIOD))
        self._publish(markers.scenery(self._solids, seen.spec.cell.goal.position), lifetime)

    def _publish(self, drawn: list[Marker], lifetime: Duration) -> None:
        header = Header(frame_id=self._prefix + ROOT)  # a stamp of 0 means the newest transform
        for group in {marker.ns for marker in drawn}:
            for number, marker in enumerate(each for each in drawn if each.ns == group):
                marker.header, marker.id, marker.lifetime = header, number, lifetime
        self._markers.publish(MarkerArray(markers=drawn))

    def _transforms(self, links: Iterable[tuple[str, str, Any]]) -> list[TransformStamped]:
        """For each child, parent and pose."""
        stamp, found = self.get_clock().now().to_msg(), []
        for child, parent, numbers in links:
            pose = messages.to_pose(numbers)
            shift = Vector3(x=pose.position.x, y=pose.position.y, z=pose.position.z)
            found.append(
                TransformStamped(
                    header=Header(stamp=stamp, frame_id=parent),
                    child_frame_id=child,
                    transform=Transform(translation=shift, rotation=pose.orientation),
                )
            )
        return found


def main() -> None:
    """Run the node, behind the controller in the queue for a core."""
    os.nice(_NICENESS)
    run(Visualiser)


if __name__ == "__main__":
    main()

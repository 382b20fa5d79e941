from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import RigidTransform, Rotation

from maxfollow_ros.arm.profile import load_arm
from maxfollow_ros.sim.composuite.scene import VISUAL_GROUP, build_scene
from maxfollow_ros.sim.composuite.tasks import SHOWCASE, Task
from maxfollow_ros.sim.composuite.urdf import Appearance


def numbers(element, key):
    return np.array(element.get(key).split(), float)


def origin(element):
    turn = Rotation.from_euler("xyz", numbers(element.find("origin"), "rpy"))
    return RigidTransform.from_components(numbers(element.find("origin"), "xyz"), turn)


def forward_kinematics(robot, positions):
    frames = {"ns/cell": RigidTransform.identity()}
    for joint in robot.findall("joint"):
        frame = frames[joint.find("parent").get("link")] * origin(joint)
        if joint.get("type") != "fixed":
            motion = numbers(joint.find("axis"), "xyz") * positions[joint.get("name")]
            slides = joint.get("type") == "prismatic"
            frame *= RigidTransform.from_exp_coords(np.r_[motion * (not slides), motion * slides])
        frames[joint.find("child").get("link")] = frame
    return frames


@pytest.mark.parametrize("name", SHOWCASE)
def test_the_urdf_and_the_transforms_put_every_link_where_mujoco_does(name):
    task, rng = Task.parse(name), np.random.default_rng(0)
    appearance, names = Appearance(task, "ns/"), load_arm(task.arm).joint_names
    robot = ElementTree.fromstring(appearance.urdf(names))
    model = build_scene(task, visual=True).compile()
    data = mujoco.MjData(model)
    for joints in rng.uniform(-1, 1, (5, 9)) * ([3] * 7 + [0.02] * 2):
        data.qpos[:9] = joints
        mujoco.mj_kinematics(model, data)
        described = forward_kinematics(robot, dict(zip(names, joints, strict=True)))
        published = {"ns/cell": RigidTransform.identity()}
        for link, parent, pose, _ in appearance.links(joints):
            own = RigidTransform.from_components(pose[:3], Rotation.from_quat(pose[3:]))
            published[link] = published[parent] * own
            body = data.body(link.removeprefix("ns/"))
            expected = np.c_[body.xmat.reshape(3, 3), body.xpos]
            assert described[link].as_matrix()[:3] == pytest.approx(expected, abs=1e-6)
            assert published[link].as_matrix()[:3] == pytest.approx(expected, abs=1e-9)
    assert set(published) == {link.get("name") for link in robot.findall("link")}

    geoms = np.flatnonzero(model.geom_group == VISUAL_GROUP)
    visuals = [(link, each) for link in robot.findall("link") for each in link.findall("visual")]
    for geom, (link, visual) in zip(geoms, visuals, strict=True):
        path = Path(unquote(urlparse(visual.find("geometry/mesh").get("filename")).path))
        corner = np.frombuffer(path.read_bytes(), "<f4", count=3, offset=84 + 12).astype(float)
        mesh = model.mesh(model.geom_dataid[geom])
        vertex = model.mesh_vert[mesh.vertadr[0] + model.mesh_face[mesh.faceadr[0], 0]]
        expected = data.geom_xpos[geom] + data.geom_xmat[geom].reshape(3, 3) @ vertex
        placed = described[link.get("name")] * origin(visual)
        assert placed.apply(corner) == pytest.approx(expected, abs=1e-6)

"""A task's arm as URDF, and its other parts as plain shapes, both read from the MuJoCo model."""

import hashlib
import struct
import warnings
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np
import platformdirs
from scipy.spatial.transform import Rotation

from maxfollow_ros.arrays import Floats
from maxfollow_ros.files import write_whole
from maxfollow_ros.sim.composuite.parts import Layout
from maxfollow_ros.sim.composuite.scene import PARTS_GROUP, VISUAL_GROUP, build_scene

ROOT = "cell"  # the link that stands for MuJoCo's world

_Geom, _Joint = mujoco.mjtGeom, mujoco.mjtJoint
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


class Link(NamedTuple):
    """Where a link is in its parent: a position, then a quaternion as x, y, z, w."""

    name: str
    parent: str
    pose: Floats
    moves: bool


class Solid(NamedTuple):
    """A box or an upright cylinder, with its full sizes along x, y and z."""

    is_box: bool
    pose: Floats  # in the cell, or in the object if it is part of that
    size: Floats
    colour: Floats
    in_object: bool


class Appearance:
    """How a task looks. Every link's name begins with `prefix`."""

    def __init__(self, task: Layout, prefix: str = "") -> None:
        self._model = model = build_scene(task, visual=True).compile()
        self._data, self._object = mujoco.MjData(model), model.body("object").id
        self._bodies = [
            model.body(index) for index in range(1, model.nbody) if index != self._object
        ]
        self._names = {body.id: prefix + body.name for body in self._bodies} | {0: prefix + ROOT}

    def links(self, joints: Floats) -> list[Link]:
        """The arm with its 7 joints and 2 fingers at these positions."""
        data, found = self._data, []
        data.qpos[: len(joints)] = joints
        mujoco.mj_kinematics(self._model, data)
        turns = Rotation.from_quat(data.xquat, scalar_first=True)
        for body in self._bodies:
            parent = body.parentid[0]
            back = turns[parent].inv()
            pose = np.r_[
                back.apply(data.xpos[body.id] - data.xpos[parent]),
                (back * turns[body.id]).as_quat(),
            ]
            found.append(
                Link(self._names[body.id], self._names[parent], pose, bool(body.jntnum[0]))
            )
        return found

    def solids(self) -> list[Solid]:
        """The furniture, the obstacles and the object. The floor is left out."""
        geoms = map(self._model.geom, np.flatnonzero(self._model.geom_group == PARTS_GROUP))
        return [
            Solid(
                is_box := geom.type[0] == _Geom.mjGEOM_BOX,
                np.r_[geom.pos, np.roll(geom.quat, -1)],
                2 * (geom.size if is_box else geom.size[[0, 0, 1]]),
                geom.rgba.copy(),
                geom.bodyid[0] == self._object,
            )
            for geom in geoms
            if geom.type[0] != _Geom.mjGEOM_PLANE
        ]

    def urdf(self, joint_names: list[str]) -> str:
        """The arm, with these names for its joints. Its meshes are written to the user's cache."""
        robot = Element("robot", name="maxfollow")
        SubElement(robot, "link", name=self._names[0])
        for body in self._bodies:
            link = SubElement(robot, "link", name=self._names[body.id])
            for geom in map(self._model.geom, body.geomadr[0] + np.arange(body.geomnum[0])):
                if geom.group[0] == VISUAL_GROUP:
                    self._add_visual(link, geom)
            self._add_joint(robot, body, joint_names)
        return tostring(robot, encoding="unicode")

    def _add_joint(self, robot: Element, body: Any, names: list[str]) -> None:
        """A joint of these models is at the origin of its body."""
        name = self._names[body.id]
        element = SubElement(robot, "joint", name=f"{name}_mount", type="fixed")
        SubElement(element, "parent", link=self._names[body.parentid[0]])
        SubElement(element, "child", link=name)
        _add_origin(element, body)
        if body.jntnum[0]:
            joint = self._model.joint(body.jntadr[0])
            turning = "revolute" if joint.limited[0] else "continuous"
            kind = "prismatic" if joint.type[0] == _Joint.mjJNT_SLIDE else turning
            element.attrib.update(name=names[joint.id], type=kind)
            SubElement(element, "axis", xyz=_words(joint.axis))
            if joint.limited[0]:  # URDF demands the last two, and nothing here is driven
                lower, upper = map(str, joint.range)
                SubElement(element, "limit", lower=lower, upper=upper, effort="0", velocity="0")

    def _add_visual(self, link: Element, geom: Any) -> None:
        visual, colour = SubElement(link, "visual"), self._colour(geom)
        _add_origin(visual, geom)
        mesh = self._mesh_file(geom.dataid[0])
        SubElement(SubElement(visual, "geometry"), "mesh", filename=mesh.as_uri())
        material = SubElement(visual, "material", name=bytes((255 * colour).astype("u1")).hex())
        SubElement(material, "color", rgba=_words(colour))

    def _colour(self, geom: Any) -> Floats:
        """An STL file has no texture, so a texture's mean stands for it."""
        if geom.matid[0] < 0:
            return geom.rgba
        material = self._model.material(geom.matid[0])
        if (texture := material.texid.max()) < 0:
            return material.rgba
        mean = self._model.texture(texture).data.mean(axis=(0, 1))[:3] / 255
        return material.rgba * np.r_[mean, 1]

    def _mesh_file(self, index: int) -> Path:
        """The mesh as MuJoCo has scaled and centred it, as binary STL."""
        model, mesh = self._model, self._model.mesh(index)
        indices = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
        faces = np.zeros(len(indices), _STL_FACE)
        faces["corners"] = corners = model.mesh_vert[mesh.vertadr[0] + indices]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        faces["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-20)
        contents = struct.pack("<80xI", len(faces)) + faces.tobytes()
        cache = platformdirs.user_cache_path("maxfollow_ros/meshes")
        if not (path := cache / f"{hashlib.sha256(contents).hexdigest()[:16]}.stl").exists():
            write_whole(path, contents)
        return path


def _add_origin(parent: Element, placed: Any) -> None:
    turn = Rotation.from_quat(placed.quat, scalar_first=True)
    with warnings.catch_warnings(action="ignore"):  # in gimbal lock, any of the answers will do
        SubElement(parent, "origin", xyz=_words(placed.pos), rpy=_words(turn.as_euler("xyz")))


def _words(numbers: Floats) -> str:
    return " ".join(f"{number:.9g}" for number in numbers)

"""Assembling a task's MuJoCo model from robosuite's arms and the task's parts."""

import importlib.metadata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from maxfollow_ros.arm.profile import ArmProfile, load_arm
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite.parts import Layout, Objective, Shape

# Later releases changed the Panda's collision meshes and moved the Gen3's hand.
ROBOSUITE_VERSION = "1.4.0"
OPEN_FINGERS = (0.020833, -0.020833)

VISUAL_GROUP, PARTS_GROUP = 1, 2
_FURNITURE_COLOUR, _OBSTACLE_COLOUR = (0.72, 0.66, 0.56, 1), (0.35, 0.5, 0.7, 0.7)
_OBJECT_COLOUR, _GOAL_COLOUR = (0.85, 0.15, 0.12, 1), (0.2, 0.7, 0.3, 1)


def build_scene(task: Layout, *, visual: bool = False) -> mujoco.MjSpec:
    """The task's scene. `qpos` is 7 arm joints, 2 fingers, then the object's free joint.

    Args:
        task: What to build.
        visual: Whether to keep the meshes that are only for looking at, which are slow to load.
    """
    scene = _mounted_arm(load_arm(task.arm), visual)
    _add_shapes(scene.worldbody, task.furniture + task.objective.shapes, _FURNITURE_COLOUR)
    if visual:
        _add_daylight(scene)
        _mark_goal(scene, task.objective)

    obstacle = task.obstacle
    if obstacle.pose:
        frame = scene.worldbody.add_frame(
            pos=obstacle.pose.position, quat=np.roll(obstacle.pose.orientation, 1)
        )
        _add_shapes(frame, obstacle.shapes, _OBSTACLE_COLOUR)

    item = task.object
    body = scene.worldbody.add_body(
        name="object",
        mass=item.mass,
        ipos=item.centre_of_mass,
        iquat=item.inertia_axes,
        inertia=item.inertia,
        explicitinertial=True,
    )
    body.add_joint(type=mujoco.mjtJoint.mjJNT_FREE, damping=item.damping)
    _add_shapes(body, item.shapes, _OBJECT_COLOUR)

    if task.single_contacts:
        scene.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    scene.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    scene.option.impratio = 20
    scene.option.density = 1.2
    scene.option.viscosity = 2e-5
    return scene


def uniform_body(shapes: Iterable[Shape], mass: float) -> Any:
    """MuJoCo's body for shapes of one density: see its `ipos`, `iquat` and `inertia`."""
    spec = mujoco.MjSpec()
    _add_shapes(spec.worldbody.add_body(), shapes, _OBJECT_COLOUR)
    model = spec.compile()
    mujoco.mj_setTotalmass(model, mass)
    return model.body(1)


def _mounted_arm(arm: ArmProfile, visual: bool) -> mujoco.MjSpec:
    scene = _load_robosuite_model(arm.simulation.model, visual)
    scene.body("base").pos = arm.mount.position
    for index, joint in enumerate(scene.joints):
        joint.armature = arm.simulation.armature[index]
        joint.damping[0] = arm.simulation.damping[index]
        joint.frictionloss = arm.simulation.friction[index]
    gripper = _load_robosuite_model("grippers/rethink_gripper.xml", visual)
    gripper.delete(gripper.body("eef"))  # held only sites
    scene.attach(gripper, prefix="gripper/", frame=scene.body("right_hand").add_frame())
    return scene


def _load_robosuite_model(name: str, visual: bool) -> mujoco.MjSpec:
    spec = mujoco.MjSpec.from_file(str(_robosuite_assets() / name))
    # robosuite's files take these two from a base file.
    spec.compiler.degree = False
    spec.compiler.inertiagrouprange = (0, 0)
    unused = [*spec.sensors, *spec.cameras, *spec.sites]
    if not visual:
        unused += [geom for geom in spec.geoms if geom.group == VISUAL_GROUP]
        colliding = {geom.meshname for geom in spec.geoms if geom.group != VISUAL_GROUP}
        unused += [mesh for mesh in spec.meshes if mesh.name not in colliding]
    for element in unused:
        spec.delete(element)
    return spec


def _robosuite_assets() -> Path:
    """Located without importing robosuite, whose code does not run on MuJoCo 4."""
    found = next(iter(importlib.metadata.distributions(name="robosuite")), None)
    if found is None or found.version != ROBOSUITE_VERSION:
        raise InputError(
            f"the arm models come from robosuite {ROBOSUITE_VERSION}, but "
            f"{found.version if found else 'none'} is installed: "
            f"run `pip install robosuite=={ROBOSUITE_VERSION}`"
        )
    return Path(str(found.locate_file("robosuite/models/assets")))


def _add_daylight(scene: mujoco.MjSpec) -> None:
    scene.visual.headlight.ambient = (0.3, 0.3, 0.3)
    scene.worldbody.add_light(
        pos=(1, -0.6, 3), dir=(-1, 0.6, -2.5), diffuse=(0.5, 0.5, 0.5), castshadow=False
    )
    sky = scene.add_texture(name="sky", width=64, height=64, rgb1=(0.6, 0.7, 0.85), rgb2=(1, 1, 1))
    sky.type, sky.builtin = mujoco.mjtTexture.mjTEXTURE_SKYBOX, mujoco.mjtBuiltin.mjBUILTIN_GRADIENT


def _mark_goal(scene: mujoco.MjSpec, objective: Objective) -> None:
    if objective.tolerance:
        disc = {"type": mujoco.mjtGeom.mjGEOM_CYLINDER, "size": (objective.tolerance, 0.001, 0)}
        scene.worldbody.add_site(pos=objective.goal, rgba=_GOAL_COLOUR, **disc)


def _add_shapes(
    parent: mujoco.MjsBody | mujoco.MjsFrame, shapes: Iterable[Shape], colour: tuple[float, ...]
) -> None:
    for shape in shapes:
        geom = parent.add_geom(
            name=shape.name,
            type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.type.upper()}"),
            size=(*shape.size, 0)[:3],
            pos=shape.pos,
            rgba=colour,
            group=PARTS_GROUP,
        )
        if shape.rough:
            geom.friction = (1, 1, 1)
        if shape.hard:
            geom.solref = (0.001, 1)
            geom.solimp = (0.99, 0.99, 0.01, 0.5, 2)
            geom.condim = 4

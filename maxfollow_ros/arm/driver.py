"""A real arm's driver: the `driver` section of its profile, and a user's changes to that."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from maxfollow_ros.arm.cell import Box
from maxfollow_ros.arm.frames import as_frame, invert
from maxfollow_ros.arm.geometry import add, rotate, store
from maxfollow_ros.arm.kinematics import GRIP_OFFSET, Frame, frame_at, hand_pose
from maxfollow_ros.arm.profile import JOINTS, ArmProfile, Pose, load_arm
from maxfollow_ros.arm.twin import Twin, imitate
from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import Schema, parse_yaml, respelled, user_path, validate

_FOR_EACH_JOINT = Field(min_length=JOINTS, max_length=JOINTS)
_Positives = Annotated[tuple[PositiveFloat, ...], _FOR_EACH_JOINT]
RosName = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]
Angle = Annotated[float, Field(ge=-2 * math.tau, le=2 * math.tau)]  # which refuses degrees
Reliability = Literal["best_effort", "reliable"]


class States(Schema):
    """Where the joints are reported. They may be split over the topics in any way."""

    topics: tuple[RosName, ...] = Field(min_length=1)
    qos: Reliability = "best_effort"  # which matches any publisher
    wrapped: bool = False  # whether angles are reported within [-pi, pi]


class Commands(Schema):
    """Where the arm's commands go, and in what form."""

    kind: Literal["trajectory", "position", "kinova_velocity"]
    topic: RosName
    qos: Reliability = "reliable"
    rate: float = Field(100, ge=100, le=1000)  # Hz, of the two kinds that are streamed

    @model_validator(mode="after")
    def _check_rate(self) -> Self:
        if self.kind == "kinova_velocity" and self.rate != 100:
            raise ValueError("kinova_velocity needs a rate of 100: more would fill the arm's queue")
        return self


class Fingers(Schema):
    """A gripper whose gap is taken to be linear in one of its joints."""

    action: RosName
    joint: str
    open: float  # the joint's position
    shut: float
    stroke: float = Field(gt=0, lt=0.5)  # m between the open pads
    reach: float = Field(gt=0, lt=0.5)  # m from the model's hand frame to between the pads
    effort: PositiveFloat = 20.0  # N, as in training
    goal_scale: PositiveFloat = 1  # units of a goal for each unit of the joint
    preempts: bool = False  # whether a goal may be sent before the last one has ended

    @model_validator(mode="after")
    def _check_travel(self) -> Self:
        if self.open == self.shut:
            raise ValueError("open and shut are the same position")
        return self

    def gap(self, position: float) -> float:
        """Metres between the pads at a position of the joint."""
        return self.stroke * (position - self.shut) / (self.open - self.shut)

    def position(self, gap: float) -> float:
        """The joint's position for a gap, or for the widest that there is."""
        return self.shut + (self.open - self.shut) * min(gap / self.stroke, 1.0)


class Limits(Schema):
    """What no command passes. Radians, metres and seconds."""

    velocity: _Positives
    acceleration: _Positives
    # By the joint's number, where the real range is narrower than the model's.
    position: dict[Annotated[int, Field(ge=1, le=JOINTS)], tuple[Angle, Angle]] = Field({})
    lead: float = Field(gt=0, le=0.1)  # from a joint's measured angle to where its command ends
    # For the point between the pads, in the base frame. It holds the cells of CompoSuite.
    workspace: Box = ((0.1, -0.6, -0.1), (1.0, 0.7, 0.7))

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        pairs = [*self.position.values(), *zip(*self.workspace, strict=True)]
        if any(low >= high for low, high in pairs):
            raise ValueError("position and workspace give the lower bound first")
        return self


class Servo(Schema):
    """How closely the joints follow their commands while nothing is in the way."""

    lag: float = Field(gt=0, le=1)  # s from a command to the report of its effect, at most
    slack: _Positives  # rad, beside that lag


class Placement(Pose):
    """Where a frame stands in another."""

    parent: str

    @model_validator(mode="after")
    def _check_orientation(self) -> Self:
        as_frame(self.position + self.orientation)
        return self


class Gains(Schema):
    """A driver's own springs and dampers, where it commands torques."""

    stiffness: _Positives  # N m/rad
    damping: _Positives  # N m s/rad


class Habits(Schema):
    """How the driver behaves, for the simulator to stand in for it."""

    state_rate: PositiveFloat  # Hz
    smoothing: NonNegativeFloat = 0  # s: the time constant with which it follows a command
    gains: Gains | None = None  # without them, the servo is stiff
    gripper_type: str = "control_msgs/action/GripperCommand"
    gripper_rate: PositiveFloat | None = None  # Hz, if it has the last topic to itself
    gripper_time: PositiveFloat = 0.5  # s that a goal takes


class Driver(Schema):
    """How to talk to one real arm, and what it may be asked to do."""

    model: str  # the built-in arm that it is
    joints: Annotated[tuple[str, ...], _FOR_EACH_JOINT]
    base_frame: str
    frames: dict[str, Placement] = Field({})  # beside those that tf2 knows
    states: States
    commands: Commands
    gripper: Fingers
    limits: Limits
    servo: Servo
    stand_in: Habits

    @model_validator(mode="after")
    def _check_joints(self) -> Self:
        if len({*self.joints, self.gripper.joint}) <= JOINTS:
            raise ValueError("two joints have the same name")
        for name, home, (low, high) in zip(self.joints, self.home, self.ranges, strict=True):
            if not low < home < high:
                raise ValueError(
                    f"{name} cannot reach its home, {home:.2f}, within limits.position"
                )
        return self

    @property
    def arm(self) -> ArmProfile:
        """The arm as the policies know it."""
        return load_arm(self.model)

    @property
    def cell_in_base(self) -> Frame:
        """Where the frame that the policies work in stands, seen from the arm's base."""
        return invert(as_frame(self.arm.mount.as_array().tolist()))

    @property
    def ranges(self) -> list[tuple[float, float]]:
        """Each joint's lowest and highest angle."""
        real = [self.limits.position.get(n + 1, (-math.inf, math.inf)) for n in range(JOINTS)]
        return [
            (max(low, joint.range[0]), min(high, joint.range[1]))
            for (low, high), joint in zip(real, self.arm.joints, strict=True)
        ]

    @property
    def extension(self) -> float:
        """By how many metres the real gripper is longer than the one in training."""
        return self.gripper.reach - GRIP_OFFSET

    @property
    def chain(self) -> Floats:
        """`ArmProfile.chain`, with the hand moved so that its grip point is the real one."""
        chain = self.arm.chain
        position, orientation = frame_at(chain[-1], 0)
        store(chain[-1], 0, add(position, rotate(orientation, (0.0, 0.0, self.extension))))
        return chain

    @property
    def home(self) -> Floats:
        """The angles that put the real fingertips where training starts with its own."""
        twin = Twin.of(self.chain)
        imitate(twin, hand_pose(self.arm.chain, self.arm.home), self.arm.home)
        return twin.angles


def load_driver(source: str) -> Driver:
    """A built-in arm's driver by name, or a YAML file that names a `model` and changes its keys."""
    path = user_path(source)
    changes = parse_yaml(path) if path.suffix else {"model": source}
    if not isinstance(changes, dict) or "model" not in changes:
        raise InputError(f"{source} has no key 'model', to name the built-in arm that it changes")
    arm = load_arm(model := respelled(changes["model"]))
    built_in = {"joints": [joint.name for joint in arm.joints]} | arm.driver
    return validate(_merge(built_in, changes) | {"model": model}, Driver, source)


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict | None)):
        return changes
    merged = dict(base)
    for given, value in (changes or {}).items():  # a section may have every line commented out
        key = respelled(given) if respelled(given) in base else given
        merged[key] = _merge(base.get(key), value)
    return merged

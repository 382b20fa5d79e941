"""A cell as its user measures it: metres, kilograms, seconds and degrees.

The origin is on the table, under the arm's base. x points forward, y to the arm's left, and z up.
"""

from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from maxfollow_ros.files import Schema

MAX_OBJECT_SHAPES, MAX_OBSTACLES = 8, 32
_FARTHEST = 3.0  # m; anything larger was measured in another unit


def _in_metres(length: float) -> float:
    if abs(length) > _FARTHEST:
        raise ValueError(f"{length:g} is beyond the limit of {_FARTHEST:g}: lengths are in metres")
    return length


def _as_range(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else (given, given)


def _on_the_table(given: Any) -> Any:
    return (*given, 0) if isinstance(given, list | tuple) and len(given) == 2 else given


Number = TypeVar("Number")
# Its two ends in either order, or one number for both.
Range = Annotated[
    tuple[Number, Number],
    BeforeValidator(_as_range),
    AfterValidator(lambda ends: tuple(sorted(ends))),
]
Metres = Annotated[float, AfterValidator(_in_metres)]
Size = Annotated[float, Field(ge=0.001), AfterValidator(_in_metres)]
Mass = Annotated[float, Field(ge=0.005)]
Place = Annotated[tuple[Metres, Metres, Metres], BeforeValidator(_on_the_table)]  # z is optional


class Solid(Schema):
    """A box along the axes, or an upright cylinder."""

    box: tuple[Size, Size, Size] | None = None
    cylinder: tuple[Size, Size] | None = None  # diameter and height
    at: Place = (0, 0, 0)  # the middle of its underside

    @property
    def size(self) -> tuple[float, float, float]:
        """Its full extent along x, y and z."""
        if self.cylinder:
            diameter, height = self.cylinder
            return diameter, diameter, height
        assert self.box
        return self.box

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if bool(self.box) == bool(self.cylinder):
            raise ValueError("give either `box: [x, y, z]` or `cylinder: [diameter, height]`")
        return self


class Fixture(Solid):
    """A solid that stands still in the cell."""

    at: Place


class Workpiece(Schema):
    """The object to be moved: one rigid body of even density."""

    mass: Mass
    shapes: tuple[Solid, ...] = Field(min_length=1, max_length=MAX_OBJECT_SHAPES)


class Start(Schema):
    """Where the middle of the object's underside may be when an episode begins."""

    x: Range[Metres]
    y: Range[Metres]
    z: Metres = 0
    yaw: Range[Annotated[float, Field(ge=-360, le=360)]] = (0, 0)


class Goal(Schema):
    """Where to set the middle of the object's underside down."""

    at: Place
    tolerance: Size = 0.03  # a radius


class Randomisation(Schema):
    """Each episode draws evenly from the ranges. A noise is each reading's standard deviation."""

    mass: Range[Mass] | None = None
    friction: Range[Annotated[float, Field(gt=0, le=2)]] = (1, 1)  # of the object, on anything
    delay: Range[Annotated[float, Field(ge=0, le=0.5)]] = (0, 0)  # from a reading to its action
    position_noise: float = Field(0, ge=0, le=0.05)  # the object's, along each axis
    orientation_noise: float = Field(0, ge=0, le=20)  # the object's, about each axis
    joint_noise: float = Field(0, ge=0, le=5)


class CellFile(Schema):
    """The contents of a cell's YAML file."""

    arm: Annotated[str, AfterValidator(str.lower)]
    base_height: Annotated[float, Field(ge=0), AfterValidator(_in_metres)] = 0  # above the table
    object: Workpiece
    obstacles: Annotated[
        tuple[Fixture, ...],
        Field(max_length=MAX_OBSTACLES),
        BeforeValidator(lambda given: given or ()),  # every line of the list is commented out
    ] = ()
    start: Start
    goal: Goal
    randomise: Randomisation | None = Field(
        None, validation_alias=AliasChoices("randomise", "randomize")
    )

    @model_validator(mode="after")
    def _check_masses(self) -> Self:
        masses = self.randomise.mass if self.randomise else None
        if masses and not masses[0] <= self.object.mass <= masses[1]:
            raise ValueError("randomise.mass is a range in kilograms, and must contain object.mass")
        return self

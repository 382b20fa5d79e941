"""`bundle.yaml`: what a bundle says about itself."""

from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue, PositiveInt, model_validator

from maxfollow_ros import __version__
from maxfollow_ros.ensemble.score import Check, Score, Scores
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import Schema, parse_yaml, validate
from maxfollow_ros.task_spec import TaskSpec

FORMAT_VERSION = 1
MAX_POLICIES = 256
MANIFEST, WEIGHTS = "bundle.yaml", "weights-{}.safetensors"


class Member(Schema):
    """A constituent. A built-in skill is only a name, and the rest are in the weights file."""

    name: str
    kind: Literal["skill", "network", "graph", "onnx", "python", "bundle"]
    # A network's. Without them, it is linear layers that are each followed by tanh.
    layers: tuple[str, ...] | None = Field(None, exclude_if=lambda value: value is None)
    ensemble: "Switching | None" = Field(None, exclude_if=lambda value: value is None)  # a bundle's

    @model_validator(mode="after")
    def _check_ensemble(self) -> "Member":
        if (self.kind == "bundle") != (self.ensemble is not None):
            raise ValueError("the kind 'bundle' has an ensemble, and no other kind does")
        return self


class Widths(Schema):
    """Hidden layers: those that all K networks share, then those that each has to itself."""

    shared: tuple[PositiveInt, ...]
    own: tuple[PositiveInt, ...]


class Provenance(Schema):
    """How a bundle was made. Nothing here changes what it does."""

    settings: dict[str, JsonValue]
    steps_spent: int
    unstable_paths: int
    validation: Scores  # on the episodes that chose this ensemble, so a little optimistic
    curve: tuple[Check, ...] = ()  # on the physics for training
    warm_up: dict[str, Score] = Field(default_factory=dict)  # each constituent, on that too
    package_version: str = __version__


class Switching(Schema):
    """An ensemble, without its tensors."""

    task: TaskSpec
    constituents: tuple[Member, ...] = Field(min_length=1, max_length=MAX_POLICIES)
    rule: SwitchingRule
    widths: Widths

    @model_validator(mode="after")
    def _check_constituents(self) -> "Switching":
        if (self.rule.only or 0) >= len(self.constituents):
            raise ValueError("rule.only is past the last constituent")
        if len({member.name for member in self.constituents}) < len(self.constituents):
            raise ValueError("two constituents have one name")
        return self


class Manifest(Switching):
    """The contents of `bundle.yaml`."""

    format_version: int = FORMAT_VERSION
    weights_sha256: str = Field(pattern="^[0-9a-f]{64}$")
    training: Provenance

    @property
    def weights(self) -> str:
        """The weights file, named for its contents so that saving overwrites none in use."""
        return WEIGHTS.format(self.weights_sha256[:8])


def read_manifest(folder: Path) -> Manifest:
    """What a bundle says about itself."""
    path = folder / MANIFEST
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a bundle is a folder")
    if not path.is_file():
        raise InputError(f"{folder} is not a bundle: it has no {MANIFEST}")
    data = parse_yaml(path)
    if isinstance(data, dict) and data.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version {data.get('format_version')}, "
            f"and maxfollow_ros {__version__} reads version {FORMAT_VERSION}"
        )
    return validate(data, Manifest, source=str(path))

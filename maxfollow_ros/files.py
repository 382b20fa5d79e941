"""Finding the package's data, reading YAML into typed classes, and writing files safely."""

import os
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

from maxfollow_ros.errors import InputError

MAX_YAML_BYTES = 1_000_000

# The folder with config/, launch/ and models/: a checkout, or share/ under the install prefix.
SHARE = next(
    folder
    for parent in Path(__file__).resolve().parents
    for folder in (parent / "share" / "maxfollow_ros", parent)
    if (folder / "package.xml").is_file()
)


class Schema(pydantic.BaseModel):
    """Base of everything read from YAML: immutable, finite, and with no unknown keys."""

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


SchemaT = TypeVar("SchemaT", bound=Schema)


def read_yaml(path: Path, schema: type[SchemaT]) -> SchemaT:
    """Read and validate a YAML file."""
    return validate(parse_yaml(path), schema, source=str(path))


def parse_yaml(path: Path) -> Any:
    """Read a YAML file as plain data."""
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_YAML_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(contents) > MAX_YAML_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_YAML_BYTES:,} bytes")
    try:
        return yaml.load(contents, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError) as error:  # the latter for a date that does not exist
        reason = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"{path} is not valid YAML: {reason}") from error


def validate(data: Any, schema: type[SchemaT], source: str) -> SchemaT:
    """Check plain data against a schema. `source` says in the message where it came from."""
    try:
        return schema.model_validate(data)
    except pydantic.ValidationError as error:
        raise InputError(f"{source}: {describe_problems(error)}") from error


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def describe_problems(error: pydantic.ValidationError) -> str:
    """The first few problems, on one line."""
    return "; ".join(_describe(problem) for problem in error.errors()[:3])


def _describe(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{key}'"
    return f"{key}: {problem['msg']}" if key else problem["msg"]

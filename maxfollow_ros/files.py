"""Finding the package's data, reading YAML into typed classes, and writing files safely."""

import contextlib
import dataclasses
import math
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import pydantic
import yaml

from maxfollow_ros.errors import InputError

MAX_YAML_BYTES = 1_000_000
MAX_YAML_VALUES, MAX_YAML_DEPTH = 100_000, 32  # an alias counts as all the values that it repeats

# The folder with config/, launch/ and models/: a checkout, or share/ under the install prefix.
SHARE = next(
    folder
    for parent in Path(__file__).resolve().parents
    for folder in (parent / "share" / "maxfollow_ros", parent)
    if (folder / "package.xml").is_file()
)


class Schema(pydantic.BaseModel):
    """Base of everything read from YAML: immutable, finite, and with no unknown keys.

    Keys and choices may come in any letter case, and with `-` or a space for `_`.
    """

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _respell(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = _with_plain_keys(given)
        for name, field in cls.model_fields.items():
            if name in given and get_origin(field.annotation) is Literal:
                choices = {respelled(choice): choice for choice in get_args(field.annotation)}
                given[name] = choices.get(respelled(given[name]), given[name])
        return given


SchemaT = TypeVar("SchemaT", bound=Schema)


def user_path(given: str | Path) -> Path:
    """A path with `~` expanded. `Path.expanduser` would raise for a `~name` that is no user's."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def read_yaml(path: Path, schema: type[SchemaT]) -> SchemaT:
    """Read and validate a YAML file."""
    return validate(parse_yaml(path), schema, source=str(path))


def parse_yaml(path: Path) -> Any:
    """Read a YAML file as plain data, with its outermost keys spelled as a schema's fields are."""
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_YAML_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(contents) > MAX_YAML_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_YAML_BYTES:,} bytes")
    try:
        _check_structure(contents)
        data = yaml.load(contents, yaml.CSafeLoader)
        return _with_plain_keys(data) if isinstance(data, dict) else data
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {_explain(error, contents)}") from error


def validate(data: Any, schema: type[SchemaT], source: str) -> SchemaT:
    """Check plain data against a schema. `source` says in the message where it came from."""
    try:
        return schema.model_validate(data)
    except pydantic.ValidationError as error:
        raise InputError(f"{source}: {describe_problems(error)}") from error


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one as it was."""
    partial = path.parent / f".{path.name}.{os.getpid()}"
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Raise now where `write_whole` would, before the work that it is to save. Nothing is made."""
    with writing(path):
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's refusal as one message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def describe_problems(error: pydantic.ValidationError) -> str:
    """The first few problems, on one line."""
    # A list is also called too short when its items are what is wrong.
    problems = [problem for problem in error.errors() if problem["type"] != "too_short"]
    return "; ".join(map(_describe, (problems or error.errors())[:3]))


def _explain(error: Exception, contents: bytes) -> str:
    """The parser's complaint, and its line quoted so that a tab or a no-break space shows."""
    reason = " ".join(str(error).replace('in "<byte string>",', "at").split())
    mark = getattr(error, "problem_mark", None)
    lines = contents.decode(errors="replace").splitlines()
    return f"{reason}: {lines[mark.line][:80]!r}" if mark and mark.line < len(lines) else reason


def _describe(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{key}'"
    reason: str = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "model_type":
        reason = "expected entries of the form `key: value`"
    return f"{key}: {reason}" if key else reason


def respelled(word: object) -> str:
    """A key or a choice as a schema spells it."""
    return str(word).strip().lower().replace("-", "_").replace(" ", "_")


def _with_plain_keys(given: dict[Any, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for key, value in given.items():
        if respelled(key) in plain:
            raise ValueError(f"the key '{respelled(key)}' is given twice")
        plain[respelled(key)] = value
    return plain


@dataclasses.dataclass
class _Collection:
    """A list or a mapping that the parser is inside."""

    start: Any  # its first event
    values_before: float
    children: int = 0
    keys: set[str] = dataclasses.field(default_factory=set)

    def add(self, event: Any) -> None:
        is_key = isinstance(self.start, yaml.MappingStartEvent) and self.children % 2 == 0
        self.children += 1
        if is_key and hasattr(event, "value"):
            if event.value in self.keys:
                line = event.start_mark.line + 1
                raise ValueError(f"the key '{event.value}' is given twice, again at line {line}")
            self.keys.add(event.value)


def _check_structure(contents: bytes) -> None:
    """Refuse what the loader would take in silence, or spend its stack or the memory on."""
    inside, values = [_Collection(None, 0)], 0.0
    sizes: dict[str | None, float] = {}  # of what each anchor stands for
    for event in yaml.parse(contents, yaml.CSafeLoader):
        if isinstance(event, yaml.NodeEvent):
            inside[-1].add(event)
            values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            inside.append(_Collection(event, values - 1))
            sizes[event.anchor] = math.inf  # for an alias within it
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = inside.pop()
            sizes[closed.start.anchor] = values - closed.values_before
        if values > MAX_YAML_VALUES:
            raise ValueError(f"it has over {MAX_YAML_VALUES:,} values, with its aliases expanded")
        if len(inside) - 1 > MAX_YAML_DEPTH:
            raise ValueError(f"it is nested more than {MAX_YAML_DEPTH} deep")

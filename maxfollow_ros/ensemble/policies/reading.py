"""Reading other people's files: within a limit of size, and without running what they hold."""

import io
import pickle
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError

MAX_POLICY_BYTES = 256_000_000
_BOUNDED_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def check_size(size: int, what: str, limit: int = MAX_POLICY_BYTES) -> None:
    """Raise if a size in bytes is past the limit."""
    if size > limit:
        raise InputError(f"{what} is {size:,} bytes, and the limit is {limit:,}")


def read_file(path: Path, limit: int = MAX_POLICY_BYTES) -> bytes:
    """A file's contents."""
    try:
        check_size(path.stat().st_size, path.name, limit)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def unzip(contents: bytes) -> dict[str, bytes]:
    """The members of a zip archive. Any other file has none."""
    if not contents.startswith(b"PK"):
        return {}
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            entries = archive.infolist()
            check_size(sum(entry.file_size for entry in entries), "unpacked, it")
            if any(entry.compress_type not in _BOUNDED_COMPRESSIONS for entry in entries):
                raise InputError("its compression is not deflate, so its size cannot be bounded")
            return {e.filename: archive.open(e).read(e.file_size) for e in entries}
    except zipfile.BadZipFile as error:
        raise InputError("it is a damaged zip archive, perhaps cut short") from error


def load_weights(contents: bytes) -> Any:
    """What `torch.save` wrote, if that is only tensors and plain data."""
    unzip(contents)  # for the limit
    try:
        with warnings.catch_warnings(action="ignore"):  # about pickles that it goes on to refuse
            return torch.load(io.BytesIO(contents), map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises a dozen kinds for a bad file
        raise InputError(
            "it is damaged, or is a pickle of Python objects, which could run code. "
            "Export the policy as ONNX, torch.export or TorchScript"
        ) from error


def as_arrays(state: dict[str, torch.Tensor]) -> dict[str, Floats]:
    """A state dictionary as float32 arrays."""
    check_size(sum(tensor.nbytes for tensor in state.values()), "unpacked, it")
    return {name: tensor.float().numpy(force=True) for name, tensor in state.items()}


class Record:
    """Stands for any object in a pickle, and only notes what it would have been made from."""

    origin: str  # the module and name of its class, or of the function that makes it
    arguments: tuple[Any, ...]
    state: Any

    def __new__(cls, *arguments: Any) -> "Record":
        """Pickle calls this in place of the real constructor."""
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state


def unpickle(contents: bytes) -> Any:
    """A pickle as plain data and `Record`s. Nothing that it names is imported or called."""
    return _InertUnpickler(io.BytesIO(contents)).load()


def numbers(value: Any) -> Floats:
    """An unpickled numpy array, numpy scalar or plain number, as a flat array."""
    if not isinstance(value, Record):
        return np.ravel(value)
    match value.origin.rpartition(".")[2]:
        case "scalar":
            dtype, data = value.arguments
        case "_frombuffer":
            data, dtype, *_ = value.arguments
        case _:
            _, _, dtype, _, data = value.state
    return np.frombuffer(data, dtype.state[1] + dtype.arguments[0])  # such as "<" and "f8"


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Record]:
        return type("Record", (Record,), {"origin": f"{module}.{name}"})

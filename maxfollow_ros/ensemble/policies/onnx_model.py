"""ONNX files, run by onnxruntime."""

import math
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.policies.reading import check_size
from maxfollow_ros.errors import InputError

_STANDARD = ("", "ai.onnx", "ai.onnx.ml")  # other domains can load libraries and open files
_TYPES = {"tensor(float16)": np.float16, "tensor(float)": np.float32, "tensor(double)": np.float64}


def libraries() -> tuple[ModuleType, ModuleType]:
    """The modules onnx and onnxruntime, which are optional and slow to import."""
    try:
        import onnx
        import onnxruntime
    except ImportError as error:
        raise InputError(
            f"it is ONNX, which needs {error.name}: install this package's `onnx` extra"
        ) from error
    return onnx, onnxruntime


class OnnxModel:
    """A model with all its weights inside. Its action is the output so named, or else the first."""

    def __init__(self, contents: bytes) -> None:
        self.contents = contents
        self._session = _open(contents)
        given, names = self._session.get_inputs(), [o.name for o in self._session.get_outputs()]
        if len(given) != 1 or given[0].type not in _TYPES:
            described = ", ".join(f"{each.name} ({each.type})" for each in given)
            raise InputError(f"it takes {described}, and a policy takes only an observation")
        self.input, self._dtype, self._shape = given[0].name, _TYPES[given[0].type], given[0].shape
        self.output = next((name for name in names if name in ("action", "actions")), names[0])
        sizes = self._shape[1:] or self._shape
        if not sizes or not all(isinstance(size, int) for size in sizes):
            raise InputError(
                f"its input has the shape {self._shape}, which fixes no observation size"
            )
        self.inputs: int = math.prod(sizes)
        self.outputs: int = self(np.zeros((1, self.inputs))).shape[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxModel, (self.contents,)  # a session cannot be pickled

    def __call__(self, observations: Floats) -> Floats:
        """Observations (N, inputs) to (N, outputs)."""
        rows, (batch, *sizes) = observations.astype(self._dtype), self._shape
        if sizes and not isinstance(batch, int):
            return self._run(rows.reshape(-1, *sizes), len(rows))
        batch = batch if sizes else 1
        padded = np.resize(rows, (math.ceil(len(rows) / batch), *self._shape))  # with repeats
        return np.concatenate([self._run(part, batch) for part in padded])[: len(rows)]

    def _run(self, rows: Floats, count: int) -> Floats:
        [actions] = self._session.run([self.output], {self.input: rows})
        return actions.reshape(count, -1).astype(np.float32)


def read_onnx(contents: bytes, folder: Path) -> OnnxModel:
    """A model, with any weights that it keeps in other files of its folder."""
    onnx, _ = libraries()
    model, size = onnx.load_from_string(contents), len(contents)
    for tensor in _external_tensors(model):
        where = onnx.external_data_helper.ExternalDataInfo(tensor)
        path = (folder / where.location).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise InputError(f"it reads {where.location}, which is outside its folder")
        if not path.is_file():
            raise InputError(f"its weights are missing: they belong in {path}")
        check_size(size := size + (where.length or path.stat().st_size), "with its weights, it")
        onnx.external_data_helper.load_external_data_for_tensor(tensor, str(folder))
    policy = OnnxModel(model.SerializeToString())
    zeros = np.zeros((32, policy.inputs))
    if not np.array_equal(policy(zeros), policy(zeros), equal_nan=True):
        raise InputError("its actions are random: export the deterministic policy")
    return policy


def _open(contents: bytes) -> Any:
    onnx, onnxruntime = libraries()
    model = onnx.load_from_string(contents)
    if _external_tensors(model):
        raise InputError("it reads weights from another file")
    for node in _parts(model, onnx.NodeProto):
        if node.domain not in _STANDARD:
            raise InputError(f"it uses {node.domain}.{node.op_type}, which is not standard ONNX")
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.load_model_format", "ONNX")  # as was checked
    options.intra_op_num_threads = 1  # rollouts have their own threads
    options.log_severity_level = 4  # errors are raised, and need not be printed as well
    return onnxruntime.InferenceSession(contents, options, providers=["CPUExecutionProvider"])


def _external_tensors(model: Any) -> list[Any]:
    tensors = _parts(model, libraries()[0].TensorProto)
    return [tensor for tensor in tensors if tensor.data_location == tensor.EXTERNAL]


def _parts(message: Any, kind: type) -> Iterator[Any]:
    """Every message of a kind, at any depth: subgraphs, functions and attributes have them too."""
    if isinstance(message, kind):
        yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(part, kind)

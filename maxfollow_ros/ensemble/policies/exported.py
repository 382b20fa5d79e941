"""`torch.export` archives, read as the JSON and raw tensors that they are.

`torch.export.load` is not used: it unpickles weights, constants and sample inputs without
restriction, evaluates shapes and guards as Python, and loads any compiled library in the archive.
"""

import json
import math
from typing import Any

import torch

from maxfollow_ros.ensemble.policies.graph import Graph, tensors_in, unsupported
from maxfollow_ros.ensemble.policies.recording import Recorder
from maxfollow_ros.errors import InputError

# The archive's number for a type is one more than torch's.
_DTYPES = {
    4: torch.int32,
    5: torch.int64,
    6: torch.half,
    7: torch.float,
    8: torch.double,
    12: torch.bool,
}
_PLAIN = {"as_bool", "as_bools", "as_int", "as_ints", "as_string"}
_ATEN = "torch.ops.aten."


def read_exported(members: dict[str, bytes]) -> Graph:
    """What the exported program computes."""
    if not members.keys() >= {"models/model.json", "data/weights/model_weights_config.json"}:
        raise InputError(
            "it is compiled, or in an old layout: save it with today's torch.export.save"
        )
    module = json.loads(members["models/model.json"])["graph_module"]
    graph, signature = module["graph"], module["signature"]
    if any("user_output" not in output for output in signature["output_specs"]):
        raise InputError("it changes its own buffers, and a policy has no memory")
    recorder, values = _inputs(signature, graph["tensor_values"], _saved_tensors(members))
    for node in graph["nodes"]:
        _evaluate(node, recorder, values)
    return recorder.finish([_decode(output, values) for output in graph["outputs"]])


def _saved_tensors(members: dict[str, bytes]) -> dict[str, torch.Tensor]:
    tensors = {}
    for part in ("weights", "constants"):
        listed = json.loads(members[f"data/{part}/model_{part}_config.json"])["config"]
        for name, entry in listed.items():
            if entry["use_pickle"]:
                raise InputError(f"'{name}' in it is a pickle, which could run code")
            tensors[name] = _tensor(
                members[f"data/{part}/{entry['path_name']}"], entry["tensor_meta"]
            )
    return tensors


def _tensor(contents: bytes, meta: dict[str, Any]) -> torch.Tensor:
    sizes, strides = ([size["as_int"] for size in meta[key]] for key in ("sizes", "strides"))
    flat = torch.frombuffer(bytearray(contents), dtype=_DTYPES[meta["dtype"]])
    return flat.as_strided(sizes, strides, meta["storage_offset"]["as_int"])


def _inputs(
    signature: dict[str, Any], metas: dict[str, Any], saved: dict[str, torch.Tensor]
) -> tuple[Recorder, dict[str, Any]]:
    """A recorder, and by name the observation and the weights that the graph starts from."""
    values, given = {}, []
    for kind, spec in (item for entry in signature["input_specs"] for item in entry.items()):
        if kind == "user_input":
            given.append(spec["arg"]["as_tensor"]["name"])
        elif kind != "constant_input":  # which is already written into the graph
            values[spec["arg"]["name"]] = saved[spec[f"{kind}_name"]]
    if len(given) != 1:
        raise InputError(f"it takes {', '.join(given)}, and a policy takes only an observation")
    meta = metas[given[0]]
    *batch, last = (size.get("as_int", 1) for size in meta["sizes"])
    shape = [1, *batch[1:], last] if batch else [last]
    recorder = Recorder(math.prod(shape))
    observation = recorder.call("reshape.default", self=recorder.observation, shape=shape)
    return recorder, values | {given[0]: recorder.cast(observation, meta["dtype"] - 1)}


def _evaluate(node: dict[str, Any], recorder: Recorder, values: dict[str, Any]) -> None:
    target = node["target"]
    if target.startswith(f"{_ATEN}_assert"):  # about the shapes and devices of the export
        return
    if not target.startswith(_ATEN):
        raise unsupported(target)
    arguments = {given["name"]: _decode(given["arg"], values) for given in node["inputs"]}
    result = recorder.call(target.removeprefix(_ATEN), **arguments)
    names = [name for output in node["outputs"] for name in _names(output)]
    values.update(zip(names, tensors_in(result) or [result], strict=True))


def _names(output: dict[str, Any]) -> list[str]:
    [value] = output.values()
    return [
        part.get("name") or part["as_name"]
        for part in (value if isinstance(value, list) else [value])
    ]


def _decode(argument: dict[str, Any], values: dict[str, Any]) -> Any:
    [(kind, value)] = argument.items()
    match kind:
        case _ if kind in _PLAIN:
            return value
        case "as_none" | "as_layout" | "as_memory_format":
            return None
        case "as_float":
            return float(value)  # infinity is a string there
        case "as_device":
            return "cpu"
        case "as_scalar_type" if value in _DTYPES:
            return value - 1
        case "name" | "as_name":
            return values[value]
        case "as_tensor" | "as_sym_int":
            return _decode(value, values)
        case "as_tensors" | "as_optional_tensors" | "as_sym_ints":
            return [_decode(part, values) for part in value]
    raise InputError(f"it has an argument that is not supported: {argument}")

"""TorchScript files. Torch parses one, but its interpreter never runs it."""

import io
import operator
import re
import zipfile
from collections.abc import Callable, Iterable
from typing import Any

import torch

from maxfollow_ros.ensemble.policies.graph import Graph, unsupported
from maxfollow_ros.ensemble.policies.recording import FLOAT32, FLOAT64, Recorder
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

# Loading alone runs `__setstate__`, builds C++ classes, and works out default arguments and other
# constants. So what could reach outside the process is refused before torch sees it.
_RUNS_ON_LOADING = re.compile(
    rb"\b(__setstate__|save|from_file|torch\s*\.\s*classes)\b"
    rb'|(?<![\w."])ops\b(?! :|\.aten\.|\.prim\.)[\w.]*'  # another library's operators
)

# The parts of the language that do no arithmetic on tensors.
_PYTHON: dict[str, Callable[..., Any]] = {
    "aten::__contains__": operator.contains,
    "aten::__getitem__": operator.getitem,
    "aten::__is__": operator.is_,
    "aten::__isnot__": operator.is_not,
    "aten::__not__": operator.not_,
    "aten::len": len,
    "prim::ListConstruct": lambda *items: list(items),
    "prim::NumToTensor": torch.tensor,
    "prim::TupleConstruct": lambda *items: items,
    "prim::TupleIndex": operator.getitem,
    "prim::Uninitialized": lambda: None,
    "prim::device": lambda _: "cpu",
    "prim::unchecked_cast": lambda value: value,
}
_NUMBERS = {"aten::Bool": bool, "aten::Float": float, "aten::Int": int}


def read_torchscript(members: dict[str, bytes], task: TaskSpec) -> Graph:
    """What `forward` computes in evaluation mode, on the CPU wherever it was saved."""
    module = torch.jit.load(_vetted(members), map_location="cpu").eval()
    graph, recorder = module.inlined_graph, Recorder(task.observation_size)
    _, *parameters = module.forward.schema.arguments
    required = [parameter.name for parameter in parameters if not parameter.has_default_value()]
    if len(required) > 1:
        raise InputError(f"it takes {', '.join(required)}, and a policy takes only an observation")
    is_double = any(weight.dtype == torch.float64 for weight in module.parameters())
    observation = recorder.cast(recorder.observation, FLOAT64 if is_double else FLOAT32)
    arguments = [module._c, observation, *(extra.default_value for extra in parameters[1:])]
    try:
        return recorder.finish(_Walk(recorder, graph.inputs(), arguments).through(graph)[0])
    except (IndexError, RuntimeError) as error:  # the file does not say what size it takes
        raise InputError(
            f"it fails on {task.name}'s observations of {task.observation_size} numbers: {error}"
        ) from error


def _vetted(members: dict[str, bytes]) -> io.BytesIO:
    """A new archive, so that torch reads only what was checked here."""
    vetted = io.BytesIO()
    with zipfile.ZipFile(vetted, "w") as archive:
        for name, contents in members.items():
            if name.endswith(".debug_pkl") or name.startswith(("extra/", "traced_inputs")):
                continue
            is_tensor = re.fullmatch(r"(data|constants)/\d+", name)
            if not is_tensor and (found := _RUNS_ON_LOADING.search(contents)):
                raise InputError(f"it uses {found[0].decode()}, which could run code as it loads")
            archive.writestr(f"policy/{name}", contents)
    vetted.seek(0)
    return vetted


class _Walk:
    """Takes a recorder through a TorchScript graph."""

    def __init__(self, recorder: Recorder, inputs: Iterable[Any], arguments: list[Any]) -> None:
        self._recorder = recorder
        self._values = dict(zip((value.unique() for value in inputs), arguments, strict=True))

    def through(self, block: Any) -> list[Any]:
        """The outputs of a graph, or of one side of a branch."""
        for node in block.nodes():
            results = self._evaluate(node, [self._values[v.unique()] for v in node.inputs()])
            self._values.update(zip((v.unique() for v in node.outputs()), results, strict=True))
        return [self._values[value.unique()] for value in block.outputs()]

    def _evaluate(self, node: Any, inputs: list[Any]) -> list[Any]:
        match kind := node.kind():
            case "prim::Constant":
                value = node.output().toIValue()
                return ["cpu" if isinstance(value, torch.device) else value]
            case "prim::GetAttr":
                return [inputs[0].getattr(node.s("name"))]
            case "prim::If":
                return self.through(list(node.blocks())[0 if inputs[0] else 1])
            case "prim::ListUnpack" | "prim::TupleUnpack":
                return list(inputs[0])
            case _ if kind in _NUMBERS:
                return [_NUMBERS[kind](self._recorder.number(inputs[0]))]
            case _ if kind in _PYTHON:
                return [_PYTHON[kind](*inputs)]
            case _ if kind.startswith("aten::"):
                result = self._call(torch._C.parse_schema(node.schema()), inputs)
                return [result] if node.outputsSize() == 1 else list(result)
        raise unsupported(kind)

    def _call(self, schema: Any, inputs: list[Any]) -> Any:
        name = f"{schema.name.removeprefix('aten::')}.{schema.overload_name or 'default'}"
        names = (argument.name for argument in schema.arguments)
        return self._recorder.call(name, **dict(zip(names, inputs, strict=True)))

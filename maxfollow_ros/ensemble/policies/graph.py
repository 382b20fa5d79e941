"""A torch program without its code: a list of arithmetic operators, and their constants."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError

OBSERVATION = 0  # the slot that holds it, as (1, O)

# What changes no number, or only its type.
REARRANGING = {
    *("alias", "clone", "contiguous", "detach", "dropout", "expand", "flatten", "lift_fresh_copy"),
    *("reshape", "squeeze", "to", "_to_copy", "type_as", "unsqueeze", "view", "broadcast_tensors"),
}
SIZES = {"dim", "numel", "size", "sym_size"}
_ARITHMETIC = """
    abs add atan2 ceil cos div erf exp floor log log1p mul neg pow reciprocal remainder round rsqrt
    rsub sign sin sqrt square sub
    clamp clamp_max clamp_min clip eq ge gt le lt masked_fill maximum minimum nan_to_num ne where
    elu gelu hardtanh leaky_relu log_softmax mish prelu relu relu6 selu sigmoid silu softmax
    softplus tanh
    addmm batch_norm bmm conv1d einsum layer_norm linear matmul mm rms_norm
    amax amin argmax argmin linalg_vector_norm logsumexp max mean min norm std sum var
    cat chunk expand_as gather index index_select narrow permute repeat select slice split
    split_with_sizes stack t transpose unbind
    arange full full_like ones ones_like zeros zeros_like
"""
# All that a file may run. None touches anything but its arguments, or is random outside training.
_OPERATORS = {*REARRANGING, *SIZES, *_ARITHMETIC.split()}


class Step(NamedTuple):
    """One operator. Among its arguments, `{"slot": n}` is a tensor, and the rest are plain data."""

    operator: str  # such as "add.Tensor"
    arguments: dict[str, Any]
    results: list[int]  # the slots that it fills


class Graph:
    """Steps that take one observation to an action, which is left in the slot `result`."""

    def __init__(
        self, steps: Iterable[Step], constants: Mapping[int, torch.Tensor], result: int, inputs: int
    ) -> None:
        self.steps, self.constants, self.result = list(steps), dict(constants), result
        self.inputs, self.outputs = inputs, self(np.zeros((2, inputs))).shape[1]

    @torch.inference_mode()
    def __call__(self, observations: Floats) -> Floats:
        """Observations (N, inputs) to (N, outputs)."""
        rows = torch.tensor(observations, dtype=torch.float32)
        # Mapping over rows is right even where the export fixed the size of a batch.
        actions = self._act(rows[0])[None] if len(rows) == 1 else torch.vmap(self._act)(rows)
        return actions.numpy()

    def _act(self, observation: torch.Tensor) -> torch.Tensor:
        slots = self.constants | {OBSERVATION: observation[None]}
        for operator, arguments, results in self.steps:
            made = run(operator, {name: _fill(value, slots) for name, value in arguments.items()})
            slots.update(zip(results, tensors_in(made), strict=True))
        return slots[self.result].float().flatten()


def run(operator: str, arguments: dict[str, Any]) -> Any:
    """Call an operator, if it is an allowed one."""
    if arguments.get("train") or arguments.get("training"):
        raise InputError(f"it was exported in training mode ({operator}): call eval() first")
    return _find(operator)(**arguments)


def tensors_in(value: Any) -> list[torch.Tensor]:
    """The tensors in nested lists and tuples."""
    if isinstance(value, list | tuple):
        return [tensor for part in value for tensor in tensors_in(part)]
    return [value] if isinstance(value, torch.Tensor) else []


def slots_in(value: Any) -> list[int]:
    """The slots that some of a step's arguments refer to."""
    if isinstance(value, list):
        return [slot for part in value for slot in slots_in(part)]
    return [value["slot"]] if isinstance(value, dict) else []


def unsupported(operator: str) -> InputError:
    """The error for an operator that is not allowed."""
    return InputError(
        f"it uses the operator {operator}, which is not supported: "
        "a policy must be deterministic arithmetic with no memory. ONNX allows more operators"
    )


@functools.cache
def _find(operator: str) -> Any:
    name, _, overload = operator.partition(".")
    found = getattr(getattr(torch.ops.aten, name), overload) if name in _OPERATORS else None
    if found is None or found._schema.is_mutable:  # as with `out=`
        raise unsupported(operator)
    return found


def _fill(value: Any, slots: Mapping[int, torch.Tensor]) -> Any:
    if isinstance(value, list):
        return [_fill(part, slots) for part in value]
    return slots[value["slot"]] if isinstance(value, dict) else value

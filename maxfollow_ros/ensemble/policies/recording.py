"""Following a torch program through one observation, to write down what it computes."""

from typing import Any

import torch

from maxfollow_ros.ensemble.policies.graph import (
    OBSERVATION,
    SIZES,
    Graph,
    Step,
    run,
    slots_in,
    tensors_in,
)
from maxfollow_ros.ensemble.policies.reading import check_size
from maxfollow_ros.errors import InputError

FLOAT32, FLOAT64 = 6, 7  # torch's numbers for these types


class Recorder:
    """Runs operators, and keeps those that depend on `observation`. The rest give constants."""

    def __init__(self, inputs: int) -> None:
        self.observation = torch.zeros(1, inputs)
        self._steps: list[Step] = []
        self._tensors = [self.observation]  # by slot
        self._slots = {id(self.observation): OBSERVATION}
        self._varying = {OBSERVATION}

    def call(self, operator: str, /, **arguments: Any) -> Any:
        """The result of an operator such as "add.Tensor"."""
        name, _, overload = operator.partition(".")
        if name == "detach_":  # changes no number
            return arguments["self"]
        if name.endswith("_") and not name.endswith("__"):
            return self._in_place(f"{name[:-1]}.{overload}", arguments)
        result = run(operator, arguments)
        if name not in SIZES and self._varies(list(arguments.values())):
            if not tensors_in(result):
                raise _branching()
            encoded = {key: self._encode(value) for key, value in arguments.items()}
            slots = [self._add(tensor) for tensor in tensors_in(result)]
            self._varying.update(slots)
            self._steps.append(Step(operator, encoded, slots))
        return result

    def cast(self, tensor: torch.Tensor, dtype: int) -> torch.Tensor:
        """A copy of a tensor, in another type."""
        return self.call("to.dtype", self=tensor, dtype=dtype, non_blocking=False, copy=True)

    def number(self, value: Any) -> Any:
        """A number that is to steer the program, and so has to be the same for any observation."""
        if self._varies(value):
            raise _branching()
        return value.item() if isinstance(value, torch.Tensor) else value

    def finish(self, outputs: Any) -> Graph:
        """The steps that lead to the first of the outputs, which is taken to be the action."""
        if not tensors_in(outputs):
            raise InputError(f"it returns a {type(outputs).__name__}, and an action is a tensor")
        result = self._encode(tensors_in(outputs)[0])["slot"]
        steps, needed = [], {result}
        for step in reversed(self._steps):
            if needed.intersection(step.results):
                steps.append(step)
                needed.update(slots_in(list(step.arguments.values())))
        constants = {slot: self._tensors[slot].detach() for slot in sorted(needed - self._varying)}
        check_size(sum(tensor.nbytes for tensor in constants.values()), "unpacked, it")
        if any(tensor.isnan().any() for tensor in constants.values()):
            raise InputError("it has weights that are NaN")
        return Graph(reversed(steps), constants, result, self.observation.numel())

    def _in_place(self, operator: str, arguments: dict[str, Any]) -> torch.Tensor:
        """Record the plain operator, and let the changed tensor stand for its result."""
        target = arguments["self"]
        memory = target.untyped_storage().data_ptr()
        sharers = {id(t) for t in self._tensors if t.untyped_storage().data_ptr() == memory}
        if not self._varies(target) or len(sharers) > 1:
            raise InputError(
                "it changes a buffer or a part of a tensor in place, which is not supported: "
                "a policy has no memory"
            )
        self._slots[id(target)] = self._slots[id(self.call(operator, **arguments))]
        return target

    def _varies(self, value: Any) -> bool:
        return any(self._slots.get(id(tensor)) in self._varying for tensor in tensors_in(value))

    def _add(self, tensor: torch.Tensor) -> int:
        self._slots[id(tensor)] = len(self._tensors)
        self._tensors.append(tensor)
        return self._slots[id(tensor)]

    def _encode(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._encode(part) for part in value]
        if isinstance(value, torch.Tensor):
            return {
                "slot": self._slots[id(value)] if id(value) in self._slots else self._add(value)
            }
        return value


def _branching() -> InputError:
    return InputError("it branches on the observation, which is not supported: use torch.where")

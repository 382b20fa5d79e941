"""Neural constituents: the tanh networks that CompoSuite's authors published."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

_ACTOR_PREFIX = "pi.mu_net."


class Network:
    """Linear layers, each followed by tanh.

    Args:
        tensors: `<n>.weight` (outputs, inputs) and `<n>.bias`, for rising n, as torch names them.
        task: What the first layer must take and the last must give.
        source: How to name the network in a message.
    """

    def __init__(self, tensors: Mapping[str, torch.Tensor], task: TaskSpec, source: str) -> None:
        self.tensors = dict(tensors)
        self._layers = _read_layers(tensors, source)
        inputs, outputs = len(self._layers[0][0]), len(self._layers[-1][1])
        if (inputs, outputs) != (task.observation_size, task.action_size):
            raise InputError(
                f"{source} maps {inputs} numbers to {outputs}, but {task.name} has observations "
                f"of {task.observation_size} and actions of {task.action_size}"
            )

    def __call__(self, observations: Floats) -> Floats:
        """The mean action for each observation."""
        signal: Floats = np.ascontiguousarray(observations, np.float32)
        for weight, bias in self._layers:
            out = np.empty((len(signal), len(bias)), np.float32)
            _linear(signal, weight, bias, out)
            signal = np.tanh(out, out=out)
        return signal


def load_checkpoint(path: Path, task: TaskSpec) -> Network:
    """The actor in a CompoSuite checkpoint. No code in the file is run."""
    try:
        model = torch.load(path, map_location="cpu", weights_only=True)["model"]
        actor = {
            name.removeprefix(_ACTOR_PREFIX): tensor
            for name, tensor in model.items()
            if name.startswith(_ACTOR_PREFIX)
        }
    except Exception as error:  # torch raises a dozen kinds for a bad file
        raise InputError(f"{path} is damaged, or is not a CompoSuite checkpoint") from error
    return Network(actor, task, str(path))


def _read_layers(tensors: Mapping[str, torch.Tensor], source: str) -> list[tuple[Floats, Floats]]:
    """Each layer's weight (inputs, outputs) and bias."""
    try:
        numbers = sorted({int(name.partition(".")[0]) for name in tensors})
        layers = [(tensors[f"{n}.weight"].float().T, tensors[f"{n}.bias"].float()) for n in numbers]
        width = len(layers[0][0])
        for weight, bias in layers:
            if weight.shape != (width, *bias.shape) or bias.ndim != 1:
                raise ValueError("layer sizes do not match")
            width = len(bias)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{source} does not hold a whole actor network") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{source} has weights that are NaN or infinite")
    return [
        (weight.contiguous().numpy(force=True), bias.numpy(force=True)) for weight, bias in layers
    ]


@kernel
def _linear(inputs: Floats, weight: Floats, bias: Floats, out: Floats) -> None:
    # Unlike BLAS, this rounds a row the same way in any batch, so the node repeats an evaluation.
    for row in range(len(inputs)):
        total = out[row]
        for column in range(len(bias)):
            total[column] = bias[column]
        for index in range(len(weight)):
            signal, line = inputs[row, index], weight[index]
            for column in range(len(bias)):
                total[column] += signal * line[column]

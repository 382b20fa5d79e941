"""Feed-forward networks, from whatever file, and those of one shape as one batched call."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.errors import InputError


def _sigmoid(signal: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * signal)  # cannot overflow


# The layers that treat each number alone. Their arguments are named as a `Layer`'s arrays are.
ELEMENTWISE: dict[str, Callable[..., Floats]] = {
    "affine": lambda signal, scale, shift: signal * scale + shift,
    "clip": lambda signal, low, high: np.minimum(np.maximum(signal, low), high),
    "elu": lambda signal: np.maximum(signal, np.expm1(np.minimum(signal, 0))),
    "leaky_relu": lambda signal: np.maximum(signal, 0.01 * signal),
    "relu": lambda signal: np.maximum(signal, 0),
    "sigmoid": _sigmoid,
    "silu": lambda signal: signal * _sigmoid(signal),
    "tanh": np.tanh,
}


class Layer(NamedTuple):
    """`linear`, or a kind in `ELEMENTWISE`, with its parameters."""

    kind: str
    arrays: Mapping[str, Floats] = {}


def linear(weight: ArrayLike, bias: ArrayLike) -> Layer:
    """A layer with a weight (outputs, inputs) and a bias (outputs,)."""
    return Layer("linear", {"weight": np.asarray(weight, "f4"), "bias": np.asarray(bias, "f4")})


def affine(scale: ArrayLike = 1, shift: ArrayLike = 0) -> Layer:
    """Multiply, then add. In float64, as the two nearly cancel where an input barely varies."""
    return Layer(
        "affine", {"scale": np.ravel(scale).astype("f8"), "shift": np.ravel(shift).astype("f8")}
    )


def clip(low: ArrayLike, high: ArrayLike) -> Layer:
    """Keep within bounds: one for all numbers, or one for each."""
    return Layer("clip", {"low": np.ravel(low).astype("f4"), "high": np.ravel(high).astype("f4")})


def sequential(state: Mapping[str, Any], prefix: str, activation: str) -> list[Layer]:
    """The linear layers that a `torch.nn.Sequential` saved, each followed by the activation."""
    own = {key.removeprefix(prefix) for key in state if key.startswith(prefix)}
    numbers = range(0, len(own), 2)
    if own != {f"{number}.{part}" for number in numbers for part in ("weight", "bias")}:
        raise InputError(f"'{prefix}*' is not a whole actor network of plain linear layers")
    layers = (linear(state[f"{prefix}{n}.weight"], state[f"{prefix}{n}.bias"]) for n in numbers)
    return [part for layer in layers for part in (layer, Layer(activation))]


class Network:
    """Layers, one after another, from `inputs` numbers to `outputs`."""

    def __init__(self, layers: Iterable[Layer]) -> None:
        self.layers = list(layers)
        weights = [layer.arrays["weight"] for layer in self.layers if layer.kind == "linear"]
        if not weights:
            raise InputError("it does not hold a whole actor network")
        self.inputs: int = weights[0].shape[-1]
        self.outputs: int = functools.reduce(_width_after, self.layers, self.inputs)

    @property
    def shape(self) -> tuple[object, ...]:
        """Equal for networks that can share a `Stack`."""
        return tuple(
            (kind, *sorted((name, array.shape, array.dtype.str) for name, array in arrays.items()))
            for kind, arrays in self.layers
        )

    def __call__(self, observations: Floats) -> Floats:
        """Observations (N, inputs) to (N, outputs)."""
        return self._alone(observations, np.zeros(len(observations), int))

    @functools.cached_property
    def _alone(self) -> "Stack":
        return Stack([self])


class Stack:
    """Networks of one shape, which run together."""

    def __init__(self, networks: Sequence[Network]) -> None:
        self._inputs = networks[0].inputs
        self._layers = [
            _stack(layers) for layers in zip(*(n.layers for n in networks), strict=True)
        ]

    def __call__(self, observations: Floats, members: Ints) -> Floats:
        """Pass each observation (N, inputs) through the network whose index is in `members`."""
        if observations.shape != (len(members), self._inputs):
            raise ValueError(f"it takes rows of {self._inputs} numbers, not {observations.shape}")
        signal = observations
        for kind, arrays in self._layers:
            if kind == "linear":
                inputs, bias = np.ascontiguousarray(signal, np.float32), arrays["bias"]
                signal = np.empty((len(inputs), bias.shape[1]), np.float32)
                _linear(inputs, members, arrays["weight"], bias, signal)
            else:
                own = {name: array.take(members, axis=0) for name, array in arrays.items()}
                signal = ELEMENTWISE[kind](signal, **own)
        return signal


def _stack(layers: Sequence[Layer]) -> Layer:
    """One layer of K networks. A weight becomes (K, inputs, outputs)."""
    kind, names = layers[0]
    stacked = {
        name: np.array([layer.arrays[name].T for layer in layers], order="C") for name in names
    }
    return Layer(kind, stacked)


def _width_after(width: int, layer: Layer) -> int:
    """Check a layer against the width before it, since the kernel checks nothing."""
    kind, arrays = layer
    if kind == "linear":
        weight, bias = arrays["weight"], arrays["bias"]
        fits, width = bias.ndim == 1 and weight.shape == (bias.size, width), bias.size
    else:
        fits = kind in ELEMENTWISE and all(a.shape in ((1,), (width,)) for a in arrays.values())
    if not fits:
        raise InputError(f"it does not hold a whole actor network: a layer ({kind}) does not fit")
    if kind != "clip" and not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError("it has weights that are NaN or infinite")
    return width


@kernel
def _linear(inputs: Floats, members: Ints, weights: Floats, biases: Floats, out: Floats) -> None:
    # Unlike BLAS, this rounds a row the same way in any batch, so the node repeats an evaluation.
    count, width = weights.shape[1:]
    blocked = count - count % 8
    for row in range(len(inputs)):
        signal, total = inputs[row], out[row]
        weight, bias = weights[members[row]], biases[members[row]]
        for column in range(width):
            total[column] = bias[column]
        for first in range(0, blocked, 8):  # the same sum, with an eighth of the stores
            part, lines = signal[first:], weight[first:]
            a, b, c, d = part[0], part[1], part[2], part[3]
            e, f, g, h = part[4], part[5], part[6], part[7]
            for column in range(width):
                value = total[column] + a * lines[0, column] + b * lines[1, column]
                value = value + c * lines[2, column] + d * lines[3, column] + e * lines[4, column]
                value = value + f * lines[5, column] + g * lines[6, column] + h * lines[7, column]
                total[column] = value
        for index in range(blocked, count):
            a, line = signal[index], weight[index]
            for column in range(width):
                total[column] += a * line[column]

"""A feed-forward network, from whatever file."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.stack import KINDS, Layer, Stack
from maxfollow_ros.errors import InputError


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
    def _alone(self) -> Stack:
        return Stack(self.inputs, [self.layers])


def _width_after(width: int, layer: Layer) -> int:
    """Check a layer against the width before it, since the kernel checks nothing."""
    kind, arrays = layer
    if kind == "linear":
        weight, bias = arrays["weight"], arrays["bias"]
        fits, width = bias.ndim == 1 and weight.shape == (bias.size, width), bias.size
    else:
        fits = all(array.shape in ((1,), (width,)) for array in arrays.values())
    if not fits or kind not in KINDS or set(arrays) != set(KINDS[kind]):
        raise InputError(f"it does not hold a whole actor network: a layer ({kind}) does not fit")
    if kind != "clip" and not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError("it has weights that are NaN or infinite")
    return width

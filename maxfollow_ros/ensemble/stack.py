"""Feed-forward networks of one shape, run from input to output in one kernel.

Unlike BLAS, it rounds a row the same way in any batch, so the node repeats an evaluation.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.ensemble.lanes import LANES, add_scaled, load, store

# Each kind of layer, and the names of its arrays.
KINDS = {
    "linear": ("weight", "bias"),
    "affine": ("scale", "shift"),
    "clip": ("low", "high"),
    **dict.fromkeys(("elu", "leaky_relu", "relu", "sigmoid", "silu", "tanh"), ()),
}
_LINEAR, _AFFINE, _CLIP, _ELU, _LEAKY_RELU, _RELU, _SIGMOID, _SILU, _TANH = range(len(KINDS))

_TILE = 4  # rows that share each load of a weight
_PANEL = 32  # outputs whose weights lie together, on any processor: a stack may be sent to another
_NONE = -1
_ZERO, _HALF, _ONE, _LEAK, _SATURATED = map(np.float32, (0, 0.5, 1, 0.01, 10))
# tanh(x) = x P(x^2) / Q(x^2), within 2e-8 up to x = 9, and over 1 by 10. Highest power first.
_P = tuple(map(np.float32, (1.34197771e-08, 2.06612306e-05, 0.00349899415, 0.133839787, 1)))
_Q = tuple(map(np.float32, (7.80471116e-07, 0.000329103521, 0.0258901991, 0.467173001, 1)))


class Layer(NamedTuple):
    """One of the `KINDS`, with its parameters."""

    kind: str
    arrays: Mapping[str, Floats] = {}


class Stack:
    """Networks that differ only in their parameters, from `inputs` numbers each."""

    def __init__(self, inputs: int, networks: Sequence[Sequence[Layer]]) -> None:
        widths = [inputs]
        for kind, arrays in networks[0]:
            widths.append(len(arrays["bias"]) if kind == "linear" else widths[-1])
        kinds = [list(KINDS).index(layer.kind) for layer in networks[0]]
        self._program = np.array([*zip(kinds, widths[1:], strict=True)])
        self._inputs, self._outputs = inputs, widths[-1]
        self._room = _TILE * (max(widths) + _PANEL)
        weights = [np.concatenate([*map(_panels, layers)]) for layers in networks]
        self._weights = torch.tensor(np.array(weights)).numpy()  # torch aligns to a cache line
        pairs = [np.concatenate([*map(_pairs, layers, widths)]) for layers in networks]
        self._pairs = np.array(pairs, np.float64)

    def __call__(self, observations: Floats, members: Ints) -> Floats:
        """Pass each observation (N, inputs) through the network whose index is in `members`."""
        count = len(members)
        if observations.shape != (count, self._inputs):
            raise ValueError(f"it takes rows of {self._inputs} numbers, not {observations.shape}")
        out = np.empty((count, self._outputs), np.float32)
        links = np.empty(count + len(self._weights), np.int64)
        tiles = np.empty((2, self._room), np.float32)
        rows = np.ascontiguousarray(observations, np.float32)
        _run(self._program, self._weights, self._pairs, rows, members, links, tiles, out)
        return out


def _panels(layer: Layer) -> Floats:
    """A linear layer as it is read: for each panel, its biases and then a line for each input."""
    if layer.kind != "linear":
        return np.zeros(0, np.float32)
    lines = np.c_[layer.arrays["bias"], layer.arrays["weight"]].astype(np.float32)
    padded = np.pad(lines, ((0, -len(lines) % _PANEL), (0, 0)))
    return padded.reshape(-1, _PANEL, padded.shape[1]).swapaxes(1, 2).ravel()


def _pairs(layer: Layer, width: int) -> Floats:
    """The two parameters that an `affine` or a `clip` has for each number: (width, 2)."""
    if layer.kind not in ("affine", "clip"):
        return np.zeros((0, 2))
    return np.stack([np.broadcast_to(layer.arrays[name], width) for name in KINDS[layer.kind]], 1)


@kernel
def _run(
    program: Ints,
    weights: Floats,
    pairs: Floats,
    rows: Floats,
    members: Ints,
    links: Ints,
    tiles: Floats,
    out: Floats,
) -> None:
    count, inputs = rows.shape
    before, last = links[:count], links[count:]  # each member's rows, as a linked list
    last[:] = _NONE
    for row in range(count):
        if not 0 <= members[row] < len(last):
            raise IndexError("there is no such network")
        before[row], last[members[row]] = last[members[row]], row
    for member, row in enumerate(last):
        while row != _NONE:
            taken = row
            for place in range(_TILE):  # places that are left over repeat a row
                _copy(rows[taken], tiles[0, place * inputs :], inputs)
                taken = taken if before[taken] == _NONE else before[taken]
            result, stride = _forward(program, weights[member], pairs[member], inputs, tiles)
            for place in range(_TILE):
                if row != _NONE:
                    _copy(result[place * stride :], out[row], out.shape[1])
                    row = before[row]


@kernel
def _forward(
    program: Ints, weights: Floats, pairs: Floats, width: int, tiles: Floats
) -> tuple[Floats, int]:
    """The outputs of the rows in `tiles[0]`, and how far apart they lie."""
    signal, spare, stride = tiles[0], tiles[1], width
    for layer in range(len(program)):
        kind, outputs = program[layer, 0], program[layer, 1]
        if kind == _LINEAR:
            padded = outputs + -outputs % _PANEL
            _linear(signal, stride, width, weights, spare, padded)
            weights = weights[(width + 1) * padded :]
            signal, spare, stride, width = spare, signal, padded, outputs
        elif kind in (_AFFINE, _CLIP):
            for place in range(_TILE):
                _adjust(kind, signal[place * stride :], pairs[:width])
            pairs = pairs[width:]
        else:
            _activate(kind, signal[: _TILE * stride])
    return signal, stride


@kernel
def _linear(
    signal: Floats, stride: int, inputs: int, weights: Floats, out: Floats, outputs: int
) -> None:
    p, q, r, s = signal, signal[stride:], signal[2 * stride :], signal[3 * stride :]
    for column in range(0, outputs, LANES):
        panel = (inputs + 1) * column - inputs * (column % _PANEL)
        a = b = c = d = load(weights, panel)
        for index in range(inputs):
            line = load(weights, panel + (index + 1) * _PANEL)
            a, b = add_scaled(a, p[index], line), add_scaled(b, q[index], line)
            c, d = add_scaled(c, r[index], line), add_scaled(d, s[index], line)
        for place, total in enumerate((a, b, c, d)):
            store(out, place * outputs + column, total)


@kernel
def _adjust(kind: int, signal: Floats, pairs: Floats) -> None:
    for index in range(len(pairs)):
        x, first, second = signal[index], pairs[index, 0], pairs[index, 1]
        signal[index] = x * first + second if kind == _AFFINE else _clip(x, first, second)


@kernel
def _activate(kind: int, signal: Floats) -> None:
    """A loop for each kind, as one with a choice inside would not be vectorised."""
    if kind == _TANH:
        for index in range(len(signal)):
            signal[index] = _tanh(signal[index])
    elif kind == _RELU:
        for index in range(len(signal)):
            signal[index] = _ZERO if signal[index] < 0 else signal[index]
    elif kind == _LEAKY_RELU:
        for index in range(len(signal)):
            signal[index] *= _LEAK if signal[index] < 0 else _ONE
    elif kind == _ELU:
        for index in range(len(signal)):
            t = _tanh(_HALF * signal[index])
            signal[index] = (t + t) / (_ONE - t) if t < 0 else signal[index]
    else:
        for index in range(len(signal)):
            x = signal[index]
            signal[index] = (_HALF + _HALF * _tanh(_HALF * x)) * (x if kind == _SILU else _ONE)


@kernel
def _tanh(x: np.float32) -> np.float32:
    x = _clip(x, -_SATURATED, _SATURATED)
    return _clip(x * _polynomial(_P, x * x) / _polynomial(_Q, x * x), -_ONE, _ONE)


@kernel
def _polynomial(coefficients: tuple[np.float32, ...], x: np.float32) -> np.float32:
    a, b, c, d, e = coefficients
    return (((a * x + b) * x + c) * x + d) * x + e


@kernel
def _clip(x: np.float32, low: np.float32, high: np.float32) -> np.float32:
    """Unlike `min` and `max`, this keeps a NaN."""
    x = low if x < low else x
    return high if x > high else x


@kernel
def _copy(source: Floats, target: Floats, count: int) -> None:
    for index in range(count):
        target[index] = source[index]

"""The values of one state at a time, in one kernel: torch takes longer to start than this runs."""

import math
from typing import Any

import numpy as np
import torch

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.ensemble.values import ValueNetworks

_EPSILON = 1e-5  # of torch's layer norm


class CpuValues:
    """A copy of `ValueNetworks.forward`, with the weights laid out in the order they are read.

    The first own layers read the same signal as the baseline, so they all make one wide layer.
    """

    @torch.no_grad()
    def __init__(self, networks: ValueNetworks) -> None:
        modules: Any = networks
        first, *later = modules.own
        weight = torch.cat([*first.weight, networks.baseline.weight.T], dim=1)
        bias = torch.cat([first.bias.flatten(), networks.baseline.bias])
        layers = [(layer.weight.T[None], layer.bias[None, None]) for layer in modules.shared]
        layers += [(weight[None], bias[None, None]), *((each.weight, each.bias) for each in later)]
        # A block is a bias, then a row for each input.
        blocks = [torch.cat([bias, weight], dim=1).flatten() for weight, bias in layers]
        self._weights = torch.cat([networks.centre, networks.spread, *blocks]).numpy()
        self._shapes = np.array([weight.shape for weight, _ in layers])  # (blocks, inputs, outputs)
        self._shared, self._count = len(networks.shared), networks.count
        self._unit = float(networks.unit)
        self._width = int((self._shapes[:, :1] * self._shapes[:, 1:]).max())
        self(np.zeros((1, len(networks.centre)), np.float32))

    def __call__(self, inputs: Floats) -> Floats:
        """Features (1, F) to values (1, K)."""
        values = np.empty((1, self._count), np.float32)
        scratch = np.empty((3, self._width), np.float32)
        _forward(
            inputs[0], self._weights, self._shapes, self._shared, self._unit, scratch, values[0]
        )
        return values


@kernel
def _forward(
    inputs: Floats,
    weights: Floats,
    shapes: Ints,
    shared: int,
    unit: float,
    scratch: Floats,
    values: Floats,
) -> None:
    signal, out, features = scratch[0], scratch[1], len(inputs)
    active = scratch[2].view(np.int32)
    for index in range(features):
        signal[index] = (inputs[index] - weights[index]) / weights[features + index]
    start, baseline = 2 * features, 0.0
    for layer in range(len(shapes)):
        blocks, ins, outs = shapes[layer, 0], shapes[layer, 1], shapes[layer, 2]
        for block in range(blocks):
            own, end = signal[block * ins : (block + 1) * ins], start + (ins + 1) * outs
            _linear(own, weights[start:end], active, out[block * outs : (block + 1) * outs])
            start = end
        if layer < shared:
            _normalise(out[:outs])
        elif layer == shared:
            baseline = out[outs - 1]
        for index in range(blocks * outs):
            signal[index] = np.float32(0) if out[index] < 0 else out[index]  # keeps a NaN
    for k in range(len(values)):
        values[k] = unit * (baseline + out[k])


@kernel
def _linear(signal: Floats, block: Floats, active: Ints, out: Floats) -> None:
    """Reading the weights is the cost, so this skips the rows whose inputs a ReLU has zeroed."""
    width, count = len(out), 0
    for index in range(len(signal)):
        active[count] = index
        count += signal[index] != 0
    for column in range(width):
        out[column] = block[column]
    for at in range(0, count - 3, 4):
        i, j, k, m = active[at], active[at + 1], active[at + 2], active[at + 3]
        a, b, c, d = signal[i], signal[j], signal[k], signal[m]
        p, q = block[(i + 1) * width :], block[(j + 1) * width :]
        r, s = block[(k + 1) * width :], block[(m + 1) * width :]
        for column in range(width):
            out[column] += (a * p[column] + b * q[column]) + (c * r[column] + d * s[column])
    for index in active[count - count % 4 : count]:
        gain, row = signal[index], block[(index + 1) * width :]
        for column in range(width):
            out[column] += gain * row[column]


@kernel
def _normalise(signal: Floats) -> None:
    total = squares = 0.0
    for each in signal:
        total, squares = total + each, squares + float(each) ** 2
    mean = total / len(signal)
    gain = 1 / math.sqrt(squares / len(signal) - mean**2 + _EPSILON)
    for index in range(len(signal)):
        signal[index] = (signal[index] - mean) * gain

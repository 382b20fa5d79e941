"""The K value networks, as one batched computation."""

import itertools
from typing import cast

import torch
from torch import nn

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.features import feature_count, features
from maxfollow_ros.ensemble.manifest import Widths
from maxfollow_ros.errors import InputError
from maxfollow_ros.settings import Device
from maxfollow_ros.task_spec import TaskSpec

_ROWS_A_PASS = 2048  # keeps the activations in the cache
_MANY = 32  # networks


def resolve_device(device: Device) -> torch.device:
    """`auto` is the GPU if there is one."""
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError("device is 'cuda', but torch finds no GPU: use 'cpu' or 'auto'")
    return torch.device("cuda")


class ValueNetworks(nn.Module):
    """A time-aware value network for each of K constituents.

    Only differences between values decide a choice. So the networks share their first layers and
    a baseline: an error in what the constituents have in common then moves all K values alike.
    """

    centre: torch.Tensor
    spread: torch.Tensor
    unit: torch.Tensor

    def __init__(self, task: TaskSpec, count: int, widths: Widths) -> None:
        super().__init__()
        self.task, self.count, self.widths = task, count, widths
        shared = (feature_count(task), *widths.shared)
        self.register_buffer("centre", torch.zeros(shared[0]))
        self.register_buffer("spread", torch.ones(shared[0]))
        self.register_buffer("unit", torch.ones(()))
        self.shared = nn.ModuleList(itertools.starmap(nn.Linear, itertools.pairwise(shared)))
        self.baseline = nn.Linear(shared[-1], 1)
        own = itertools.pairwise((shared[-1], *widths.own, 1))
        self.own = nn.ModuleList(_StackedLinear(count, *sizes) for sizes in own)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Features (N, F) to values (N, K)."""
        common = (inputs - self.centre) / self.spread
        for layer, width in zip(self.shared, self.widths.shared, strict=True):
            # Normalising bounds the values of states unlike any seen, which would else run away.
            common = nn.functional.layer_norm(layer(common), [width]).relu()
        signal = cast(_StackedLinear, self.own[0]).of_one(common)
        for layer in self.own[1:]:
            signal = layer(signal.relu_())
        return self.unit * (self.baseline(common) + signal[..., 0].T)

    def inputs(self, observations: Floats, steps: Ints) -> torch.Tensor:
        """The features of observations, on the networks' device."""
        return torch.from_numpy(features(self.task, observations, steps)).to(self.centre.device)

    @torch.inference_mode()
    def values(self, observations: Floats, steps: Ints) -> Floats:
        """Observations (N, O) at steps (N,) to values (N, K)."""
        passes = self.inputs(observations, steps).split(_ROWS_A_PASS)
        return torch.cat([self.forward(rows) for rows in passes]).cpu().numpy()


class _StackedLinear(nn.Module):
    """K independent linear layers: (K, N, inputs) to (K, N, outputs)."""

    def __init__(self, count: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(count, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(count, 1, outputs))

    def forward(self, signal: torch.Tensor) -> torch.Tensor:
        return torch.baddbmm(self.bias, signal, self.weight)

    def of_one(self, signal: torch.Tensor) -> torch.Tensor:
        """All K on one signal (N, inputs)."""
        count = len(self.weight)
        if count < _MANY or not signal.requires_grad:
            return self.forward(signal.expand(count, -1, -1))
        # One wide product is worth a copy of the weights, as K would each keep a gradient.
        wide = torch.addmm(self.bias.flatten(), signal, self.weight.transpose(0, 1).flatten(1))
        return wide.unflatten(1, (count, -1)).transpose(0, 1).contiguous()

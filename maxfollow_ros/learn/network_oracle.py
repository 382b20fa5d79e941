"""Regression by gradient descent on the value networks."""

import copy

import numpy as np
import torch

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.learn.oracle import Examples

_BATCH = 256
_LEARNING_RATE, _WEIGHT_DECAY = 1e-3, 0.05
_AVERAGING = 0.03  # the newest weights' share in the running average
_CAUTION, _SOFTNESS = 0.002, 0.02  # in the networks' unit of value
_LEAST_SPREAD = 0.5  # a feature that has hardly moved yet must not be blown up when it does
_ROWS_A_PASS = 2048  # keeps the activations in the cache


class NetworkOracle:
    """Each fit goes on from the last. `networks` is a running average of the trained weights.

    Args:
        networks: What to fit, in place.
        updates: Gradient steps in a fit.
        rng: Draws the batches.
    """

    def __init__(self, networks: ValueNetworks, updates: int, rng: np.random.Generator) -> None:
        self.networks, self.updates, self._rng = networks, updates, rng
        self._trained = copy.deepcopy(networks)
        self._optimiser = torch.optim.AdamW(
            self._trained.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
        )

    def fit(self, examples: Examples) -> None:
        """Take gradient steps on batches of the examples."""
        inputs = self.networks.inputs(examples.observations, examples.steps)
        choices = torch.as_tensor(examples.choices, device=inputs.device)
        labels = torch.as_tensor(examples.labels, dtype=torch.float32, device=inputs.device)
        if not self._optimiser.state:
            self._standardise(inputs)
        averaged, trained = tuple(self.networks.parameters()), tuple(self._trained.parameters())
        batches = self._rng.integers(len(labels), size=(self.updates, _BATCH))
        for rows in torch.as_tensor(batches, device=inputs.device):
            self._optimiser.zero_grad()
            self._loss(inputs[rows], choices[rows], labels[rows]).backward()
            self._optimiser.step()
            with torch.no_grad():
                torch._foreach_lerp_(averaged, trained, _AVERAGING)

    def values(self, observations: Floats, steps: Ints) -> Floats:
        """The averaged networks' values: (N, K)."""
        passes = (
            slice(start, start + _ROWS_A_PASS) for start in range(0, len(steps), _ROWS_A_PASS)
        )
        return np.concatenate(
            [self.networks.values(observations[rows], steps[rows]) for rows in passes]
        )

    def _loss(
        self, inputs: torch.Tensor, choices: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        """Squared error, and a slight pull down on a value that leads without examples."""
        values: torch.Tensor = self._trained(inputs) / self.networks.unit
        chosen = values.gather(1, choices[:, None])[:, 0]
        highest = _SOFTNESS * (values / _SOFTNESS).logsumexp(dim=1)
        return (
            (chosen - labels / self.networks.unit).square() + _CAUTION * (highest - chosen)
        ).mean()

    def _standardise(self, inputs: torch.Tensor) -> None:
        for networks in (self.networks, self._trained):
            networks.centre.copy_(inputs.mean(0))
            networks.spread.copy_(inputs.std(0, correction=0).clamp(min=_LEAST_SPREAD))

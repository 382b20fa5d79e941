"""Regression by gradient descent on the value networks."""

import copy

import numpy as np
import torch

from maxfollow_ros.arrays import under
from maxfollow_ros.ensemble.cuda import capture
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.learn.oracle import Examples

_BATCH = 256
_LEARNING_RATE, _WEIGHT_DECAY = 1e-3, 0.05
_AVERAGING = 0.03  # the newest weights' share in the running average
_CAUTION, _SOFTNESS = 0.002, 0.02  # in the networks' unit of value
_LEAST_ARM_SPREAD = 0.5  # an arm's feature that has hardly moved must not be blown up when it does
_CONSTANT = 1e-6  # any other feature counts as constant below this spread, relative to its size


class NetworkOracle:
    """Each fit goes on from the last. `networks` is a running average of the trained weights.

    Args:
        networks: What to fit, in place.
        updates: Gradient steps in a fit.
        rng: Draws the batches.
    """

    def __init__(self, networks: ValueNetworks, updates: int, rng: np.random.Generator) -> None:
        self.networks, self.values = networks, networks.values
        self._updates, self._rng = updates, rng
        self._trained = copy.deepcopy(networks)
        self._pairs = tuple(networks.parameters()), tuple(self._trained.parameters())
        self._on_gpu = networks.unit.is_cuda
        self._optimiser = torch.optim.AdamW(
            self._trained.parameters(),
            _LEARNING_RATE,
            weight_decay=_WEIGHT_DECAY,
            fused=True,
            capturable=self._on_gpu,
        )
        self._is_scaled = False

    def fit(self, examples: Examples) -> None:
        """Take gradient steps on batches of the examples."""
        inputs = self.networks.inputs(examples.observations, examples.steps)
        choices = torch.as_tensor(examples.choices, device=inputs.device)
        labels = torch.as_tensor(examples.labels, dtype=torch.float32, device=inputs.device)
        if not self._is_scaled:
            self._scale(inputs, labels)

        def update(rows: torch.Tensor) -> None:
            self._optimiser.zero_grad()
            self._loss(inputs[rows], choices[rows], labels[rows]).backward()
            self._optimiser.step()
            with torch.no_grad():
                torch._foreach_lerp_(*self._pairs, _AVERAGING)

        drawn = self._rng.integers(len(labels), size=(self._updates, _BATCH))
        first, *others = torch.as_tensor(drawn, device=inputs.device)
        # A GPU spends far longer launching such small kernels than running them.
        again = capture(update, first) if self._on_gpu else update
        for rows in others if self._on_gpu else (first, *others):
            again(rows)

    def tensors(self) -> dict[str, torch.Tensor]:
        """All that the next fit depends on."""
        moments = self._optimiser.state_dict()["state"]
        return {
            "is_scaled": torch.tensor(self._is_scaled),
            **self.networks.state_dict(prefix="averaged."),
            **self._trained.state_dict(prefix="trained."),
            **{f"adam.{n}.{key}": each for n in moments for key, each in moments[n].items()},
        }

    def restore(self, tensors: dict[str, torch.Tensor]) -> None:
        """Go on from what `tensors` gave."""
        self._is_scaled = bool(tensors["is_scaled"])
        self.networks.load_state_dict(under("averaged.", tensors))
        self._trained.load_state_dict(under("trained.", tensors))
        moments = {n: under(f"adam.{n}.", tensors) for n in range(len(self._pairs[0]))}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})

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

    def _scale(self, inputs: torch.Tensor, labels: torch.Tensor) -> None:
        """An arm's features and rewards have known sizes. Any other task's are measured."""
        centre, spread, unit = inputs.mean(0), inputs.std(0, correction=0), self.networks.unit
        if self.networks.task.cell:
            spread, self._is_scaled = spread.clamp(min=_LEAST_ARM_SPREAD), True
        else:
            spread = spread.where(spread > _CONSTANT * centre.abs(), 1)
            self._is_scaled = bool(labels.any())  # a sparse reward may not have been seen yet
            unit = labels.abs().max() if self._is_scaled else unit
        for networks in (self.networks, self._trained):
            networks.centre.copy_(centre)
            networks.spread.copy_(spread)
            networks.unit.copy_(unit)

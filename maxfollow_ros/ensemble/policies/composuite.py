"""The checkpoints that CompoSuite's authors published: linear layers, each followed by tanh."""

import numpy as np

from maxfollow_ros.arm import observation as at
from maxfollow_ros.ensemble.network import Layer, Network, linear, sequential
from maxfollow_ros.ensemble.policies.reading import as_arrays, load_weights
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import INDICATORS, TaskSpec

_ACTOR = "pi.mu_net."

# A multi-task actor is also told its task, in the middle of the observation.
_INDICATOR_COLUMNS = slice(at.COSINES, at.COSINES + len(INDICATORS))


def read_checkpoint(contents: bytes, task: TaskSpec) -> Network:
    """The actor in a checkpoint."""
    match load_weights(contents):
        case {"model": dict(model)} if any(name.startswith(_ACTOR) for name in model):
            first, *rest = sequential(as_arrays(model), _ACTOR, "tanh")
        case _:
            raise InputError(
                "it holds only weights: the network's configuration and its observation scaler "
                "are missing. Give the whole Stable-Baselines3 zip, or export the policy as ONNX, "
                "torch.export or TorchScript (in d3rlpy, with save_policy)"
            )
    if task.cell and first.arrays["weight"].shape[-1] == at.OBSERVATION_SIZE + len(INDICATORS):
        first = _told_its_task(first, task.name)
    return Network([first, *rest])


def _told_its_task(layer: Layer, name: str) -> Layer:
    """The first layer without the indicators, which are constant and so a part of its bias."""
    indicators = np.isin(INDICATORS, name.split("-"))
    if not (indicators.reshape(4, 4).sum(axis=1) == 1).all():
        raise InputError(f"it is a multi-task actor, and {name} is not one of CompoSuite's tasks")
    weight, bias = layer.arrays["weight"], layer.arrays["bias"]
    told = weight[:, _INDICATOR_COLUMNS] @ indicators
    return linear(np.delete(weight, _INDICATOR_COLUMNS, axis=1), bias + told)

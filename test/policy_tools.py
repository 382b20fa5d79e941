"""What the tests of policy formats share."""

import os

import numpy as np
import torch

from maxfollow_ros.ensemble.bundle import Bundle, load_bundle, save_bundle
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.manifest import Widths, read_manifest
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.files import SHARE
from maxfollow_ros.task_spec import TaskSpec

EXPORTERS = {
    "trace": lambda module, given, path: torch.jit.trace(module, given, check_trace=False).save(
        path
    ),
    "script": lambda module, given, path: torch.jit.script(module).save(path),
    "export": lambda module, given, path: torch.export.save(
        torch.export.export(module, given), path
    ),
    "onnx": lambda module, given, path: torch.onnx.export(module, given, path, dynamo=False),
    "onnx-dynamo": lambda module, given, path: torch.onnx.export(
        module, given, path, verbose=False
    ),
}


def make_task(inputs=5, outputs=2, bound=1):
    return TaskSpec(
        name="toy",
        observation_size=inputs,
        action_size=outputs,
        horizon=40,
        action_low=(-bound,),
        action_high=(bound,),
    )


def discrete_task(inputs=5, count=3):
    update = {"discrete": True, "action_low": (0,), "action_high": (count - 1,)}
    return make_task(inputs, 1).model_copy(update=update)


def observations(size=5, count=100):
    """In float64, as a JointState's are, and the first all zeros."""
    seen = np.random.default_rng(0).normal(size=(count, size)).astype(np.float32).astype(float)
    seen[0] = 0
    return seen


def act(constituents, seen, leaf=0):
    return constituents.act(seen, np.full(len(seen), leaf))


def actions_of(source, task, seen=None):
    seen = observations(task.observation_size) if seen is None else seen
    return act(load_constituents(task, [source]), seen)


def save_untrained(constituents, folder, hold=3):
    networks = ValueNetworks(constituents.task, len(constituents), Widths(shared=(8,), own=(8,)))
    training = read_manifest(SHARE / "test" / "data" / "bundle-v1").training
    ensemble = Ensemble(constituents, networks, SwitchingRule(hold=hold))
    save_bundle(Bundle(ensemble, training), folder)
    return ensemble


def through_a_bundle(constituents, folder, **options):
    save_untrained(constituents, folder)
    return load_bundle(folder, **options).ensemble.constituents


class Trap:
    """Unpickling it makes a folder."""

    def __init__(self, path):
        self._path = str(path)

    def __reduce__(self):
        return os.mkdir, (self._path,)

"""Rollouts on a Ray cluster. Each worker runs the same `Rollouts` on its share of the paths."""

import contextlib
import functools
import logging
import os
import socket
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import ray
import torch
from ray import cloudpickle
from ray._private import ray_constants

from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn.rollouts import Batch, Chooser, Rollouts, Walked
from maxfollow_ros.sim.interface import Simulator

_RETRIES = 8  # a share whose worker dies this often is taken to be the cause


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """Join the cluster at an address, or with `local` start one that listens on loopback alone."""
    if ray.is_initialized():  # the caller's own connection
        yield
        return
    if address == "local":
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        # Ray's only switch for this, which it read on import. It would else listen on the network.
        os.environ[ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR] = "0"
        ray_constants.ENABLE_RAY_CLUSTER = False
    try:
        if address not in ("local", "auto"):  # Ray itself would keep trying for minutes
            host, _, port = address.removeprefix("ray://").rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (OSError, OverflowError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot reach Ray at '{address}' (HOST:PORT): {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


class ClusterRollouts(Rollouts):
    """A share's result depends on its arguments alone, and counts once it has arrived.

    So Ray may run it again when a worker dies, and no path is lost or counted twice.
    """

    def __init__(
        self, make_simulator: Callable[[], Simulator], constituents: Constituents, hold: int
    ) -> None:
        super().__init__(make_simulator(), constituents, hold)
        ray.util.register_serializer(ValueNetworks, serializer=_pack, deserializer=_unpack)
        self._recipe = ray.put(cloudpickle.dumps((make_simulator, constituents, hold)))
        self._shares = 1

    def share(self, batch: Batch, choose: Chooser) -> list[Walked]:
        """Walk a batch, with a share for each of the cluster's cores."""
        # The shares decide the random draws, so losing a node must not change them.
        self._shares = max(self._shares, int(ray.cluster_resources().get("CPU", 0)))
        parts = batch.split(self._shares) or [batch]
        if batch.rng:
            seeds = batch.rng.integers(2**63, size=len(parts))
            generators = map(np.random.default_rng, seeds)
            parts = [part._replace(rng=rng) for part, rng in zip(parts, generators, strict=True)]
        chooser = ray.put(cloudpickle.dumps(choose))
        pending = [_walk.remote([self._recipe], chooser, cloudpickle.dumps(part)) for part in parts]
        return [walked for task in pending for walked in self._collect(task)]

    def _collect(self, task: Any) -> list[Walked]:
        try:
            while not ray.wait([task], timeout=0.2)[0]:
                self.on_steps(0)  # a chance to cancel
            walked, steps = ray.get(task)
        except ray.exceptions.RayTaskError as error:
            raise InputError(f"on a Ray worker: {error.cause}") from error
        except ray.exceptions.RayError as error:
            raise InputError(f"the Ray cluster failed: {error}") from error
        self.on_steps(steps)
        return walked


@ray.remote(max_retries=_RETRIES)
def _walk(recipe: list[Any], chooser: bytes, batch: bytes) -> tuple[list[Walked], int]:
    """Ray would hand out read-only arrays, hence the bytes. In a list, `recipe` is not fetched."""
    from maxfollow_ros.learn.cluster import _worker  # Ray copies this function, but not its module

    rollouts, counts = _worker(*recipe), list[int]()
    rollouts.on_steps = counts.append
    return rollouts.share(cloudpickle.loads(batch), cloudpickle.loads(chooser)), sum(counts)


@functools.lru_cache(maxsize=2)  # one for each physics
def _worker(recipe: Any) -> Rollouts:
    torch.set_num_threads(1)
    make_simulator, constituents, hold = cloudpickle.loads(ray.get(recipe))
    return Rollouts(make_simulator(), constituents, hold)


def _pack(networks: ValueNetworks) -> tuple[Any, ...]:
    """Workers need no GPU, wherever the networks are fitted."""
    weights = {name: each.numpy(force=True) for name, each in networks.state_dict().items()}
    return networks.task, networks.count, networks.widths, weights


def _unpack(packed: tuple[Any, ...]) -> ValueNetworks:
    *shape, weights = packed
    networks = ValueNetworks(*shape)
    networks.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
    return networks

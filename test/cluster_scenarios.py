"""What `test_cluster.py` runs, each in a network namespace that has only loopback."""

import subprocess
import sys
from pathlib import Path

import pytest
import ray
from ray.cluster_utils import Cluster

import maxfollow_ros
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.files import SHARE
from maxfollow_ros.learn import training
from maxfollow_ros.learn.cluster import connected
from maxfollow_ros.sim.composuite.tasks import SHOWCASE

POLICIES = """
import os, pathlib, signal
import ray

def left(observation):
    if observation[1] > 0.005 and (trap := pathlib.Path({trap!r})).exists():
        trap.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return 0

def right(observation):
    pathlib.Path({nodes!r}, ray.get_runtime_context().get_node_id()).touch()
    return 2

def broken(observation):
    raise KeyError("no weights")
"""


def train(out, address, on_progress=lambda _: None, second="mine:right"):
    given = {"steps": 8000, "horizon": 100, "report": False, "on_progress": on_progress}
    maxfollow_ros.train("gym:MountainCar-v0", ["mine:left", second], out=out, ray=address, **given)
    return read_manifest(Path(out))


def two_nodes():
    trap, nodes = Path("trap").absolute(), Path("nodes").absolute()
    nodes.mkdir()
    Path("mine.py").write_text(POLICIES.format(trap=str(trap), nodes=str(nodes)))
    cluster = Cluster(
        initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False}
    )
    second = cluster.add_node(num_cpus=1)
    cluster.wait_for_nodes()
    ray.init(cluster.address)

    calm = train("calm", cluster.address)
    assert len(list(nodes.iterdir())) == 2

    bundle = SHARE / "models" / SHOWCASE[0]
    here, there = (
        maxfollow_ros.evaluate(bundle, episodes=3, ray=at) for at in ("", cluster.address)
    )
    assert here == there

    with pytest.raises(maxfollow_ros.InputError, match=r"mine:broken.*no weights"):
        train("broken", cluster.address, second="mine:broken")

    disasters = {4500: lambda: cluster.remove_node(second, allow_graceful=False), 2000: trap.touch}

    def strike(progress):
        for steps in [steps for steps in disasters if progress.steps_spent > steps]:
            disasters.pop(steps)()

    assert train("stormy", cluster.address, strike) == calm  # every count, score and weight
    assert not disasters and not trap.exists()
    ray.shutdown()
    cluster.shutdown()


def local():
    # A second address, routed nowhere but here, which Ray by itself would listen on.
    for line in ("address add 192.0.2.1/32 dev lo", "route add default dev lo src 192.0.2.1"):
        subprocess.run(["ip", *line.split()], check=True)
    with connected("local"):
        tables = "".join(Path("/proc/net", name).read_text() for name in ("tcp", "tcp6"))
        listening = [row.split()[1] for row in tables.splitlines() if row.split()[3] == "0A"]
    assert listening and all(
        address.partition(":")[0].endswith("0100007F") for address in listening
    )


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    training._UPDATES = 3
    {"two_nodes": two_nodes, "local": local}[sys.argv[1]]()

"""The simulator's speed through `make_vec`, beside robosuite's in the same run."""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import tyro
from published import NoisyPolicy, make_envs

from maxfollow_ros.sim.composuite.elements import ELEMENTS
from maxfollow_ros.sim.composuite.tasks import HORIZON

# Every arm with every object; the obstacles and the objectives rotate.
TASKS = [
    "-".join(
        (
            arm,
            item,
            ELEMENTS["obstacle"][(a + i) % 4],
            ELEMENTS["objective"][(a + 2 * i + i // 2) % 4],
        )
    )
    for a, arm in enumerate(ELEMENTS["arm"])
    for i, item in enumerate(ELEMENTS["object"])
]
PHYSICS = ("reference", "fast")


def main(data: Path, peer: Path, envs: int = 64) -> None:
    """Print the figures. Run it on an idle machine, with Linux's `perf` installed.

    Args:
        data: A checkout of Lifelong-ML/CompoSuite-Data.
        peer: A Python with robosuite 1.4.0 and MuJoCo 2.3.7.
        envs: How many episodes run side by side.
    """
    peers, costs = [], {physics: [] for physics in PHYSICS}
    for index, task in enumerate(TASKS):
        if index % 4 == 0:  # between our own runs, so that both see the same machine
            script = Path(__file__).with_name("robosuite_peer.py")
            said = subprocess.check_output([peer, script], stderr=subprocess.DEVNULL)
            peers.append(json.loads(said.splitlines()[-1]))
        for physics in PHYSICS:
            cpu, _ = episode_cost(make_envs(task, physics, envs, 1), NoisyPolicy(data, task))
            costs[physics].append(cpu)
        rates = (f"{name} {1 / cost[-1]:7,.0f}" for name, cost in costs.items())
        print(f"{task:45}", *rates, flush=True)

    peer_rate = np.median([run["rate"] for run in peers])
    print(f"robosuite: {peer_rate:.0f} steps a CPU second, reset {peers[0]['reset']:.2f} s")
    for physics, cost in costs.items():
        rate = 1 / np.mean(cost)
        print(f"{physics}: {rate:,.0f} steps a CPU second, {rate / peer_rate:.1f} times robosuite")
        print(f"  outside MuJoCo: {share_outside_mujoco(data, physics, envs):.1%}")
        one, two = (
            episode_cost(make_envs(TASKS[0], physics, 256, n), NoisyPolicy(data, TASKS[0]))[1]
            for n in (1, 2)
        )
        print(f"  2 threads against 1, with 256 episodes: {one / two:.2f} times")
        print(f"  through gymnasium.make: {single_rate(data, physics):,.0f} steps a second")
    print_set_up_costs()


def episode_cost(envs: Any, policy: NoisyPolicy) -> tuple[float, float]:
    """CPU and wall seconds for each step of each episode, inside `step` alone."""
    envs.step(np.zeros(envs.action_space.shape))  # loads the kernels
    observations, _ = envs.reset(seed=0)
    spent = np.zeros(2)
    for _ in range(HORIZON):
        actions = policy(observations)
        started = time.process_time(), time.perf_counter()
        observations = envs.step(actions)[0]
        spent += time.process_time() - started[0], time.perf_counter() - started[1]
    return tuple(spent / HORIZON / envs.num_envs)


def single_rate(data: Path, physics: str) -> float:
    """Steps a second of one environment, on the first task."""
    envs = gymnasium.make("maxfollow_ros:CompoSuite-v0", task=TASKS[0], physics=physics)
    policy, spent = NoisyPolicy(data, TASKS[0]), 0.0
    for seed in range(8):
        observation, _ = envs.reset(seed=seed)
        for _ in range(HORIZON):
            action, started = policy(observation[None])[0], time.perf_counter()
            observation = envs.step(action)[0]
            spent += time.perf_counter() - started
    return 8 * HORIZON / spent


def share_outside_mujoco(data: Path, physics: str, count: int) -> float:
    """The share of `perf`'s samples that fall outside MuJoCo's library, while replaying episodes.

    The C library's copying and trigonometry count as outside, although MuJoCo calls most of it.
    """
    replays = []
    for task in TASKS[::5]:
        envs, policy, actions = make_envs(task, physics, count, 1), NoisyPolicy(data, task), []
        observations, _ = envs.reset(seed=0)
        for _ in range(HORIZON):
            actions.append(policy(observations))
            observations = envs.step(actions[-1])[0]
        envs.reset(seed=0)
        replays.append((envs, actions))
    with tempfile.TemporaryDirectory() as folder:
        record = f"perf record --quiet --output {folder}/data --tid {os.getpid()}"
        with subprocess.Popen(record.split()) as perf:
            for envs, actions in replays:
                for step_actions in actions:
                    envs.step(step_actions)
            perf.terminate()
        report = f"perf script --input {folder}/data --fields ip,dso"
        samples = subprocess.check_output(report.split(), text=True).splitlines()
    return np.mean(["libmujoco" not in sample for sample in samples])


def print_set_up_costs() -> None:
    """Building and memory are measured in a new process, where no mesh is cached."""
    envs = make_envs(TASKS[0], "fast", 1)
    print(f"reset: {timeit.timeit(lambda: envs.reset(seed=0), number=1000):.3f} ms")
    script = """
import sys, time, gymnasium, numpy
import maxfollow_ros.sim.composuite.environment
started = time.perf_counter()
envs = gymnasium.make_vec("CompoSuite-v0", 1024, task=sys.argv[1])
built = time.perf_counter() - started
envs.reset(seed=0), envs.step(numpy.zeros((1024, 8)))
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(f"{sys.argv[1]:45} built in {built:.2f} s; {int(peak) / 1024:.0f} MB with 1,024 episodes")
"""
    for task in TASKS[::5]:
        subprocess.run([sys.executable, "-c", script, task], check=True)


if __name__ == "__main__":
    tyro.cli(main)

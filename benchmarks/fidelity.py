"""Do the published policies do here what they did for their authors, on both grades of physics?"""

from functools import partial
from pathlib import Path

import numpy as np
import tyro
from published import NoisyPolicy, make_envs, published
from tqdm import tqdm
from trial import measured_once

from maxfollow_ros.sim.composuite.elements import ELEMENTS
from maxfollow_ros.sim.composuite.tasks import ALL_TASKS, HORIZON, Task


def main(
    data: Path, episodes: int = 100, results: Path = Path("runs/fidelity"), threads: int = 0
) -> None:
    """Print success and return as Markdown. An interrupted run goes on where it stopped.

    Args:
        data: A checkout of Lifelong-ML/CompoSuite-Data.
        episodes: For each policy and physics.
        results: Where finished measurements are kept.
        threads: How many simulate; 0 for one on each core.
    """
    rows = {}
    for task in tqdm(sample_tasks()):
        row = list(published(data)[task.name].logged)
        for physics in ("reference", "fast"):
            kept = results / f"{task.name}-{physics}-{episodes}.json"
            row += measured_once(kept, partial(play, data, task.name, physics, episodes, threads))
        rows[task] = row

    print("| | authors' logs | reference | fast | unstable |\n|---|---|---|---|---|")
    groups = {"all": list(rows)} | {
        item: [task for task in rows if item in task] for item in ELEMENTS["object"]
    }
    for name, tasks in (groups | {task.name: [task] for task in rows}).items():
        columns = np.array([rows[task] for task in tasks])
        pairs = columns[:, [0, 1, 2, 3, 5, 6]].mean(axis=0).reshape(3, 2)
        cells = " | ".join(f"{success:.3f} / {earned:.1f}" for success, earned in pairs)
        print(f"| {name} | {cells} | {columns[:, [4, 7]].sum():.0f} |")


def sample_tasks() -> list[Task]:
    """Three tasks for each arm and object, drawn without regard to how their policies do."""
    rng = np.random.default_rng(0)
    return [
        ALL_TASKS[start + offset]
        for start in range(0, 256, 16)
        for offset in sorted(rng.choice(16, 3, replace=False))
    ]


def play(data: Path, task: str, physics: str, episodes: int, threads: int) -> list[float]:
    """The mean success and return of the stable episodes, and the number of unstable ones."""
    envs, policy = make_envs(task, physics, episodes, threads), NoisyPolicy(data, task, seed=1)
    observations, _ = envs.reset(seed=10_000)
    returns = np.zeros(episodes)
    succeeded, unstable, ended = np.zeros((3, episodes), bool)
    for _ in range(HORIZON):
        observations, rewards, terminated, truncated, info = envs.step(policy(observations))
        returns += rewards * ~ended
        succeeded |= info["is_success"] & ~ended
        unstable |= info["unstable"] & ~ended
        ended |= terminated | truncated
    return [succeeded[~unstable].mean(), returns[~unstable].mean(), int(unstable.sum())]


if __name__ == "__main__":
    tyro.cli(main)

"""Gymnasium tasks, from other people's agents and from three checkpoints of one SAC run."""

from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import torch
import tyro
from stable_baselines3 import SAC
from stable_baselines3.common.callbacks import CheckpointCallback
from trial import measured_once

import maxfollow_ros

# Each task's folder in DLR-RM/rl-trained-agents.
WITH_AGENTS = {"Acrobot-v1": "Acrobot-v1", "Pendulum-v1": "Pendulum-v1", "Hopper-v5": "Hopper-v3"}
DM_CONTROL = ("shimmy:dm_control/cheetah-run-v0", "shimmy:dm_control/walker-walk-v0")
SAC_STEPS = (10_000, 20_000, 30_000)


def main(
    agents: Path,
    tasks: tuple[str, ...] = (*WITH_AGENTS, *DM_CONTROL),
    steps: int = 300_000,
    episodes: int = 50,
    results: Path = Path("runs/gym"),
) -> None:
    """Print returns as Markdown. An interrupted run goes on where it stopped.

    Args:
        agents: A folder of <environment>/<algorithm>/model.zip, each with its statistics beside it.
        tasks: The rows. DM Control needs dm_control and shimmy.
        steps: The training budget.
        episodes: How many to score on.
        results: Where agents, bundles and finished measurements are kept.
    """
    torch.set_num_threads(1)
    print("| Task | Ensemble | Follows | Constituents |\n|---|---|---|---|")
    for task in tasks:
        folder = results / task.rpartition("/")[2]
        out, kept = folder / "bundle", folder / "scores.json"
        if not (out / "bundle.yaml").exists():
            found = sorted((agents / WITH_AGENTS.get(task, task)).glob("*/model.zip"))
            policies = found if task in WITH_AGENTS else sac_checkpoints(task, folder)
            maxfollow_ros.train(f"gym:{task}", policies, out=out, steps=steps, resume=True)
        scores = measured_once(kept, partial(evaluate, out, episodes))
        only = maxfollow_ros.load(out).rule.only
        cell = "{return:.1f} ± {return_error:.1f}".format_map
        follows = "the highest value" if only is None else list(scores["constituents"])[only]
        alone = ", ".join(map(cell, scores["constituents"].values()))
        print(f"| {task} | {cell(scores['ensemble'])} | {follows} | {alone} |", flush=True)


def evaluate(bundle: Path, episodes: int) -> dict[str, Any]:
    """A bundle's scores, as plain data."""
    return maxfollow_ros.evaluate(bundle, episodes=episodes, allow_imports=True).model_dump()


def sac_checkpoints(task: str, folder: Path) -> list[Path]:
    """Train a small SAC agent, unless its last checkpoint is there."""
    paths = [folder / f"sac_{steps}_steps.zip" for steps in SAC_STEPS]
    if not paths[-1].exists():
        env = gymnasium.wrappers.FlattenObservation(gymnasium.make(task))
        small = {"net_arch": [64, 64]}
        agent = SAC("MlpPolicy", env, 1e-3, batch_size=128, policy_kwargs=small, seed=0)
        agent.learn(SAC_STEPS[-1], CheckpointCallback(SAC_STEPS[0], str(folder), "sac"))
    return paths


if __name__ == "__main__":
    tyro.cli(main)

"""Random policies for an arm, of the form that CompoSuite's authors trained."""

from pathlib import Path

import torch
from torch import nn

from maxfollow_ros.arm.observation import OBSERVATION_SIZE


def make_actor(width: int = 64) -> nn.Module:
    """One with two hidden layers, by default of the published width."""
    sizes = [(OBSERVATION_SIZE, width), (width, width), (width, 8)]
    return nn.Sequential(*(part for size in sizes for part in (nn.Linear(*size), nn.Tanh())))


def save_actors(folder: Path, count: int, width: int = 64) -> list[Path]:
    """Seed torch, and save that many as CompoSuite does."""
    folder.mkdir(exist_ok=True)
    torch.manual_seed(0)
    paths = [folder / f"{k}.pt" for k in range(count)]
    for path in paths:
        torch.save({"model": make_actor(width).state_dict(prefix="pi.mu_net.")}, path)
    return paths

"""Do bundles succeed when the simulator stands in for each arm's driver?"""

import gc
import os
from pathlib import Path

import numpy as np
import torch
import tyro

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.ensemble.pilot import Pilot
from maxfollow_ros.ensemble.score import Score
from maxfollow_ros.files import SHARE
from maxfollow_ros.sim.composuite.description import recognise
from maxfollow_ros.sim.composuite.tasks import SHOWCASE
from maxfollow_ros.sim.hardware.rehearsal import Rehearsal
from maxfollow_ros.sim.hardware.stand_in import StandIn

CONDITIONS = {"Exact reports": {}, "2 mm noise, 30 ms delay": {"pose_noise": 0.002, "delay": 0.03}}
SHIPPED = tuple(SHARE / "models" / name for name in SHOWCASE)


def main(
    bundles: tuple[Path, ...] = SHIPPED, episodes: int = 100, soak_ticks: int = 100_000
) -> None:
    """Print success, faults and memory as Markdown.

    Args:
        bundles: The rows.
        episodes: For each bundle and condition.
        soak_ticks: How many decisions one pilot takes while its memory is watched; 0 for none.
    """
    torch.set_num_threads(1)
    print(f"| Task | {' | '.join(CONDITIONS)} | Driver faults | Stops for a fault |")
    print("|---" * (len(CONDITIONS) + 3) + "|")
    for bundle in bundles:
        name = read_manifest(bundle).task.name
        results = [play(bundle, episodes, **flaws) for flaws in CONDITIONS.values()]
        scores, faults, stops = zip(*results, strict=True)
        cells = " | ".join(f"{score.success:.2f} / {score.mean_return:.0f}" for score in scores)
        print(f"| {name} | {cells} | {sum(faults)} | {sum(stops)} |", flush=True)
    if soak_ticks:
        soak(soak_ticks)


def set_up(bundle: Path, **flaws: float) -> tuple[Rehearsal, Pilot]:
    """A bundle, on the built-in profile of its arm."""
    ensemble = load_bundle(bundle, "cpu").ensemble
    task = recognise(ensemble.constituents.task)
    rehearsal = Rehearsal(StandIn(task, load_driver(task.arm), **flaws))
    return rehearsal, Pilot(ensemble, rehearsal.supervisor)


def play(bundle: Path, episodes: int, **flaws: float) -> tuple[Score, int, int]:
    """The score, and in how many episodes the driver and the supervisor found a fault."""
    (rehearsal, pilot), rows = set_up(bundle, **flaws), []
    stand_in = rehearsal.stand_in
    for seed in range(episodes):
        rehearsal.play(pilot, seed)
        faults = bool(stand_in.fault), rehearsal.supervisor.faulted
        rows.append((stand_in.earned, stand_in.episode.succeeded, *faults))
    returns, successes, faults, stops = map(np.array, zip(*rows, strict=True))
    return Score.of(returns, successes.astype(float)), faults.sum(), stops.sum()


def soak(ticks: int) -> None:
    """Print the resident memory at each fifth of the way."""
    (rehearsal, pilot), taken, seed = set_up(SHIPPED[0]), 0, 0
    gc.collect()
    print("\n| Ticks | Resident memory, MB |\n|---|---|")
    for mark in np.linspace(1, ticks, 6):
        while taken < mark:
            rehearsal.play(pilot, seed)
            taken, seed = taken + pilot.step, seed + 1
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        print(f"| {taken:,} | {pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)

"""Do bundles succeed when the simulator stands in for each arm's driver?"""

import collections
import gc
import os
from pathlib import Path

import numpy as np
import torch
import tyro

from maxfollow_ros.arm.driver import Servo, load_driver
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.ensemble.pilot import Pilot
from maxfollow_ros.files import SHARE
from maxfollow_ros.sim.composuite.description import recognise
from maxfollow_ros.sim.composuite.tasks import SHOWCASE
from maxfollow_ros.sim.hardware.rehearsal import Rehearsal
from maxfollow_ros.sim.hardware.stand_in import StandIn

CONDITIONS = {"Exact reports": {}, "2 mm noise, 30 ms delay": {"pose_noise": 0.002, "delay": 0.03}}
SHIPPED = tuple(SHARE / "models" / name for name in SHOWCASE)


def main(
    bundles: tuple[Path, ...] = SHIPPED,
    episodes: int = 100,
    speed: float = 1,
    give_way: bool = True,
    soak_ticks: int = 100_000,
) -> None:
    """Print success, faults and memory as Markdown.

    Args:
        bundles: Those of one arm share a row.
        episodes: For each bundle and condition.
        speed: The share of the trained speed.
        give_way: Whether contact is felt. If not, the profile's slack is made a radian.
        soak_ticks: How many decisions one pilot takes while its memory is watched; 0 for none.
    """
    torch.set_num_threads(1)
    print(f"| Arm | {' | '.join(CONDITIONS)} | Driver faults | Stops for a fault |")
    print("|---" * (len(CONDITIONS) + 3) + "|")
    by_arm = collections.defaultdict(list)
    for bundle in bundles:
        by_arm[read_manifest(bundle).task.cell.arm].append(bundle)
    for arm, own in by_arm.items():
        results = np.array(
            [play(own, episodes, give_way, speed=speed, **flaws) for flaws in CONDITIONS.values()]
        )
        cells = " | ".join("{:.2f} / {:.0f}".format(*means) for means in results.mean(axis=1))
        *_, faults, stops = results.sum(axis=(0, 1))
        print(f"| {arm} | {cells} | {faults:.0f} | {stops:.0f} |", flush=True)
    if soak_ticks:
        soak(soak_ticks)


def set_up(bundle: Path, give_way: bool = True, **conditions: float) -> tuple[Rehearsal, Pilot]:
    """A bundle, on the built-in profile of its arm."""
    ensemble = load_bundle(bundle, "cpu").ensemble
    task = recognise(ensemble.constituents.task)
    driver = load_driver(task.arm)
    if not give_way:
        driver = driver.model_copy(update={"servo": Servo(lag=driver.servo.lag, slack=[1] * 7)})
    rehearsal = Rehearsal(StandIn(task, driver, **conditions))
    return rehearsal, Pilot(ensemble, rehearsal.supervisor)


def play(bundles: list[Path], episodes: int, give_way: bool, **conditions: float) -> np.ndarray:
    """Each episode's success and return, and whether driver and supervisor found a fault."""
    rows = []
    for bundle in bundles:
        rehearsal, pilot = set_up(bundle, give_way, **conditions)
        stand_in = rehearsal.stand_in
        for seed in range(episodes):
            rehearsal.play(pilot, seed)
            faults = bool(stand_in.fault), rehearsal.supervisor.faulted
            rows.append((stand_in.episode.succeeded, stand_in.earned, *faults))
    return np.array(rows)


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

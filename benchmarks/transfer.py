"""The transfer benchmark: solve a task from the published policies of other tasks."""

import contextlib
import sys
from pathlib import Path

import numpy as np
import scipy.stats
import torch
import tyro
from published import published
from ray import cloudpickle, get, remote
from trial import METHODS, SEEDLESS, Trial, measured_once

from maxfollow_ros.learn.cluster import connected
from maxfollow_ros.sim.composuite.tasks import Task

# Every pair of elements appears once.
SUITE = (
    "iiwa-box-no_obstacle-pick_and_place",
    "iiwa-dumbbell-object_wall-shelf",
    "iiwa-plate-object_door-trash_can",
    "iiwa-hollow_box-goal_wall-push",
    "jaco-box-object_wall-push",
    "jaco-dumbbell-no_obstacle-trash_can",
    "jaco-plate-goal_wall-shelf",
    "jaco-hollow_box-object_door-pick_and_place",
    "gen3-box-object_door-shelf",
    "gen3-dumbbell-goal_wall-pick_and_place",
    "gen3-plate-no_obstacle-push",
    "gen3-hollow_box-object_wall-trash_can",
    "panda-box-goal_wall-trash_can",
    "panda-dumbbell-object_door-push",
    "panda-plate-object_wall-pick_and_place",
    "panda-hollow_box-no_obstacle-shelf",
)
# The paper's setting: a pair of IIWA tasks, whose objects and objectives swap to give two targets.
# These are the two pairs that it names.
PAIRS = (
    (("box", "trash_can"), ("plate", "push")),
    (("dumbbell", "pick_and_place"), ("box", "trash_can")),
)
_IIWA = "iiwa-{}-no_obstacle-{}".format

# For each table, the sources of each target.
TABLES = {
    "neighbours": {task: [each.name for each in Task.parse(task).neighbours()] for task in SUITE},
    "pairs": {
        _IIWA(first[0], second[1]): [_IIWA(*first), _IIWA(*second)]
        for pair in PAIRS
        for first, second in (pair, pair[::-1])
    },
}
COLUMNS = {
    "neighbours": tuple(METHODS),
    "pairs": ("policy-iteration-60k", "max-iteration-60k", "best-constituent"),
}

Outcome = tuple[float, float]


def main(
    data: Path,
    tables: tuple[str, ...] = tuple(TABLES),
    methods: tuple[str, ...] = tuple(METHODS),
    tasks: tuple[str, ...] = (),
    seeds: tuple[int, ...] = (0, 1, 2),
    results: Path = Path("runs/transfer"),
    threads: int = 0,
    ray: str = "",
) -> None:
    """Print success and return as Markdown. An interrupted run goes on where it stopped.

    Args:
        data: A checkout of Lifelong-ML/CompoSuite-Data.
        tables: Nine neighbours for each task, or the paper's pairs.
        methods: The columns.
        tasks: The rows; by default all.
        seeds: The training seeds to average over. The built-in skills use the first alone.
        results: Where bundles and finished measurements are kept.
        threads: How many simulate; 0 for one on each core.
        ray: A Ray cluster's address, or local, to run one measurement on each core. Its nodes must
            all see `data` and `results` at the same paths.
    """

    def trials(table: str, method: str, task: str) -> list[Trial]:
        policies = [str(published(data)[source].path.absolute()) for source in TABLES[table][task]]
        own_seeds = seeds[:1] if method in {*SEEDLESS, "built-in-skills"} else seeds
        folder = results.absolute() / table / task
        return [Trial(task, policies, seed, folder, 1 if ray else threads) for seed in own_seeds]

    with connected(ray) if ray else contextlib.nullcontext():
        for table in tables:
            rows = [task for task in TABLES[table] if task in tasks or not tasks]
            wanted = {
                method: [trial for row in rows for trial in trials(table, method, row)]
                for method in COLUMNS[table]
                if method in methods
            }
            found = measure_all(wanted, bool(ray)) | {
                "logged PPO": [published(data)[row].ppo_mean for row in rows]
            }
            print_table(rows, {name: np.reshape(found[name], (len(rows), -1, 2)) for name in found})


def measure_all(wanted: dict[str, list[Trial]], on_ray: bool) -> dict[str, list[Outcome]]:
    """Each method's trials, one after another or all at once."""
    if not on_ray:
        return {name: [measure(trial, name) for trial in wanted[name]] for name in wanted}
    for name in ("baselines", "trial"):  # no node has these installed
        cloudpickle.register_pickle_by_value(sys.modules[name])
    start = remote(measure).remote
    running = {name: [start(trial, name) for trial in wanted[name]] for name in wanted}
    return {name: get(tasks) for name, tasks in running.items()}


def measure(trial: Trial, method: str) -> Outcome:
    """Success and return."""
    torch.set_num_threads(1)
    kept = trial.folder / f"{method}-{trial.seed}.json"
    result = measured_once(kept, lambda: METHODS[method](trial))
    return result["success"], result["return"]


def print_table(rows: list[str], columns: dict[str, np.ndarray]) -> None:
    """Each column is success and return for each row and seed: (rows, seeds, 2)."""
    print("| Task |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for index, row in enumerate(rows):
        means = (column[index].mean(axis=0) for column in columns.values())
        print(f"| {row} |", " | ".join("{:.2f} / {:.0f}".format(*mean) for mean in means), "|")
    print("| Mean |", " | ".join(map(summarise, columns.values())), "|\n")


def summarise(column: np.ndarray) -> str:
    """The table's mean, with a 95 % interval over the seeds if there are several."""
    by_seed = column.mean(axis=0)
    success, earned = by_seed.mean(axis=0)
    if len(by_seed) == 1:
        return f"{success:.3f} / {earned:.0f}"
    spread = scipy.stats.sem(by_seed) * scipy.stats.t.ppf(0.975, len(by_seed) - 1)
    return f"{success:.3f} ± {spread[0]:.3f} / {earned:.0f} ± {spread[1]:.0f}"


if __name__ == "__main__":
    tyro.cli(main)

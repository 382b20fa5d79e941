"""Time `Constituents.act` beside each library's own call, on one thread."""

import tempfile
import timeit
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
import torch
from stable_baselines3 import PPO, SAC

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.task_spec import TaskSpec

TASK = TaskSpec(name="Hopper-v5", observation_size=11, action_size=3, horizon=1000)

# A file, and its library's way from observations to actions.
Case = tuple[Path, Callable[[Floats], Floats]]


def agents(folder: Path) -> Iterator[Case]:
    """Stable-Baselines3's default networks: two layers of 64 for PPO, and of 256 for SAC."""
    for algorithm in (PPO, SAC):
        model = algorithm("MlpPolicy", gymnasium.make(TASK.name), device="cpu", seed=0)
        model.save(path := folder / f"{algorithm.__name__}.zip")
        yield path, lambda seen, model=model: model.predict(seen, deterministic=True)[0]


def exports(folder: Path) -> Iterator[Case]:
    """One network with two layers of 64 in each format, with a free batch size."""
    sizes, given = [(11, 64), (64, 64), (64, 3)], (torch.zeros(2, 11),)
    layers = [part for size in sizes for part in (torch.nn.Linear(*size), torch.nn.Tanh())]
    actor = torch.nn.Sequential(*layers).eval()
    torch.save({"model": actor.state_dict(prefix="pi.mu_net.")}, path := folder / "CompoSuite.pt")
    yield path, _on_arrays(actor)
    torch.jit.trace(actor, given).save(path := folder / "TorchScript.pt")
    yield path, _on_arrays(torch.jit.load(path))
    program = torch.export.export(actor, given, dynamic_shapes=({0: torch.export.Dim.AUTO},))
    torch.export.save(program, path := folder / "torch.export.pt2")
    yield path, _on_arrays(torch.export.load(path).module())
    torch.onnx.export(program, f=(path := folder / "ONNX.onnx"), verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    yield path, lambda seen: session.run(None, {"input": seen})[0]


def _on_arrays(module: torch.nn.Module) -> Callable[[Floats], Floats]:
    return torch.inference_mode()(lambda seen: module(torch.from_numpy(seen)).numpy())


def compare(path: Path, theirs: Callable[[Floats], Floats], rows: int) -> str:
    """A row of the table. Each time is the best of turns taken alternately."""
    seen = np.random.default_rng(0).normal(size=(rows, 11)).astype(np.float32)
    ours, leaves = load_constituents(TASK, [path]), np.zeros(rows, int)
    calls = (lambda: ours.act(seen, leaves), lambda: theirs(seen))
    difference = np.abs(calls[0]() - calls[1]()).max()
    turns = [[timeit.timeit(call, number=5) / 5e-6 for call in calls] for _ in range(50)]
    mine, other = np.min(turns, axis=0)
    times = f"{mine:.0f} | {other:.0f} | {other / mine:.1f}"
    return f"| {path.stem} | {rows} | {times} | {difference:.0e} |"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        cases = [*agents(Path(folder)), *exports(Path(folder))]
        print("| Format | Rows | Ours, µs | Its library, µs | Speed-up | Largest difference |")
        print("|---" * 6 + "|")
        for case in cases:
            print(compare(*case, rows=1), compare(*case, rows=256), sep="\n")

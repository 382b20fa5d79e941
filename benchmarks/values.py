"""The K values and their argmax for one state, and a fit. It needs neither ROS nor MuJoCo."""

import copy
import io
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch

from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.cpu import CpuValues
from maxfollow_ros.ensemble.cuda import CudaValues
from maxfollow_ros.ensemble.manifest import Widths
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.learn.network_oracle import NetworkOracle
from maxfollow_ros.learn.oracle import Examples

SHIPPED = load_bundle(
    Path(__file__).parents[1] / "models" / "jaco-hollow_box-object_door-push", "cpu"
)
TASK = SHIPPED.ensemble.constituents.task
SHAPES = {
    "as trained": SHIPPED.ensemble.networks.widths,
    "separate, 2 x 256": Widths(shared=(), own=(256, 256)),
}
DEVICES = ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",)

Values = Callable[[np.ndarray], np.ndarray]


def contenders(networks: ValueNetworks) -> dict[str, Values]:
    """Each takes features (1, F) in a NumPy array, and gives the values in another."""
    found = {
        "Ours, CPU": CpuValues(networks),
        "ONNX Runtime": onnx_runtime(networks),
        "torch, CPU": lambda row: networks(torch.from_numpy(row)).numpy(),
    }
    if "cuda" in DEVICES:
        there = copy.deepcopy(networks).cuda()
        found["Ours, CUDA"] = CudaValues(there)
        found["torch, CUDA"] = lambda row: there(torch.from_numpy(row).cuda()).cpu().numpy()
    return found


def onnx_runtime(networks: ValueNetworks) -> Values:
    """The same batched networks, fully optimised, on one thread."""
    file, options = io.BytesIO(), onnxruntime.SessionOptions()
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, len(networks.centre)),)
        torch.onnx.export(networks, example, file, input_names=["features"], dynamo=False)
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file.getvalue(), options, ["CPUExecutionProvider"])
    return lambda row: session.run(None, {"features": row})[0]


@torch.no_grad()
def microseconds(networks: ValueNetworks) -> dict[str, float]:
    """Medians over varied states. The contenders take turns, so that all see the same machine."""
    rows = np.random.default_rng(0).normal(size=(200, 1, len(networks.centre))).astype(np.float32)
    calls = contenders(networks)
    times = {name: [] for name in calls}
    for _ in range(5):
        for name, call in calls.items():
            np.testing.assert_allclose(call(rows[0]), calls["torch, CPU"](rows[0]), atol=1e-4)
            for row in rows:
                started = time.perf_counter()
                call(row).argmax()
                times[name].append(time.perf_counter() - started)
    return {name: 1e6 * np.median(each) for name, each in times.items()}


def fit_seconds(device: str) -> float:
    """One of a default run's 70 or so fits: 250 updates, on 50,000 examples for nine networks."""
    rng = np.random.default_rng(0)
    seen = rng.normal(size=(50_000, TASK.observation_size)).astype(np.float32)
    examples = Examples(seen, *rng.integers(9, size=(2, len(seen))), rng.random(len(seen)))
    oracle = NetworkOracle(ValueNetworks(TASK, 9, SHAPES["as trained"]).to(device), 250, rng)
    times = []
    for _ in range(6):
        started = time.perf_counter()
        oracle.fit(examples)
        oracle.values(seen[:1], examples.steps[:1])  # waits for the GPU
        times.append(time.perf_counter() - started)
    return float(np.median(times[1:]))


def main() -> None:
    """Print Markdown."""
    torch.set_num_threads(1)
    rows = {
        f"{shape} | {count}": microseconds(ValueNetworks(TASK, count, widths))
        for shape, widths in SHAPES.items()
        for count in (2, 9, 64)
    }
    names = next(iter(rows.values()))
    print("| Networks | K |", " | ".join(names), "|\n" + "|---" * (len(names) + 2) + "|")
    for label, row in rows.items():
        print(f"| {label} |", " | ".join(f"{each:.1f}" for each in row.values()), "|")
    for device in DEVICES:
        print(f"\nA fit on {device}: {fit_seconds(device):.3f} s")


if __name__ == "__main__":
    main()

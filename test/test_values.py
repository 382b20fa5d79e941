"""The value networks on the CPU and on CUDA. `make cuda` runs this without ROS or MuJoCo."""

import copy
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from mdps import LEFT, OBSERVATION_1, RIGHT, H, from_figure

from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.cpu import CpuValues
from maxfollow_ros.ensemble.cuda import CudaValues
from maxfollow_ros.ensemble.manifest import Widths
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn.checkpoint import Checkpoint
from maxfollow_ros.learn.network_oracle import NetworkOracle
from maxfollow_ros.learn.oracle import Examples
from maxfollow_ros.learn.training import Training
from maxfollow_ros.settings import TrainSettings
from maxfollow_ros.task_spec import TaskSpec

GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
MODELS = sorted(path.parent for path in Path(__file__).parents[1].glob("models/*/bundle.yaml"))
TASK = TaskSpec(name="any", observation_size=7, action_size=1, horizon=9)
WIDTHS = st.lists(st.integers(2, 40), max_size=3)


def at_random(count, shared, own):
    torch.manual_seed(0)
    networks = ValueNetworks(TASK, count, Widths(shared=shared, own=own))
    with torch.no_grad():
        for tensor in networks.state_dict().values():
            tensor += 0.2 * torch.randn(tensor.shape)
    return networks


def visited(folder):
    """States along the shipped bundle's episodes."""
    return np.load(Path(__file__).parent / "data" / "visited.npz")[folder.name].astype(np.float32)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(count=st.integers(1, 64), shared=WIDTHS, own=WIDTHS)
def test_one_state_at_a_time_gives_the_values_of_a_batch(device, count, shared, own):
    networks, inputs = at_random(count, shared, own), torch.randn(4, 8)
    expected = networks(inputs).numpy(force=True)
    of_one = (CpuValues if device == "cpu" else CudaValues)(networks.to(device))
    found = np.concatenate([of_one(row[None]) for row in inputs.numpy()])
    assert found == pytest.approx(expected, abs=1e-4 * float(np.abs(expected).max()))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
def test_a_nan_reaches_the_values_and_does_not_linger(device):
    networks = at_random(3, (8,), (4,)).to(device)
    of_one = (CpuValues if device == "cpu" else CudaValues)(networks)
    assert np.isnan(of_one(np.full((1, 8), np.nan, np.float32))).all()
    assert np.isfinite(of_one(np.ones((1, 8), np.float32))).all()


@GPU
def test_a_graph_outlives_another_and_runs_on_any_stream():
    networks, inputs = at_random(9, (192, 192), (16,)).cuda(), np.ones((1, 8), np.float32)
    old, new = CudaValues(networks), CudaValues(networks)
    expected = old(inputs)
    del old
    torch.cuda.empty_cache()
    with torch.cuda.stream(torch.cuda.Stream()):
        assert (new(inputs) == expected).all()


def test_an_observation_of_the_wrong_size_is_refused():
    with pytest.raises(InputError, match="observes 77 numbers, not 76"):
        load_bundle(MODELS[0], "cpu").ensemble.act(np.zeros(76))


@GPU
@pytest.mark.parametrize("folder", MODELS, ids=lambda folder: folder.name)
def test_the_gpu_makes_the_choices_of_the_cpu(folder):
    def follow(device):
        ensemble = load_bundle(folder, device).ensemble
        assert ensemble.networks.unit.device.type == device
        first, *others = visited(folder)
        steps = itertools.accumulate(
            others, lambda last, seen: ensemble.act(seen, last), initial=ensemble.act(first)
        )
        # A node may warm up on one thread and act on another.
        return ThreadPoolExecutor(1).submit(list, steps).result()

    cpu, gpu = follow("cpu"), follow("cuda")
    assert [each.choice for each in gpu] == [each.choice for each in cpu]
    assert len({each.choice for each in cpu}) > 1
    assert np.array([e.values for e in gpu]) == pytest.approx(
        np.array([e.values for e in cpu]), abs=2e-3
    )


@GPU
def test_fits_on_the_gpu_follow_those_on_the_cpu_in_flat_memory():
    rng, networks = np.random.default_rng(0), at_random(3, (32,), (8,))
    seen, steps = rng.normal(size=(999, 7)), rng.integers(9, size=999)
    examples = Examples(seen, steps, rng.integers(3, size=999), seen[:, 0] + steps)
    cpu, gpu = (
        NetworkOracle(copy.deepcopy(networks).to(device), 20, np.random.default_rng(1))
        for device in ("cpu", "cuda")
    )
    for _ in range(3):
        cpu.fit(examples), gpu.fit(examples)
    assert gpu.values(seen, steps) == pytest.approx(cpu.values(seen, steps), abs=1e-2)
    reserved = torch.cuda.memory_reserved()
    for _ in range(50):
        gpu.fit(examples)
    assert torch.cuda.memory_reserved() <= reserved + 2**23


@GPU
@pytest.mark.parametrize("devices", [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_run_goes_on_from_either_device(devices, tmp_path):
    def training(device, saved=None):
        rollouts = from_figure(OBSERVATION_1, 0, [RIGHT, LEFT]).rollouts
        given = TrainSettings(task="tabular", out=tmp_path, hold=1, steps=600, device=device)
        return Training(rollouts, rollouts, given, saved=saved)

    def save_two(saved):
        checkpoint.save(saved)
        if len(saved.lessons) == 2:
            raise KeyboardInterrupt

    checkpoint = Checkpoint(tmp_path)
    with pytest.raises(KeyboardInterrupt), checkpoint.claimed():
        training(devices[0]).run(save_two)
    bundle, _ = training(devices[1], checkpoint.load()).run()
    assert bundle.training.validation.ensemble.mean_return == H

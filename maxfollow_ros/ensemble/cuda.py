"""CUDA graphs, which launch many small kernels for the price of one."""

import warnings
from collections.abc import Callable

import numpy as np
import torch

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.values import ValueNetworks


def record(work: Callable[[], object]) -> torch.cuda.CUDAGraph:
    """Do some work once, which also warms it up, and return a graph that does it again."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        work()
    torch.cuda.synchronize()
    # A cuBLAS workspace that is made during capture belongs to the graph. One from before could be
    # freed under it, when another graph on this stream is dropped.
    torch._C._cuda_clearCublasWorkspaces()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        work()
    torch._C._cuda_clearCublasWorkspaces()
    return graph


def capture(
    update: Callable[[torch.Tensor], None], first: torch.Tensor
) -> Callable[[torch.Tensor], None]:
    """Call `update(first)`, and return a faster `update`, for arguments of that shape."""
    argument = first.clone()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*capturable=True")  # about the call before the capture
        graph = record(lambda: update(argument))

    def replay(given: torch.Tensor) -> None:
        argument.copy_(given)
        graph.replay()

    return replay


class CudaValues:
    """The values of one state at a time: one launch and one wait, between pinned buffers."""

    @torch.no_grad()
    def __init__(self, networks: ValueNetworks) -> None:
        inputs = torch.zeros(1, len(networks.centre), pin_memory=True)
        values = torch.zeros(1, networks.count, pin_memory=True)
        device = networks.centre.device
        self._graph = record(
            lambda: values.copy_(networks(inputs.to(device, non_blocking=True)), non_blocking=True)
        )
        self._networks = networks  # the graph reads their weights
        self._inputs, self._values = inputs.numpy(), values.numpy()
        self(self._inputs)

    def __call__(self, inputs: Floats) -> Floats:
        """Features (1, F) to values (1, K)."""
        np.copyto(self._inputs, inputs)
        self._graph.replay()
        torch.cuda.current_stream().synchronize()
        return self._values.copy()

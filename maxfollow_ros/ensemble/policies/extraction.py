"""Finding the plain network in an exported program, so that it can join a batched call."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from maxfollow_ros.ensemble.network import Layer, Network, affine, clip, linear
from maxfollow_ros.ensemble.policies.graph import REARRANGING, Graph, slots_in
from maxfollow_ros.ensemble.policies.onnx_model import OnnxModel, libraries

_SIGNAL = "signal"  # among an operator's operands, the one that is not a constant

# An operator, by torch's name for it, and its operands.
_Link = tuple[str, list[Any]]

_ONNX_NAMES = {"LeakyRelu": "leaky_relu", "Identity": "alias", "Cast": "to"}


class _NotPlainError(Exception):
    """The program is more than one layer after another."""


def simplest(program: Graph | OnnxModel) -> Network | Graph | OnnxModel:
    """A network that gives the program's actions, or if there is none, the program."""
    links = _graph_links(program) if isinstance(program, Graph) else _onnx_links(program)
    try:
        network = Network(layer for link in links for layer in _layers(*link))
    except (_NotPlainError, ValueError):
        return program
    # Reshapes and casts were passed over, and can matter: so the two have to be seen to agree.
    probes = np.random.default_rng(0).normal(size=(32, program.inputs)).astype(np.float32)
    probes *= np.geomspace(0.01, 10, len(probes), dtype=np.float32)[:, None]
    fits = (network.inputs, network.outputs) == (program.inputs, program.outputs)
    agrees = fits and np.allclose(network(probes), program(probes), rtol=1e-5, atol=1e-5)
    return network if agrees else program


def _layers(name: str, operands: list[Any]) -> list[Layer]:
    first, *rest = operands
    if name in ("add", "mul") and first is not _SIGNAL:
        first, rest[0] = rest[0], first
    if first is not _SIGNAL or any(operand is _SIGNAL for operand in rest):
        raise _NotPlainError
    match name, rest:
        case "linear", [weight, *bias]:
            return [linear(weight, np.broadcast_to(np.ravel(_given(bias, 0, 0)), len(weight)))]
        case "matmul" | "mm", [weight]:
            return _layers("linear", [first, weight.T])
        case "add" | "sub", [shift] | [shift, 1]:
            return [affine(shift=shift if name == "add" else -shift)]
        case "mul" | "div", [scale]:
            return [affine(scale if name == "mul" else 1 / np.float64(scale))]
        case "clamp" | "clip" | "hardtanh", bounds:
            limit = 1 if name == "hardtanh" else np.inf
            return [clip(_given(bounds, 0, -limit), _given(bounds, 1, limit))]
        case "elu", _ if all(value == 1 for value in rest):
            return [Layer(name)]
        case "leaky_relu", _ if np.float32(_given(rest, 0, 0.01)) == np.float32(0.01):
            return [Layer(name)]
        case "relu" | "sigmoid" | "silu" | "tanh", []:
            return [Layer(name)]
        case _ if name in REARRANGING:
            return []
    raise _NotPlainError


def _given(operands: list[Any], index: int, default: float) -> Any:
    return default if index >= len(operands) or operands[index] is None else operands[index]


def _graph_links(graph: Graph) -> Iterator[_Link]:
    for operator, arguments, _ in graph.steps:
        name, values = operator.partition(".")[0], list(arguments.values())
        if len([slot for slot in slots_in(values) if slot not in graph.constants]) != 1:
            raise _NotPlainError
        operands = [_graph_operand(value, graph) for value in values]
        if name == "addmm" and operands[3:] in ([], [1, 1]) and operands[1] is _SIGNAL:
            name, operands = "linear", [_SIGNAL, operands[2].T, operands[0]]
        yield name, operands


def _graph_operand(value: Any, graph: Graph) -> Any:
    if not isinstance(value, dict):
        return value
    constant = graph.constants.get(value["slot"])
    return _SIGNAL if constant is None else constant.double().numpy()


def _onnx_links(model: OnnxModel) -> Iterator[_Link]:
    """The chain of nodes from the input to the action, found by walking back along it."""
    onnx, _ = libraries()
    graph = onnx.load_from_string(model.contents).graph
    constants = {"": None} | {t.name: onnx.numpy_helper.to_array(t) for t in graph.initializer}
    makers = {name: node for node in graph.node for name in node.output}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = onnx.numpy_helper.to_array(node.attribute[0].t)
        elif node.op_type == "Identity" and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
    links: list[_Link] = []
    signal: str | None = model.output
    while signal != model.input:
        if signal not in makers:
            raise _NotPlainError
        node = makers[signal]
        attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        operands = [constants.get(name, _SIGNAL) for name in node.input]
        links.append(_onnx_link(node.op_type, operands, attributes))
        signal = next((name for name in node.input if name not in constants), None)
    yield from reversed(links)


def _onnx_link(kind: str, operands: list[Any], attributes: dict[str, Any]) -> _Link:
    name = _ONNX_NAMES.get(kind, kind.lower())
    if name in REARRANGING:
        return name, operands[:1]
    if kind == "Clip" and attributes:
        return name, [*operands, attributes.get("min"), attributes.get("max")]
    if kind != "Gemm":
        return name, [*operands, *attributes.values()]
    signal, weight, *bias = operands
    if weight is _SIGNAL or attributes.get("alpha", 1) != 1 or attributes.get("beta", 1) != 1:
        raise _NotPlainError
    return "linear", [signal, weight if attributes.get("transB") else weight.T, *bias]

"""ONNX, torch.export and TorchScript files, against the modules that they were exported from."""

import json
import pickle
import sys
import zipfile

import cloudpickle
import numpy as np
import onnx
import pytest
import torch
from policy_tools import (
    EXPORTERS,
    Trap,
    act,
    actions_of,
    discrete_task,
    make_task,
    observations,
    through_a_bundle,
)
from torch import nn

from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.ensemble.network import Network
from maxfollow_ros.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore")  # torch deprecates two of its exporters

TASK, EXAMPLE = make_task(bound=9), torch.zeros(1, 5)


class Plain(nn.Module):
    """Scalers on both sides of a network, as d3rlpy exports, and a value beside the action."""

    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.randn(5))
        self.register_buffer("spread", torch.rand(5) + 0.5)
        self.body = nn.Sequential(
            nn.Linear(5, 19), nn.ReLU(True), nn.Linear(19, 8, False), nn.ELU()
        )
        self.actor, self.critic = nn.Linear(8, 2), nn.Linear(8, 1)

    def forward(self, seen):
        hidden = self.body(((seen - self.mean) / self.spread).clamp(-2.0, 2.0).flatten(1))
        return 3 * (self.actor(hidden).tanh() + 1) - 2, self.critic(hidden)


class Residual(nn.Module):
    """More than a chain of layers, and with a batch size of 1 written into it."""

    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(5, 5), nn.Linear(10, 4)
        self.between = nn.Sequential(nn.LayerNorm(5), nn.BatchNorm1d(5), nn.Dropout(), nn.GELU())

    def forward(self, seen):
        hidden = torch.cat([seen + self.between(self.first(seen)), seen.sin()], dim=-1)
        mean, _ = self.last(hidden.view(1, 10)).chunk(2, dim=-1)
        return (mean,)


class Function(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.function = forward

    def forward(self, *given):
        return self.function(*given)


EACH_FORMAT = ["trace", "export", "onnx"]


@pytest.fixture
def export(tmp_path):
    torch.manual_seed(0)

    def write(how, module, *given):
        path = tmp_path / f"ma stratégie {how}.bin"  # the name says nothing of the format
        EXPORTERS[how](module.eval(), given or (EXAMPLE,), str(path))
        return path

    return write


@torch.no_grad()
def expected_of(module, dtype=torch.float32):
    return np.concatenate(
        [module(row[None])[0] for row in torch.tensor(observations(), dtype=dtype)]
    )


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)


@pytest.mark.parametrize("how", EXPORTERS)
@pytest.mark.parametrize("kind", [Plain, Residual])
def test_an_export_acts_as_its_module_wherever_it_is_taken(export, tmp_path, how, kind):
    constituents = load_constituents(TASK, [export(how, module := kind())])
    for path in tmp_path.iterdir():
        path.unlink()
    seen, ours = observations(), act(constituents, observations())
    assert ours == pytest.approx(expected_of(module), abs=1e-5)
    assert act(constituents, seen[:1]) == pytest.approx(ours[:1], abs=1e-5)
    assert isinstance(constituents.policies[0], Network) == (kind is Plain)
    shipped = cloudpickle.loads(cloudpickle.dumps(constituents))
    for copy in (shipped, through_a_bundle(constituents, tmp_path / "out")):
        assert (act(copy, seen) == ours).all() and copy.digest == constituents.digest


@pytest.mark.parametrize("how", EACH_FORMAT)
def test_float64_weights(export, how):
    module = nn.Sequential(nn.Linear(5, 2), nn.Tanh()).double()
    expected = expected_of(lambda seen: [module(seen)], torch.float64)
    assert actions_of(export(how, module, EXAMPLE.double()), TASK) == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize("how", ["export", "onnx"])
@pytest.mark.parametrize("shape", [(5,), (3, 5)])
def test_an_export_with_no_batch_or_a_larger_one(export, how, shape):
    path = export(how, Function(lambda seen: seen[..., 1:3].sin()), torch.zeros(shape))
    assert actions_of(path, TASK) == pytest.approx(np.sin(observations()[:, 1:3]), abs=1e-5)


def test_exports_with_a_free_batch_size(tmp_path):
    module, given = Function(lambda x: x[:, :2].reshape(x.shape[0], -1).cos()), (torch.zeros(2, 5),)
    program = torch.export.export(module, given, dynamic_shapes=(({0: torch.export.Dim.AUTO},),))
    torch.export.save(program, tmp_path / "p.pt2")
    axes = {"input_names": ["seen"], "dynamic_axes": {"seen": [0]}}
    torch.onnx.export(module, given, tmp_path / "p.onnx", dynamo=False, **axes)
    for path in tmp_path.iterdir():
        assert actions_of(path, TASK) == pytest.approx(np.cos(observations()[:, :2]), abs=1e-5)


@pytest.mark.parametrize("how", EACH_FORMAT)
def test_an_export_without_its_clipping_is_clipped(export, how):
    path = export(how, Function(lambda seen: 0 * seen[:, :2] + torch.tensor([3.0, -3.0])))
    assert (actions_of(path, make_task()) == [1, -1]).all()


@pytest.mark.parametrize("how", EACH_FORMAT)
def test_a_discrete_export_gives_an_index_or_logits(export, how):
    for forward in (lambda seen: seen[:, :3], lambda seen: seen[:, :3].argmax(1)):
        actions = actions_of(export(how, Function(forward)), discrete_task())
        assert (actions[:, 0] == observations()[:, :3].argmax(1)).all()


@pytest.mark.parametrize("how", EACH_FORMAT)
def test_a_cast_that_matters_is_not_dropped(export, how):
    layer = nn.Linear(5, 2).requires_grad_(False)
    module = Function(lambda seen: [layer(seen.long().float())])
    assert actions_of(export(how, module), TASK) == pytest.approx(expected_of(module), abs=1e-5)


def test_torchscript_saved_on_a_gpu_loads_on_a_cpu(export):
    path = export("trace", module := Plain())
    rewrite(path, lambda _, contents: contents.replace(b"X\x03\0\0\0cpu", b"X\x06\0\0\0cuda:0"))
    assert b"cuda:0" in path.read_bytes()
    assert actions_of(path, TASK) == pytest.approx(expected_of(module), abs=1e-5)


@pytest.mark.parametrize("how", EACH_FORMAT)
@pytest.mark.parametrize(
    ("module", "given", "cause"),
    [
        (nn.Linear(7, 2), [torch.zeros(1, 7)], "observations of 5"),
        (nn.Linear(5, 4), [], "maps 5 numbers to 4"),
        (Function(lambda x, h: (x + h)[:, :2]), [EXAMPLE, EXAMPLE + 1], "only an observation"),
        (Function(lambda x: (x + torch.randn_like(x))[:, :2]), [], "deterministic"),
    ],
    ids=["inputs", "outputs", "recurrent", "random"],
)
def test_an_export_that_cannot_be_a_constituent_is_refused(export, how, module, given, cause):
    with pytest.raises(InputError, match=f"stratégie.*{cause}"):
        load_constituents(TASK, [export(how, module, *given)])


class Branching(nn.Module):
    def forward(self, seen):
        return seen[:, :2] if bool(seen.sum() > 0) else seen[:, 3:]


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(1, 2))

    def forward(self, seen):
        return self.total.add_(seen[:, :2]).tanh()


class Aliasing(nn.Module):
    def forward(self, seen):
        seen[:, :1].mul_(2)
        return seen[:, :2]


@pytest.mark.parametrize(
    ("how", "kind", "cause"),
    [
        ("script", Branching, "branches on the observation"),
        ("script", Remembering, "no memory"),
        ("export", Remembering, "no memory"),
        ("export", Aliasing, "in place"),
    ],
)
def test_a_program_that_one_pass_cannot_capture_is_refused(export, how, kind, cause):
    with pytest.raises(InputError, match=cause):
        load_constituents(TASK, [export(how, kind())])


class Restoring(nn.Module):
    def __init__(self, path):
        super().__init__()
        self.path = str(path)

    def forward(self, seen):
        return seen[:, :2]

    @torch.jit.export
    def __getstate__(self):
        return self.path, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[str, bool]):
        self.path, self.training = state
        torch.save(torch.zeros(1), self.path)


class Mapping(nn.Module):
    def __init__(self, path):
        super().__init__()
        self.path = str(path)

    def forward(self, seen):
        return seen[:, :2] + torch.from_file(self.path, True, 2)


@pytest.mark.parametrize("kind", [Restoring, Mapping])
def test_torchscript_touches_no_file(export, tmp_path, kind):
    path = export("script", kind(touched := tmp_path / "touched"))
    with pytest.raises(InputError, match="could run code"):
        load_constituents(TASK, [path])
    assert not touched.exists()
    torch.jit.load(path)(EXAMPLE)
    assert touched.exists()  # so the trap is a real one


def test_a_default_argument_in_torchscript_touches_no_file(export, tmp_path):
    path, touched = export("trace", nn.Linear(5, 2)), tmp_path / "touched"
    trap = f'input: Tensor, _: Tensor=torch.from_file("{touched}", True, 2))'.encode()
    rewrite(path, lambda _, contents: contents.replace(b"input: Tensor)", trap))
    with pytest.raises(InputError, match="from_file, which could run code as it loads"):
        load_constituents(TASK, [path])
    assert not touched.exists()
    torch.jit.load(path)
    assert touched.exists()


def test_torch_export_runs_neither_pickles_nor_guards(export, tmp_path):
    def set_traps(name, contents):
        if name.endswith("models/model.json"):
            guard = f"__import__('os').mkdir({str(tmp_path / 'ran')!r})"
            return json.dumps(json.loads(contents) | {"guards_code": [guard]})
        return pickle.dumps(Trap(tmp_path / "ran"), 2) if "sample_inputs" in name else contents

    rewrite(path := export("export", module := Plain()), set_traps)
    assert actions_of(path, TASK) == pytest.approx(expected_of(module), abs=1e-5)
    rewrite(path, lambda _, data: data.replace(b'"use_pickle": false', b'"use_pickle": true'))
    with pytest.raises(InputError, match="is a pickle"):
        load_constituents(TASK, [path])
    assert not (tmp_path / "ran").exists()


def test_onnx_reads_weights_only_from_its_own_folder(export, tmp_path):
    model, path = onnx.load(export("onnx", module := Plain())), tmp_path / "inner" / "p.onnx"
    path.parent.mkdir()
    onnx.save(model, path, save_as_external_data=True, location="w", size_threshold=0)
    assert actions_of(path, TASK) == pytest.approx(expected_of(module), abs=1e-5)
    path.with_name("w").rename(tmp_path / "w")
    with pytest.raises(InputError, match="weights are missing"):
        load_constituents(TASK, [path])
    model.graph.initializer[0].external_data[0].value = "../w"
    path.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="outside its folder"):
        load_constituents(TASK, [path])


def test_onnx_keeps_to_standard_operators(export):
    model = onnx.load(path := export("onnx", Plain()))
    model.graph.node[0].domain, model.graph.node[0].op_type = "com.microsoft", "EPContext"
    path.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="EPContext, which is not standard"):
        load_constituents(TASK, [path])


def test_a_missing_extra_is_named(export, monkeypatch):
    path = export("onnx", Plain())
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"needs onnxruntime.*`onnx` extra"):
        load_constituents(TASK, [path])

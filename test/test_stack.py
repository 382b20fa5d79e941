"""The networks' kernel, against torch in double precision."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from maxfollow_ros.ensemble.network import affine, clip, linear
from maxfollow_ros.ensemble.stack import KINDS, Layer, Stack

ACTIVATIONS = [kind for kind, arrays in KINDS.items() if not arrays]
EXACTLY = {
    "linear": functional.linear,
    "affine": lambda signal, scale, shift: signal * scale + shift,
    "clip": lambda signal, low, high: signal.clamp(low, high),
    **{kind: getattr(functional, kind) for kind in ACTIVATIONS},
}


def exactly(layers, row):
    signal = torch.tensor(row).double()
    for kind, arrays in layers:
        signal = EXACTLY[kind](signal, *(torch.tensor(arrays[key]).double() for key in KINDS[kind]))
    return signal.numpy()


def draw_layers(rng, width, steps):
    for step in steps:
        if isinstance(step, int):
            yield linear(rng.normal(size=(step, width)) / width**0.5, rng.normal(size=step))
            width = step
        elif step == "affine":
            yield affine(rng.normal(size=width), rng.normal())
        else:
            yield clip(-rng.random(), rng.random(width)) if step == "clip" else Layer(step)


@given(
    st.integers(1, 80),
    st.lists(st.integers(1, 80) | st.sampled_from(list(KINDS)[1:]), min_size=1, max_size=6),
    st.lists(st.integers(0, 2), max_size=14),
)
def test_each_row_gets_its_own_network_and_the_same_bits_in_any_batch(inputs, steps, members):
    rng, members = np.random.default_rng(0), np.array(members, int)
    networks = [list(draw_layers(rng, inputs, steps)) for _ in range(3)]
    stack, rows = Stack(inputs, networks), rng.normal(size=(len(members), inputs)).astype("f4")
    for row, member, output in zip(rows, members, stack(rows, members), strict=True):
        assert output == pytest.approx(exactly(networks[member], row), abs=1e-5, rel=1e-5)
        assert (output == stack(row[None], member[None])).all()


@pytest.mark.parametrize("kind", ACTIVATIONS)
def test_an_activation_is_right_from_tiny_to_huge_and_keeps_a_nan(kind):
    sizes = np.r_[np.geomspace(1e-12, 1e30, 500), np.linspace(0, 25, 2000)]
    row = np.r_[sizes, -sizes, np.nan].astype("f4")
    [output] = Stack(len(row), [[Layer(kind)]])(row[None], np.zeros(1, int))
    expected = exactly([Layer(kind)], row)
    assert output == pytest.approx(expected, rel=1e-6, abs=3e-6, nan_ok=True)


def test_a_network_that_is_not_there_is_refused():
    with pytest.raises(IndexError):
        Stack(1, [[Layer("relu")]])(np.zeros((1, 1)), np.ones(1, int))

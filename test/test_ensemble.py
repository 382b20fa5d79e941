import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from policy_tools import Trap

from maxfollow_ros.arm import observation as at
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.ensemble.features import features
from maxfollow_ros.ensemble.switching import NOBODY, SwitchingRule
from maxfollow_ros.errors import InputError


@pytest.mark.parametrize(
    ("values", "step", "incumbent", "choice"),
    [
        ([1, 3, 3], 0, NOBODY, 1),  # the first of equals
        ([1, 3, 3], 10, 2, 2),  # the incumbent before it
        ([2.5, 3, 0], 10, 0, 0),  # a lead of just the margin
        ([2.4, 3, 0], 10, 0, 1),
        ([0, 3, 0], 15, 0, 0),  # the choice still holds
        ([0, 3, 2.9], 15, NOBODY, 1),
    ],
)
def test_the_switching_rule(values, step, incumbent, choice):
    rule = SwitchingRule(hold=10, margin=0.5)
    assert rule.choose(np.array([values]), np.array([step]), np.array([incumbent])) == [choice]


@given(
    arrays(float, (8, 4), elements=st.floats(-9, 9)),
    arrays(int, 8, elements=st.integers(-1, 3)),
    st.floats(0, 3),
)
def test_a_choice_is_never_more_than_the_margin_below_the_best(values, incumbents, margin):
    choices = SwitchingRule(hold=1, margin=margin).choose(values, np.zeros(8, int), incumbents)
    assert (values.max(axis=1) - values[np.arange(8), choices] <= margin).all()


def test_features_do_not_depend_on_the_signs_of_quaternions(simulator):
    seen = simulator.observe(simulator.reset(range(4)))
    flipped = seen.copy()
    for start in (at.OBJECT, at.OBJECT + at.IN_HAND_FRAME, at.GOAL + at.IN_HAND_FRAME, at.HAND):
        flipped[:, start + 3 : start + 7] *= -1
    steps = np.zeros(4, int)
    assert (features(simulator.spec, seen, steps) == features(simulator.spec, flipped, steps)).all()


def test_checkpoints_and_skills_mix_and_each_row_gets_its_own_constituent(simulator, checkpoint):
    (first, first_actor), (second, second_actor) = (
        checkpoint("a/p.pt"),
        checkpoint("b/p.pt", seed=1),
    )
    constituents = load_constituents(simulator.spec, [str(first), "reach", str(second)])
    seen = simulator.observe(simulator.reset(range(4)))
    actions = constituents.act(seen, np.array([2, 0, 1, 0]))
    assert constituents.names == ["a/p.pt", "reach", "b/p.pt"]
    with torch.no_grad():
        assert actions[[1, 3]] == pytest.approx(
            first_actor(torch.tensor(seen[[1, 3]])).numpy(), abs=1e-6
        )
        assert actions[0] == pytest.approx(second_actor(torch.tensor(seen[0])).numpy(), abs=1e-6)
    assert (actions[3] == constituents.act(seen[3:], np.array([0]))).all()


@pytest.mark.parametrize(("inputs", "outputs"), [(10, 8), (77, 3)])
def test_a_policy_of_the_wrong_size_is_refused(simulator, checkpoint, inputs, outputs):
    path, _ = checkpoint(inputs=inputs, outputs=outputs)
    with pytest.raises(InputError, match=f"maps {inputs} numbers to {outputs}"):
        load_constituents(simulator.spec, [str(path)])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model.pop("pi.mu_net.2.bias"), "whole actor"),
        (lambda model: model.clear(), "only weights"),
        (lambda model: model.update({"pi.mu_net.2.weight": torch.zeros(64, 5)}), "whole actor"),
        (lambda model: model["pi.mu_net.0.bias"].fill_(torch.nan), "NaN"),
    ],
)
def test_a_broken_actor_is_refused(simulator, checkpoint, damage, message):
    path, _ = checkpoint()
    saved = torch.load(path)
    damage(saved["model"])
    torch.save(saved, path)
    with pytest.raises(InputError, match=message):
        load_constituents(simulator.spec, [str(path)])


def test_a_checkpoint_runs_no_code(simulator, tmp_path):
    torch.save({"model": Trap(tmp_path / "ran")}, tmp_path / "trap.pt")
    with pytest.raises(InputError, match="could run code"):
        load_constituents(simulator.spec, [str(tmp_path / "trap.pt")])
    assert not (tmp_path / "ran").exists()

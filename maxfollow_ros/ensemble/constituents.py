"""The K policies that an ensemble chooses among, behind one batched call."""

import functools
import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import cast

import numpy as np

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.ensemble.manifest import MAX_POLICIES
from maxfollow_ros.ensemble.network import Network
from maxfollow_ros.ensemble.policies.policy import (
    Policy,
    Switcher,
    blame,
    describe_actions,
    output_sizes,
)
from maxfollow_ros.ensemble.policies.sources import Source, load_policy, short_names
from maxfollow_ros.ensemble.policies.stored import fingerprint
from maxfollow_ros.ensemble.skills import SKILLS
from maxfollow_ros.ensemble.stack import Stack
from maxfollow_ros.ensemble.switching import NOBODY
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

# One call that acts for some leaves: observations (N, O), and which of them acts on each (N,).
_Group = Callable[[Floats, Ints], Floats]


class Constituents:
    """Named policies for one task.

    A constituent can be an ensemble itself. The policies that are not are the leaves, numbered
    depth first: so with no ensemble among them, a constituent's leaf is its own index.
    """

    def __init__(self, task: TaskSpec, policies: Mapping[str, Policy | Switcher]) -> None:
        self.task = task
        self.names = list(policies)
        self.policies = list(policies.values())
        self._low = np.full(task.action_size, task.action_low, np.float32)
        self._high = np.full(task.action_size, task.action_high, np.float32)
        self._output_sizes = output_sizes(task)
        self._nested = {
            choice: (policy, Constituents(policy.task, policy.policies))
            for choice, policy in enumerate(self.policies)
            if isinstance(policy, Switcher)
        }
        counts = [
            self._nested[k][1].leaf_count if k in self._nested else 1 for k in range(len(self))
        ]
        self.leaf_count: int = sum(counts)
        self._choice_of = np.repeat(np.arange(len(self)), counts)
        self._first_leaf = np.cumsum(counts) - counts
        self._form_groups()

    def __len__(self) -> int:
        return len(self.policies)

    @functools.cached_property
    def digest(self) -> str:
        """A checksum of the names, order and contents of the policies."""
        return hashlib.sha256(b"".join(map(fingerprint, self.names, self.policies))).hexdigest()

    def resolve(self, observations: Floats, steps: Ints, choices: Ints, leaves: Ints) -> Ints:
        """The leaf that acts for each choice, given the leaves that acted a step ago, or NOBODY."""
        if not self._nested:
            return choices
        resolved = self._first_leaf[choices]
        for choice, (switcher, inner) in self._nested.items():
            if (rows := choices == choice).any():
                before = leaves[rows] - self._first_leaf[choice]
                before[(before < 0) | (before >= inner.leaf_count)] = NOBODY  # it takes over now
                resolved[rows] += inner._follow(switcher, observations[rows], steps[rows], before)
        return resolved

    def act(self, observations: Floats, leaves: Ints) -> Floats:
        """For each observation, the action of the leaf chosen for it, within the task's bounds."""
        if len(self._groups) == 1:  # a leaf is then its own place in the group
            outputs = self._ask(self._groups[0], observations, leaves, leaves)
        else:
            outputs = self._ask_each_group(observations, leaves)
        actions = np.empty(outputs.shape, np.float32)
        if not _bound(outputs, self._low, self._high, actions) or self.task.discrete:
            self._check(outputs, observations, leaves)
        return actions

    def _form_groups(self) -> None:
        """Networks of one shape make a group, and every other constituent is one alone."""
        alike = defaultdict(list)
        for choice, policy in enumerate(self.policies):
            alike[policy.shape if isinstance(policy, Network) else choice].append(choice)
        self._groups = [self._as_group(choices) for choices in alike.values()]
        self._group_of, self._place_in_group = np.empty((2, self.leaf_count), int)
        for group, choices in enumerate(alike.values()):
            leaves = np.flatnonzero(np.isin(self._choice_of, choices))
            self._group_of[leaves], self._place_in_group[leaves] = group, range(len(leaves))

    def _as_group(self, choices: list[int]) -> _Group:
        policy = self.policies[choices[0]]
        if isinstance(policy, Switcher):
            return self._nested[choices[0]][1].act
        if isinstance(policy, Network):
            return Stack(policy.inputs, [cast(Network, self.policies[k]).layers for k in choices])
        return functools.partial(_alone, policy)

    def _follow(self, switcher: Switcher, observations: Floats, steps: Ints, leaves: Ints) -> Ints:
        """The leaves that the ensemble of these constituents picks."""
        incumbents = np.where(leaves == NOBODY, NOBODY, self._choice_of[leaves])
        values = np.zeros((len(steps), len(self)), np.float32)
        if ((incumbents == NOBODY) | (steps % switcher.rule.hold == 0)).any():  # else all stay
            known = np.minimum(steps, self.task.horizon - 1)  # its own episodes may be shorter
            values = switcher.networks.values(observations, known)
        choices = switcher.rule.choose(values, steps, incumbents)
        return self.resolve(observations, steps, choices, leaves)

    def _ask_each_group(self, observations: Floats, leaves: Ints) -> Floats:
        groups, places = self._group_of[leaves], self._place_in_group[leaves]
        present = set(groups.tolist())
        if len(present) == 1:
            return self._ask(self._groups[present.pop()], observations, places, leaves)
        outputs = np.empty((len(observations), self.task.action_size), np.float32)
        for group in present:
            rows = (groups == group).nonzero()[0]
            own = observations[rows], places[rows], leaves[rows]
            outputs[rows] = self._ask(self._groups[group], *own)
        return outputs

    def _ask(self, group: _Group, observations: Floats, places: Ints, leaves: Ints) -> Floats:
        """A group's actions (N, A), unclipped."""
        try:
            outputs = self._as_actions(group(observations, places), len(leaves))
            return np.ascontiguousarray(outputs, np.float32)
        except Exception as error:  # a user's function can raise anything
            raise blame(self.names[self._choice_of[leaves[0]]], error) from error

    def _as_actions(self, outputs: Floats, count: int) -> Floats:
        outputs = outputs[:, None] if outputs.shape == (count,) else outputs
        if outputs.ndim != 2 or len(outputs) != count or outputs.shape[1] not in self._output_sizes:
            raise InputError(
                f"it returned the shape {outputs.shape[1:]}, "
                f"but {self.task.name} has {describe_actions(self.task)}"
            )
        if outputs.shape[1] == self.task.action_size:
            return outputs
        best = self._low + outputs.argmax(axis=1, keepdims=True)
        return np.where(np.isfinite(outputs.max(axis=1, keepdims=True)), best, np.nan)

    def _check(self, actions: Floats, observations: Floats, leaves: Ints) -> None:
        valid = np.isfinite(actions)
        if self.task.discrete:  # clipping or rounding would give an action that nobody chose
            valid &= actions == np.clip(actions.round(), self._low, self._high)
        if valid.all():
            return
        # A simulation that has broken down is no fault of the policy's.
        for row in np.flatnonzero(~valid.all(axis=1) & np.isfinite(observations).all(axis=1)):
            cause = "NaN or infinity"
            if np.isfinite(actions[row]).all():
                cause = (
                    f"{actions[row, 0]:g}, but {self.task.name} has {describe_actions(self.task)}"
                )
            raise blame(
                self.names[self._choice_of[leaves[row]]], InputError(f"it returned {cause}")
            )


def load_constituents(
    task: TaskSpec, sources: Sequence[Source] = (), allow_imports: bool = False
) -> Constituents:
    """Policies from skill names, files, bundles and `module:callable`s, or else every skill.

    A callable among the sources is imported. One that a bundle names needs `allow_imports`.
    """
    sources = sources or SKILLS
    if len(sources) > MAX_POLICIES:
        raise InputError(f"there are {len(sources):,} policies, and the limit is {MAX_POLICIES}")
    policies = {}
    for name, source in zip(short_names(sources), sources, strict=True):
        if name in policies:
            raise InputError(f"the policy '{source}' is given twice")
        policies[name] = load_policy(task, source, allow_imports)
    return Constituents(task, policies)


def _alone(policy: Policy, observations: Floats, _: Ints) -> Floats:
    return np.asarray(policy(observations))


@kernel
def _bound(outputs: Floats, low: Floats, high: Floats, actions: Floats) -> bool:
    """Clip the outputs into the actions, and say whether all were finite."""
    finite = True
    for row in range(len(outputs)):
        for column in range(len(low)):
            output = outputs[row, column]
            finite &= math.isfinite(output)
            actions[row, column] = np.minimum(np.maximum(output, low[column]), high[column])
    return finite

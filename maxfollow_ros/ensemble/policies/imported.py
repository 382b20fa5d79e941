"""A Python function as a policy, named as `module:callable`."""

import hashlib
import importlib.machinery
import pkgutil
import re
import sys
from pathlib import Path

import cloudpickle
import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError

REFERENCE = re.compile(r"[\w.]+:[\w.]+")


class Imported:
    """A callable from one observation (O,) to one action. Making this runs its module."""

    def __init__(self, reference: str) -> None:
        self.reference = reference
        module, here = reference.partition(":")[0], str(Path.cwd())
        if here not in sys.path:
            sys.path.append(here)  # last, so that no file here hides an installed package
        self._function = pkgutil.resolve_name(reference)
        if not callable(self._function):
            raise InputError(f"it is a {type(self._function).__name__}, which cannot be called")
        # The calling script is left out: adding `resume=True` to it changes no policy.
        file = module != "__main__" and getattr(sys.modules[module], "__file__", None)
        self.checksum = hashlib.sha256(Path(file).read_bytes() if file else b"").hexdigest()
        package = module.partition(".")[0]
        if importlib.machinery.PathFinder.find_spec(package, [here]):
            cloudpickle.register_pickle_by_value(sys.modules[package])  # other machines lack it

    def __call__(self, observations: Floats) -> Floats:
        """An action for each observation. The callable gets a copy, which it may change."""
        return np.array([self._act(row) for row in observations.astype(np.float32)])

    def _act(self, observation: Floats) -> Floats:
        action = self._function(observation)
        try:
            return np.array(action).astype(np.float32, casting="same_kind").ravel()
        except (TypeError, ValueError) as error:
            raise InputError(f"it returned {action!r:.60}, which is not an action") from error

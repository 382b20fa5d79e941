"""Learn a value for each of several robot policies, and follow the best at every state."""

import importlib
from typing import TYPE_CHECKING

import gymnasium

from maxfollow_ros.errors import InputError

__version__ = "0.1.0"

gymnasium.register(
    "CompoSuite-v0",
    entry_point="maxfollow_ros.sim.composuite.environment:CompoSuiteEnv",
    vector_entry_point="maxfollow_ros.sim.composuite.environment:CompoSuiteVectorEnv",
    max_episode_steps=500,
)

__all__ = ["InputError", "evaluate", "load", "train"]

if TYPE_CHECKING:
    from maxfollow_ros.api import evaluate, load, train
else:

    def __getattr__(name: str) -> object:
        """The API brings torch and MuJoCo, so it is imported when it is first used."""
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(importlib.import_module("maxfollow_ros.api"), name)

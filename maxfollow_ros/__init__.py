"""Learn a value for each of several robot policies, and follow the best at every state."""

import gymnasium

__version__ = "0.1.0"

gymnasium.register(
    "CompoSuite-v0",
    entry_point="maxfollow_ros.sim.composuite.environment:CompoSuiteEnv",
    vector_entry_point="maxfollow_ros.sim.composuite.environment:CompoSuiteVectorEnv",
    max_episode_steps=500,
)

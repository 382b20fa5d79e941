"""One episode that is stepped from outside, with its running score."""

from maxfollow_ros.arrays import Floats
from maxfollow_ros.sim.interface import Simulator


class Episode:
    """Once it is over, the scene still moves but the score does not."""

    def __init__(self, simulator: Simulator, seed: int) -> None:
        self._simulator, self.seed = simulator, seed
        self.state = simulator.reset([seed])[0]
        self.observation = simulator.observe(self.state[None])[0]
        self.steps, self.earned = 0, 0.0
        self.succeeded = self.unstable = self.over = False

    def step(self, action: Floats) -> float:
        """Advance the state, and return the step's reward."""
        step = self._simulator.step(self.state[None], action[None])
        self.observation = step.observations[0]
        reward = 0.0 if step.unstable[0] else float(step.rewards[0])
        if not self.over:
            self.steps, self.earned = self.steps + 1, self.earned + reward
            self.unstable = bool(step.unstable[0])
            self.succeeded = not self.unstable and (self.succeeded or bool(step.successes[0]))
            at_horizon = self.steps >= self._simulator.spec.horizon
            self.over = self.unstable or at_horizon or bool(step.terminated[0])
        return reward

"""Learning the values: MaxIteration, policy iteration, their oracle and their rollouts."""

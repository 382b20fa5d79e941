"""The simulator standing in for a real arm and its driver."""

"""Two policies for MountainCar."""


def left(observation):
    return 0


def right(observation):
    return 2

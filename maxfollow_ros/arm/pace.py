"""When a real arm's steps are taken: once a period, and if possible as a joint state arrives."""

import math

from maxfollow_ros.arm.frames import BadReadingError

_GRACE = 0.005  # s that a due step waits for a new joint state, before it makes do with the last
_SLIP = 0.001  # s by which one step may shift the schedule


class Pace:
    """A schedule on the steady clock. `heard` is when the newest joint state came."""

    def __init__(self, period: float, timeout: float, heard: float) -> None:
        self._period, self._timeout = period, timeout
        self._due = heard + period - _GRACE / 2

    def takes_step(self, heard: float, now: float) -> bool:
        """Whether a step is due. If so, it counts as taken, and missed ones are not made up for."""
        late = now - self._due
        if late < (0 if heard == now else _GRACE):
            return False
        if late > self._timeout:
            raise BadReadingError(f"a step is {late:.2f} s late: a policy or the machine stalled")
        self._due += self._period * (1 + late // self._period)
        if heard != now:  # drift into phase with the states, so that even slow ones are fresh
            shift = math.remainder(heard - _GRACE / 2 - self._due, self._period)
            self._due += min(max(shift, -_SLIP), _SLIP)
        return True

"""The conductor node: runs episodes of the simulator under the controller, and tells of them."""

import functools
from collections.abc import Callable, Generator, Iterator

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.client import Client
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from maxfollow_ros.ensemble.score import Score
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.parameters import ConductorSettings
from maxfollow_ros.ros.runtime import declare_settings, read_settings, run

_STATUS, _OUTCOME = "controller/status", "simulator/episode"
_POLL_PERIOD = 0.02  # s
_PATIENCE = 10.0  # s for the controller to be ready, or for the outcome once it has stopped


class Conductor(Node):
    """Resets the simulator, starts the controller, waits for the outcome, and so on.

    Args:
        tell: Where each line of the account goes; by default the log.
        check: Called between messages. It raises if waiting has become pointless.
    """

    def __init__(
        self,
        tell: Callable[[str], object] | None = None,
        check: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__("conductor", automatically_declare_parameters_from_overrides=True)
        declare_settings(self, ConductorSettings)
        self.finished = False
        self.outcomes: list[DiagnosticStatus] = []
        self._tell, self._check = tell or self.get_logger().info, check
        self._leader = ""
        self._failure: BaseException | None = None
        self._reset = self.create_client(Trigger, "simulator/reset")
        # Not `controller/start`, which a real arm's controller in this graph would obey too.
        self._start = self.create_client(Trigger, "controller/conducted/start")
        self._stop = self.create_client(Trigger, "controller/conducted/stop")
        self.create_subscription(String, "controller/choice", self._on_choice, messages.RELIABLE)
        # Both topics are latched, so their latest message may be about an earlier episode.
        self._latest: dict[str, DiagnosticStatus] = {}
        for topic in (_STATUS, _OUTCOME):
            keep = functools.partial(self._latest.__setitem__, topic)
            self.create_subscription(DiagnosticStatus, topic, keep, messages.LATCHED)
        self._script = self._conduct(read_settings(self, ConductorSettings).episodes)
        self.create_timer(_POLL_PERIOD, self._poll)

    def finish(self) -> None:
        """Leave no episode running, and say what cut the episodes short."""
        self._stop.call_async(Trigger.Request())
        if self._failure:
            raise self._failure

    def score(self) -> Score:
        """The episodes so far."""
        fields = [messages.read_fields(each) for each in self.outcomes]
        stable = [each.level == each.OK for each in self.outcomes]
        returns = np.where(stable, [float(each["return"]) for each in fields], np.nan)
        return Score.of(returns, np.array([each["success"] == "True" for each in fields], float))

    def _poll(self) -> None:
        try:
            self._check()
            next(self._script, None)
        except (InputError, SystemExit) as failure:  # the executor would log a traceback
            self._failure, self.finished = failure, True

    def _conduct(self, episodes: int) -> Iterator[None]:
        """Reads as a script; it yields wherever it has to wait."""
        for number in range(1, episodes + 1):
            yield from self._bring_to_rest()
            seed = yield from self._call(self._reset)
            self._leader = ""
            self._tell(f"Episode {number} of {episodes}, {seed}")
            episode = yield from self._call(self._start, _PATIENCE)
            self._record((yield from self._await_outcome(seed, episode)))
        yield from self._bring_to_rest()
        self.finished = True

    def _bring_to_rest(self) -> Iterator[None]:
        """A command that arrived after a reset would send the arm back to where it was."""
        while (yield from self._call(self._stop)) != "disarmed":
            yield

    def _call(self, client: Client, patience: float = 0) -> Generator[None, None, str]:
        """A service's answer. One that refuses is asked again, for so many seconds."""
        while not client.service_is_ready():
            yield
        while True:
            answer = client.call_async(Trigger.Request())
            while not answer.done():
                yield
            if answer.result().success:
                return answer.result().message
            if (patience := patience - _POLL_PERIOD) < 0:
                raise InputError(f"{client.srv_name} refused: {answer.result().message}")

    def _await_outcome(self, seed: str, episode: str) -> Generator[None, None, DiagnosticStatus]:
        patience = _PATIENCE
        while not (outcome := self._about(_OUTCOME, seed)):
            if (status := self._about(_STATUS, episode)) and status.message != "running":
                patience -= _POLL_PERIOD
                if patience < 0 or status.level == status.ERROR:
                    raise InputError(f"the controller stopped: {status.message}")
            yield
        return outcome

    def _about(self, topic: str, subject: str) -> DiagnosticStatus | None:
        """A topic's latest message, if it has the field that a service answered with: `seed 3`."""
        status, (key, value) = self._latest.get(topic), subject.split()
        return status if status and messages.read_fields(status)[key] == value else None

    def _on_choice(self, choice: String) -> None:
        if choice.data != self._leader:
            self._leader = choice.data
            self._tell(f"  leading: {choice.data}")

    def _record(self, outcome: DiagnosticStatus) -> None:
        fields = messages.read_fields(outcome)
        if fault := fields.get("driver_fault"):
            raise InputError(f"the driver faulted: {fault}")
        self.outcomes.append(outcome)
        verdict = "success" if fields["success"] == "True" else "no success"
        if outcome.level == outcome.ERROR:
            verdict = outcome.message
        self._tell(f"  {verdict}, return {float(fields['return']):.1f}")


def main() -> None:
    """Run the node."""
    run(Conductor)


if __name__ == "__main__":
    main()

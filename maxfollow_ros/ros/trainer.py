"""The trainer node: `maxfollow train`, set by parameters, with progress and cancellation."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_srvs.srv import Trigger

from maxfollow_ros import jobs
from maxfollow_ros.learn.budget import Progress
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.runtime import declare_settings, read_settings, run
from maxfollow_ros.settings import TrainSettings

_REPORT_PERIOD = 0.5  # s


class Trainer(Node):
    """Trains once, then ends. A cancelled run leaves its checkpoint, for `resume`."""

    def __init__(self) -> None:
        super().__init__("trainer", automatically_declare_parameters_from_overrides=True)
        declare_settings(self, TrainSettings)
        self._settings = read_settings(self, TrainSettings)
        self._progress, self._cancelled = Progress(), threading.Event()
        self._publisher = self.create_publisher(DiagnosticStatus, "~/progress", messages.LATCHED)
        self.create_service(Trigger, "~/cancel", self._on_cancel)
        self.create_timer(_REPORT_PERIOD, lambda: self._publish("training"))
        self._job = ThreadPoolExecutor(1).submit(jobs.train, self._settings, self._on_progress)

    @property
    def finished(self) -> bool:
        """Whether training has ended, in whatever way."""
        return self._job.done()

    def finish(self) -> None:
        """Cancel training if it still runs, and say how it ended."""
        self._cancelled.set()
        error = self._job.exception()
        if error and not isinstance(error, CancelledError):
            self._publish(str(error), fault=True)
            raise error
        text = "cancelled" if error else f"saved {self._settings.out}"
        self.get_logger().info(text)
        self._publish(text)

    def _on_progress(self, progress: Progress) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        if progress.latest and progress.latest is not self._progress.latest:
            self.get_logger().info(f"{progress.steps_spent:,} steps: {progress.latest}")
        self._progress = progress

    def _on_cancel(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._cancelled.set()
        return Trigger.Response(success=True)

    def _publish(self, text: str, fault: bool = False) -> None:
        spent, seconds_left, latest = self._progress
        fields = {
            "steps": spent,
            "budget": self._settings.steps,
            "seconds_left": round(seconds_left),
        }
        fields |= latest.model_dump() if latest else {}
        self._publisher.publish(messages.write_status("trainer", text, fields, fault))


def main() -> None:
    """Run the node."""
    run(Trainer)


if __name__ == "__main__":
    main()

"""What every node shares: typed parameters, and a main loop that ends cleanly."""

import gc
import signal
import sys
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar, cast

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from maxfollow_ros.errors import InputError
from maxfollow_ros.files import Schema, SchemaT, validate

_ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def declare_settings(node: Node, schema: type[Schema]) -> None:
    """Declare a parameter for each field that the user has not set.

    The node must declare its overrides automatically, so that `read_settings` sees a misspelt one.
    """
    for name, field in schema.model_fields.items():
        if not node.has_parameter(name):
            descriptor = ParameterDescriptor(
                description=field.description or "", dynamic_typing=True
            )
            default = None if field.is_required() or field.default == () else field.default
            node.declare_parameter(name, default, descriptor)


def read_settings(node: Node, schema: type[SchemaT], changes: Iterable[Parameter] = ()) -> SchemaT:
    """The node's parameters as they are now, or would be after some changes, validated."""
    values = {name: node.get_parameter(name).value for name in node.get_parameters_by_prefix("")}
    values |= {change.name: change.value for change in changes}
    given = {
        name: value
        for name, value in values.items()
        if value is not None and not name.startswith(_ROS_OWN_PARAMETERS)
    }
    return validate(given, schema, source=f"parameters of {node.get_name()}")


def every(node: Node, period: float, callback: Callable[[], object]) -> Timer:
    """A timer on a steady clock, which still fires when simulated time stands still."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Program(Protocol):
    """A node that can end by itself, and can be asked to."""

    @property
    def finished(self) -> bool:
        """Whether it has nothing more to do."""

    def finish(self) -> None:
        """Do what must be done while messages can still be sent. It may raise `InputError`."""


ProgramT = TypeVar("ProgramT", bound=Program)


def spin(make_node: Callable[[], ProgramT], arguments: list[str] | None = None) -> ProgramT:
    """Run a node until it finishes, or until SIGINT or SIGTERM."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    # rclpy's own handlers would shut the context down before a last command could be published.
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # a bad argument or parameter file
        raise InputError(str(error)) from error
    try:
        node, executor = make_node(), EventsExecutor()
        executor.add_node(cast(Node, node))
        gc.freeze()  # a collection that walked all that torch has imported would miss ticks
        try:
            # `EventsExecutor.spin` would never return to let Python handle a signal.
            while not (signals or node.finished):
                executor.spin_once(timeout_sec=0.1)
        finally:
            node.finish()
        return node
    finally:
        rclpy.shutdown()


def run(make_node: Callable[[], Program]) -> None:
    """The whole life of a node's process."""
    try:
        spin(make_node)
    except InputError as error:
        sys.exit(f"error: {error}")

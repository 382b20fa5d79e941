"""A whole simulation in a private graph, with the conductor in this process."""

import contextlib
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import Popen

from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.ensemble.score import Score
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros.conductor import Conductor
from maxfollow_ros.ros.graph import DemoSettings, simulation_nodes
from maxfollow_ros.ros.interfaces import provide_interfaces
from maxfollow_ros.ros.isolation import private_graph
from maxfollow_ros.ros.processes import ros_arguments, running
from maxfollow_ros.ros.runtime import spin


def run_demo(settings: DemoSettings, tell: Callable[[str], object]) -> Score:
    """Run the episodes, giving `tell` an account of them line by line."""
    if not settings.episodes:
        raise InputError("episodes must be at least 1")
    *nodes, conductor = simulation_nodes(settings)
    bundle, arm = Path(nodes[0].parameters["bundle"]), nodes[0].parameters.get("arm")
    screens = None
    if settings.view or settings.video:
        from maxfollow_ros.ros.screens import Screens  # its imports would slow every other demo

        screens = Screens(settings.view, settings.video)
    tell(f"Starting the simulator and the controller for {read_manifest(bundle).task.name}")
    with private_graph(), contextlib.ExitStack() as stack:
        if settings.as_hardware:
            provide_interfaces(tell)
        processes = {node.executable: stack.enter_context(running(node)) for node in nodes}

        def between_messages() -> None:
            _check(processes)
            if screens:
                screens.update()

        def conduct() -> Conductor:
            node = Conductor(tell, between_messages)
            if screens:
                stack.enter_context(screens.watching(node, bundle, arm))
            return node

        conducted = spin(conduct, ros_arguments(conductor))
    if not conducted.finished:
        raise KeyboardInterrupt
    if screens:
        screens.save_video(tell)
    return conducted.score()


def _check(processes: dict[str, Popen[bytes]]) -> None:
    for name, process in processes.items():
        if process.poll() == 1:  # it has said why
            sys.exit(1)
        if process.returncode is not None:
            raise InputError(f"the {name} ended early, with status {process.returncode}")

"""Launch descriptions whose arguments are the fields of a settings class."""

from collections.abc import Callable
from typing import Any

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from pydantic.fields import FieldInfo

from launch import LaunchContext, LaunchDescription
from maxfollow_ros.files import SHARE, SchemaT, validate
from maxfollow_ros.ros.graph import NodeSpec, frame_prefix
from maxfollow_ros.sim.composuite.urdf import ROOT


def describe_launch(
    schema: type[SchemaT], make_nodes: Callable[[SchemaT], list[NodeSpec]]
) -> LaunchDescription:
    """Validate the arguments, then start the nodes. The launch ends when any but a viewer does."""

    def start(context: LaunchContext) -> list[Node]:
        given = context.launch_configurations
        texts = {name: _read(given[name]) for name in schema.model_fields if given[name]}
        nodes = make_nodes(validate(texts, schema, source="launch arguments"))
        actions = [_action(node, given["namespace"]) for node in nodes]
        if any(node.executable == "visualiser" for node in nodes):
            actions.insert(0, _rviz(given["namespace"]))  # first, in case it is not installed
        return actions

    arguments = [_argument(name, field) for name, field in schema.model_fields.items()]
    namespace = DeclareLaunchArgument("namespace", default_value="", description="For every node.")
    return LaunchDescription([*arguments, namespace, OpaqueFunction(function=start)])


def _argument(name: str, field: FieldInfo) -> DeclareLaunchArgument:
    default = "" if field.default in (None, ()) else str(field.default)
    return DeclareLaunchArgument(
        name, default_value=None if field.is_required() else default, description=field.description
    )


def _read(text: str) -> str | list[str]:
    """A launch argument is text; `[a, b]` is a list of texts."""
    if text.startswith("[") and text.endswith("]"):
        return yaml.load(text, yaml.BaseLoader)
    return text


def _action(node: NodeSpec, namespace: str) -> Node:
    return Node(
        package="maxfollow_ros",
        executable=node.executable,
        namespace=namespace,
        parameters=[{name: _as_given(value) for name, value in node.parameters.items()}],
        output="screen",
        on_exit=None if node.executable == "visualiser" else Shutdown(),
    )


def _rviz(namespace: str) -> Node:
    configuration, frame = SHARE / "config" / "maxfollow.rviz", frame_prefix(namespace) + ROOT
    arguments = ["--display-config", str(configuration), "--fixed-frame", frame]
    return Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=arguments)


def _as_given(value: Any) -> Any:
    """Without a type, launch_ros would read text as YAML."""
    if isinstance(value, list):
        return ParameterValue(value, value_type=list[str])
    return ParameterValue(value, value_type=type(value))

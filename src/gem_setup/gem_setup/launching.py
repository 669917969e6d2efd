"""A graph as launch actions. Every launch file is this."""

from functools import partial
from pathlib import Path
from typing import Any

from ament_index_python import PackageNotFoundError, get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.action import Action
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from gem_core import graph as graphs
from gem_core.cell import load_cell
from gem_core.errors import GemError
from gem_setup.model import robot_model


def describe(kind: str) -> LaunchDescription:
    """The launch description of one of the `GRAPHS`."""
    declared = [
        DeclareLaunchArgument(
            argument.name,
            default_value=argument.text,
            description=argument.description,
            choices=list(argument.choices) or None,
        )
        for argument in graphs.GRAPHS[kind][0]
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=partial(_start, kind))])


def _start(kind: str, context: LaunchContext) -> list[Action]:
    arguments, build = graphs.GRAPHS[kind]
    graph = build({argument.name: context.launch_configurations[argument.name] for argument in arguments})
    return [*(_viewers(graph) if graph.values["rviz"] else ()), *(_node(graph, node) for node in graph.nodes)]


def _typed(parameters: dict[str, Any]) -> list[dict[str, Any]]:
    return [{key: ParameterValue(value, value_type=type(value)) for key, value in parameters.items()}]


def _node(graph: graphs.Graph, node: graphs.Node) -> Node:
    def ended(event: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        return [_node(graph, node) if graph.revives and event.returncode < 0 else Shutdown()]

    return Node(
        package=node.package,
        executable=node.executable,
        name=node.name,
        namespace=graph.namespace,
        parameters=_typed(node.parameters),
        additional_env=graph.environment,
        output="screen",
        on_exit=ended,
    )


def _viewers(graph: graphs.Graph) -> list[Action]:
    try:
        shipped, *_ = map(get_package_share_directory, ("gem_bringup", "rviz2", "robot_state_publisher"))
    except PackageNotFoundError as error:
        raise GemError(f"rviz:=true needs rviz2 and robot_state_publisher: {error}") from error
    config, model = (
        Path(shipped, "config", "gem.rviz"),
        robot_model(load_cell(str(graph.values["cell"])), mimic=True),
    )
    states = "joint_states" if graph.values["drivers"] == "none" else "gem/joint_states"
    common = {"namespace": graph.namespace, "additional_env": graph.environment}
    # The frames go to a topic of their own, so that no frame of a driver gets a second parent.
    own = [(f"/{name}", f"gem/{name}") for name in ("tf", "tf_static")]
    return [
        Node(
            package="robot_state_publisher",
            executable="robot_state_publisher",
            name="gem_model",
            parameters=_typed({"robot_description": model}),
            remappings=[*own, ("joint_states", states), ("robot_description", "gem/robot_description")],
            **common,
        ),
        Node(package="rviz2", executable="rviz2", arguments=["-d", str(config)], remappings=own, **common),
    ]

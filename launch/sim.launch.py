"""GEM on a simulated conveyor."""

from launch import LaunchContext, LaunchDescription
from launch.action import Action
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from gem_core.graph import SIM_ARGUMENTS, sim_graph


def nodes(context: LaunchContext) -> list[Action]:
    graph = sim_graph(
        {argument.name: context.launch_configurations[argument.name] for argument in SIM_ARGUMENTS}
    )
    return [
        Node(
            package=node.package,
            executable=node.name,
            name=node.name,
            namespace=graph.namespace,
            parameters=[
                {key: ParameterValue(value, value_type=type(value)) for key, value in node.parameters.items()}
            ],
            additional_env=graph.environment,
            output="screen",
            on_exit=Shutdown(),
        )
        for node in graph.nodes
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(
            argument.name,
            default_value=str(argument.default),
            description=argument.description,
            choices=list(argument.choices) or None,
        )
        for argument in SIM_ARGUMENTS
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])

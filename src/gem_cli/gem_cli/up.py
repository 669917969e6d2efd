"""`gem up`: the node graph as child processes."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import yaml

from gem_core.errors import GemError
from gem_core.graph import DDS_PROFILE, GRAPHS, Graph, Node

STOP_TIME = 10.0


def show_arguments(kind: str) -> None:
    """Print the launch arguments."""
    for argument in GRAPHS[kind][0]:
        choices = f" One of: {', '.join(argument.choices)}." if argument.choices else ""
        print(f"{argument.name}:={argument.text}\n    {argument.description}.{choices}")


def checked(kind: str, words: list[str]) -> Graph:
    """The graph for `name:=value` words. Files are tried here, so that an error is one line."""
    for word in words:
        if ":=" not in word:
            raise GemError(f"argument {word!r} is not of the form name:=value")
    given = dict(word.split(":=", 1) for word in words)
    graph = GRAPHS[kind][1](given)
    if graph.values["rviz"]:
        raise GemError(
            "rviz:=true needs ros2 launch; with view:=true, an rviz2 that you start has its topics"
        )
    # These imports take seconds, which a start with the defaults is spared.
    if given.keys() & {"scenario", "belt_speed"}:
        from gem_sim.scenario import load_scenario

        load_scenario(given.get("scenario"), belt_speed=given.get("belt_speed") or None)
    if given.get("checkpoint"):
        from gem_policy import checkpoint

        config = checkpoint.load(Path(given["checkpoint"])).config
        if graph.values["skill"] != "none":
            config.skill_index(str(graph.values["skill"]))
    return graph


def need_ros() -> None:
    """Refuse to go on without ROS, and keep its traffic on this machine unless the user says otherwise."""
    if not (find_spec("rclpy") and find_spec("gem_msgs")):
        raise GemError("rclpy or gem_msgs is missing; source your ROS 2 workspace, or run `make setup`")
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    os.environ.setdefault(*DDS_PROFILE)


def run(graph: Graph) -> None:
    """Run until a node exits or this process is signalled, then stop them all."""
    need_ros()
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    children: dict[str, subprocess.Popen[bytes]] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            while not (ended := [name for name, child in children.items() if child.returncode is not None]):
                for node in graph.nodes:
                    status = children[node.name].poll() if node.name in children else None
                    if node.name not in children or (graph.revives and status and status < 0):
                        children[node.name] = _start(graph, node, Path(folder))
                time.sleep(0.2)
        finally:
            _stop(list(children.values()))
            signal.signal(signal.SIGTERM, previous)
    for name in ended:
        if children[name].returncode:
            raise GemError(f"the {name} node stopped with status {children[name].returncode}")


def _start(graph: Graph, node: Node, folder: Path) -> "subprocess.Popen[bytes]":
    # In a file, quoted, a value such as "0.25" or "yes" stays text.
    parameters = folder / f"{node.name}.yaml"
    parameters.write_text(yaml.safe_dump({"/**": {"ros__parameters": node.parameters}}))
    command = [sys.executable, "-m", node.module, "--ros-args", "--params-file", str(parameters)]
    names = ["-r", f"__ns:=/{graph.namespace.strip('/')}", "-r", f"__node:={node.name}"]
    environment = {"RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}", **os.environ, **graph.environment}
    return subprocess.Popen([*command, *names], env=environment)


def _stop(children: "list[subprocess.Popen[bytes]]") -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(STOP_TIME)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()

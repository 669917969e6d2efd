"""`gem up`: the node graph as child processes."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import yaml

from gem_core.errors import GemError
from gem_core.graph import SIM_ARGUMENTS, Graph, Node, sim_graph
from gem_policy import checkpoint
from gem_sim.scenario import load_scenario

STOP_TIME = 10.0


def show_arguments() -> None:
    """Print the launch arguments."""
    for argument in SIM_ARGUMENTS:
        choices = f" One of: {', '.join(argument.choices)}." if argument.choices else ""
        print(f"{argument.name}:={argument.default}\n    {argument.description}.{choices}")


def checked(words: list[str]) -> dict[str, str]:
    """`name:=value` words as a mapping. Files are tried here, so that an error is one line."""
    for word in words:
        if ":=" not in word:
            raise GemError(f"argument {word!r} is not of the form name:=value")
    given = dict(word.split(":=", 1) for word in words)
    sim_graph(given)
    load_scenario(given.get("scenario"), belt_speed=given.get("belt_speed") or None)
    network = checkpoint.load(Path(given.get("checkpoint") or checkpoint.SHIPPED))
    network.config.skill_index(given.get("skill", "none").replace("none", "pick"))
    return given


def run(arguments: Mapping[str, str]) -> None:
    """Run until a node exits or this process is signalled, then stop them all."""
    graph = sim_graph(arguments)
    if not (find_spec("rclpy") and find_spec("gem_msgs")):
        raise GemError("rclpy or gem_msgs is missing; source your ROS 2 workspace, or run `make setup`")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    children: dict[str, subprocess.Popen[bytes]] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            for node in graph.nodes:
                children[node.name] = _start(graph, node, Path(folder))
            while not (ended := [name for name, child in children.items() if child.poll() is not None]):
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
    command = [sys.executable, "-m", f"{node.package}.node", "--ros-args", "--params-file", str(parameters)]
    defaults = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}",
    }
    environment = defaults | dict(os.environ) | graph.environment
    return subprocess.Popen([*command, "-r", f"__ns:=/{graph.namespace.strip('/')}"], env=environment)


def _stop(children: "list[subprocess.Popen[bytes]]") -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(STOP_TIME)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()

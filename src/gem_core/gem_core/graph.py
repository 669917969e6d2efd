"""The node graphs as data. The launch files and `gem up` both start what is described here."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from gem_core.arguments import REAL_ARGUMENTS, SIM_ARGUMENTS, TELEOP_ARGUMENTS, Argument, Value, parse
from gem_core.arm import DATA, locate
from gem_core.cell import load_cell
from gem_core.errors import ConfigError, GemError

SIMULATED = (
    "skill",
    "scenario",
    "belt_speed",
    "feed",
    "seed",
    "count",
    "real_time_factor",
    "video",
    "results",
)
DDS_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE", str(DATA / "fastdds.xml")
PACKAGES = {
    "guard": "gem_control",
    "realsense": "gem_perception",
    "view": "gem_setup",
    "recorder": "gem_teleop",
    "stopwatch": "gem_sim_bridge",
}


@dataclass(frozen=True)
class Node:
    """A running copy, called `name`, of one of GEM's executables."""

    executable: str
    name: str
    parameters: dict[str, Value]

    @property
    def package(self) -> str:
        """The ament package, and the Python one."""
        return PACKAGES.get(self.executable, f"gem_{self.executable}")

    @property
    def module(self) -> str:
        """The module that the executable runs."""
        return f"{self.package}.{self.executable + '_' if self.executable in PACKAGES else ''}node"


@dataclass(frozen=True)
class Graph:
    """Nodes to run together. When one exits all stop, unless it was killed and the graph `revives` it."""

    values: dict[str, Value]
    nodes: tuple[Node, ...]
    revives: bool

    @property
    def namespace(self) -> str:
        """Of every node."""
        return str(self.values["namespace"])

    @property
    def environment(self) -> dict[str, str]:
        """What the nodes get where the user has set nothing."""
        defaults = {
            DDS_PROFILE[0]: DDS_PROFILE[1],
            # Several processes share the cores, and idle maths threads spin.
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        return {key: os.environ.get(key, text) for key, text in defaults.items()}


def _node(values: dict[str, Value], executable: str, *keys: str, **fixed: Value) -> Node:
    name = f"{executable}_{fixed['camera']}" if "camera" in fixed else executable
    return Node(executable, name, {key: values[key] for key in ("cell", "drivers", *keys)} | fixed)


def _stack(values: dict[str, Value], sim_time: bool, armed: bool) -> list[Node]:
    # Only the controller and the guard read the clock. The others are spared 200 ticks a second.
    nodes = [
        _node(values, "perception"),
        _node(values, "policy", "checkpoint"),
        _node(values, "tracking"),
        _node(values, "control", "skill", "speed", armed=armed, use_sim_time=sim_time),
    ]
    if values["drivers"] != "none":
        nodes.append(_node(values, "guard", use_sim_time=sim_time))
    if values["record"]:
        nodes.append(_node(values, "recorder", "bags", "record"))
    return nodes + [_node(values, "view")] * bool(values["view"] or values["rviz"])


def sim_graph(given: Mapping[str, str]) -> Graph:
    """The graph for a simulated cell. Arguments that are not given take their defaults."""
    values = parse(SIM_ARGUMENTS, given)
    load_cell(str(values["cell"]))  # One error here, instead of one from every node.
    values |= {"drivers": "none" if values["simulator"] == "mujoco" else "isaac", "speed": 1.0}
    nodes = _stack(values, sim_time=True, armed=True)
    if values["simulator"] != "isaac":
        nodes.append(_node(values, "sim_bridge", *SIMULATED))
    return Graph(values, tuple(nodes), revives=False)


def real_graph(given: Mapping[str, str]) -> Graph:
    """The graph for a real cell, or for MuJoCo behind that cell's protocols."""
    values = parse(REAL_ARGUMENTS, given) | {"drivers": "cell"}
    name, mock = str(values["cell"]), bool(values["mock_hardware"])
    cell = load_cell(name)
    if not cell.hardware:
        raise ConfigError(f"cell file {name}: a real cell needs a hardware section")
    if not mock and DATA in locate("cell", name).parents:
        raise GemError("the built-in cells are not yours: give cell:=FILE, or mock_hardware:=true")
    if not 0 < float(values["speed"]) <= 1:
        raise GemError(f"speed must be a share above 0 and up to 1, not {values['speed']}")
    nodes = _stack(values, sim_time=mock, armed=False)
    if mock:
        nodes.append(_node(values, "sim_bridge", *SIMULATED))
    else:
        nodes += [_node(values, "realsense", camera=key) for key, each in cell.cameras.items() if each.serial]
    return Graph(values, tuple(nodes), revives=True)


def teleop_graph(given: Mapping[str, str]) -> Graph:
    """Either of those, with an operator in place of the network's actions, and a recorder."""
    values = parse(TELEOP_ARGUMENTS, given)
    arguments, build = GRAPHS[str(values["graph"])]
    graph = build({each.name: given[each.name] for each in arguments if each.name in given})
    values |= graph.values
    simulated = any(node.name == "sim_bridge" for node in graph.nodes)
    if values["device"] == "script" and not (simulated and values["skill"] == "pick"):
        raise GemError("device:=script shows Pick only, and needs MuJoCo")
    told: dict[str, dict[str, Value]] = {
        "control": {"guided": True},
        "sim_bridge": {"device": values["device"]},
    }
    nodes = [replace(node, parameters=node.parameters | told.get(node.name, {})) for node in graph.nodes]
    added = _node(values, "teleop", "device", "heading"), _node(values, "recorder", "bags")
    return Graph(values, (*nodes, *added), graph.revives)


GRAPHS: dict[str, tuple[Sequence[Argument], Callable[[Mapping[str, str]], Graph]]] = {
    "sim": (SIM_ARGUMENTS, sim_graph),
    "real": (REAL_ARGUMENTS, real_graph),
    "teleop": (TELEOP_ARGUMENTS, teleop_graph),
}

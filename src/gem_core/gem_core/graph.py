"""The node graph as data. The launch files and `gem up` both start what is described here."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass

from gem_core.arm import DATA
from gem_core.cell import DEFAULT_CELL, load_cell
from gem_core.errors import GemError, UnknownChoiceError
from gem_core.values import SKILLS

Value = str | int | float | bool


@dataclass(frozen=True)
class Argument:
    """A `name:=value` setting. Its type is its default's."""

    name: str
    default: str | int | float
    description: str
    choices: tuple[str, ...] = ()

    def parse(self, text: str) -> Value:
        """The typed value."""
        if self.choices and text not in self.choices:
            raise UnknownChoiceError(self.name, text, self.choices)
        try:
            value = type(self.default)(text)
            if isinstance(value, str) or 0 <= value < math.inf:
                return value
        except ValueError:
            pass
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        raise GemError(f"{self.name} must be {kind}, zero or more, not {text!r}")


@dataclass(frozen=True)
class Node:
    """The executable `name` of the package `gem_<name>`, which runs the module `gem_<name>.node`."""

    name: str
    parameters: dict[str, Value]

    @property
    def package(self) -> str:
        """The ament package, and the Python one."""
        return f"gem_{self.name}"


@dataclass(frozen=True)
class Graph:
    """Nodes to run together. When one exits, all stop."""

    namespace: str
    nodes: tuple[Node, ...]
    environment: dict[str, str]


SIM_ARGUMENTS = (
    Argument("cell", DEFAULT_CELL, "A built-in cell, or a cell file"),
    Argument("checkpoint", "", "The network's weights; empty for the shipped ones"),
    Argument("skill", "pick", "The job to start with; none waits for a Manipulate goal", (*SKILLS, "none")),
    Argument("scenario", "", "A scenario file; empty for the benchmark's defaults"),
    Argument("belt_speed", "", "Metres a second, in place of the scenario's"),
    Argument(
        "feed",
        "stream",
        "Objects at a fixed spacing, or one benchmark episode a seed",
        ("stream", "episodes"),
    ),
    Argument("seed", 0, "The first object's seed"),
    Argument("count", 0, "Stop after this many objects; 0 never stops"),
    Argument("real_time_factor", 1.0, "The most simulated seconds to a real one; 0 is as fast as it goes"),
    Argument("video", "", "An MP4 file to write, showing the mask and the track"),
    Argument("results", "", "A JSON file to write, with each object's verdict"),
    Argument("namespace", "", "The namespace of every node and topic but /clock"),
)


def sim_graph(given: Mapping[str, str]) -> Graph:
    """The graph for a simulated cell. Arguments that are not given take their defaults."""
    arguments = {argument.name: argument for argument in SIM_ARGUMENTS}
    for name in given.keys() - arguments.keys():
        raise UnknownChoiceError("argument", name, arguments)
    values = {
        name: argument.parse(given.get(name, str(argument.default))) for name, argument in arguments.items()
    }
    load_cell(str(values["cell"]))  # One error here, instead of one from every node.

    def node(name: str, *keys: str, **fixed: Value) -> Node:
        return Node(name, {key: values[key] for key in ("cell", *keys)} | fixed)

    # Only the controller reads the clock. The others work from stamps, and are spared 200 ticks a second.
    nodes = (
        node("perception"),
        node("policy", "checkpoint"),
        node("tracking"),
        node("control", "skill", use_sim_time=True),
        node(
            "sim_bridge",
            "skill",
            "scenario",
            "belt_speed",
            "feed",
            "seed",
            "count",
            "real_time_factor",
            "video",
            "results",
        ),
    )
    defaults = {
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(DATA / "fastdds.xml"),
        # Five processes share the cores, and idle maths threads spin.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    return Graph(
        str(values["namespace"]), nodes, {key: os.environ.get(key, text) for key, text in defaults.items()}
    )

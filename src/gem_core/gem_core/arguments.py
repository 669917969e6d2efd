"""The `name:=value` settings of the launch files and of `gem up`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gem_core.cell import DEFAULT_CELL
from gem_core.errors import GemError, UnknownChoiceError
from gem_core.values import SKILLS

Value = str | int | float | bool
SWITCH = ("true", "false")


@dataclass(frozen=True)
class Argument:
    """One setting. Its type is its default's."""

    name: str
    default: Value
    description: str
    choices: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The default, as it is typed."""
        return str(self.default).lower() if isinstance(self.default, bool) else str(self.default)

    def parse(self, text: str) -> Value:
        """The typed value."""
        if self.choices and text not in self.choices:
            raise UnknownChoiceError(self.name, text, self.choices)
        if isinstance(self.default, bool):
            return text == "true"
        try:
            value = type(self.default)(text)
            if isinstance(value, str) or 0 <= value < math.inf:
                return value
        except ValueError:
            pass
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        raise GemError(f"{self.name} must be {kind}, zero or more, not {text!r}")


def parse(arguments: Sequence[Argument], given: Mapping[str, str]) -> dict[str, Value]:
    """Every argument's value. Those that are not given take their defaults."""
    known = {argument.name: argument for argument in arguments}
    for name in given.keys() - known.keys():
        raise UnknownChoiceError("argument", name, known)
    return {name: argument.parse(given.get(name, argument.text)) for name, argument in known.items()}


_STACK = (
    Argument("cell", DEFAULT_CELL, "A built-in cell, or a cell file"),
    Argument("checkpoint", "", "The network's weights; empty for the shipped ones"),
    Argument("skill", "pick", "The job to start with; none waits for a Manipulate goal", (*SKILLS, "none")),
    Argument("namespace", "", "The namespace of every node and topic but /clock and /diagnostics"),
    Argument("view", False, "Publish the clouds and markers that rviz2 shows", SWITCH),
    Argument("rviz", False, "Start rviz2 too, with the robot's model", SWITCH),
    Argument("record", False, "Record all the time, a bag for each object", SWITCH),
    Argument("bags", "runs/bags", "The folder for recordings"),
)
_WORLD = (
    Argument("scenario", "", "MuJoCo: a scenario file; empty for the benchmark's defaults"),
    Argument("belt_speed", "", "MuJoCo: metres a second, in place of the scenario's"),
    Argument(
        "feed",
        "stream",
        "MuJoCo: objects at a fixed spacing, or one benchmark episode a seed",
        ("stream", "episodes"),
    ),
    Argument("seed", 0, "MuJoCo: the first object's seed"),
    Argument("count", 0, "MuJoCo: stop after this many objects; 0 never stops"),
    Argument("real_time_factor", 1.0, "MuJoCo: the most simulated seconds to a real one; 0 has no limit"),
    Argument("video", "", "MuJoCo: an MP4 file to write, showing the mask and the track"),
    Argument("results", "", "MuJoCo: a JSON file to write, with each object's verdict"),
)
SIM_ARGUMENTS = (
    *_STACK,
    Argument(
        "simulator",
        "mujoco",
        "Isaac Sim is started apart; mock_isaac is MuJoCo with its topics and conventions",
        ("mujoco", "isaac", "mock_isaac"),
    ),
    *_WORLD,
)
REAL_ARGUMENTS = (
    *_STACK,
    Argument("speed", 0.3, "The share of the cell's tool speeds that is used"),
    Argument("mock_hardware", False, "Run MuJoCo behind the cell's protocols, in place of drivers", SWITCH),
    *_WORLD,
)
TELEOP_ARGUMENTS = (
    Argument("graph", "sim", "The graph to guide the arm in", ("sim", "real")),
    Argument(
        "device",
        "joy",
        "joy is a gamepad, or `gem keys`; script is MuJoCo showing Pick with a handle",
        ("joy", "handle", "script"),
    ),
    Argument("heading", 0.0, "The way that the operator faces: radians anticlockwise from the belt's x"),
    *(argument for argument in REAL_ARGUMENTS if argument.name != "record"),
)
# What the graphs set for themselves.
NODE_ARGUMENTS = (
    Argument(
        "drivers", "none", "none: the sim bridge's topics; cell: the cell's hardware; isaac: Isaac Sim's"
    ),
    Argument("armed", False, "Arm without being asked, as soon as the checks pass"),
    Argument("guided", False, "Follow gem/guidance, not the network"),
    Argument("camera", "", "The camera of the cell file that this node drives"),
)

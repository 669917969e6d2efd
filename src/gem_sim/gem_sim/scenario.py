"""What only the simulator knows: the scenario file, and the conditions that each seed draws."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from gem_core import config_file
from gem_core.cell import Cell
from gem_core.config_file import Section
from gem_core.errors import ConfigError
from gem_core.geometry import transform, wrap
from gem_core.reach import Reach
from gem_core.values import Array
from gem_sim.belt import Belt, Motion
from gem_sim.items import Item, random_look
from gem_sim.supply import draw_items

SENSING_DELAY = 0.05
LEAST_LAG = 0.02
CALIBRATION_ERROR = {"wrist": (0.0005, math.radians(0.1)), "fixed": (0.002, math.radians(0.2))}
BELT_FRICTION = (0.5, 0.9)
PAD_FRICTION = (0.8, 1.2)
CONTAINER_DELAY = (3.0, 5.0)
MIN_GAP = 0.3  # On a belt so slow that the container would otherwise touch the item.
TURNS, TWIN_GAP = np.radians([30, 180]), math.radians(15)
LANES = 0.6  # The share of the belt's width that objects start in.


class Scenario(Section):
    """The defaults are the benchmark's. `ideal` removes noise, calibration error and delay."""

    belt_speed: float = Field(default=0.1, ge=-1, le=1)
    motion: Motion = "linear"
    objects: str = "seen"  # Or unseen, or a folder of meshes.
    containers: str | None = None  # For Put: a folder of meshes, in place of procedural ones.
    angle: float | None = Field(
        default=None, ge=-180, le=180
    )  # For Rotate: degrees, in place of a goal cloud.
    appearance: Literal["seen", "unseen"] | None = None  # By default, seen with seen objects only.
    ideal: bool = False
    depth_lumps: float = Field(default=0.0, ge=0, le=0.02)  # Their spread at 1 m, on top of the usual noise.
    arm_lag: float = Field(default=0.034, ge=LEAST_LAG, le=0.5)
    camera_bias: float = Field(default=0.0, ge=-0.05, le=0.05)  # Of wrist cameras, along their images' x.
    spacing: float = Field(default=6.0, ge=1)  # Seconds between the objects of a stream.

    @property
    def sensing_delay(self) -> float:
        """From an exposure to the policy's output."""
        return 0.0 if self.ideal else SENSING_DELAY


def load_scenario(path: str | Path | None = None, **changes: object) -> Scenario:
    """A scenario file, or the defaults, with those `changes` that are not None."""
    scenario = config_file.load(Scenario, Path(path), "scenario file") if path else Scenario()
    return config_file.build(Scenario, **dict(scenario) | {k: v for k, v in changes.items() if v is not None})


class Split(IntEnum):
    """Separate random streams, so that no evaluation seed can repeat a training episode."""

    TRAIN = 1
    EVAL = 2


@dataclass(frozen=True)
class Conditions:
    """How one run's world differs from its cell file."""

    camera_errors: dict[str, Array]  # True optical frame to calibrated one.
    belt_friction: float
    pad_friction: float
    looks: dict[str, Array]
    light: Array  # Its direction, scaled by its share beside the ambient light.
    tint: Array  # The light's colour.
    marbled: bool  # Smooth swirls instead of the patches that training sees.
    belt: Belt
    noise_seed: int


@dataclass(frozen=True)
class Placed:
    """An item and where it joins the belt."""

    item: Item
    x: float
    y: float
    yaw: float
    left_out: tuple[str, ...] = ()  # Items drawn before this one, each with the rule that left it out.
    turn: float | None = None  # For Rotate: from `yaw` to the goal.
    z: float = 0.0


def draw_conditions(rng: np.random.Generator, cell: Cell, scenario: Scenario) -> Conditions:
    """One run's conditions. Every scenario takes the same draws, so that seeds pair up across scenarios."""
    errors = {}
    for name, camera in cell.cameras.items():
        shift, turn = np.array(CALIBRATION_ERROR[camera.mount]) * (not scenario.ideal)
        bias = scenario.camera_bias * (camera.mount == "wrist"), 0, 0
        errors[name] = transform(shift * rng.normal(size=3) + bias, turn * rng.normal(size=3))
    unseen = (scenario.appearance or scenario.objects) != "seen"
    light, tint = (
        rng.normal((0, 0, 0.3 if unseen else 1.5), 0.7),
        rng.uniform(0.5, 1, 3) * rng.uniform(0.5, 1.4),
    )
    return Conditions(
        errors,
        rng.uniform(*BELT_FRICTION),
        rng.uniform(*PAD_FRICTION),
        {part: random_look(rng) for part in ("belt", "floor", "fingers")},
        light / np.linalg.norm(light) * rng.uniform(*((0.6, 0.9) if unseen else (0.3, 0.7))),
        tint if unseen else np.ones(3),
        unseen,
        Belt(scenario.belt_speed, scenario.motion, rng.spawn(1)[0]),
        int(rng.integers(1 << 62)),
    )


def draw_episode(
    seed: int, cell: Cell, scenario: Scenario, skill: str = "pick"
) -> tuple[Conditions, list[Placed]]:
    """The benchmark episode of a seed: an item, and any container 3 to 5 s behind it.

    The item starts half a second upstream of the maker's stated reach.
    """
    if scenario.angle is not None and skill != "rotate":
        raise ConfigError(f"an angle is for Rotate, not for {skill}")
    rng, reach, speed = np.random.default_rng([Split.EVAL, seed]), Reach(cell), scenario.belt_speed
    items, left_out = draw_items(rng.spawn(1)[0], skill, scenario.objects, scenario.containers, cell, seed)
    lanes, yaws = rng.uniform(-0.5, 0.5, 2) * LANES * cell.belt.width, rng.uniform(0, 2 * np.pi, 2)
    distance = math.sqrt(max(cell.arm.reach**2 - (lanes[0] - reach.base_y) ** 2, 0)) + 0.5 * abs(speed)
    behind = max(rng.uniform(*CONTAINER_DELAY) * abs(speed), MIN_GAP)
    places = reach.base_x - math.copysign(1, speed) * np.array([distance, distance + behind])
    placed = [
        Placed(item, x, y, yaw, left_out) for item, x, y, yaw in zip(items, places, lanes, yaws, strict=False)
    ]
    conditions = draw_conditions(rng, cell, scenario)
    if skill == "rotate":
        turn = (
            _draw_turn(rng, items[0].symmetry.yaws)
            if scenario.angle is None
            else math.radians(scenario.angle)
        )
        placed = [replace(placed[0], turn=turn)]
    return conditions, placed


def _draw_turn(rng: np.random.Generator, twins: int) -> float:
    """30 to 180 degrees either way, and at least 15 from every turn that changes nothing."""
    while True:
        turn = rng.uniform(*TURNS) * rng.choice([-1, 1])
        if abs(wrap(turn, 2 * np.pi / twins)) >= TWIN_GAP:
            return float(turn)

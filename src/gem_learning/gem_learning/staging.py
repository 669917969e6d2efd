"""Sets the scene of a demonstration, up to the moment at which the interaction begins."""

import math
from dataclasses import replace

import numpy as np

from gem_control.approach import CARRY_CLEARANCE
from gem_control.goal import Goal
from gem_control.grip import Grip
from gem_control.limiter import JointLimiter
from gem_control.servo import Servo
from gem_core.cell import Cell
from gem_core.geometry import turn, wrap
from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_core.values import Array, Joints
from gem_learning.variation import scatter, scatter_pair
from gem_policy.stage import ACT_WITHIN
from gem_sim import grasps, trays
from gem_sim.pick_expert import PickExpert
from gem_sim.place_expert import PlaceExpert
from gem_sim.scenario import Placed, Scenario, draw_conditions
from gem_sim.spoon_expert import PileExpert, pile_anchor, piles
from gem_sim.world import World, standing_at

START_SPREAD = np.array([0.015, 0.015, 0.012, 0, 0, 0.3])
LUMPY = 0.3
SETTLING = 0.4
LARGEST, DECOYS = 0.8, 0.15
SPARE_TWIST = 0.6
EARLY, WOUND = 0.5, 0.35  # The shares that begin on the way to the target, and with the wrist far round.
GRASP_SPREAD = np.array([0.0025, 0.001, 0.002, 0, 0.04, 0.08])


def standing_world(cell: Cell, rng: np.random.Generator, start: Joints, placed: list[Placed]) -> World:
    """A belt at rest with these things on it."""
    lumps = rng.uniform(0.001, 0.005) * (rng.random() < LUMPY)
    scenario = Scenario(belt_speed=0, ideal=rng.random() < 0.05, depth_lumps=lumps)
    world = World(cell, scenario, draw_conditions(rng, cell, scenario), start)
    world.add_all(placed)
    return world


class Rig:
    """A world whose arm goals drive directly."""

    def __init__(self, world: World) -> None:
        cell, start = world.cell, world.joints()
        self.world, self.bodies = world, list(world.bodies)
        self.kinematics = Kinematics(cell)
        self.grip = Grip(cell.gripper, cell.control.arm_lag)
        self.commanded = cell.gripper.stroke
        self.grasp_height = np.inf  # The tool's lowest since the fingers were told to close.
        self.hang = 0.0  # As in `Task`.
        self.joints, self.tool = start, self.kinematics.tool_pose(start.positions)
        self._servo = Servo(cell, self.kinematics, JointLimiter(cell.arm, start.positions))

    def step(self, goal: Goal) -> None:
        """Move on by one control period."""
        world = self.world
        command = self._servo.step(world.time, goal, self.tool, world.time)
        self.commanded = command.opening
        world.command(command.positions, command.opening)
        world.step()
        self.joints = world.joints()
        self.tool = self.kinematics.tool_pose(self.joints.positions)
        self.grip.update(world.time, self.joints, self.commanded)
        self.grasp_height = min(self.grasp_height, self.tool[2]) if self.grip.gripping else np.inf

    def carry_to(self, pose: Array, within: float) -> None:
        """Move with the fingers closed until the tool is this near a pose, and a frame is due."""
        deadline = self.world.time + 2
        while self.world.time < deadline and (
            abs(self.tool - pose)[:3].max() > within or not self.world.frame_due
        ):
            self.step(Goal(pose, 0.0))


def _distance(rng: np.random.Generator) -> float:
    """How far short of the tracking pose a demonstration begins."""
    return rng.uniform(0, ACT_WITHIN) * (rng.random() < EARLY)


def _twist(rng: np.random.Generator, kinematics: Kinematics) -> float:
    return rng.uniform(-1, 1) * (kinematics.max_turn - SPARE_TWIST) * (rng.random() < WOUND)


def _hover_and_start(kinematics: Kinematics, anchor: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    hover = kinematics.tracking_pose(anchor)
    hover[5] += _twist(rng, kinematics)
    start, distance = hover + START_SPREAD * rng.normal(size=6), _distance(rng)
    start[:2] += turn(np.array([distance, 0]), rng.normal(rng.choice([0, np.pi]), 0.4))
    start[2] += distance * rng.uniform(0, 0.6)
    return hover, start


def stage_pick(cell: Cell, objects: str, rng: np.random.Generator) -> tuple[Rig, PickExpert, Array]:
    """The open gripper near the tracking pose over an item. Also gives that pose."""
    placed = scatter(cell, objects, rng)
    while not grasps.possible(placed[0].item.solids, cell):
        placed = scatter(cell, objects, rng)
    top = max(solid[:, 2].max() for solid in placed[0].item.solids)
    kinematics = Kinematics(cell)
    hover, start = _hover_and_start(kinematics, np.array([placed[0].x, placed[0].y, top]), rng)
    for other in placed[1:]:  # Over any neighbour.
        if math.dist(start[:2], (other.x, other.y)) < 0.22:
            start[2] = max(start[2], max(solid[:, 2].max() for solid in other.item.solids) + 0.04)
    start[:3] = Reach(cell).clamp(start[:3])
    rig = Rig(standing_world(cell, rng, standing_at(cell, start), placed))
    return rig, PickExpert(rig.world, rig.bodies[0]), hover


def stage_place(
    cell: Cell, skill: str, objects: str, rng: np.random.Generator
) -> tuple[Rig, PlaceExpert, Array]:
    """An item grasped and carried to near the tracking pose over its container. Also gives that pose."""
    kinematics = Kinematics(cell)
    while True:
        item, container = scatter_pair(cell, skill, objects, rng)
        found = grasps.plan(*grasps.sample_surface(item.item.solids, rng), np.zeros(3), cell)
        if not len(found):
            continue
        x, y, z, yaw, width = found[np.argmin(found[:, 6] + rng.uniform(0, 0.5, len(found))), :5]
        grasp = kinematics.neutral_pose(
            np.array([*turn(np.array([x, y]), item.yaw) + np.array([item.x, item.y]), z])
        )
        grasp[5] += wrap(yaw + item.yaw - grasp[5], np.pi)
        grasp += GRASP_SPREAD * np.clip(rng.normal(size=6), (-2, -2, 0, -2, -2, -2), 2)
        start = replace(standing_at(cell, grasp), opening=min(width + 0.01, cell.gripper.stroke))
        rig = Rig(standing_world(cell, rng, start, [item, container]))
        while not rig.grip.holding and rig.world.time < 0.6:
            rig.step(Goal(grasp, 0.0))

        expert = PlaceExpert(rig.world, *rig.bodies)
        hover = kinematics.neutral_pose(expert.anchor() + np.array([0, 0, grasp[2] + CARRY_CLEARANCE]))
        rig.carry_to(np.array([*grasp[:2], hover[2], *grasp[3:]]), 0.04)
        hover[5] += _twist(rng, kinematics)
        rig.carry_to(hover + START_SPREAD * rng.normal(size=6) * (1, 1, 0.5, 0, 0, 1), 0.012 + _distance(rng))
        knocked = math.dist(rig.world.pose(rig.bodies[1].name)[:3, 3], (container.x, container.y, 0)) > 0.01
        if not knocked and rig.grip.holding and rig.world.pinched(rig.bodies[0]) and rig.world.frame_due:
            rig.hang = grasp[2]
            return rig, expert, hover


def stage_tray(cell: Cell, objects: str, rng: np.random.Generator, menu: trays.Menu) -> World:
    """A tray within reach, with its spoons come to rest."""
    placed = trays.lay(rng, objects, trays.spoon_count(rng), cell.belt.width, menu)
    world = standing_world(cell, rng, standing_at(cell), placed)
    while world.time < SETTLING * any("on another" in each.item.name for each in placed):
        world.step()
    return world


def stage_spoon(cell: Cell, objects: str, rng: np.random.Generator) -> tuple[Rig, PileExpert, Array]:
    """As `stage_pick`, over a pile of spoons. Now and then it is a fork or a knife, to be left alone."""
    world = stage_tray(cell, objects, rng, trays.PILES)
    choices = sorted(piles(world), key=len)
    pile = choices[-1 if rng.random() < LARGEST else rng.integers(len(choices))]
    others = [
        (each,)
        for each in world.bodies
        if each.item.clutter
        and each.item.skin
        and min(math.dist(pile_anchor(world, (each,)), pile_anchor(world, it)) for it in choices) > 0.05
    ]
    pile = others[0] if others and rng.random() < DECOYS else pile
    x, y, _ = pile_anchor(world, pile)
    world.slide(rng.uniform(*Reach(cell).span(y + 0.04)) - x)
    hover, start = _hover_and_start(Kinematics(cell), pile_anchor(world, pile), rng)
    start[:3] = Reach(cell).clamp(start[:3])
    world.put_arm(standing_at(cell, start))
    rig = Rig(world)
    rig.bodies = list(pile)
    return rig, PileExpert(world, pile), hover

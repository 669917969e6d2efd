"""Builds the MuJoCo description of a cell: arm, gripper, belt, bin and items."""

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from gem_core.cell import Cell
from gem_core.values import CONTROL_PERIOD, Array
from gem_sim.scenario import Conditions, Placed
from gem_sim.solids import volume_and_centre

SUBSTEPS = 2
TIMESTEP = CONTROL_PERIOD / SUBSTEPS
SERVO_LAG = 0.0165  # The joint servos' share of the arm's lag; the rest is a plain delay.
STIFFNESS = 250  # Joint stiffness, per newton-metre of the joint's torque limit.
SQUEEZE = 0.004  # A finger gives full force this far short of its setpoint.
FLOOR = -0.25
BIN_SIDE = 0.36
BELT_LENGTH = 16.0

# Collision classes. Two geoms touch when one's class is among those that the other meets.
ITEM, FIXED, ROBOT = 1, 2, 4
BOX = mujoco.mjtGeom.mjGEOM_BOX


def _place(element: mujoco.MjsBody | mujoco.MjsGeom, matrix: Array) -> None:
    element.pos = matrix[:3, 3]
    element.quat = np.roll(Rotation.from_matrix(matrix[:3, :3]).as_quat(), 1)


def _surface(geom: mujoco.MjsGeom, kind: int, friction: float, priority: int = 0) -> None:
    """Make a geom hard. In a contact, the geom of higher priority decides the friction."""
    geom.contype, geom.conaffinity = kind, {ITEM: ITEM, FIXED: ITEM | ROBOT, ROBOT: ITEM}[kind]
    geom.friction = (friction, 0.004 * friction, 0)
    geom.priority = priority
    geom.solref = (2 * TIMESTEP, 1)
    geom.solimp = (0.95, 0.99, 0.001, 0.5, 2)


def build(cell: Cell, conditions: Conditions) -> mujoco.MjSpec:
    """The cell with an empty belt. The world frame is the belt frame."""
    spec = mujoco.MjSpec.from_file(str(cell.arm.urdf))
    spec.compiler.fusestatic = False
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    _add_drives(spec, cell)
    _add_gripper(spec, cell, conditions)
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    _add_fixtures(spec, cell, conditions)
    return spec


def _add_servo(spec: mujoco.MjSpec, joint: str, stiffness: float, lag: float, limit: float) -> None:
    actuator = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    actuator.set_to_position(kp=stiffness, kv=stiffness * lag)
    actuator.forcerange = (-limit, limit)


def _add_drives(spec: mujoco.MjSpec, cell: Cell) -> None:
    chain = cell.arm.chain
    _place(spec.body(chain.root), np.linalg.inv(cell.belt.pose.matrix))
    for geom in spec.geoms:
        _surface(geom, ROBOT, 0.5)
    for name, effort in zip(chain.names, chain.effort, strict=True):
        spec.joint(name).armature = 0.1
        _add_servo(spec, name, STIFFNESS * effort, SERVO_LAG, effort)


def _add_gripper(spec: mujoco.MjSpec, cell: Cell, conditions: Conditions) -> None:
    gripper = cell.gripper
    tool = spec.body(cell.arm.flange).add_body(name="tool")
    _place(tool, gripper.tool.matrix)
    palm = np.array(gripper.palm) / 2
    _surface(
        tool.add_geom(type=BOX, size=palm, pos=(0, 0, -gripper.clearance - palm[2]), mass=0.7), ROBOT, 0.5
    )
    for camera in cell.cameras.values():
        if camera.mount == "wrist":
            housing = tool.add_geom(type=BOX, size=(0.021, 0.021, 0.0115), mass=0.06)
            _place(housing, camera.pose.matrix)
            housing.pos = housing.pos - 0.016 * camera.pose.matrix[:3, 2]
            _surface(housing, ROBOT, 0.5)

    half = np.array(gripper.finger) / 2
    for name, side in (("left", 1), ("right", -1)):
        finger = tool.add_body(name=name)
        finger.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(0, side, 0),
            range=(0, gripper.stroke / 2),
            armature=1.0,
        )
        pad = finger.add_geom(
            name=name, type=BOX, size=half, pos=(0, side * half[1], gripper.tip - half[2]), mass=0.03
        )
        _surface(pad, ROBOT, conditions.pad_friction, priority=2)
        pad.condim = 4
        _add_servo(spec, name, gripper.force / SQUEEZE, 0.01, gripper.force)
    link = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1="left", name2="right")
    link.data[:5] = (0, 1, 0, 0, 0)
    link.solref = (2 * TIMESTEP, 1)


def _add_fixtures(spec: mujoco.MjSpec, cell: Cell, conditions: Conditions) -> None:
    world, half_width = spec.worldbody, cell.belt.width / 2
    belt = world.add_geom(name="belt", type=BOX, size=(BELT_LENGTH / 2, half_width, 0.04), pos=(0, 0, -0.04))
    _surface(belt, FIXED, conditions.belt_friction, priority=1)
    belt.surfacevel[:2] = (
        conditions.belt.at(0)[1][:2] + 1e-12
    )  # MuJoCo ignores later changes if every surface starts still.
    _surface(
        world.add_geom(name="floor", type=BOX, size=(30, 30, 0.05), pos=(0, 0, FLOOR - 0.05)), FIXED, 0.8
    )

    base, depth = np.linalg.inv(cell.belt.pose.matrix)[:3, 3], -FLOOR / 2
    _surface(world.add_geom(type=BOX, size=(0.09, 0.09, depth), pos=base - (0, 0, depth + 0.001)), FIXED, 0.5)
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        size = (0.005 if x else BIN_SIDE / 2, 0.005 if y else BIN_SIDE / 2, depth - 0.015)
        centre = (cell.bin[0] + x * BIN_SIDE / 2, cell.bin[1] + y * BIN_SIDE / 2, FLOOR + size[2])
        _surface(world.add_geom(name=f"bin{x}{y}", type=BOX, size=size, pos=centre), FIXED, 0.5)


def add_item(spec: mujoco.MjSpec, name: str, placed: Placed) -> None:
    """Add a free body, with a mesh for each of its solids."""
    item = placed.item
    body = spec.worldbody.add_body(name=name, pos=(placed.x, placed.y, placed.z))
    body.quat = (np.cos(placed.yaw / 2), 0, 0, np.sin(placed.yaw / 2))
    body.add_freejoint(name=name)
    density = item.mass / volume_and_centre(item.solids)[0]
    for index, solid in enumerate(item.solids):
        mesh = spec.add_mesh(name=f"{name}/{index}", uservert=solid.ravel())
        _surface(
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name, density=density), ITEM, 0.6
        )


def remove_item(spec: mujoco.MjSpec, name: str) -> None:
    """Undo `add_item`."""
    spec.delete(spec.body(name))
    for mesh in [mesh for mesh in spec.meshes if mesh.name.startswith(f"{name}/")]:
        spec.delete(mesh)

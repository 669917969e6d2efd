"""The whole robot of a cell as one URDF: the arm, on the belt frame, with its gripper."""

from collections.abc import Sequence
from xml.etree import ElementTree

import numpy as np

from gem_core.cell import Cell, Placement
from gem_core.isaac import FINGERS

ROOT, TOOL = "belt", "gem_tool"


def _text(numbers: Sequence[float]) -> str:
    return " ".join(f"{number:.6f}" for number in numbers)


def _add(robot: ElementTree.Element, xml: str) -> None:
    robot.append(ElementTree.fromstring(xml))


def _box(
    robot: ElementTree.Element, name: str, size: Sequence[float], at: Sequence[float], mass: float
) -> None:
    origin = f'<origin xyz="{_text(at)}"/>'
    shape = f'{origin}<geometry><box size="{_text(size)}"/></geometry>'
    moment = mass * max(size) ** 2 / 12
    inertia = f'<inertia ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"/>'
    parts = f'<inertial>{origin}<mass value="{mass}"/>{inertia}</inertial><visual>{shape}</visual>'
    _add(robot, f'<link name="{name}">{parts}<collision>{shape}</collision></link>')


def _fix(robot: ElementTree.Element, name: str, parent: str, child: str, pose: Placement) -> None:
    joint = ElementTree.SubElement(robot, "joint", name=name, type="fixed")
    ElementTree.SubElement(joint, "parent", link=parent)
    ElementTree.SubElement(joint, "child", link=child)
    ElementTree.SubElement(joint, "origin", xyz=_text(pose.xyz), rpy=_text(pose.rpy))


def robot_model(cell: Cell, mimic: bool) -> str:
    """With `mimic` both fingers follow the cell's finger joint. Otherwise each is a joint of its own."""
    robot, gripper = ElementTree.parse(cell.arm.urdf).getroot(), cell.gripper
    _add(robot, f'<link name="{ROOT}"/>')
    _fix(
        robot, "gem_base_joint", ROOT, cell.arm.chain.root, Placement.of(np.linalg.inv(cell.belt.pose.matrix))
    )
    _box(robot, TOOL, gripper.palm, (0, 0, -gripper.clearance - gripper.palm[2] / 2), 0.7)
    _fix(robot, "gem_tool_joint", cell.arm.flange, TOOL, gripper.tool)
    for name, side in zip(FINGERS, (1, -1), strict=True):
        link = name.removesuffix("_joint")
        _box(
            robot,
            link,
            gripper.finger,
            (0, side * gripper.finger[1] / 2, gripper.tip - gripper.finger[2] / 2),
            0.03,
        )
        drive = f'effort="{gripper.force}" velocity="{gripper.speed / 2}"'
        limit = f'<limit lower="0" upper="{gripper.stroke / 2}" {drive}/>'
        ends = f'<parent link="{TOOL}"/><child link="{link}"/><axis xyz="0 {side} 0"/>'
        _add(robot, f'<joint name="{name}" type="prismatic">{ends}{limit}</joint>')
    if mimic:
        robot[-3].set("name", gripper.joint)
        ElementTree.SubElement(robot[-1], "mimic", joint=gripper.joint)
    return ElementTree.tostring(robot, "unicode")

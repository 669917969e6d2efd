"""The serial chain of a URDF."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from gem_core.errors import ConfigError
from gem_core.geometry import transform
from gem_core.values import Array


@dataclass(frozen=True)
class Chain:
    """Revolute joints from the root link to a tip. Fixed joints are folded into `origins`."""

    root: str
    names: tuple[str, ...]
    origins: Array  # (n + 1, 4, 4): each joint in the frame before it, then the tip
    axes: Array  # (n, 3)
    lower: Array
    upper: Array
    velocity: Array
    effort: Array


@cache
def read_chain(path: Path, tip: str) -> Chain:
    """The chain that ends at the link `tip`."""
    try:
        return _chain(ElementTree.parse(path).getroot(), tip)
    except (OSError, ElementTree.ParseError, ValueError, KeyError) as error:
        raise ConfigError(f"URDF {path}: {error}") from error


def _attributes(joint: ElementTree.Element, tag: str) -> dict[str, str]:
    child = joint.find(tag)
    return {} if child is None else child.attrib


def _vector(text: str) -> Array:
    return np.array(text.split(), float)


def _chain(robot: ElementTree.Element, tip: str) -> Chain:
    by_child = {_attributes(joint, "child")["link"]: joint for joint in robot.findall("joint")}
    if tip not in by_child:
        raise ValueError(f"no link {tip!r}; it has {', '.join(by_child)}")
    joints: list[ElementTree.Element] = []
    link = tip
    while link in by_child:
        joints.insert(0, by_child.pop(link))
        link = _attributes(joints[0], "parent")["link"]

    names, origins, axes, limits = [], [np.eye(4)], [], []
    for joint in joints:
        origin = {"xyz": "0 0 0", "rpy": "0 0 0"} | _attributes(joint, "origin")
        origins[-1] = origins[-1] @ transform(_vector(origin["xyz"]), _vector(origin["rpy"]))
        if joint.get("type") == "fixed":
            continue
        if joint.get("type") != "revolute":
            raise ValueError(f"joint {joint.get('name')!r} is {joint.get('type')}, not revolute or fixed")
        axis = _vector(_attributes(joint, "axis").get("xyz", "1 0 0"))
        limit = _attributes(joint, "limit")
        names.append(joint.attrib["name"])
        axes.append(axis / np.linalg.norm(axis))
        limits.append([float(limit[key]) for key in ("lower", "upper", "velocity", "effort")])
        origins.append(np.eye(4))
    return Chain(link, tuple(names), np.array(origins), np.array(axes), *np.array(limits).T.copy())

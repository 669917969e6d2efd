"""Whether the cameras see the belt where the cell file has it, and objects where each other has them."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from gem_core.cell import Cell
from gem_core.geometry import apply, project
from gem_core.health import Finding, Level
from gem_core.kinematics import Kinematics
from gem_core.values import Array, Frame, Joints
from gem_perception.self_filter import SelfFilter

SAMPLES_ACROSS = 160
MIN_POINTS = 60
BELT_BAND = 0.04
MAX_HEIGHT = {"wrist": 0.005, "fixed": 0.012}  # A fixed camera is levelled in each frame.
MAX_TILT = np.radians(1.5)
MAX_APART = 0.01
RAISED, HAND = 0.015, 0.15
ADVICE = "calibrate it, and give the pose of its optical frame in its parent, not the inverse"


def back_project(frame: Frame, stride: int = 1) -> Array:
    """(N, 3) points in the camera's optical frame, from every so many pixels that have a reading."""
    depth = frame.depth[::stride, ::stride] * frame.depth_scale
    rows, columns = np.nonzero(np.isfinite(depth) & (depth > 0))
    pixels = np.column_stack([stride * columns, stride * rows, np.ones(len(rows))])
    points: Array = pixels @ frame.intrinsics.inverse.T * depth[rows, columns, None]
    return points


def check_cameras(cell: Cell, frames: Sequence[Frame], joints: Joints) -> list[Finding]:
    """Findings from one frame of each camera, taken with the arm and the belt standing."""
    kinematics, findings, views = Kinematics(cell), [], []
    links = kinematics.frames(joints.positions)
    tool = links[-1, :3, 3]
    for frame in frames:
        camera = cell.cameras[frame.camera]
        pose = (links[-1] if camera.mount == "wrist" else kinematics.base_to_belt) @ camera.pose.matrix
        points = apply(pose, back_project(frame, max(frame.intrinsics.width // SAMPLES_ACROSS, 1)))
        # Without the fingers, and whatever they hold.
        points = points[(np.linalg.norm(points - tool, axis=1) > HAND) | (points[:, 2] < RAISED)]
        if camera.mount == "wrist" and abs(tool[1]) > cell.belt.width / 2:
            verdict = Level.WARNING, "not checked, since the tool is not over the belt"
        else:
            verdict = _belt(cell, points, MAX_HEIGHT[camera.mount])
        findings.append(Finding(f"belt in {frame.camera}", *verdict))
        points = points[((cell.view.lower < points) & (points < cell.view.upper)).all(axis=1)]
        views.append((frame, pose, points[SelfFilter(cell).keep(points, links) & (points[:, 2] > RAISED)]))
    for first, second in itertools.combinations(views, 2):
        subject = f"{first[0].camera} against {second[0].camera}"
        findings.append(
            Finding(subject, *_objects(_in_sight(first[2], *second[:2]), _in_sight(second[2], *first[:2])))
        )
    return findings


def _belt(cell: Cell, points: Array, max_height: float) -> tuple[Level, str]:
    x, y, z = points.T
    on_belt = (cell.view.lower[0] < x) & (x < cell.view.upper[0]) & (np.abs(y) < 0.45 * cell.belt.width)
    points = points[on_belt & (np.abs(z) < BELT_BAND)]
    if len(points) < max(MIN_POINTS, on_belt.sum() / 4):
        return Level.ERROR, f"it does not see the belt where the cell file has it; {ADVICE}"
    design = np.column_stack([points[:, :2] - points[:, :2].mean(axis=0), np.ones(len(points))])
    plane = np.array([0, 0, np.median(points[:, 2])])
    for _ in range(4):  # Objects drop out of the fit.
        misses = np.abs(points[:, 2] - design @ plane)
        near = misses <= 2.5 * np.median(misses)
        plane = np.linalg.lstsq(design[near], points[near, 2], rcond=None)[0]
    tilt = np.hypot(*plane[:2])
    text = f"it sees the belt {1000 * plane[2]:+.1f} mm high and {np.degrees(tilt):.1f} degrees out of level"
    return (
        (Level.ERROR, f"{text}; {ADVICE}")
        if abs(plane[2]) > max_height or tilt > MAX_TILT
        else (Level.OK, text)
    )


def _in_sight(points: Array, frame: Frame, pose: Array) -> Array:
    """Those of the points that lie within another camera's picture."""
    rays = project(frame.intrinsics.matrix, pose, points)
    size = np.array([frame.intrinsics.width, frame.intrinsics.height])
    return points[((rays[:, :2] > 0) & (rays[:, :2] < size * rays[:, 2:])).all(axis=1)]


def _objects(first: Array, second: Array) -> tuple[Level, str]:
    """Each camera sees sides that the other does not, so the better of the two directions counts."""
    if min(len(first), len(second)) < MIN_POINTS / 4:
        return Level.WARNING, "not compared; stand a box on the belt where both see it"
    apart = min(np.median(KDTree(a).query(b)[0]) for a, b in ((first, second), (second, first)))
    text = f"they see objects {1000 * apart:.0f} mm apart"
    return (Level.ERROR, f"{text}; calibrate them") if apart > MAX_APART else (Level.OK, text)

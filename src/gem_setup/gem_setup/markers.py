"""The cell, the tracks and the planned actions as rviz2 markers."""

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from gem_core.cell import Cell
from gem_core.geometry import turn
from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_core.values import ActionChunk, Array, Task, Tracks
from gem_ros.stamps import FRAME

GREY, BLUE, YELLOW, RED, WHITE = (
    (0.5, 0.5, 0.5),
    (0.2, 0.5, 1.0),
    (1.0, 0.8, 0.0),
    (1.0, 0.2, 0.2),
    (1.0, 1.0, 1.0),
)


def _marker(space: str, kind: int, color: tuple[float, float, float], size: float, points: Array) -> Marker:
    paint = ColorRGBA(r=color[0], g=color[1], b=color[2], a=1.0)
    places = [Point(x=x, y=y, z=z) for x, y, z in np.array(points, float).reshape(-1, 3).tolist()]
    marker = Marker(
        header=Header(frame_id=FRAME), ns=space, type=kind, color=paint, scale=Vector3(x=size, y=size, z=size)
    )
    if kind == Marker.TEXT_VIEW_FACING:
        marker.pose.position = places[0]
    elif places:
        marker.points = places
    else:
        marker.action = Marker.DELETE
    return marker


def fixtures(cell: Cell) -> list[Marker]:
    """The belt's edges, the workspace's floor and ceiling, the ready pose and the bin."""
    reach, space, half = Reach(cell), cell.workspace, cell.belt.width / 2
    edges = np.array([(x, y, 0) for y in (-half, half) for x in (cell.view.lower[0], cell.view.upper[0])])
    lanes = np.linspace(max(space.lower[1], reach.base_y), space.upper[1], 20)
    outline = [(reach.span(y)[end], y) for end, way in ((0, 1), (1, -1)) for y in lanes[::way]]
    loops = [np.array([(x, y, z) for x, y in outline]) for z in (space.lower[2], space.upper[2])]
    sides = np.array([np.stack([loop, np.roll(loop, 1, axis=0)], 1) for loop in loops])
    return [
        _marker("belt", Marker.LINE_LIST, GREY, 0.004, edges),
        _marker("workspace", Marker.LINE_LIST, BLUE, 0.003, sides),
        _marker("ready and bin", Marker.SPHERE_LIST, BLUE, 0.025, np.array([cell.ready, cell.bin])),
    ]


def live(
    cell: Cell, kinematics: Kinematics, tracks: Tracks, task: Task, chunk: ActionChunk | None, state: str
) -> list[Marker]:
    """Each track with one second of its velocity, the fingers at each step of the chunk, and the state."""
    starts = np.array([track.position for track in tracks.tracks])
    lines = np.array([(track.position, track.position + track.velocity) for track in tracks.tracks])
    fingers = []
    if chunk and chunk.attempt == task.attempt and 0 <= tracks.stamp - chunk.stamp < 0.2:
        for pose, opening in zip(
            kinematics.tracking_pose(chunk.anchor) + chunk.offsets, chunk.openings, strict=True
        ):
            across = np.append(turn(np.array([0, max(opening, 0.004) / 2]), pose[5]), 0)
            fingers += [pose[:3] - across, pose[:3] + across]
    label = _marker(
        "state", Marker.TEXT_VIEW_FACING, WHITE, 0.05, np.array([0, 0, cell.workspace.upper[2] + 0.3])
    )
    label.text = f"{task.skill}: {state}"
    return [
        _marker("tracks", Marker.SPHERE_LIST, YELLOW, 0.015, starts),
        _marker("velocities", Marker.LINE_LIST, YELLOW, 0.004, lines),
        _marker("actions", Marker.LINE_LIST, RED, 0.002, np.array(fingers)),
        label,
    ]

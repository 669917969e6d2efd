"""Camera poses, and the belt's plane and direction, from views of a board that lies on the belt.

The board stays put on the belt, and the belt is run on between views. All is fitted together to the corners'
pixels: each camera's pose, the board's, the belt's direction, and how far the belt stood at each station.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from gem_core.cell import Cell
from gem_core.errors import GemError
from gem_core.geometry import apply, transform
from gem_core.kinematics import Kinematics
from gem_core.values import Array
from gem_setup import board
from gem_setup.views import Sighting, View

SAME_STATION = 1.0  # Pixels, in a fixed camera.
LEAST_POSES, LEAST_TRAVEL = 5, 0.15
MAX_ERROR = 1.5  # Pixels.
MAX_DOUBT = np.array([0.002, np.radians(0.3)])


@dataclass(frozen=True)
class Calibration:
    """Matrices for the cell file, the fit's error in pixels, and its doubt in metres and radians."""

    cameras: dict[str, Array]
    belt: Array
    error: float
    doubt: Array


def calibrate(cell: Cell, views: Sequence[View], square: float, thickness: float) -> Calibration:
    """The board's middle is taken to lie on the belt's centre line, `thickness` above it."""
    fit = _Fit(cell, views, board.corners(square))
    result = least_squares(fit.misses, np.zeros(fit.unknowns), loss="soft_l1", x_scale="jac")
    error = float(np.sqrt(np.mean(result.fun**2)))
    if error > MAX_ERROR:
        raise GemError(
            f"the views disagree by {error:.1f} pixels; is a square {1000 * square:g} mm wide, "
            "is the board flat, and did it stay put on the belt?"
        )
    poses, heading, travels = fit.unpack(result.x)
    sigmas = error * np.sqrt(np.diag(np.linalg.pinv(result.jac.T @ result.jac, rcond=1e-15)))
    doubt = np.linalg.norm(sigmas[: 6 * len(poses)].reshape(-1, 2, 3), axis=2).max(axis=0)
    if np.ptp(travels) < LEAST_TRAVEL:
        raise GemError(f"the belt's direction needs views {LEAST_TRAVEL} m or more apart along it; run it on")
    if (doubt > MAX_DOUBT).any():
        raise GemError(
            f"the poses are uncertain by {1000 * doubt[0]:.1f} mm and {np.degrees(doubt[1]):.2f} degrees; "
            "add views with the wrist tilted and turned further, and with the board at more places"
        )
    belt, before = poses[-1] @ transform((0, 0, -thickness), (0, 0, heading)), cell.belt.pose.matrix
    if belt[:3, 0] @ before[:3, 0] < 0:  # The workspace and the bin are given along the old x.
        belt = belt @ transform((0, 0, 0), (0, 0, np.pi))
    belt[:3, 3] += belt[:3, 0] * (belt[:3, 0] @ (before[:3, 3] - belt[:3, 3]))
    return Calibration(dict(zip(cell.cameras, poses, strict=False)), belt, error, doubt)


def _nudged(pose: Array, change: Array) -> Array:
    step = np.eye(4)
    step[:3, :3], step[:3, 3] = Rotation.from_rotvec(change[3:]).as_matrix(), change[:3]
    return pose @ step


class _Fit:
    """The unknowns are changes to a first guess, which owes nothing to the poses in the cell file."""

    def __init__(self, cell: Cell, views: Sequence[View], corners: Array) -> None:
        self._cell, self._corners = cell, corners
        wrist = next((name for name, camera in cell.cameras.items() if camera.mount == "wrist"), None)
        for view in views:
            if len(view.positions) != len(cell.arm.home) or not view.cameras.keys() <= cell.cameras.keys():
                raise GemError("the views are of another cell; use a new file for them")
        self._views, kinematics = views, Kinematics(cell)
        self._tools = [
            cell.belt.pose.matrix @ kinematics.frames(np.array(view.positions))[-1] for view in views
        ]
        self._stations = self._number_stations()
        seen = [{name: self._located(each) for name, each in view.cameras.items()} for view in views]

        counts = Counter(station for station, view in zip(self._stations, seen, strict=True) if wrist in view)
        home, count = counts.most_common(1)[0] if counts else (0, 0)
        if not wrist or count < LEAST_POSES:
            raise GemError(
                f"a wrist camera must see the board from {LEAST_POSES} poses or more while the belt stands "
                "and a fixed camera sees it too"
            )
        chosen = [index for index, view in enumerate(seen) if wrist in view and self._stations[index] == home]
        tools, boards = np.array(self._tools)[chosen], np.array([seen[index][wrist] for index in chosen])
        cameras = {wrist: np.eye(4)}
        parts = (
            list(np.ascontiguousarray(part))
            for poses in (tools, boards)
            for part in (poses[:, :3, :3], poses[:, :3, 3:])
        )
        cameras[wrist][:3, :3], cameras[wrist][:3, 3:] = cv2.calibrateHandEye(
            *parts, method=cv2.CALIB_HAND_EYE_PARK
        )
        if not np.isfinite(cameras[wrist]).all():
            raise GemError("the wrist was turned about one axis only; add views with it tilted")
        placed = tools[0] @ cameras[wrist] @ boards[0]
        for name in cell.cameras.keys() - {wrist}:
            index = next((index for index in chosen if name in seen[index]), None)
            if index is None:
                raise GemError(f"camera {name} did not see the board together with camera {wrist}")
            cameras[name] = (
                np.linalg.inv(self._parent(name, index)) @ placed @ np.linalg.inv(seen[index][name])
            )

        places = np.zeros((max(self._stations) + 1, 2))
        for index, located in enumerate(seen):
            name = min(located, key=lambda name: located[name][2, 3])
            moved = np.linalg.inv(placed) @ self._parent(name, index) @ cameras[name] @ located[name]
            places[self._stations[index]] = moved[:2, 3] * (self._stations[index] != home)
        way = np.linalg.svd(places)[2][0]
        self._poses = [*(cameras[name] for name in cell.cameras), placed]
        self._heading, self._travels, self._home = float(np.arctan2(way[1], way[0])), places @ way, home
        self.unknowns = 6 * len(self._poses) + len(places)

    def _number_stations(self) -> list[int]:
        """Views in a row share a station while a fixed camera shows that the board has not moved."""
        fixed = [name for name, camera in self._cell.cameras.items() if camera.mount == "fixed"]
        stations, last = list[int](), dict[str, Sighting]()
        for view in self._views:
            shifts = [
                view.cameras[name].shift(last[name])
                for name in fixed
                if name in view.cameras and name in last
            ]
            same = bool(shifts) and max(shifts) < SAME_STATION
            stations.append(stations[-1] + (not same) if stations else 0)
            last = view.cameras
        return stations

    def _located(self, sighting: Sighting) -> Array:
        """The board in the camera's frame, from this sighting alone."""
        points, pixels = self._corners[list(sighting.pixels)], np.array(list(sighting.pixels.values()))
        matrix = np.reshape(sighting.matrix, (3, 3))
        _, turned, place = cv2.solvePnP(points, pixels, matrix, None, flags=cv2.SOLVEPNP_SQPNP)
        return _nudged(np.eye(4), np.append(place, turned))

    def _parent(self, name: str, index: int) -> Array:
        return self._tools[index] if self._cell.cameras[name].mount == "wrist" else np.eye(4)

    def unpack(self, changes: Array) -> tuple[list[Array], float, Array]:
        """The cameras' poses and then the board's, the belt's heading on the board, and its travels."""
        count = 6 * len(self._poses)
        poses = [_nudged(*pair) for pair in zip(self._poses, changes[:count].reshape(-1, 6), strict=True)]
        return (
            poses,
            self._heading + changes[count],
            self._travels + np.insert(changes[count + 1 :], self._home, 0),
        )

    def misses(self, changes: Array) -> Array:
        """From each corner's predicted pixel to its seen one."""
        poses, heading, travels = self.unpack(changes)
        cameras, way, misses = (
            dict(zip(self._cell.cameras, poses, strict=False)),
            (np.cos(heading), np.sin(heading), 0),
            [],
        )
        for index, view in enumerate(self._views):
            moved = self._corners + travels[self._stations[index]] * np.array(way)
            for name, sighting in view.cameras.items():
                to_camera = np.linalg.inv(self._parent(name, index) @ cameras[name]) @ poses[-1]
                rays = apply(to_camera, moved[list(sighting.pixels)]) @ np.reshape(sighting.matrix, (3, 3)).T
                misses.append(rays[:, :2] / rays[:, 2:] - list(sighting.pixels.values()))
        return np.concatenate(misses).ravel()

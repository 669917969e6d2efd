"""Where Rotate puts its item back on the belt."""

import math

import numpy as np

from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_core.values import Array, Track, Tracks

WANTED_TIME = 7.0  # In reach after the tool arrives: enough to set down, look, and try again.
RETURN_SPEED, RETURN_TIME = 0.7, 0.4
LEAST_TIME = 3.0  # Enough to set down only.
SHORT_WRIST = 2.4  # With more than this either way, a second grasp half a turn round is always possible.
AT_LIMIT, GIVE_WAY = 0.15, 0.008  # Radians, and metres a control period.
GAP = 0.3  # To the next object upstream.


class Spot:
    """A point that rides the belt: the item's own place, or upstream of that where time is short."""

    def __init__(self, item: Track, reach: Reach, now: float) -> None:
        position, velocity = item.at(now)
        self._own = Track(item.id, now, position, velocity * (1, 0, 0), np.zeros(3), 0.0, 0.0)
        speed = abs(float(velocity[0]))
        enters, leaves = reach.window(position, float(velocity[0]))
        backs = (min(time - leaves, -enters) for time in (WANTED_TIME, LEAST_TIME))  # In seconds of travel.
        self._upstream, self._least = (
            speed * (back + back * speed / RETURN_SPEED + RETURN_TIME) * (back > 0) for back in backs
        )

    def spare_wrist(self, kinematics: Kinematics, pose: Array, swing: float, now: float) -> None:
        """Come less far upstream if the swing on the way would use up a short wrist's turn to `pose`."""
        position, velocity = self._own.at(now)
        loses = kinematics.neutral_yaw(position - velocity) > kinematics.neutral_yaw(position)
        if kinematics.max_turn < SHORT_WRIST and kinematics.room(pose, swing)[0 if loses else 1] < AT_LIMIT:
            self._upstream = max(self._upstream - GIVE_WAY, min(self._least, self._upstream))

    def track(self, tracks: Tracks, now: float) -> Track:
        """The spot now. It gives way to any object that comes into view behind the item's own place."""
        position, velocity = self._own.at(now)
        way = math.copysign(1, velocity[0])
        for other in tracks.tracks:
            behind = way * (position[0] - other.at(now)[0][0])
            if other.id != self._own.id and behind > 0:
                self._upstream = min(self._upstream, max(behind - GAP, 0.0))
        position[0] -= way * self._upstream
        return Track(self._own.id, now, position, velocity, np.zeros(3), 0.0, 0.0)

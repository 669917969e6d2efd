"""Which object to take next."""

import math
from collections import Counter

from gem_core.reach import Reach
from gem_core.values import Track, Tracks

MIN_TIME = 1.0  # With less time than this left in reach, an object is let go.
MAX_WAIT = 30.0
MAX_SPEED = 0.8
MAX_ATTEMPTS = 6
SETTLED = 0.05  # The uncertainty in velocity below which a track is acted on.


class Targets:
    """Chooses among tracks, and remembers which are finished with."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._attempts: Counter[int] = Counter()
        self._came: set[int] = set()  # Within reach at some time.
        self._finished: set[int] = set()

    def window(self, track: Track, now: float) -> tuple[float, float]:
        """Seconds until the object enters reach, and until it leaves."""
        position, velocity = track.at(now)
        speed = float(velocity[0])
        return self._reach.window(position, speed if abs(speed) > track.velocity_sigma else 0.0)

    def choose(self, tracks: Tracks, now: float) -> Track | None:
        """The object that leaves reach first, among those that can still be caught."""
        best, soonest = None, math.inf
        for track in tracks.tracks:
            enters, leaves = self.window(track, now)
            if (
                track.id not in self._finished
                and self._attempts[track.id] < MAX_ATTEMPTS
                and track.velocity_sigma < SETTLED
                and abs(track.velocity[0]) < MAX_SPEED
                and enters < MAX_WAIT
                and max(enters, 0) + MIN_TIME < leaves < soonest
            ):
                best, soonest = track, leaves
        return best

    def can_retry(self, track: Track, now: float) -> bool:
        """Whether there is time for another attempt, and one left."""
        return self._attempts[track.id] < MAX_ATTEMPTS and self.window(track, now)[1] > MIN_TIME

    def attempted(self, track_id: int) -> None:
        """Count one try at an object."""
        self._attempts[track_id] += 1

    def finish(self, track_id: int) -> None:
        """Never choose this object again."""
        self._finished.add(track_id)

    def passed(self, tracks: Tracks, now: float) -> list[tuple[Track, str]]:
        """Objects that have just left reach untaken, each with the reason. Vanished ids are forgotten."""
        gone = []
        for track in tracks.tracks:
            enters, leaves = self.window(track, now)
            if enters <= 0 <= leaves:
                self._came.add(track.id)
            elif (
                track.id in self._came - self._finished
                and -math.inf < leaves < 0 < abs(track.velocity[0]) - 3 * track.velocity_sigma
            ):
                gone.append((track, "not grasped" if self._attempts[track.id] else "not reached in time"))
                self._finished.add(track.id)
        present = {track.id for track in tracks.tracks}
        self._finished &= present
        self._came &= present
        self._attempts = Counter({key: count for key, count in self._attempts.items() if key in present})
        return gone

"""Decides when simulated time may move on."""

import math

from gem_core.values import ACTION_PERIOD

PATIENCE = 2.0  # Real seconds. A node that is silent for longer is dead, and the world goes on without it.
REPORT_EVERY = 10.0


class Peer:
    """A part of the stack whose answers the simulation waits for, while it lives."""

    def __init__(self, allowance: float) -> None:
        self.alive = False
        self._allowance = allowance
        self._asked = -math.inf
        self._late_since: float | None = None
        self._first_open = math.inf

    def ask(self, stamp: float, time: float) -> None:
        """Input stamped `stamp` went out at the simulated `time`."""
        self._first_open = min(self._first_open, time)
        self._asked = stamp

    def answer(self, stamp: float) -> None:
        """The output for the input at `stamp` came back."""
        self.alive, self._late_since = True, None
        if stamp > self._asked - 1e-6:
            self._first_open = math.inf

    def holds_up(self, time: float, wall: float) -> bool:
        """Whether the simulation must wait at `time`."""
        if not self.alive or time < self._first_open + self._allowance - 1e-6:
            return False
        self._late_since = wall if self._late_since is None else self._late_since
        self.alive = wall - self._late_since < PATIENCE
        return self.alive


class Pacer:
    """Holds time to the real-time factor, and to what the machine can do.

    The controller answers every tick, and the sensing chain gets less than a frame period of simulated time
    for each frame. So the stack sees the same delays on a slow machine as on a fast one.
    """

    def __init__(self, real_time_factor: float) -> None:
        self.control, self.guard = Peer(0.0), Peer(0.0)
        self.sensing = Peer(ACTION_PERIOD / 2)
        self._factor = real_time_factor
        self._mark: tuple[float, float] | None = None
        self._report_mark: tuple[float, float] | None = None

    @property
    def live(self) -> bool:
        """Whether the whole stack is answering."""
        return self.control.alive and self.sensing.alive

    def wait(self, time: float, wall: float) -> float:
        """How many real seconds to wait, at most, before stepping from `time`."""
        if any(peer.holds_up(time, wall) for peer in (self.guard, self.control, self.sensing)):
            return 0.1
        factor = self._factor if self.live else self._factor or 1.0
        if not factor or not self._mark:
            self._mark = time, wall
            return 0.0
        early = (time - self._mark[0]) / factor - (wall - self._mark[1])
        if early < -0.1:  # Time that was lost is not raced after.
            self._mark = time, wall - 0.1
        return max(early, 0.0)

    def slowdown(self, time: float, wall: float) -> float | None:
        """Now and then, the real-time factor, if it falls short of the one asked for."""
        if not self._report_mark or not self.live:
            self._report_mark = time, wall
        elif (elapsed := wall - self._report_mark[1]) >= REPORT_EVERY:
            factor, self._report_mark = (time - self._report_mark[0]) / elapsed, (time, wall)
            return factor if factor < 0.95 * self._factor else None
        return None

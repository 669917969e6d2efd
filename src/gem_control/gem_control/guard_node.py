"""The guard node: `gem/command` to the drivers, and their states to `gem/joint_states`."""

import time

from gem_msgs import msg
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from std_msgs.msg import Bool

from gem_control.guard import Guard
from gem_control.link import Link
from gem_control.stage import warm_up
from gem_core.hardware import TRAJECTORY_LEAD
from gem_core.health import Finding, Level
from gem_core.metronome import Metronome, tick_at
from gem_core.values import CLOCK_JUMP, CONTROL_PERIOD, Joints
from gem_ros import topics
from gem_ros.base import CellNode, run
from gem_ros.joints import JointCodec, to_command

SLACK = TRAJECTORY_LEAD - 2  # A timer that is later than this has let the last trajectory begin to brake.
BELT_EVERY = 10
LEAP = 0.002  # A change this large between the real clock and the steady one is a step.


class GuardNode(CellNode):
    """The only node that speaks to the arm. After a signal it stays until the arm is clear of the belt."""

    def __init__(self) -> None:
        super().__init__("guard")
        warm_up(self.cell)
        self._guard, self._codec, self._metronome = Guard(self.cell), JointCodec(self.cell), Metronome()
        self._link = Link(self, self.cell, self._on_joints)
        self._states, self._belt = self.output(topics.GUARDED_STATES), self.output(topics.BELT_STOP)
        self._simulated = self.get_parameter("use_sim_time").value
        self._steady, self._fault, self._problem, self._stopping = 0.0, "", "", True
        self._woke, self._stalled, self._passed = time.monotonic(), 0.0, 0.0
        self._offset, self._tick = self._now() - time.monotonic(), 0
        self._state: Joints | None = None
        topics.COMMAND.subscribe(self, self._on_command)
        self.every_period(self._on_timer)

    @property
    def busy(self) -> bool:
        return self._guard.limiter is not None

    def findings(self) -> list[Finding]:
        state = self._guard.problem or ("driving" if self.busy else "hands off")
        return [
            *self._link.findings(),
            Finding("guard", Level.WARNING if self._guard.problem else Level.OK, state),
        ]

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Refused while the arm is being driven."""
        return TransitionCallbackReturn.FAILURE if self.busy else super().on_deactivate(state)

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def _on_joints(self, joints: Joints) -> None:
        if abs(joints.stamp - self._passed) > 0.7 * CONTROL_PERIOD:  # Some drivers send 1,000 a second.
            self._passed, self._state = joints.stamp, joints
            # A simulator waits for this. Passed on ahead of its tick, it would let time run from the timer.
            if not self._simulated or tick_at(joints.stamp) <= self._tick:
                self._pass_on()

    def _pass_on(self) -> None:
        if joints := self._state:
            self._states.publish(self._codec.write(joints.stamp, joints.positions, None, joints.opening))
        self._state = None

    def _on_command(self, message: msg.Command) -> None:
        if self.active:
            self._fault = message.fault
            self._guard.add_command(to_command(message), self._now(), self._heartbeat_clock())

    def _heartbeat_clock(self) -> float:
        """A simulator may run slowly or pause, so there the heartbeat is counted in its periods."""
        return self._steady if self._simulated else time.monotonic()

    def _follow_leap(self) -> None:
        """When the real clock is stepped, the setpoints must keep their spacing in true time."""
        before, now, after = time.monotonic(), self._now(), time.monotonic()
        if after - before < LEAP / 4:  # Or this process was interrupted between the readings.
            leap, self._offset = now - after - self._offset, now - after
            if abs(leap) > LEAP:
                self._metronome.leap(leap)
                self._link.arm.skew = self._metronome.skew

    def _on_timer(self) -> None:
        if not self._simulated:
            self._follow_leap()
        guard, ticks = self._guard, self._metronome.due(self._now())
        # A stall is remembered for a while, since a simulator's clock catches up in several steps.
        slept, self._woke = time.monotonic() - self._woke, time.monotonic()
        self._stalled = max(slept, self._stalled - slept)
        if not self._link.arm.listens:
            guard.unheard(self._heartbeat_clock())
        if len(ticks) > SLACK:
            held_up = len(ticks) * CONTROL_PERIOD < self._stalled + CLOCK_JUMP  # Or only the clock jumped.
            if guard.limiter and held_up:
                missed, arm = len(ticks) - 1, self._link.arm
                if guard.lapse(missed, *arm.lapse(missed, guard.limiter.positions)):
                    arm.rest()
                self.get_logger().warning(
                    f"held up for {missed * CONTROL_PERIOD:.3f} s, so the arm had no setpoints",
                    throttle_duration_sec=1,
                )
            ticks = ticks[-1:]
        for tick in ticks:
            self._steady, self._tick = self._steady + CONTROL_PERIOD, tick
            if not self._link.send(guard.step(tick, self._heartbeat_clock(), self._link.states.joints)):
                self._metronome.rewind(tick)
                break
            stopping = bool(self._fault or guard.problem or not self.busy)
            if stopping != self._stopping or tick % BELT_EVERY == 0:
                self._stopping = stopping
                self._belt.publish(Bool(data=stopping))
        self._pass_on()
        if guard.problem != self._problem:
            self._problem = guard.problem
            self.diagnostics.publish()
            if guard.problem:
                self.get_logger().error(guard.problem)


def main() -> None:
    run(GuardNode)


if __name__ == "__main__":
    main()

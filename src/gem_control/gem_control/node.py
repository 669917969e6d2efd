"""The control node: tracks, actions and joint states to joint commands, at the control rate."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import JointState

from gem_control.action_server import ManipulateServer
from gem_control.moveit_planner import MoveItPlanner
from gem_control.stage import DISARMED, Control, warm_up
from gem_control.stop_input import StopInput
from gem_core.cell import Cell
from gem_core.errors import GemError
from gem_core.health import Finding, Level
from gem_core.metronome import Metronome
from gem_core.values import ACTION_PERIOD, CLOCK_JUMP, CONTROL_PERIOD, Guidance
from gem_ros import convert, topics
from gem_ros.base import CellNode, run
from gem_ros.joints import JointCodec, from_command
from gem_ros.services import attempt, serve

CATCH_UP = 12  # The most control periods that are run at once, after a late timer.
OLDEST = 0.25
JUMP_SHOWN = 5.0  # Real seconds.
CHECKED = ("perception", "policy", "tracking", "guard")


def as_driven(cell: Cell, speed: float, delay: float) -> Cell:
    """The cell at this share of its speeds, with the guard's delay as part of the arm's lag."""
    control = cell.control
    changes = {
        "speed": speed * control.speed,
        "turn_speed": speed * control.turn_speed,
        "arm_lag": control.arm_lag + delay,
    }
    return cell.model_copy(update={"control": control.model_copy(update=changes)})


class ControlNode(CellNode):
    """Started by itself, it holds still until it is armed and gets a Manipulate goal."""

    def __init__(self) -> None:
        super().__init__("control")
        self._hardware = hardware = self.cell.hardware if self.drivers != "none" else None
        cell = as_driven(self.cell, self.setting("speed"), hardware.arm.delay if hardware else 0.0)
        planner = MoveItPlanner(cell, self.get_namespace()) if hardware and hardware.moveit else None
        warm_up(cell)
        self._stage = stage = Control(cell, planner=planner, guided=self.setting("guided"))
        stage.halt(DISARMED)
        self._arms_itself = self.setting("armed")
        if (skill := self.setting("skill", "none")) != "none":
            stage.start(skill)
        self._codec, self._metronome = JointCodec(cell), Metronome()
        self._stop_input = StopInput(self, hardware.stop_topic) if hardware and hardware.stop_topic else None
        self._told, self._fault = stage.task, ""
        self._jump, self._jump_shown_until = 0.0, 0.0
        self._commands = self.output(topics.COMMAND if hardware else topics.JOINT_COMMAND)
        self._tasks = self.output(topics.TASK)
        self._server = ManipulateServer(self, stage)
        self.joint_states.subscribe(self, self._on_joints)
        topics.TRACKS.subscribe(self, lambda message: stage.add_tracks(convert.to_tracks(message)))
        topics.ACTIONS.subscribe(self, lambda message: stage.add_chunk(convert.to_chunk(message)))
        if stage.guide:
            topics.GUIDANCE.subscribe(self, lambda message: self._on_guidance(convert.to_guidance(message)))
        services: dict[str, Callable[[], None]] = {
            "arm": self._arm,
            "disarm": stage.disarm,
            "stop": partial(stage.halt, "stopped on request"),
        }
        for name, act in services.items():
            serve(self, f"gem/{name}", partial(attempt, act))
        self.every_period(self._on_timer)

    def findings(self) -> list[Finding]:
        jump = Finding("clock", Level.WARNING, f"it jumped by {self._jump:+.1f} s between two control steps")
        work = Finding("work", Level.OK, str(self._stage.tally))
        return [Finding("state", *self._state()), work, *[jump] * (time.monotonic() < self._jump_shown_until)]

    def _state(self) -> tuple[Level, str]:
        stage = self._stage
        if stage.fault:
            return Level.WARNING if stage.fault == DISARMED else Level.ERROR, stage.fault
        if stage.guide and stage.guide.lost:
            return Level.WARNING, "no guidance comes, or its stamps are not of now"
        if stage.hindrance:
            return Level.WARNING, f"held back by {stage.hindrance}"
        return Level.OK, f"armed; {stage.task.phase.name.lower()}"

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Refused while armed, since the arm would be left where it is."""
        return super().on_deactivate(state) if self._stage.released else TransitionCallbackReturn.FAILURE

    def _arm(self) -> None:
        problems = self.diagnostics.problems(CHECKED) if self._hardware else []
        problems += ["the control node is not active"] * (not self.active)
        if self._stop_input and (cause := self._stop_input.cause()):
            problems.append(cause)
        if problems:
            raise GemError("\n".join(problems))
        self._stage.arm()
        self._arms_itself = False

    def _on_joints(self, message: JointState) -> None:
        if joints := self._codec.read(message):
            self._stage.add_joints(joints)

    def _on_guidance(self, guidance: Guidance) -> None:
        """A real arm takes none that is old, as from a replayed bag. In a simulator any clock will do."""
        assert self._stage.guide
        if self.get_clock().ros_time_is_active or abs(guidance.stamp - self._stage.task.stamp) < OLDEST:
            self._stage.guide.add(guidance)

    def _on_timer(self) -> None:
        stage = self._stage
        if self._arms_itself:
            attempt(self._arm)
        if self._stop_input and not stage.halted and (cause := self._stop_input.cause()):
            stage.halt(cause)
        ticks = self._metronome.due(self.get_clock().now().nanoseconds / 1e9)
        for tick in ticks if len(ticks) <= CATCH_UP else ticks[-1:]:
            command = stage.step(now := tick * CONTROL_PERIOD)
            if self._hardware:
                self._commands.publish(from_command(now, command, stage.fault))
            elif command:
                self._commands.publish(
                    self._codec.write(now, command.positions, command.velocities, command.opening)
                )
        task = stage.task
        if self._told.stamp and abs(jump := task.stamp - self._told.stamp) > CLOCK_JUMP:
            self._jump, self._jump_shown_until = jump, time.monotonic() + JUMP_SHOWN
            self.diagnostics.publish()
        unchanged = replace(self._told, stamp=task.stamp, swing=task.swing) == task
        if not unchanged or abs(task.stamp - self._told.stamp) > ACTION_PERIOD:
            self._told = task
            self._tasks.publish(convert.from_task(task))
        if stage.fault != self._fault:
            self._fault = stage.fault
            self.diagnostics.publish()
            if stage.fault in ("", DISARMED):
                self.get_logger().info(stage.fault or "armed, and all inputs are live")
        self._server.update(task, stage.take_outcomes())


def main() -> None:
    run(ControlNode)


if __name__ == "__main__":
    main()

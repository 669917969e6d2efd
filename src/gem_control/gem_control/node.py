"""The control node: tracks, actions and joint states to `joint_command`, at the control rate."""

from dataclasses import replace

from sensor_msgs.msg import JointState

from gem_control.action_server import ManipulateServer
from gem_control.stage import Control, warm_up
from gem_core.values import ACTION_PERIOD, CONTROL_PERIOD, Phase
from gem_ros import convert, topics
from gem_ros.base import CellNode, run
from gem_ros.joints import JointCodec


class ControlNode(CellNode):
    """Started by itself, it holds still until it gets a Manipulate goal."""

    def __init__(self) -> None:
        super().__init__("control")
        warm_up(self.cell)
        self._stage = stage = Control(self.cell)
        if (skill := self.setting("skill", "none")) != "none":
            stage.start(skill)
        self._codec = JointCodec(self.cell)
        self._told = stage.task
        self._fault = ""
        self._commands, self._tasks = topics.JOINT_COMMAND.publisher(self), topics.TASK.publisher(self)
        self._server = ManipulateServer(self, stage)
        topics.JOINT_STATES.subscribe(self, self._on_joints)
        topics.TRACKS.subscribe(self, lambda message: stage.add_tracks(convert.to_tracks(message)))
        topics.ACTIONS.subscribe(self, lambda message: stage.add_chunk(convert.to_chunk(message)))
        self.create_timer(CONTROL_PERIOD, self._on_tick)

    def _on_joints(self, message: JointState) -> None:
        if joints := self._codec.read(message):
            self._stage.add_joints(joints)

    def _on_tick(self) -> None:
        stage = self._stage
        if command := stage.step(self.get_clock().now().nanoseconds / 1e9):
            self._commands.publish(
                self._codec.write(command.stamp, command.positions, command.velocities, command.opening)
            )
        task = stage.task
        if (
            replace(self._told, stamp=task.stamp) != task
            or abs(task.stamp - self._told.stamp) > 2 * ACTION_PERIOD
        ):
            self._told = task
            self._tasks.publish(convert.from_task(task))
        if stage.fault != self._fault:
            self._fault = stage.fault
            if not stage.fault:
                self.get_logger().info("all inputs are live")
            elif task.phase == Phase.RETREAT:
                self.get_logger().error(f"{stage.fault}: lifting clear and stopping")
            else:
                self.get_logger().info(f"standing still: {stage.fault}")
        self._server.update(task, stage.take_outcomes())


def main() -> None:
    run(ControlNode)


if __name__ == "__main__":
    main()

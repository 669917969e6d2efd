"""The simulator bridge: MuJoCo behind the topics that camera and arm drivers use."""

import time
from collections import deque
from pathlib import Path

from gem_msgs import msg
from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from gem_core.orientation import Orientation
from gem_core.values import CONTROL_PERIOD, Frame
from gem_ros import convert, images, topics
from gem_ros.base import CellNode, run
from gem_ros.joints import JointCodec
from gem_ros.stamps import seconds, to_time
from gem_sim import report
from gem_sim.cameras import Cameras
from gem_sim.feed import Episodes, Stream
from gem_sim.scenario import load_scenario
from gem_sim_bridge.pacer import Pacer
from gem_sim_bridge.recorder import Recorder


class BridgeNode(CellNode):
    """Publishes images, camera info, joint states, the clock and Rotate's goal, and nothing else."""

    def __init__(self) -> None:
        super().__init__("sim_bridge")
        self._scenario = load_scenario(
            self.setting("scenario"), belt_speed=self.setting("belt_speed") or None
        )
        kind = Episodes if self.setting("feed") == "episodes" else Stream
        skill = self.setting("skill").replace("none", "pick")
        self._feed = kind(self.cell, self._scenario, skill, self.setting("seed"), self.setting("count"))
        self._cameras = Cameras(self._feed.world)
        self._cameras.capture()  # Compiles the renderer.
        self._pacer = Pacer(self.setting("real_time_factor"))
        self._results, self._video = self.setting("results"), self.setting("video")
        self._recorder = Recorder(self, Path(self._video)) if self._video else None
        self._codec = JointCodec(self.cell)
        self._in_transit: deque[list[Frame]] = deque()
        self._previous = self._feed.world.joints()
        self._started = False

        self._ticks = self.create_publisher(Clock, "/clock", 1)
        self._joints = topics.JOINT_STATES.publisher(self)
        self._goals = topics.GOAL.publisher(self)
        self._goal: Orientation | None = None
        self._images = {
            name: [topic.publisher(self) for topic in images.camera_topics(camera)]
            for name, camera in self.cell.cameras.items()
        }
        topics.JOINT_COMMAND.subscribe(self, self._on_command)
        topics.TRACKS.subscribe(self, self._on_tracks)  # For pacing and the video.
        self.get_logger().info("waiting for the stack before the first object")

    def _on_command(self, message: JointState) -> None:
        if command := self._codec.read(message):
            self._feed.world.command(command.positions, command.opening)
            self._pacer.control.answer(command.stamp)

    def _on_tracks(self, message: msg.Tracks) -> None:
        self._pacer.sensing.answer(seconds(message.header))
        if self._recorder:
            self._recorder.add(convert.to_tracks(message), self._feed.verdicts)

    def work(self, executor: SingleThreadedExecutor) -> None:
        """Step the world when the pacer allows, and listen in between."""
        now, pacer = self._feed.world.time, self._pacer
        if wait := pacer.wait(now, time.monotonic()):
            executor.spin_once(timeout_sec=wait)
            return
        if not pacer.live:
            executor.spin_once(timeout_sec=0)
        self._step()
        if factor := pacer.slowdown(now, time.monotonic()):
            self.get_logger().warning(
                f"this machine cannot keep up, so simulated time runs at {factor:.2f} of real time",
                throttle_duration_sec=60,
            )

    def _step(self) -> None:
        feed = self._feed
        feed.world.step()
        if self._pacer.live and not self._started:
            self._started = True
            self.get_logger().info(f"the belt runs at {self._scenario.belt_speed:g} m/s")
        for verdict in feed.update() if self._started else ():
            self.get_logger().info(str(verdict))
        self.finished = feed.done
        if (goal := feed.goal) and goal is not self._goal:
            self._goal = goal
            self._goals.publish(convert.from_orientation(goal))

        world, joints = feed.world, feed.world.joints()
        velocities, self._previous = (joints.positions - self._previous.positions) / CONTROL_PERIOD, joints
        self._joints.publish(self._codec.write(world.time, joints.positions, velocities, joints.opening))
        self._ticks.publish(Clock(clock=to_time(world.time)))
        self._pacer.control.ask(world.time, world.time)
        self._send_frames()

    def _send_frames(self) -> None:
        """Frames go out the benchmark's whole delay after their exposure. The stack's own time adds to it."""
        world = self._feed.world
        if world.frame_due:
            if self._cameras.world is not world:
                self._cameras = Cameras(world)
            self._in_transit.append(self._cameras.capture())
            if self._recorder and self._started:
                self._recorder.overlay.expose(world, self._in_transit[-1])
        if (
            self._in_transit
            and world.time - self._in_transit[0][0].stamp > self._scenario.sensing_delay - 1e-9
        ):
            for frame in self._in_transit.popleft():
                for publisher, message in zip(
                    self._images[frame.camera], images.from_frame(frame), strict=True
                ):
                    publisher.publish(message)
                self._pacer.sensing.ask(frame.stamp, world.time)

    def destroy_node(self) -> None:
        """Sum up and close the files, however the run ended."""
        feed = self._feed
        if feed.verdicts:
            self.get_logger().info(feed.summary())
        if self._results:
            report.write_json(
                Path(self._results), feed.verdicts, {"in_bin": feed.binned, **dict(self._scenario)}
            )
        if self._recorder:
            self._recorder.video.close()
            self.get_logger().info(f"video: {self._video}")
        super().destroy_node()


def main() -> None:
    run(BridgeNode)


if __name__ == "__main__":
    main()

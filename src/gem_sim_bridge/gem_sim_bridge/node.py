"""The simulator bridge: MuJoCo behind the topics that camera and arm drivers use."""

import time
from collections import deque
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gem_msgs import msg
from rclpy.executors import Executor
from rosgraph_msgs.msg import Clock

from gem_core.health import Finding, Level
from gem_core.orientation import Orientation
from gem_core.values import Frame
from gem_ros import convert, images, topics
from gem_ros.base import CellNode, Latest, run
from gem_ros.stamps import seconds, to_time
from gem_sim import report
from gem_sim.cameras import Cameras
from gem_sim.canteen import feed_for
from gem_sim.feed import Episodes, Stream
from gem_sim.scenario import load_scenario
from gem_sim_bridge.direct import DirectArm
from gem_sim_bridge.filming import Filming
from gem_sim_bridge.mishaps import Mishaps
from gem_sim_bridge.mock_hardware import MockHardware
from gem_sim_bridge.pacer import Pacer, Peer
from gem_sim_bridge.scripted_handle import ScriptedHandle

EPOCH = 100_000.0  # Where the mock hardware's clock begins, so that it can go back.


def _as_isaac(frame: Frame) -> Frame:
    """Depth in metres with infinity for no return, and a principal point counted from the image's corner."""
    depth = np.where(frame.depth > 0, frame.depth * frame.depth_scale, np.inf).astype(np.float32)
    lens = replace(frame.intrinsics, cx=frame.intrinsics.width / 2, cy=frame.intrinsics.height / 2)
    return replace(frame, depth=depth, depth_scale=1.0, intrinsics=lens)


class BridgeNode(CellNode):
    """Publishes images, camera info, joint states, the clock and Rotate's goal, and nothing else.

    With `device:=script` it is also the operator.
    """

    def __init__(self) -> None:
        super().__init__("sim_bridge")
        self._scenario = load_scenario(
            self.setting("scenario"), belt_speed=self.setting("belt_speed") or None
        )
        skill = self.setting("skill").replace("none", "pick")
        kind = feed_for(skill, Episodes if self.setting("feed") == "episodes" else Stream)
        self._feed = kind(self.cell, self._scenario, skill, self.setting("seed"), self.setting("count"))
        self._cameras = Cameras(self._feed.world)
        self._cameras.capture()  # Compiles the renderer.
        self._pacer = Pacer(self.setting("real_time_factor"))
        self._results, self._video = self.setting("results"), self.setting("video")
        self._filming = Filming(self, Path(self._video)) if self._video else None
        self._in_transit: deque[list[Frame]] = deque()
        self._started: tuple[float, float] | None = None  # On the real clock and the simulated one.
        self._mishaps = Mishaps(self, 0.0 if self.drivers == "none" else EPOCH)
        self._task = Latest(self, topics.TASK, convert.to_task)
        self._handle = ScriptedHandle(self, self._feed) if self.setting("device") == "script" else None
        self._arm: DirectArm | MockHardware
        if self.drivers == "none":
            self._arm = DirectArm(self, self.cell, self._feed.world.joints(), self._pacer.control.answer)
        else:
            self._arm = MockHardware(self, self.cell, self._feed.world.joints(), lambda: self._now)
            topics.COMMAND.subscribe(self, partial(self._answer, self._pacer.control))
            topics.GUARDED_STATES.subscribe(self, partial(self._answer, self._pacer.guard))

        self._ticks = self.create_publisher(Clock, "/clock", 1)
        self._goals = topics.GOAL.publisher(self)
        self._goal: Orientation | None = None
        self._images = {
            name: [topic.publisher(self) for topic in images.camera_topics(camera)]
            for name, camera in self.cell.cameras.items()
        }
        topics.TRACKS.subscribe(self, self._on_tracks)  # For pacing and the video.
        self.get_logger().info("waiting for the stack to be armed, before the first object")

    @property
    def _now(self) -> float:
        return self._feed.world.time + self._mishaps.offset

    def findings(self) -> list[Finding]:
        return [Finding(fault, Level.ERROR, f"{count} times") for fault, count in self._arm.faults.items()]

    def _answer(self, peer: Peer, message: Any) -> None:
        peer.answer(seconds(message.header) - self._mishaps.offset)

    def _on_tracks(self, message: msg.Tracks) -> None:
        self._answer(self._pacer.sensing, message)
        if self._filming:
            self._filming.add(convert.to_tracks(message), self._feed.verdicts)

    def work(self, executor: Executor) -> None:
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
        setpoint = self._arm.setpoint(feed.world.joints())
        if self._mishaps.present != "stuck arm":
            feed.world.command(*setpoint)
        feed.world.step()
        task, manned = self._task.value, not self._handle or self._started or self._handle.ready
        if self._pacer.live and task and task.armed and manned and not self._started:
            self._started = time.time(), feed.world.time
            self.get_logger().info(f"the belt runs at {self._scenario.belt_speed:g} m/s")
        for verdict in feed.update() if self._started else ():
            self.get_logger().info(str(verdict))
        self.finished = feed.done
        if self._handle and task:
            self._handle.step(self._now, task)
        if (goal := feed.goal) and goal is not self._goal:
            self._goal = goal
            self._goals.publish(convert.from_orientation(goal))

        world, joints = feed.world, self._mishaps.joints(feed.world.joints())
        if self._arm.publish(joints):
            self._pacer.guard.ask(joints.stamp - self._mishaps.offset, world.time)
        self._ticks.publish(Clock(clock=to_time(self._now)))
        self._pacer.control.ask(world.time, world.time)
        self._send_frames()

    def _send_frames(self) -> None:
        """Frames go out the benchmark's whole delay after their exposure. The stack's own time adds to it."""
        world = self._feed.world
        if world.frame_due:
            if self._cameras.world is not world:
                self._cameras = Cameras(world)
            self._in_transit.append(self._cameras.capture())
            if self._filming and self._started:
                self._filming.overlay.expose(world, self._in_transit[-1], self._now)
        if (
            self._in_transit
            and world.time - self._in_transit[0][0].stamp > self._scenario.sensing_delay - 1e-9
        ):
            frames = self._in_transit.popleft()
            for frame in filter(None, map(self._mishaps.frame, frames)):
                messages = images.from_frame(_as_isaac(frame) if self.drivers == "isaac" else frame)
                for publisher, message in zip(self._images[frame.camera], messages, strict=True):
                    publisher.publish(message)
            if not self._mishaps.present:  # There may be no answer.
                self._pacer.sensing.ask(frames[0].stamp, world.time)

    def destroy_node(self) -> None:
        """Sum up and close the files, however the run ended."""
        feed = self._feed
        if feed.verdicts:
            self.get_logger().info(feed.summary())
        if self._results:
            notes = {"in_bin": feed.binned, "driver_faults": dict(self._arm.faults), **dict(self._scenario)}
            if self._started:
                real, simulated = time.time() - self._started[0], feed.world.time - self._started[1]
                notes["clocks"] = {
                    "began": self._started[0],
                    "real_seconds": real,
                    "simulated_seconds": simulated,
                }
            report.write_json(Path(self._results), feed.verdicts, notes)
        if self._filming:
            self._filming.video.close()
            self.get_logger().info(f"video: {self._video}")
        super().destroy_node()


def main() -> None:
    run(BridgeNode)


if __name__ == "__main__":
    main()

"""A cell on the real clock, with 640x480 cameras at 30 Hz, that times the graph. It waits for no node."""

import json
import math
import time
from bisect import bisect_left
from dataclasses import replace
from pathlib import Path

import numpy as np
from rclpy.executors import Executor
from rclpy.node import Node

from gem_core.errors import GemError
from gem_core.values import CONTROL_PERIOD
from gem_ros import convert, images, topics
from gem_ros.base import CellNode, Latest, run
from gem_ros.stamps import seconds
from gem_sim.cameras import Cameras, lenses_of
from gem_sim.feed import Stream
from gem_sim.scenario import Scenario
from gem_sim_bridge.direct import DirectArm

FRAME_PERIOD = 1 / 30
DELIVERY = 0.001  # A command that is sent any sooner after an input may not have had it.
SCENARIO = Scenario(belt_speed=0.25, spacing=4)


class StopwatchNode(CellNode):
    """Writes to `results` the seconds from each pair of images to a command, and between commands.

    Only images that gave an action chunk count. Times are those at which the middleware sent each message.
    """

    def __init__(self) -> None:
        super().__init__("stopwatch")
        self._results = Path(self.setting("results"))
        self._feed = Stream(self.cell, SCENARIO, "pick", 0, self.setting("count"))
        self._cameras = Cameras(self._feed.world, lenses_of(640, 480))
        self._cameras.capture()  # Compiles the renderer.
        self._arm = DirectArm(self, self.cell, self._feed.world.joints(), lambda _: None)
        self._task = Latest(self, topics.TASK, convert.to_task)
        self._images = [
            [topic.publisher(self) for topic in images.camera_topics(each)]
            for each in self.cell.cameras.values()
        ]
        self._epoch = self._next_frame = 0.0
        self._began = math.inf
        # For each stamp, when its images, its tracks, its actions and its command went out.
        self._sent: list[dict[float, float]] = [{}, {}, {}, {}]
        # No executor serves these, since the nodes' kind does not tell when a message was sent.
        self._ears = Node("stopwatch_ears", use_global_arguments=False)
        heard = topics.TRACKS, topics.ACTIONS, topics.JOINT_COMMAND
        self._heard = [topic.subscribe(self._ears, lambda _: None, least_depth=200) for topic in heard]

    def work(self, executor: Executor) -> None:
        """Step the world when it is due, and listen in between."""
        world, task = self._feed.world, self._task.value
        self._epoch = self._epoch or time.time()
        early = self._epoch + world.time + CONTROL_PERIOD - time.time()
        executor.spin_once(timeout_sec=max(early, 0.0))
        if early > 0:
            return
        world.command(*self._arm.setpoint(world.joints()))
        world.step()
        now = round(self._epoch + world.time, 4)
        if task and task.armed and world.frame_due:
            self._began = min(self._began, now)
            self._feed.update()
        self._arm.publish(replace(world.joints(), stamp=now))
        if now >= self._next_frame and -early < FRAME_PERIOD:
            self._next_frame = (now // FRAME_PERIOD + 1) * FRAME_PERIOD
            messages = [images.from_frame(replace(each, stamp=now)) for each in self._cameras.capture()]
            self._sent[0][now] = time.time()
            for publishers, group in zip(self._images, messages, strict=True):
                for publisher, message in zip(publishers, group, strict=True):
                    publisher.publish(message)
            self._take_heard()
        if self._feed.done:
            self._finish()

    def _take_heard(self) -> None:
        for sent, subscription in zip(self._sent[1:], self._heard, strict=True):
            while taken := subscription.handle.take_message(subscription.msg_type, False):
                sent[round(seconds(taken[0].header), 4)] = taken[1]["source_timestamp"] / 1e9

    def _finish(self) -> None:
        self.finished = True
        self.get_logger().info(self._feed.summary())
        frames, tracks, actions, commands = self._sent
        times = sorted(each for each in commands.values() if each > self._began)
        following = {
            stamp: bisect_left(times, max(tracks[stamp], actions[stamp]) + DELIVERY)
            for stamp in frames.keys() & tracks.keys() & actions.keys()
        }
        delays = [times[index] - frames[stamp] for stamp, index in following.items() if index < len(times)]
        if not delays:
            raise GemError("no image led to an action, so there is nothing to time")
        report = {"image_to_command": delays, "command_interval": np.diff(times).tolist()}
        self._results.write_text(json.dumps(report))


def main() -> None:
    run(StopwatchNode)


if __name__ == "__main__":
    main()

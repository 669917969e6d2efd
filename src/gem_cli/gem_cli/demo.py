"""`gem demo` in one process."""

from contextlib import closing
from pathlib import Path

import torch

from gem_cli.job import Job
from gem_cli.window import Window
from gem_policy import checkpoint
from gem_runtime.stack import Stack
from gem_sim import report
from gem_sim.cameras import Cameras
from gem_sim.feed import Stream
from gem_sim.overlay import Overlay
from gem_sim.video import Video


def run(job: Job, seed: int, count: int, path: Path, view: bool) -> None:
    """Send `count` objects down the belt and print what becomes of each."""
    torch.set_num_threads(1)
    window = Window() if view else None
    feed = Stream(job.cell, job.scenario, seed, count)
    world, overlay = feed.world, Overlay()
    cameras = Cameras(world)
    stack = Stack(job.cell, checkpoint.load(job.checkpoint or checkpoint.SHIPPED), job.scenario.sensing_delay)
    stack.control.start(job.skill)
    with closing(Video(path)) as video:
        while not feed.done and not (window and window.closed):
            frames = cameras.capture() if world.frame_due else []
            if command := stack.step(world.joints(), frames):
                world.command(command.positions, command.opening)
            if frames and (percept := stack.percept):
                overlay.expose(world, frames)
                if picture := overlay.finish(percept.mask, percept.tracks, stack.control.task, feed.verdicts):
                    video.add(picture)
                    if window:
                        window.show(picture)
            world.step()
            for verdict in feed.update():
                print(verdict, flush=True)
    print(f"{report.summary(feed.verdicts)}; {feed.binned} in the bin\nvideo: {path}")

"""`gem demo` in one process."""

from contextlib import closing
from pathlib import Path

import torch

from gem_cli.job import Job
from gem_cli.window import Window
from gem_learning.evaluate import work
from gem_learning.pilots import NetworkPilot
from gem_learning.replay import picture
from gem_policy import checkpoint
from gem_sim.canteen import feed_for
from gem_sim.feed import Stream
from gem_sim.judge import Verdict
from gem_sim.overlay import Overlay
from gem_sim.video import Video


def _tell(verdicts: list[Verdict], told: int) -> int:
    for verdict in verdicts[told:]:
        print(verdict, flush=True)
    return len(verdicts)


def run(job: Job, seed: int, count: int, path: Path, view: bool) -> None:
    """Send `count` objects down the belt and print what becomes of each."""
    torch.set_num_threads(1)
    window = Window() if view else None
    feed, overlay = feed_for(job.skill, Stream)(job.cell, job.scenario, job.skill, seed, count), Overlay()
    pilot = NetworkPilot(feed.world, checkpoint.load(job.checkpoint or checkpoint.shipped(job.skill)))
    told = 0
    with closing(Video(path)) as video:
        for _ in work(feed, pilot, job.skill):
            told = _tell(feed.verdicts, told)
            if shot := picture(overlay, pilot, feed.verdicts):
                video.add(shot)
                if window:
                    window.show(shot)
            if window and window.closed:
                break
    _tell(feed.verdicts, told)
    print(f"{feed.summary()}\nthe controller's count: {pilot.control.tally}\nvideo: {path}")

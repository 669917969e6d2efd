"""Bags to a dataset: one shard and one picture for each take."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from gem_core.cell import Cell
from gem_core.errors import DatasetError
from gem_core.values import check_skill
from gem_learning.dataset import write_shard
from gem_learning.hindsight import Hindsight
from gem_learning.takes import takes
from gem_policy.network import Network
from gem_teleop import preview
from gem_teleop.playback import Playback


def _bags_in(path: Path) -> list[Path]:
    return sorted(each.parent for each in path.glob("*/metadata.yaml")) or [path]


def import_bags(
    paths: Sequence[Path], folder: Path, cell: Cell, network: Network, skill: str | None, namespace: str
) -> Iterator[str]:
    """Yields a line of report for each take. Importing a take again replaces it."""
    check_skill(skill or "pick")
    hindsight, kept, refused = Hindsight(cell, network), 0, 0
    for bag in (bag for path in paths for bag in _bags_in(path)):
        number = 0
        for number, take in enumerate(
            takes(Playback(bag, cell, namespace), cell, network.config.preprocessing), 1
        ):
            try:
                lessons = hindsight.lessons(take, skill or take[-1].task.skill)
            except DatasetError as error:
                refused += 1
                yield f"{bag}, take {number}: left out: {error}"
                continue
            kept += 1
            samples = [
                sample for lesson in lessons for run in lesson.runs + lesson.variants for sample in run
            ]
            name = f"{bag.resolve().stem}-{number}-{zlib.crc32(take[0].cloud.points.tobytes()):08x}"
            write_shard(folder / f"{name}.safetensors", samples, "teleoperated, with model-labelled masks")
            preview.draw(lessons, folder / f"{name}.png")
            halves = (
                f"{each.skill}, {each.seconds:.1f} s ({each.idle:.1f} s idle) at {each.belt_speed:.2f} m/s"
                for each in lessons
            )
            yield f"{bag}, take {number}: {'; then '.join(halves)}"
        if not number:
            yield f"{bag}: nothing was grasped"
    if not kept:
        raise DatasetError("no take can be used")
    yield f"{kept} demonstrations in {folder}, and {refused} left out. Masks are model-labelled."

"""A take's labels as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from gem_learning.hindsight import Lesson
from gem_policy.state import ANCHOR, TOOL

COLUMNS, SPAN = 5, 0.16


def draw(lessons: Sequence[Lesson], path: Path) -> None:
    """For each half, a row from above and one from the side."""
    figure = Figure((2.6 * COLUMNS, 5.2 * len(lessons) + 0.6))
    figure.suptitle(
        f"Squares of {2 * SPAN} m. Green: the model-labelled mask. Cross: the anchor. Ring: the tool. "
        "Red: its next second."
    )
    # Ticks, and a layout that fits them, would take a third of an import's time.
    edges = {"left": 0.01, "right": 0.99, "bottom": 0.01, "top": 1 - 0.13 / len(lessons), "wspace": 0.05}
    grid = figure.subplots(
        2 * len(lessons), COLUMNS, subplot_kw={"xticks": [], "yticks": []}, gridspec_kw=edges
    ).reshape(len(lessons), 2, COLUMNS)
    for lesson, rows in zip(lessons, grid, strict=True):
        run = lesson.runs[0]
        for index, views in zip(np.linspace(0, len(run) - 1, COLUMNS).astype(int), rows.T, strict=True):
            sample = run[index]
            anchor, tool = sample.facts[ANCHOR], sample.facts[TOOL]
            views[0].set_title(f"{sample.skill}: {sample.status.name.lower()}")
            for axes, up, middle in zip(views, (1, 2), (anchor[1], SPAN - 0.02), strict=True):
                axes.scatter(
                    *sample.points[:, [0, up]].T, s=3, c=np.where(sample.is_object, "green", "silver")
                )
                axes.plot(*sample.actions[:, [0, up]].T, "r.-")
                axes.plot(*anchor[[0, up]], "kx", *tool[[0, up]], "ko", fillstyle="none")
                axes.axis((anchor[0] - SPAN, anchor[0] + SPAN, middle - SPAN, middle + SPAN))
    figure.savefig(path, dpi=80)
    figure.clear()  # Its parts refer to each other, and would hold the take until a full collection.

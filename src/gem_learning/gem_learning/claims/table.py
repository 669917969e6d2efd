"""An experiment's result, and its three files."""

import io
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import binomtest

from gem_core.tensor_file import write_atomically
from gem_sim.report import wilson

LEVEL = 0.05
ELSEWHERE = (
    "The paper's figures are in square brackets. They come from other simulators, objects and budgets."
)


@dataclass(frozen=True)
class Score:
    """A share of `count`, with its 95% interval where it has one, and the paper's figure."""

    value: float
    count: int
    interval: tuple[float, float] | None = None
    paper: float | None = None

    @classmethod
    def of(cls, outcomes: Sequence[bool], paper: float | None) -> "Score":
        """A success rate."""
        return cls(sum(outcomes) / len(outcomes), len(outcomes), wilson(sum(outcomes), len(outcomes)), paper)

    def __str__(self) -> str:
        interval = " ({:.2f}-{:.2f})".format(*self.interval) if self.interval else ""
        return f"{self.value:.2f}{interval}" + ("" if self.paper is None else f" [{self.paper:.2f}]")


def compare(outcomes: Sequence[bool], reference: Sequence[bool]) -> str:
    """In words, by McNemar's exact test on the seeds where the two differ."""
    differing = [ours for ours, theirs in zip(outcomes, reference, strict=True) if ours != theirs]
    chance = binomtest(sum(differing), len(differing)).pvalue if differing else 1.0
    word = (
        "too close to tell"
        if chance > LEVEL
        else "better"
        if 2 * sum(differing) > len(differing)
        else "worse"
    )
    return f"{word} (p {'< 0.001' if chance < 0.001 else f'= {chance:.3f}'})"


@dataclass(frozen=True)
class Row:
    """`verdict` is against the table's first row."""

    label: str
    scores: Sequence[Score]
    verdict: str = ""


@dataclass(frozen=True)
class Table:
    """Each row has a score for each column."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Row]

    def __str__(self) -> str:
        judged = any(row.verdict for row in self.rows)
        heads = ["", *self.columns, *["Against the first row"] * judged]
        lines = [[row.label, *map(str, row.scores), *[row.verdict] * judged] for row in self.rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in [heads, ["---"] * len(heads), *lines])

    def plot(self) -> Figure:
        """Bars with their intervals, and the paper's figures as diamonds."""
        figure = Figure((2 + 2.6 * len(self.columns), 1.6 + 0.35 * len(self.rows)), layout="constrained")
        panels = figure.subplots(1, len(self.columns), sharey=True, squeeze=False)[0]
        labels = [row.label for row in self.rows]
        for index, (axes, column) in enumerate(zip(panels, self.columns, strict=True)):
            scores = [row.scores[index] for row in self.rows]
            values = np.array([score.value for score in scores])
            ends = np.array([score.interval or (score.value, score.value) for score in scores])
            axes.barh(labels, values, xerr=abs(ends.T - values), color="#7fa8d9", label="Here")
            papers = [np.nan if score.paper is None else score.paper for score in scores]
            axes.plot(
                papers, labels, "D", color="#c8501e", clip_on=False, label="The paper, in its own setting"
            )
            axes.set(title=column, xlim=(0, 1))
        panels[0].invert_yaxis()
        figure.suptitle(self.title)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
        return figure

    def write(self, stem: Path, method: dict[str, object]) -> None:
        """Write JSON, Markdown and PNG. `method` goes into the first."""
        picture = io.BytesIO()
        self.plot().savefig(picture, format="png")
        files = {
            ".png": picture.getvalue(),
            ".md": f"# {self.title}\n\n{self}\n\n{ELSEWHERE}\n".encode(),
            ".json": (json.dumps(method | asdict(self), indent=1) + "\n").encode(),
        }
        for suffix, content in files.items():
            write_atomically(stem.with_suffix(suffix), content)

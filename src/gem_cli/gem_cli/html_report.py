"""An evaluation as a web page, with plots and a video of each failure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from gem_cli.progress import bar
from gem_learning import replay
from gem_learning.evaluate import Trial
from gem_learning.parallel import run_all
from gem_sim.judge import Verdict
from gem_sim.report import summary

CHASE_SPEEDS = (0.2, 0.6)  # Those of the paper's figure 13.
STYLE = "body{font:16px sans-serif;max-width:60em;margin:auto}img,video{max-width:100%}th{text-align:left}"


def write(
    folder: Path,
    trial: Trial,
    verdicts: Sequence[Verdict],
    settings: Mapping[str, object],
    workers: int | None,
) -> Path:
    """Write `index.html` and what it shows into `folder`."""
    failures = [verdict for verdict in verdicts if not verdict.success]
    with bar("film", len(failures)) as advance:
        for _ in run_all(
            partial(replay.film, trial, folder), [verdict.seed for verdict in failures], workers
        ):
            advance(1, "")
    _outcomes(verdicts).savefig(folder / "outcomes.svg")
    _objects(verdicts).savefig(folder / "objects.svg")
    _chases(trial, verdicts[0].seed).savefig(folder / "tracking.svg")
    parts = [
        f"<!doctype html><meta charset=utf-8><title>GEM evaluation</title><style>{STYLE}</style>",
        f"<h1>GEM evaluation</h1><p>{escape(summary(verdicts))}</p><table>",
        *(f"<tr><th>{escape(key)}<td>{escape(str(value))}" for key, value in settings.items()),
        "</table><img src=outcomes.svg alt='Failures by cause, and time to success'>",
        "<h2>By object</h2><img src=objects.svg alt='Episodes by object'>",
        "<h2>Tracking, as in the paper's figure 13</h2>",
        "<img src=tracking.svg alt='Object and tool along the belt'>",
        f"<h2>Failures: {len(failures)}</h2>",
        *(
            f"<h3>{escape(str(verdict))}</h3><video controls src={replay.video_name(verdict.seed)}></video>"
            for verdict in failures
        ),
    ]
    page = folder / "index.html"
    page.write_text("\n".join(parts) + "\n", encoding="utf-8")
    return page


def _outcomes(verdicts: Sequence[Verdict]) -> Figure:
    figure = Figure((9, 3), layout="constrained")
    causes, times = figure.subplots(1, 2)
    counts = Counter(verdict.failure for verdict in verdicts if verdict.failure).most_common()
    causes.bar([name for name, _ in counts], [count for _, count in counts], 0.5, color="tab:red")
    causes.set(title="Failures by cause", ylabel="episodes")
    times.hist([verdict.seconds for verdict in verdicts if verdict.success], 20)
    times.set(title="From within reach to success", xlabel="seconds")
    return figure


def _objects(verdicts: Sequence[Verdict]) -> Figure:
    counts = Counter((verdict.object, verdict.success) for verdict in verdicts)
    names = sorted({verdict.object for verdict in verdicts})
    figure = Figure((9, 3.5), layout="constrained")
    axes, picked = figure.subplots(), [counts[name, True] for name in names]
    axes.bar(range(len(names)), picked, label="succeeded")
    axes.bar(
        range(len(names)),
        [counts[name, False] for name in names],
        bottom=picked,
        color="tab:red",
        label="failed",
    )
    axes.set_xticks(range(len(names)), names, rotation=90, parse_math=False)
    axes.set(ylabel="episodes")
    axes.legend()
    return figure


def _chases(trial: Trial, seed: int) -> Figure:
    figure = Figure((9, 3), layout="constrained")
    for axes, speed in zip(figure.subplots(1, len(CHASE_SPEEDS), sharey=True), CHASE_SPEEDS, strict=True):
        scenario = trial.scenario.model_copy(update={"belt_speed": speed, "motion": "linear"})
        time, target, tool = replay.chase(replace(trial, scenario=scenario), seed).T
        axes.plot(time, target, "--", label="object")
        axes.plot(time, tool, label="tool")
        axes.set(title=f"{speed} m/s", xlabel="seconds", ylabel="metres along the belt")
        axes.legend()
    return figure

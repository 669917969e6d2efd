"""`gem eval`."""

import tempfile
from pathlib import Path

from gem_cli.job import Job
from gem_cli.journal import Journal
from gem_cli.progress import bar
from gem_core.errors import GemError
from gem_learning import plugins
from gem_learning.evaluate import Trial, evaluate
from gem_sim import report
from gem_sim.judge import Verdict


def run(
    job: Job,
    seeds: range,
    tracking: bool,
    plugin: str | None,
    ros: bool,
    workers: int | None,
    json: Path | None,
    folder: Path | None,
) -> None:
    """Evaluate, print the failures and the rate, and write the JSON file and the report if they are named."""
    for place in filter(None, (json and json.parent, folder)):
        place.mkdir(parents=True, exist_ok=True)  # Fails before the work, not after it.
    trial = Trial(job.skill, job.cell, job.scenario, job.checkpoint, tracking, plugin)
    if plugin:
        plugins.load(plugin, job.cell)
    settings = trial.settings(job.cell_name) | {"ros": ros}
    further = {"first_seed": seeds.start, "spacing": job.scenario.spacing}
    journal = Journal(json, settings | further) if json else None
    verdicts = _through_graph(job, seeds) if ros else in_process(trial, seeds, workers, journal)
    for verdict in verdicts:
        if not verdict.success or verdict.wrong:
            print(verdict)
    print(report.summary(verdicts))
    if json and journal:
        report.write_json(json, verdicts, settings)
        journal.path.unlink(missing_ok=True)
    if folder:
        from gem_cli import html_report

        print(f"report: {html_report.write(folder, trial, verdicts, settings, workers)}")


def in_process(
    trial: Trial, seeds: range, workers: int | None, journal: Journal | None = None
) -> list[Verdict]:
    """The verdicts, with a progress bar."""
    verdicts = []
    with bar("eval", len(seeds)) as advance:
        for verdict in evaluate(trial, seeds, workers, journal.known if journal else ()):
            verdicts.append(verdict)
            if journal:
                journal.keep(verdicts)
            advance(1, f"{sum(each.success for each in verdicts)} succeeded")
    return verdicts


def _through_graph(job: Job, seeds: range) -> list[Verdict]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        job.run_graph(
            feed="episodes", seed=seeds.start, count=len(seeds), real_time_factor=0, results=results
        )
        verdicts = report.read_json(results)
    if len(verdicts) < len(seeds):
        raise GemError(f"the graph stopped after {len(verdicts)} of {len(seeds)} episodes")
    return verdicts

"""What the simulated commands have in common, checked before anything slow starts."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from gem_cli import up
from gem_core.cell import Cell, load_cell
from gem_core.graph import sim_graph
from gem_core.values import check_skill
from gem_learning import models
from gem_policy import checkpoint as checkpoints
from gem_sim.canteen import draw_tray
from gem_sim.scenario import Scenario, draw_episode, load_scenario


@dataclass(frozen=True)
class Job:
    """A skill in a simulated cell. With no checkpoint, the expert does it."""

    skill: str
    cell_name: str
    cell: Cell
    scenario: Scenario
    checkpoint: Path | None

    @classmethod
    def checked(
        cls,
        skill: str,
        cell: str,
        checkpoint: Path | None,
        expert: bool = False,
        scenario: Path | None = None,
        **changes: object,
    ) -> "Job":
        """The job, or an error that names the first thing wrong with it."""
        check_skill(skill)
        weights = None if expert else checkpoint or checkpoints.shipped(skill)
        job = cls(skill, cell, load_cell(cell), load_scenario(scenario, **changes), weights)
        if weights:
            models.load(weights).config.skill_index(skill)
        # This reads any meshes, and finds what does not go together.
        if skill == "canteen":
            draw_tray(0, job.scenario, job.cell.belt.width)
        else:
            draw_episode(0, job.cell, job.scenario, skill)
        return job

    def run_graph(self, **arguments: object) -> None:
        """Do the job through the ROS graph, with these further launch arguments."""
        with tempfile.TemporaryDirectory() as folder:
            scenario = Path(folder, "scenario.yaml")
            scenario.write_text(yaml.safe_dump(dict(self.scenario)))
            arguments |= {
                "skill": self.skill,
                "cell": self.cell_name,
                "checkpoint": self.checkpoint,
                "scenario": scenario,
            }
            up.run(sim_graph({name: str(value) for name, value in arguments.items()}))

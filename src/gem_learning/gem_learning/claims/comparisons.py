"""The paper's tables of success rates. Each compares some set-ups on the same seeds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gem_core.cell import load_cell
from gem_learning.claims.lab import SKILLS, Lab
from gem_learning.claims.table import Row, Score, Table, compare
from gem_learning.evaluate import Trial
from gem_learning.recipes import make_recipe
from gem_policy.checkpoint import SHIPPED
from gem_sim.scenario import load_scenario

VARIANTS: dict[str, dict[str, Any]] = {  # The arguments of `make_recipe`.
    "gem": {"preset": "small"},
    **{f"noise-{noise}": {"preset": "small", "noise": noise} for noise in ("none", "constant")},
    **{head: {"preset": "small", "switches": [f"head={head}"]} for head in ("direct", "diffusion", "flow")},
    "no-memory": {"preset": "small", "switches": ["memory_tokens=0"]},
    **{name: {"preset": name} for name in ("images", "dp3", "dp", "act", "convmlp")},
}


@dataclass(frozen=True)
class SetUp:
    """A row: a variant or else the shipped network, and where it works. `paper` has a figure a column."""

    label: str
    paper: tuple[float, ...]
    variant: str | None = None
    tracking: bool = True
    cell: str = "panda"
    scenario: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    """Variants get two columns, each of half the budget's episodes of every skill. Others get one a skill."""

    title: str
    set_ups: tuple[SetUp, ...]

    def paper(self, label: str) -> tuple[float, ...]:
        """The paper's figures for a row."""
        return next(each.paper for each in self.set_ups if each.label == label)

    def __call__(self, lab: Lab) -> Table:
        variants = [each.variant for each in self.set_ups if each.variant]
        lab.train({name: make_recipe(data=[lab.data], **VARIANTS[name]) for name in variants})
        columns: dict[str, tuple[tuple[str, ...], dict[str, object]]] = (
            {"Seen": (SKILLS, {}), "Held out": (SKILLS, {"objects": "unseen"})}
            if variants
            else {skill.title(): ((skill,), {}) for skill in SKILLS}
        )
        trials = [
            (_trial(lab, set_up, skill, changes), set_up.cell)
            for set_up in self.set_ups
            for skills, changes in columns.values()
            for skill in skills
        ]
        played = iter(lab.outcomes(trials, lab.budget.episodes // (2 if variants else 1)))
        rows, first = [], list[bool]()
        for set_up in self.set_ups:
            outcomes = [[each for _ in skills for each in next(played)] for skills, _ in columns.values()]
            scores = [Score.of(*pair) for pair in zip(outcomes, set_up.paper, strict=True)]
            pooled = [outcome for column in outcomes for outcome in column]
            rows.append(Row(set_up.label, scores, compare(pooled, first) if first else ""))
            first = first or pooled
        return Table(self.title, list(columns), rows)


def _trial(lab: Lab, set_up: SetUp, skill: str, changes: dict[str, object]) -> Trial:
    cell, scenario = load_cell(set_up.cell), load_scenario(None, **set_up.scenario, **changes)
    network = lab.network(set_up.variant) if set_up.variant else SHIPPED
    return Trial(skill, cell, scenario, network, set_up.tracking)


def _baseline(
    label: str, variant: str, hybrid: tuple[float, float], alone: tuple[float, float]
) -> list[SetUp]:
    return [
        SetUp(f"{label}, hybrid", hybrid, variant),
        SetUp(f"{label}, alone", alone, variant, tracking=False),
    ]


_GEM, _USUAL = (0.93, 0.89), (0.94, 1.00, 0.90, 0.86)
ANNEALING = Comparison(
    "Colour noise in training (table III)",
    (
        SetUp("Annealed", _GEM, "gem"),
        SetUp("None", (0.91, 0.70), "noise-none"),
        SetUp("Constant", (0.86, 0.84), "noise-constant"),
    ),
)
DECOMPOSITION = Comparison(
    "Action decomposition (table VII)",
    (SetUp("With the tracking action", _GEM, "gem"), SetUp("Without", (0.37, 0.31), "gem", tracking=False)),
)
DP3 = Comparison(
    "GEM against DP3 (table I)",
    (SetUp("GEM", _GEM, "gem"), *_baseline("DP3", "dp3", (0.76, 0.59), (0.28, 0.20))),
)
BASELINES = Comparison(
    "GEM against the baselines that see images (table I)",
    (
        SetUp("GEM", _GEM, "gem"),
        *_baseline("ACT", "act", (0.59, 0.22), (0.13, 0.05)),
        *_baseline("Diffusion Policy", "dp", (0.52, 0.18), (0.10, 0.04)),
        *_baseline("ConvMLP", "convmlp", (0.24, 0.08), (0.08, 0.01)),
    ),
)
IMAGES = Comparison(
    "Points against images (table IV)",
    (SetUp("Points", _GEM, "gem"), SetUp("Images", (0.71, 0.35), "images")),
)
MEMORY = Comparison(
    "Memory (table V)", (SetUp("With memory", _GEM, "gem"), SetUp("Without", (0.86, 0.76), "no-memory"))
)
HEADS = Comparison(
    "Action heads (table VI)",
    (
        SetUp("Gaussian mixture", _GEM, "gem"),
        SetUp("Direct", (0.88, 0.80), "direct"),
        SetUp("Diffusion", (0.81, 0.76), "diffusion"),
        SetUp("Flow matching", (0.86, 0.77), "flow"),
    ),
)
SPEEDS = Comparison(
    "Belt speeds (table VIII)",
    (
        SetUp("0.1 m/s", _USUAL),
        SetUp("0.05 m/s", (0.92, 1.00, 0.91, 0.87), scenario={"belt_speed": 0.05}),
        SetUp("0.25 m/s", (0.86, 0.98, 0.85, 0.63), scenario={"belt_speed": 0.25}),
        SetUp("0.5 m/s", (0, 0, 0, 0), scenario={"belt_speed": 0.5}),
    ),
)
BACKGROUNDS = Comparison(
    "Textures and lighting (table IX)",
    (SetUp("Seen", _USUAL), SetUp("Unseen", (0.95, 1.00, 0.88, 0.85), scenario={"appearance": "unseen"})),
)
MOTION = Comparison(
    "Motion of the belt (table X; its random curves were real)",
    (
        SetUp("Linear", _USUAL),
        SetUp("S-curve", (0.95, 1.00, 0.88, 0.81), scenario={"motion": "s-curve"}),
        SetUp("Random curves", (0.97, 1.00, 0.90, 0.75), scenario={"motion": "random"}),
    ),
)
OBJECTS = Comparison(
    "Shapes (table XI)",
    (
        SetUp("Seen", _USUAL),
        SetUp("Held out", (0.89, 0.98, 0.87, 0.85), scenario={"objects": "unseen", "appearance": "seen"}),
    ),
)
ARMS = Comparison(
    "Arms, trained on the Panda (table XII; its Piper and ARX5 were real, and tuned on the Piper)",
    (
        SetUp("Panda", _USUAL),
        SetUp("UR10e", (0.95, 1.00, 0.88, 0.86), cell="ur10e"),
        SetUp("Piper", (0.98, 1.00, 0.93, 0.89), cell="piper"),
        SetUp("ARX5", (0.96, 1.00, 0.94, 0.85), cell="arx5"),
    ),
)

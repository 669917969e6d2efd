import json

import numpy as np
import pytest
from test_command_line import gem_here

from gem_core.values import Status
from gem_learning.claims import comparisons, mask_precision, recital
from gem_learning.claims.ambiguity import TwoBlocks
from gem_learning.claims.catalogue import EXPERIMENTS
from gem_learning.claims.table import compare
from gem_learning.recipes import make_recipe


def gem(*arguments):
    return gem_here("reproduce", *arguments, cwd=".")


def test_an_experiment_runs_whole_and_is_not_done_twice(tmp_path):
    budget = ["--folder", tmp_path, "--minutes=0.003", "--demonstrations=4", "--episodes=2", "--workers=1"]
    first = gem("ambiguity", *budget)
    assert first.returncode == 0, first.stderr
    result = json.loads((tmp_path / "ambiguity.json").read_text())
    assert [(row["scores"][0]["count"], row["scores"][0]["paper"]) for row in result["rows"]] == [
        (2, 0.87),
        (2, 0),
    ]
    assert result["networks"]["two-blocks-gmm"]["steps"] >= 1
    assert (tmp_path / "ambiguity.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "ambiguity.json").unlink()
    again = gem("ambiguity", *budget)
    assert "training" in first.stdout and "training" not in again.stdout
    assert json.loads((tmp_path / "ambiguity.json").read_text()) == result
    assert "another budget" in gem("ambiguity", *budget, "--minutes=1").stderr


def test_the_help_names_every_experiment():
    text = "".join(gem("--help").stdout.split())
    assert [name for name in EXPERIMENTS if name not in text] == []


def test_a_comparison_gives_each_row_its_own_trials(tmp_path):
    class Lab:
        data, budget, trials = tmp_path, type("Budget", (), {"episodes": 20}), []
        network = staticmethod(lambda name: tmp_path / name)

        def train(self, recipes):
            self.recipes = recipes

        def outcomes(self, trials, episodes):
            for trial, _ in trials:
                self.trials.append(
                    (trial.checkpoint.name, trial.tracking_action, trial.scenario.objects, trial.skill)
                )
            return [[trial.tracking_action] * episodes for trial, _ in trials]

    table = comparisons.DP3(lab := Lab())
    assert lab.recipes == {
        "gem": make_recipe("small", data=[tmp_path]),
        "dp3": make_recipe("dp3", data=[tmp_path]),
    }
    assert len(set(lab.trials)) == len(lab.trials) == 3 * 2 * 4
    assert (
        str(table).splitlines()[-1]
        == "| DP3, alone | 0.00 (0.00-0.09) [0.28] | 0.00 (0.00-0.09) [0.20] | worse (p < 0.001) |"
    )


def test_pairs_are_compared_by_the_seeds_on_which_they_differ():
    same = [True, False] * 40
    assert compare([*same, *[True] * 6], [*same, *[False] * 6]) == "better (p = 0.031)"  # 2 / 2^6
    assert compare([*same, *[False] * 5], [*same, *[True] * 5]).startswith("too close")  # 2 / 2^5
    assert compare(same, same) == "too close to tell (p = 1.000)"


def test_average_precision_of_a_case_worked_by_hand():
    truth = np.repeat([0, 1, 2, -1], [100, 50, 3, 60])  # The third is too small to count.
    whole, part, false = np.arange(100), np.arange(100, 136), np.arange(153, 213)
    assert mask_precision.average_precision([mask_precision.match([whole, np.arange(100, 150)], truth)]) == 1
    # Ranked right, false, and 0.72: half of the recalls at precision 1, and at five overlaps the rest at 2/3.
    found = mask_precision.match([whole, part, false], truth)
    assert mask_precision.average_precision([found]) == pytest.approx((51 + 50 * 2 / 3 / 2) / 101)


def test_the_shipped_mask_finds_the_true_instances():
    scenes = mask_precision._scenes("seen", 0)
    early = [scene for scene, late in scenes if not late]
    assert 0 < len(early) < len(scenes)
    assert mask_precision.average_precision(early) > 0.8
    assert mask_precision.average_precision([scene for scene, _ in scenes]) > 0.5


def test_the_memory_learns_more_digits_than_the_last_one_could_tell():
    assert recital.recite((40, 150, 0)) == 40
    assert recital.recite((40, 1, 0)) < 10


def test_the_demonstrations_take_either_block(cell):
    runs = [TwoBlocks(cell, "pick", seed).run() for seed in range(6)]
    assert {run[-1].status for run in runs} == {Status.DONE}
    assert {round(float(run[-1].facts[0]) / 0.06) for run in runs} == {-1, 1}

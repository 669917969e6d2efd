"""Short closed-loop runs. The published figures come from `gem eval`, on other seeds."""

import copy

import pytest
import torch
from test_simulator import block, empty_world

from gem_core.cell import load_cell
from gem_core.values import Phase
from gem_learning.evaluate import Trial, evaluate, run_episode
from gem_learning.pilots import NetworkPilot
from gem_policy import checkpoint
from gem_policy.config import NetworkConfig
from gem_policy.network import Network
from gem_sim.scenario import Scenario


def picked(cell, weights, episodes, speed=0.25, tracking=True):
    trial = Trial("pick", cell, Scenario(belt_speed=speed), weights, tracking)
    return sum(verdict.success for verdict in evaluate(trial, range(episodes), workers=1))


def test_the_expert_picks(cell):
    assert picked(cell, None, 20) >= 19


def test_the_shipped_policy_picks(cell):
    assert picked(cell, checkpoint.SHIPPED, 15) >= 14


def test_untrained_weights_pick_nothing(cell, tmp_path):
    torch.manual_seed(0)
    checkpoint.save(Network(NetworkConfig()), tmp_path / "untrained")
    assert picked(cell, tmp_path / "untrained", 3) == 0


def test_without_the_tracking_action_success_collapses(cell):
    assert picked(cell, checkpoint.SHIPPED, 4, tracking=False) <= 1


def drive(world, pilot, until):
    tasks = []
    while not until(pilot.control.task):
        pilot.drive()
        world.step()
        tasks.append(pilot.control.task)
    return tasks


def test_an_empty_belt_gives_no_grasp(cell, shipped):
    world = empty_world(cell, Scenario())
    pilot = NetworkPilot(world, shipped)
    pilot.control.start("pick")
    tasks = drive(world, pilot, lambda _: world.time > 10)
    assert {task.phase for task in tasks[100:]} == {Phase.WAIT}
    assert not any(task.gripping for task in tasks)


def test_taking_the_object_away_ends_the_attempt(cell, shipped):
    world = empty_world(cell, Scenario())
    body, pilot = world.add(block(-0.6)), NetworkPilot(world, shipped)
    pilot.control.start("pick")
    assert (
        drive(world, pilot, lambda task: task.phase == Phase.INTERACT or world.time > 3)[-1].phase
        == Phase.INTERACT
    )
    world.remove(body)
    end = world.time + 2.5
    tasks = drive(world, pilot, lambda _: world.time > end)
    assert tasks[-1].phase == Phase.WAIT
    assert not any(task.gripping for task in tasks)


def test_moving_the_object_5_cm_moves_the_grasp_with_it(cell, shipped):
    world = empty_world(cell, Scenario())
    body, pilot = world.add(block(-0.6)), NetworkPilot(world, shipped)
    pilot.control.start("pick")
    drive(world, pilot, lambda task: task.phase == Phase.INTERACT or world.time > 3)
    world.data.joint(body.name).qpos[1] += 0.05
    drive(world, pilot, lambda task: task.holding or world.time > 7)
    assert world.pinched(body)
    assert world.pose("tool")[1, 3] == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("arm", ["ur10e", "piper", "arx5"])
def test_the_same_weights_pick_on_another_arm(arm):
    assert picked(load_cell(arm), checkpoint.SHIPPED, 4, 0.1) >= 3


@pytest.mark.parametrize(
    "changes",
    [
        {"belt_speed": 0.5},
        {"belt_speed": -0.2},
        {"motion": "s-curve"},
        {"motion": "stop-start"},
        {"objects": "unseen"},
    ],
    ids=str,
)
def test_it_picks_in_conditions_that_it_was_not_trained_in(cell, changes):
    verdicts = evaluate(Trial("pick", cell, Scenario(**changes), checkpoint.SHIPPED), range(4), workers=1)
    assert sum(verdict.success for verdict in verdicts) >= 3


def test_a_failure_is_laid_at_the_stage_that_caused_it(cell, shipped, tmp_path):
    blind = copy.deepcopy(shipped)
    blind.encoder.mask[-1].bias.data.fill_(-1000)
    checkpoint.save(blind, tmp_path / "blind")
    trials = {
        "mask": Trial("pick", cell, Scenario(belt_speed=0.5), tmp_path / "blind"),
        "reach": Trial("pick", cell, Scenario(belt_speed=1), checkpoint.SHIPPED),
        "grasp": Trial("pick", cell, Scenario(belt_speed=0.4), checkpoint.SHIPPED, tracking_action=False),
    }
    assert {cause: run_episode(trial, 0).failure for cause, trial in trials.items()} == {
        cause: cause for cause in trials
    }

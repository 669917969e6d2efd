"""Short closed-loop runs. The published figures come from `gem eval`, on other seeds."""

import pytest
import torch
from test_simulator import block, empty_world

from gem_core.values import Phase
from gem_learning.evaluate import Trial, evaluate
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


@pytest.mark.parametrize("speed", [0.1, 0.25])
def test_the_shipped_policy_picks(cell, speed):
    assert picked(cell, checkpoint.SHIPPED, 15, speed) >= 14


def test_untrained_weights_pick_nothing(cell, tmp_path):
    torch.manual_seed(0)
    checkpoint.save(Network(NetworkConfig()), tmp_path / "untrained")
    assert picked(cell, tmp_path / "untrained", 5) == 0


def test_without_the_tracking_action_success_collapses(cell):
    assert picked(cell, checkpoint.SHIPPED, 8, tracking=False) <= 1


def drive(world, pilot, until):
    tasks = []
    while not until(pilot.control.task):
        command = pilot.step()
        world.command(command.positions, command.opening)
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

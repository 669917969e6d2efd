from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from test_simulator import block, empty_world

from gem_core.values import CONTROL_PERIOD, Phase
from gem_learning.evaluate import Episode, Trial, evaluate
from gem_learning.pilots import ExpertPilot, NetworkPilot
from gem_policy import checkpoint
from gem_sim.containers import HELD_OUT_SECTIONS, SECTIONS, container_for, peg_and_socket
from gem_sim.feed import Stream
from gem_sim.items import random_item
from gem_sim.judge import InsertJudge, PutJudge
from gem_sim.scenario import Placed, Scenario, draw_episode


@pytest.mark.parametrize("name", [*SECTIONS, *HELD_OUT_SECTIONS])
def test_a_socket_has_2_mm_of_clearance_and_is_20_mm_deep(rng, name):
    for _ in range(10):
        peg, socket = peg_and_socket(rng, {name: (SECTIONS | HELD_OUT_SECTIONS)[name]})
        corners, walls = peg.solids[0][:, :2], np.concatenate(socket.solids[1:])
        sides = ConvexHull(socket.cavity.outline).equations
        np.testing.assert_allclose((corners @ sides[:, :2].T + sides[:, 2]).max(axis=0), -0.002, atol=1e-9)
        assert (walls[:, :2] @ sides[:, :2].T + sides[:, 2]).max(axis=1).min() > -1e-9
        assert np.ptp(walls[:, 2]) == pytest.approx(0.02)
        assert 0.02 - 1e-9 <= np.ptp(corners, axis=0).min() <= np.ptp(corners, axis=0).max() <= 0.05


def test_a_containers_opening_is_20_to_100_mm_wider_than_its_item(rng):
    for _ in range(50):
        item = random_item(rng)
        opening = -2 * ConvexHull(container_for(item, rng).cavity.outline).equations[:, 2].max()
        assert 0.02 <= opening - pdist(np.concatenate(item.solids)[:, :2]).max() <= 0.104


def test_the_container_rides_3_to_5_s_behind(cell):
    for seed in range(20):
        item, container = draw_episode(seed, cell, Scenario(belt_speed=0.25), "insert")[1]
        assert 3 <= (item.x - container.x) / 0.25 <= 5


def dropped(cell, kind, item, container, height, offset=0.0, yaw=0.0):
    world = empty_world(cell, Scenario(belt_speed=0.3))
    bodies = [world.add(Placed(item, 0.2 + offset, 0, yaw)), world.add(Placed(container, 0.2, 0, 0))]
    world.data.joint(bodies[0].name).qpos[2] = height
    judge = kind(world, bodies, 0)
    while not judge.update():
        world.step()
    return judge.verdict.success


@pytest.mark.parametrize(("offset", "yaw", "seated"), [(0.0015, 0, True), (0.003, 0, False), (0, 0.4, False)])
def test_a_peg_goes_in_only_within_the_clearance(cell, rng, offset, yaw, seated):
    peg, socket = peg_and_socket(rng, {"square": SECTIONS["square"]})
    assert dropped(cell, InsertJudge, peg, socket, socket.cavity.rim + 0.001, offset, yaw) == seated


@pytest.mark.parametrize(("offset", "inside"), [(0, True), (0.15, False)])
def test_put_needs_the_item_inside(cell, rng, offset, inside):
    item = block().item
    assert dropped(cell, PutJudge, item, container_for(item, rng), 0.03, offset) == inside


@pytest.mark.parametrize(
    ("skill", "weights", "least"),
    [
        ("put", None, 6),
        ("insert", None, 6),
        ("put", checkpoint.SHIPPED, 5),
        ("insert", checkpoint.SHIPPED, 5),
    ],
    ids=["put-expert", "insert-expert", "put-shipped", "insert-shipped"],
)
def test_it_places(cell, skill, weights, least):
    verdicts = evaluate(Trial(skill, cell, Scenario(belt_speed=0.25), weights), range(6), workers=1)
    assert sum(verdict.success for verdict in verdicts) >= least


def test_a_stream_is_taken_in_pairs(cell, shipped):
    feed = Stream(cell, Scenario(belt_speed=0.25, spacing=5), "put", 0, 2)
    pilot = NetworkPilot(feed.world, shipped)
    pilot.control.start("put")
    while not feed.done:
        pilot.drive()
        feed.world.step()
        feed.update()
    assert [verdict.success for verdict in feed.verdicts] == [True, True]
    assert [outcome.reason for outcome in pilot.control.take_outcomes()] == ["placed", "placed"]


@pytest.mark.parametrize("width", [0.06, 0.12], ids=["graspable", "too wide"])
def test_work_that_begins_with_a_container_falls_into_step(cell, width):
    world = empty_world(cell, Scenario(belt_speed=0.25))
    peg, socket = peg_and_socket(np.random.default_rng(1), {"round": SECTIONS["round"]})
    orphan = replace(
        socket,
        solids=[solid * width / np.ptp(np.concatenate(socket.solids)[:, 0]) for solid in socket.solids],
    )
    due = {0: orphan, 1200: peg, 2000: socket}
    bodies, pilot = [], NetworkPilot(world, checkpoint.load())
    pilot.control.start("insert")
    while len(bodies) < 3 or not world.inside(*bodies[1:]):
        assert world.time < 18
        if world.ticks in due:
            bodies.append(world.add(Placed(due[world.ticks], -1.0, 0, 0)))
        pilot.drive()
        world.step()


@pytest.mark.parametrize("trouble", ["no container", "cancel"])
def test_an_item_that_cannot_be_placed_goes_to_the_bin(cell, trouble):
    episode = Episode(Trial("put", cell, Scenario(belt_speed=0.25), checkpoint.SHIPPED), 0)
    world, pilot, judge = episode.world, episode.pilot, episode.judge
    world.remove(judge.bodies[1])
    while not judge.in_bin and world.time < 25:
        if trouble == "cancel" and pilot.control.task.placing and pilot.control.task.phase == Phase.WAIT:
            pilot.control.stop()
        pilot.drive()
        world.step()
    assert judge.in_bin
    assert [outcome.delivered for outcome in pilot.control.take_outcomes()] == [False]


def test_a_peg_that_meets_no_hole_is_lifted_at_once_and_tried_again(cell, rng):
    peg, socket = peg_and_socket(rng, {"square": SECTIONS["square"]})
    plugged = replace(socket, solids=[np.concatenate(socket.solids)])
    world = empty_world(cell, Scenario())
    bodies = [world.add(Placed(peg, -0.5, 0, 0)), world.add(Placed(plugged, -0.75, 0, 0))]
    pilot, pressed = ExpertPilot(world, bodies), []
    pilot.control.start("insert")
    while world.time < 8:
        pilot.drive()
        world.step()
        if pilot.control.task.placing:
            pressed.append(world.vertices(bodies[0])[:, 2].min() < socket.cavity.rim + 0.0005)
    touches = np.count_nonzero(np.diff(np.array(pressed, int)) == 1)
    assert touches >= 2
    assert sum(pressed) * CONTROL_PERIOD / touches < 0.4
    assert world.pinched(bodies[0])

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from test_simulator import empty_world

from gem_control.set_down import Spot
from gem_core.cell import load_cell
from gem_core.errors import GemError
from gem_core.geometry import least_turn, turn, wrap
from gem_core.orientation import Orientation
from gem_core.reach import Reach
from gem_core.values import Cloud, Phase, Task, Track, Tracks
from gem_learning.evaluate import Episode, Trial, evaluate, run_episode
from gem_learning.pilots import NetworkPilot
from gem_policy import checkpoint
from gem_policy.compass import Compass
from gem_sim.feed import Stream
from gem_sim.grasps import sample_surface
from gem_sim.items import Item
from gem_sim.judge import RotateJudge
from gem_sim.scenario import Placed, Scenario, draw_episode
from gem_sim.solids import at, box, cylinder, lying, settle
from gem_sim.symmetry import ROUND

BRICK = [box(0.09, 0.04, 0.03)]
ELL = [box(0.1, 0.025, 0.025), at(box(0.025, 0.05, 0.025), 0.0375, 0.0375)]
ANCHOR = np.array([0, 0, 0.025])
TASK = Task(0.0, "rotate", Phase.INTERACT, 0, 1, 0.08, False, False)


def item(solids):
    return Item("item", settle(solids), 0.1, np.zeros((3, 3)))


@pytest.mark.parametrize(
    ("solids", "yaws", "rolls"),
    [
        (BRICK, 2, 2),
        (ELL, 1, 1),
        ([box(0.04, 0.04, 0.09)], 4, 1),
        ([cylinder(0.06, 0.09, 5)], 5, 1),
        ([cylinder(0.05, 0.09)], ROUND, 1),
        (lying([cylinder(0.04, 0.12)]), 2, ROUND),
    ],
)
def test_symmetries_are_those_of_the_shape(solids, yaws, rolls):
    symmetry = item(solids).symmetry
    assert (symmetry.yaws, symmetry.rolls) == (yaws, rolls)


def test_goals_keep_to_the_rules(cell):
    for seed in range(25):
        (placed,) = draw_episode(seed, cell, Scenario(), "rotate")[1]
        degrees, twins = abs(np.degrees(placed.turn)), placed.item.symmetry.yaws
        assert twins != ROUND
        assert 30 <= degrees <= 180
        assert np.abs(degrees - np.arange(twins + 1) * 360 / twins).min() >= 15


@pytest.mark.parametrize(
    ("solids", "degrees", "right"),
    [
        (BRICK, (0, 0, 64), True),
        (BRICK, (0, 0, 66), False),
        (BRICK, (0, 0, 243), True),
        (BRICK, (90, 0, 60), False),
        (ELL, (0, 0, 240), False),
        (lying([cylinder(0.04, 0.12)]), (54, 0, 60), True),
    ],
)
def test_the_judge_allows_5_degrees_up_to_symmetry(cell, solids, degrees, right):
    world = empty_world(cell, Scenario(belt_speed=0.5))
    body = world.add(Placed(item(solids), cell.ready[0], 0, 0, turn=np.radians(60)))
    rotation, pose = Rotation.from_euler("xyz", degrees, degrees=True), world.data.joint(body.name).qpos
    pose[2], pose[3:] = -rotation.apply(body.vertices)[:, 2].min(), np.roll(rotation.as_quat(), 1)
    judge = RotateJudge(world, [body], 0)
    while not judge.update():
        world.step()
    assert judge.verdict.success == right


def test_the_least_turn_fits_the_wrist_whenever_one_does(rng):
    for _ in range(300):
        angle, period, room = rng.uniform(-9, 9), 2 * np.pi / rng.integers(1, 7), rng.uniform(0, 4, 2)
        every = angle + period * np.arange(-20, 21)
        fitting = every[(every >= -room[0]) & (every <= room[1])]
        options = fitting if len(fitting) else every
        assert least_turn(angle, period, room) == pytest.approx(options[np.abs(options).argmin()])


def view(solids, yaw, rng, side, shift=(0, 0, 0)):
    """The points that a camera on one side would see."""
    points, normals = sample_surface([at(solid, yaw=yaw) for solid in solids], rng)
    seen = points[normals @ (0.5 * np.cos(side), 0.5 * np.sin(side), 1) > 0.05]
    return seen[seen[:, 2] > 0.006] + shift + rng.normal(0, 0.0005, (np.sum(seen[:, 2] > 0.006), 3))


def cloud(points, tool=(0,) * 6, colors=(128, 128, 128)):
    colors = np.pad(np.broadcast_to(colors, points.shape), ((0, 0), (0, 1))).astype(np.uint8)
    return Cloud(0.0, points, colors, np.array(tool, float), 0.08)


def printed(points, yaw, light):
    """A red and a green wedge on blue, lit from one side."""
    bearing = (np.arctan2(points[:, 1], points[:, 0]) - yaw) % (2 * np.pi)
    paint = np.array([(200, 40, 40), (40, 200, 40), (40, 40, 200)])[np.digitize(bearing, (1, 1.8))]
    return (paint * (0.6 + 12 * turn(points[:, :2], light)[:, :1])).astype(np.uint8)


def test_colour_gives_the_yaw_of_a_round_object_in_any_light(rng):
    can = [cylinder(0.06, 0.025, 48)]
    for _ in range(5):
        goal, now, *sides = rng.uniform(-np.pi, np.pi, 4)
        compass, wanted, seen = Compass(), view(can, 0, rng, sides[0]), view(can, 0, rng, sides[1])
        compass.goal = Orientation(wanted, colors=printed(wanted, goal, sides[0]))
        found = compass.read(cloud(seen, colors=printed(seen, now, sides[1])), ANCHOR, TASK, (3, 3))
        assert abs(wrap(found - goal + now)) < np.radians(4)


@pytest.mark.parametrize(("solids", "period"), [(ELL, 2 * np.pi), (BRICK, np.pi)])
def test_registration_finds_the_yaw_from_another_side(rng, solids, period):
    for _ in range(5):
        goal, now, *sides = rng.uniform(-np.pi, np.pi, 4)
        compass = Compass()
        compass.goal = Orientation(view(solids, goal, rng, sides[0], (3, -1, 0)))
        found = compass.read(cloud(view(solids, now, rng, sides[1], (0.2, 0.1, 0))), ANCHOR, TASK, (3, 3))
        assert abs(wrap(found - goal + now, period)) < np.radians(2)


def test_the_compass_follows_the_hand_while_the_item_is_hidden(rng):
    compass, points = Compass(), view(ELL, 0, rng, 0)
    compass.goal = Orientation(angle=1.0)
    held = replace(TASK, gripping=True, holding=True)
    assert compass.read(cloud(points), ANCHOR, held, (3, 3)) == pytest.approx(1.0, abs=0.02)
    tool = np.array([0, 0, 0.03, 0, 0, 0.7])
    assert compass.read(cloud(points[:0], tool), ANCHOR, held, (3, 3)) == pytest.approx(0.3, abs=0.02)
    turned = np.column_stack([turn(points[:, :2], 0.7), points[:, 2] + 0.03])
    assert compass.read(cloud(turned, tool), ANCHOR, held, (3, 3)) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({}, "needs a cloud, an angle or a capture"),
        ({"angle": 90}, "radians"),
        ({"angle": np.nan}, "radians"),
        ({"points": np.ones((3, 3))}, "10 or more"),
        ({"points": np.full((20, 3), np.nan)}, "finite"),
        ({"points": 1000 * np.concatenate(ELL) + 1}, "in metres"),
        ({"points": np.concatenate(ELL) + 0.01}, "too sparse"),
        ({"points": np.ones((300_000, 3))}, "at most"),
        ({"points": np.mgrid[:4, :4, 4:8].reshape(3, -1).T / 500, "colors": np.ones((64, 3))}, "bytes"),
        ({"points": np.concatenate(ELL), "capture": True}, "not both"),
    ],
)
def test_a_bad_goal_is_refused_with_the_cause(goal, cause):
    with pytest.raises(GemError, match=cause):
        Orientation(**goal)


@pytest.mark.parametrize("way", [1, -1])
def test_an_item_is_set_down_upstream_only_when_time_is_short_and_never_on_another(cell, way):
    def track(number, x, speed):
        return replace(
            Track.still(number, 0, np.array([way * x, 0, 0.03])), velocity=np.array([way * speed, 0, 0])
        )

    def place(own, *others):
        return way * Spot(own, Reach(cell), 0).track(Tracks(0, (own, *others)), 0).position[0]

    assert place(track(0, -0.3, 0.1)) == -0.3
    assert place(track(0, 0.2, 0.5)) < -0.56
    assert place(track(0, 0.2, 0.5), track(1, -0.7, 0.5), track(2, 0.6, 0.5)) == pytest.approx(-0.4)


@pytest.mark.parametrize(
    ("weights", "angle"),
    [(None, None), (checkpoint.SHIPPED, None), (checkpoint.SHIPPED, -60)],
    ids=["expert", "cloud", "angle"],
)
def test_it_rotates(cell, weights, angle):
    trial = Trial("rotate", cell, Scenario(belt_speed=0.25, angle=angle), weights)
    assert sum(verdict.success for verdict in evaluate(trial, range(5), workers=1)) >= 4


def test_a_stream_gives_each_object_its_own_goal(cell, shipped):
    feed = Stream(cell, Scenario(belt_speed=0.2), "rotate", 2, 2)
    pilot = NetworkPilot(feed.world, shipped)
    pilot.control.start("rotate")
    while not feed.done:
        pilot.aim(feed.goal)
        pilot.drive()
        feed.world.step()
        feed.update()
    assert [verdict.success for verdict in feed.verdicts] == [True, True]
    assert [outcome.reason for outcome in pilot.control.take_outcomes()] == ["placed", "placed"]


def test_a_captured_goal_leaves_the_first_object_and_turns_the_next_to_match(cell, shipped):
    world = empty_world(cell, Scenario(belt_speed=0.2))
    first, second = (world.add(Placed(item(ELL), x, 0, yaw)) for x, yaw in ((-0.75, 0.4), (-1.3, 1.6)))
    pilot, outcomes = NetworkPilot(world, shipped), []
    pilot.aim(Orientation(capture=True))
    pilot.control.start("rotate")
    while len(outcomes) < 2 and world.time < 12:
        pilot.drive()
        world.step()
        outcomes += pilot.control.take_outcomes()
    assert [outcome.delivered for outcome in outcomes] == [True, True]
    yaws = [Rotation.from_matrix(world.pose(body.name)[:3, :3]).as_rotvec()[2] for body in (first, second)]
    assert yaws == pytest.approx([0.4, 0.4], abs=np.radians(5))


def test_a_cancel_sets_the_item_back_on_the_belt(cell):
    episode = Episode(Trial("rotate", cell, Scenario(belt_speed=0.25), None), 0)
    world, control = episode.world, episode.pilot.control
    while not (control.task.phase == Phase.IDLE and world.time > 1) and world.time < 12:
        if control.task.turning:
            control.stop()
        episode.pilot.drive()
        world.step()
    assert control.task.phase == Phase.IDLE
    assert abs(world.vertices(episode.judge.body)[:, 2].min()) < 0.002


def test_a_short_wrist_makes_a_long_turn_in_two_grasps():
    trial = Trial("rotate", load_cell("arx5"), Scenario(), checkpoint.SHIPPED)
    assert run_episode(trial, 10976).success  # 144 degrees, against the swing of the way upstream.

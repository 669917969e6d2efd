"""The canteen: its trays against the benchmark's rules, its judge, and the shipped weights."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial import ConvexHull
from test_command_line import gem_here

from gem_control.tally import Tally
from gem_core.cell import Box
from gem_core.errors import ConfigError
from gem_core.geometry import turn
from gem_core.values import CONTROL_PERIOD, Cloud, Outcome
from gem_learning import surveys
from gem_learning.evaluate import Trial, evaluate
from gem_learning.train_sorter import SorterTrainer, _varied
from gem_policy import checkpoint
from gem_policy.evidence import Evidence
from gem_policy.sorter import plan
from gem_sim import report
from gem_sim.canteen import Canteen, draw_tray, spoons_on
from gem_sim.judge import Verdict
from gem_sim.scenario import Scenario


def outline(placed):
    return turn(np.concatenate(placed.item.solids)[:, :2], placed.yaw) + np.array([placed.x, placed.y])


def inside(points, hull):
    return (points @ hull.equations[:, :2].T + hull.equations[:, 2]).max(axis=1) < 0


def test_trays_are_laid_by_the_rules():
    names = Counter()
    for seed in range(120):
        tray, *laid = draw_tray(seed, Scenario(), 0.4)
        spoons = [each for each in laid if not each.item.clutter]
        assert (len(spoons), tray.item.name) == (spoons_on(seed), "tray")
        assert len(spoons) in (1, 2, 3) and len(laid) - len(spoons) in (2, 3, 4)
        assert abs(outline(tray)[:, 1]).max() < 0.205
        for each in laid:
            assert each.item.name.startswith("spoon") != each.item.clutter
            assert inside(outline(each), ConvexHull(outline(tray))).all()
            others = [outline(other) for other in laid if other is not each and each.item.clutter]
            assert not any(inside(points, ConvexHull(outline(each))).any() for points in others)
        names.update(word for each in spoons for word in each.item.name.split())
    assert names["another"] / names["spoon"] == pytest.approx(0.15, abs=0.05)
    assert names["food"] / names["spoon"] == pytest.approx(0.2, abs=0.06)
    with pytest.raises(ConfigError, match=r"need a belt 0\.4 m wide"):
        draw_tray(0, Scenario(), 0.3)


def test_every_spoon_is_counted_and_so_is_a_wrong_item(cell):
    seed = next(seed for seed in range(9) if spoons_on(seed) == 2)
    feed = Canteen(cell, Scenario(belt_speed=0.5, spacing=1), "canteen", seed, 3)
    feed.update()
    world = feed.world
    spoon, other = (next(b for b in world.bodies[1:] if b.item.clutter == kind) for kind in (False, True))
    for body, height in ((spoon, 0.0), (other, 0.1)):
        world.data.joint(body.name).qpos[:3] = *cell.bin[:2], height
        world.data.joint(body.name).qvel[:] = 0
    while not feed.done:
        world.step()
        feed.update()
    assert [each.seed for each in feed.verdicts] == [seed, seed, seed + 1]
    assert Counter(each.failure for each in feed.verdicts) == {None: 1, "reach": 2}
    assert [name for each in feed.verdicts for name in each.wrong] == [other.item.name]
    assert "wrong items 1, 0.5000" in report.summary(feed.verdicts)


def test_a_plan_has_each_cameras_top(cell):
    points = np.array([(0, 0, 0.012), (0.001, 0.001, 0.032), (0, 0, 0.004), (0.1, 0, 0.2)]) + 1e-4
    colors = np.array([(1, 1, 1, 255), (9, 8, 7, 255), (2, 2, 2, 0), (3, 3, 3, 0)], np.uint8)
    image = plan(Cloud(0.0, points.astype(np.float32), colors, np.zeros(6), 0.0), cell.view)
    assert np.argwhere(image.any(axis=2)).tolist() == [[190, 46]]
    assert image[190, 46].tolist() == [30, 100, 9, 8, 7, 30, 50, 57, 57]


@pytest.mark.parametrize("speed", [0.1, -0.23])
def test_evidence_rides_with_the_belt_and_outlasts_being_hidden(cell, speed):
    class Tall:
        def __call__(self, image):
            return np.where(image[..., 0] > 60, 5.0, -5.0)

    floor = np.mgrid[-0.6:0.6:0.005, -0.1:0.1:0.005].reshape(2, -1).T + 0.001
    evidence = Evidence(Tall(), cell.view)
    for frame in range(24):
        x = speed * frame * 0.05
        spoon, dish = ((abs(floor - (x + gap, 0)) < (0.03, 0.02)).all(axis=1) for gap in (0, 0.2))
        points = np.column_stack([floor, 0.02 * spoon + 0.012 * dish]).astype(np.float32)
        points = points[abs(floor[:, 0] - x) > 0.06] if frame > 12 else points
        found = evidence.wanted(
            Cloud(frame * 0.05, points, np.zeros((len(points), 4), np.uint8), np.ones(6), 0.0)
        )
        assert frame or not len(found)  # One look is not enough.
    np.testing.assert_allclose(found.mean(axis=0), (x, 0, 0.02), atol=0.008)


def test_a_sorter_learns_and_its_checkpoint_acts_as_pick_did(tmp_path, cell, shipped):
    plans = np.array(list(surveys.survey(cell, 0)))[:, 32:64, 24:56]
    losses = [
        each["mask"] for each in SorterTrainer(plans, shipped, 80, tmp_path / "s.safetensors", False).run()
    ]
    assert losses[-1] < losses[0] / 3
    network = checkpoint.load(tmp_path / "s.safetensors")
    assert network.config.skills == ("canteen",)
    assert torch.equal(network.skills.weight[0], shipped.skills.weight[shipped.config.skill_index("pick")])


def test_a_varied_plan_is_the_plan_of_a_mirrored_cloud(rng):
    points = np.column_stack([rng.uniform(-0.039, 0.039, (300, 2)), rng.uniform(0, 0.05, 300)]).astype(
        np.float32
    )
    colors = np.column_stack([np.full((300, 3), 99), 255 * rng.integers(2, size=300)]).astype(np.uint8)
    view = Box(lower=(-0.04, -0.04, -0.01), upper=(0.0399, 0.0399, 0.1))
    plans = [
        plan(Cloud(0.0, (points[:, order] * (x, y, 1)).astype(np.float32), colors, None, 0.0), view).astype(
            int
        )
        for order in ([0, 1, 2], [1, 0, 2])
        for x in (1, -1)
        for y in (1, -1)
    ]
    batch, found = torch.from_numpy(np.pad([plans[0]] * 2, [(0, 0)] * 3 + [(0, 1)]).astype(np.uint8)), set()
    torch.manual_seed(0)
    for _ in range(150):
        varied = _varied(batch)[1, ..., :-1].numpy()
        (same,) = np.flatnonzero([abs(each - varied).max() <= 1 for each in plans])
        found.add(same)
    assert len(found) == 8


def test_the_counters_give_the_rate_of_the_last_five_minutes_of_work():
    tally = Tally()
    for tick in range(1, round(600 / CONTROL_PERIOD) + 1):
        period = round((6 if tick * CONTROL_PERIOD <= 300 else 3) / CONTROL_PERIOD)
        tally.step(True, [Outcome(0, 0, True, "")] * (tick % period == 0))
        tally.step(False, [Outcome(0, 0, False, "")] * (tick == 1))
    assert (tally.picked, tally.missed, tally.per_minute) == (150, 1, pytest.approx(20, abs=0.3))


@pytest.mark.parametrize("weights", [None, checkpoint.CANTEEN], ids=["expert", "shipped"])
def test_the_spoons_go_to_the_bin(cell, weights):
    verdicts = list(evaluate(Trial("canteen", cell, Scenario(), weights), range(4), workers=1))
    assert len(verdicts) == 4
    assert sum(each.success - len(each.wrong) for each in verdicts) >= 3


def test_a_stopped_evaluation_goes_on_and_refuses_other_settings(tmp_path):
    words = [
        "eval",
        "--expert",
        "--belt-speed",
        "0.4",
        "--episodes",
        "2",
        "--workers",
        "1",
        "--json",
        "r.json",
    ]
    assert gem_here(*words, cwd=tmp_path).returncode == 0
    whole = json.loads((tmp_path / "r.json").read_text())
    first = replace(Verdict(**whole["runs"][0]), object="kept")
    report.write_json(tmp_path / "r.json.unfinished", [first], whole | {"first_seed": 0, "spacing": 6.0})
    assert "other settings" in gem_here(*words, "--seed", "1", cwd=tmp_path).stderr
    assert gem_here(*words, cwd=tmp_path).returncode == 0
    runs = json.loads((tmp_path / "r.json").read_text())["runs"]
    assert (runs[0]["object"], runs[1]) == ("kept", whole["runs"][1])
    assert not (tmp_path / "r.json.unfinished").exists()

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from gem_core.values import Mask, Phase, Task
from gem_tracking import gaussian_process as gp
from gem_tracking.stage import Tracking

TOOL = np.array([0, -0.5, 0.3, 0, 0, 0])


def lid(rng, centre, hidden=0.0):
    """Noisy points on a 100 x 50 mm top, with a share of its length hidden."""
    x, y = np.meshgrid(np.arange(-0.05 + 0.1 * hidden, 0.0501, 0.005), np.arange(-0.025, 0.0251, 0.005))
    return (
        np.column_stack([x.ravel(), y.ravel(), np.full(x.size, 0.04)])
        + np.append(centre, 0)
        + rng.normal(0, 0.0015, (x.size, 3))
    )


def follow(cell, points_at, seconds, task_at=lambda time: None):
    stage = Tracking(cell)
    return [
        stage.update(Mask(time, points_at(time), TOOL), task_at(time)) for time in np.arange(0, seconds, 0.05)
    ]


def test_spoons_side_by_side_get_a_track_each(cell):
    handle = np.mgrid[0:0.16:0.005, 0:0.011:0.005, 0.01:0.011].reshape(3, -1).T
    task = Task(0.0, "canteen", Phase.WAIT, -1, 0, 0.08, False, False)

    def spoons(time):  # The second comes into the mask later.
        return np.vstack([handle + np.array([0.1 * time, y, 0]) for y in ((0, 0.03) if time > 0.5 else (0,))])

    tracks = follow(cell, spoons, 1.5, lambda time: task)[-1].tracks
    np.testing.assert_allclose(
        [(*each.position[1:], each.velocity[0]) for each in tracks],
        [(0.005, 0.01, 0.1), (0.035, 0.01, 0.1)],
        atol=0.003,
    )


def test_the_posterior_matches_textbook_conditioning(rng):
    times, values, variances = np.linspace(-1, -0.1, 15), rng.normal(0, 0.01, 15), rng.uniform(1e-6, 1e-5, 15)

    def signal(a, b):
        return (
            gp.POSITION_PRIOR**2
            + gp.SPEED_PRIOR**2 * np.outer(a, b)
            + 0.02**2 * np.exp(-0.5 * (np.subtract.outer(a, b) / 0.7) ** 2)
        )

    kernel = (
        signal(times, times)
        + np.diag(variances)
        + gp.VIEW_NOISE**2 * np.exp(-abs(np.subtract.outer(times, times)) / gp.VIEW_TIME)
    )
    near = np.array([-0.01, 0, 0.01])
    differences = np.array([[0, 1, 0], [-50, 0, 50], [1e4, -2e4, 1e4]])
    cross = differences @ signal(near, times)
    spread = differences @ signal(near, near) @ differences.T - cross @ np.linalg.solve(kernel, cross.T)

    mean, variance, evidence = gp.posterior(times, values, variances, 0.02, 0.7)
    np.testing.assert_allclose(mean, cross @ np.linalg.solve(kernel, values), rtol=1e-3, atol=1e-6)
    np.testing.assert_allclose(variance, np.diag(spread)[:2], rtol=1e-2)
    assert evidence - 7.5 * np.log(2 * np.pi) == pytest.approx(
        multivariate_normal(cov=kernel).logpdf(values), abs=1e-4
    )


@pytest.mark.parametrize("speed", [0.05, 0.25, 0.5, -0.3])
def test_it_predicts_through_latency_and_occlusion(cell, rng, speed):
    start = -0.6 * np.sign(speed)
    seen = follow(cell, lambda t: lid(rng, (start + speed * t, 0))[: 0 if 1.52 < t < 1.82 else None], 2.2)
    for tracks in seen[20:]:
        (track,) = tracks.tracks
        position, velocity = track.at(tracks.stamp + 0.134)
        assert track.id == 0
        np.testing.assert_allclose(position[:2], (start + speed * (tracks.stamp + 0.134), 0), atol=0.003)
        np.testing.assert_allclose(velocity, (speed, 0, 0), atol=0.005)
    assert seen[36].tracks[0].position_sigma > seen[30].tracks[0].position_sigma


def test_hiding_half_of_an_object_does_not_read_as_velocity(cell, rng):
    seen = follow(cell, lambda t: lid(rng, (0.1 * t, 0), hidden=np.clip(t - 1.5, 0, 0.5)), 3)
    # The centroid moves at 0.15 m/s meanwhile.
    assert max(abs(tracks.tracks[0].velocity[0] - 0.1) for tracks in seen[20:]) < 0.015


def test_it_follows_an_s_curve(cell, rng):
    seen = follow(cell, lambda t: lid(rng, (0.1 * t - 0.4, 0.05 * np.sin(np.pi / 2 * t))), 6)
    for tracks in seen[40:]:
        assert tracks.tracks[0].at(tracks.stamp + 0.134)[0][1] == pytest.approx(
            0.05 * np.sin(np.pi / 2 * (tracks.stamp + 0.134)), abs=0.005
        )


def test_it_follows_a_sudden_change_of_speed(cell, rng):
    seen = follow(cell, lambda t: lid(rng, (-0.6 + 0.1 * t + 0.15 * max(t - 2, 0), 0)), 4)
    assert {track.id for tracks in seen for track in tracks.tracks} == {0}
    for tracks in seen[50:]:  # From half a second after the step, the prediction is good enough to grasp by.
        ahead = tracks.stamp + 0.134
        assert tracks.tracks[0].at(ahead)[0][0] == pytest.approx(-0.9 + 0.25 * ahead, abs=0.008)


def test_objects_keep_their_ids_and_a_vanished_one_is_dropped(cell, rng):
    seen = follow(
        cell,
        lambda t: np.vstack([lid(rng, (x + 0.2 * t, 0)) for x in ((-0.5, -0.35) if t < 1 else (-0.5,))]),
        2,
    )
    behind, _ = sorted(seen[15].tracks, key=lambda track: track.position[0])
    assert [track.id for track in seen[-1].tracks] == [behind.id]


def test_a_gripped_target_coasts(cell, rng):
    def task_at(time):
        return Task(time, "pick", Phase.INTERACT, 0, 1, 0.0, time > 1.5, False)

    (track,) = follow(cell, lambda t: lid(rng, (0.1 * t, 0) if t < 1.52 else TOOL[:2]), 2.5, task_at)[
        -1
    ].tracks
    np.testing.assert_allclose(track.position[:2], (0.245, 0), atol=0.004)


def test_the_far_end_of_a_long_item_in_hand_gets_no_track(cell, rng):
    def task_at(time):
        return Task(time, "put", Phase.WAIT, -1, 1, 0.0, True, True, 0.3)

    def points_at(time):
        end = lid(rng, (0, 0)) * (0.5, 0.5, 1) + (0.18, TOOL[1], 0)
        return np.concatenate([end, lid(rng, (0.1 * time - 0.5, 0))])

    (container,) = follow(cell, points_at, 1, task_at)[-1].tracks
    assert container.position[0] < -0.3

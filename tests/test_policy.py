from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from scipy.spatial import KDTree
from torch import distributions

from gem_core.errors import CheckpointError
from gem_core.geometry import turn
from gem_core.values import Cloud, Phase, Task, Track, Tracks
from gem_policy import checkpoint, masks, modes, state, views
from gem_policy.config import NetworkConfig, Preprocessing
from gem_policy.layers import Attention
from gem_policy.memory import Memory
from gem_policy.mixture import MixtureHead
from gem_policy.stage import Policy

TASK = Task(0.0, "pick", Phase.INTERACT, 0, 1, 0.08, False, False)


def slab_cloud(rng, at=(0.0, 0.0), yaw=0.0, stamp=0.0):
    """The top and sides of a 120 x 30 x 30 mm block on the belt, under the tool."""
    surface = rng.uniform(-1, 1, (900, 3))
    surface = surface / np.abs(surface).max(axis=1, keepdims=True) * (0.06, 0.015, 0.015) + (0, 0, 0.015)
    surface[:, :2] = turn(surface[:, :2], yaw) + at
    belt = rng.uniform((-0.9, -0.2, -0.002), (0.6, 0.2, 0.002), (25000, 3))
    points = np.vstack([surface[surface[:, 2] > 0.001], belt]).astype(np.float32)
    return Cloud(
        stamp, points, np.full((len(points), 4), 128, np.uint8), np.array([0, 0, 0.11, 0, 0, 2.356]), 0.08
    )


def act(policy, cloud, task=TASK):
    return policy.infer(
        cloud, task, Tracks(cloud.stamp, (Track.still(0, cloud.stamp, np.array([0, 0, 0.03])),))
    )


def test_the_mixture_density_matches_torch_distributions():
    mixture = MixtureHead(16, 5)(torch.randn(3, 20, 16))
    normals = distributions.Independent(distributions.Normal(mixture.means, mixture.sigmas), 1)
    reference = distributions.MixtureSameFamily(
        distributions.Categorical(logits=mixture.log_weights), normals
    )
    actions = 30 * torch.randn(3, 20, state.ACTION)  # Far enough out that plain densities would underflow.
    torch.testing.assert_close(mixture.log_density(actions), reference.log_prob(actions))


def test_attention_matches_torchs():
    ours, theirs = Attention(64, 32), torch.nn.MultiheadAttention(64, 2, batch_first=True)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key_value.weight])
    theirs.in_proj_bias.data = torch.cat([ours.query.bias, torch.zeros(128)])
    theirs.out_proj.load_state_dict(ours.out.state_dict())
    queries, context = torch.randn(2, 5, 64), torch.randn(2, 9, 64)
    torch.testing.assert_close(ours(queries, context), theirs(queries, context, context)[0])


def test_the_memory_gate_keeps_or_replaces_and_slots_differ():
    memory, previous, context = Memory(NetworkConfig()), torch.randn(1, 4, 128), torch.randn(1, 33, 128)
    first = memory(torch.zeros(1, 4, 128), context)
    assert not torch.allclose(first[0, 0], first[0, 1], atol=0.01)
    memory.gate[-1].bias.data.fill_(-50)
    torch.testing.assert_close(memory(previous, context), previous)
    memory.gate[-1].bias.data.fill_(50)
    torch.testing.assert_close(
        memory(previous, context), memory.hidden(memory.reader(previous + memory.slots, context))
    )


def test_the_canteens_network_lets_its_chunks_run_on_once_it_has_lingered(cell, shipped, rng):
    cloud, planned = slab_cloud(rng), {}
    for skill, network in (("pick", shipped), ("canteen", checkpoint.load(checkpoint.CANTEEN))):
        policy, task = Policy(cell, network), replace(TASK, skill=skill)
        planned[skill] = [at for at in range(40) if act(policy, replace(cloud, stamp=at / 20), task)[1]]
    assert planned == {"pick": list(range(40)), "canteen": [*range(21), 32]}


def test_the_memory_shapes_actions_until_a_new_attempt(cell, shipped, rng):
    policy, cloud = Policy(cell, shipped), slab_cloud(rng, yaw=2.356)
    first = act(policy, cloud)[1].offsets
    assert not np.array_equal(act(policy, replace(cloud, stamp=0.2))[1].offsets, first)
    np.testing.assert_array_equal(act(policy, cloud, replace(TASK, attempt=2))[1].offsets, first)


@pytest.mark.parametrize(("at", "yaw"), [((0, 0), 2.0), ((0.02, -0.03), 2.9), ((-0.03, -0.02), 1.6)])
def test_the_grasp_and_the_mask_follow_the_object(cell, kinematics, shipped, rng, at, yaw):
    cloud = slab_cloud(rng, at, yaw)
    for _ in range(4):  # The tool goes where it is told, and the network looks again.
        mask, chunk = act(Policy(cell, shipped), cloud)
        pose = kinematics.tracking_pose(chunk.anchor) + chunk.offsets[1]
        cloud = replace(cloud, tool_pose=np.array([*pose[:2], 0.11, 0, 0, pose[5]]))
    assert len(mask.points) > 0.9 * np.sum(cloud.points[:, 2] > 0.006)
    assert chunk.offsets.shape == (20, 6)
    along, across = turn(pose[:2] - at, -yaw)
    assert abs(along) < 0.025
    assert abs(across) < 0.008
    assert abs(pose[5] - yaw) < 0.2


@pytest.mark.parametrize("count", [0, 1, 5])
def test_tiny_clouds_do_not_crash(cell, shipped, rng, count):
    cloud = slab_cloud(rng, (0.5, 0))
    mask, chunk = act(
        Policy(cell, shipped), replace(cloud, points=cloud.points[:count], colors=cloud.colors[:count])
    )
    assert len(mask.points) <= count
    assert chunk is None or chunk.finite


def moments(tool, anchor=(0, 0, 0), room=(1, 2), to_turn=0.0, mirror=(1, 1)):
    facts = [*tool, *anchor, *room, 0.04, 0, 1, 1, 0.05, to_turn, 0.08]
    return state.Moments(torch.tensor([facts], dtype=torch.float32), torch.tensor([mirror]).float())


def crop(cloud, given):
    points, colors = torch.from_numpy(cloud.points)[None], torch.from_numpy(cloud.colors)[None]
    luck = torch.rand(1, len(cloud.points), generator=torch.Generator().manual_seed(0))
    chosen, features = views.make_views(points, colors, luck, given, torch.tensor([False]), Preprocessing())
    return chosen[0].numpy(), features[0].numpy()


def test_actions_round_trip(rng):
    actions, tool = rng.normal(size=(20, 7)), rng.normal(size=6)
    decoded = state.decode(moments(tool).encode(torch.from_numpy(actions)[None])[0].numpy(), tool)
    np.testing.assert_allclose(np.column_stack(decoded), actions, atol=1e-5)


def test_a_mirrored_view_is_the_view_of_a_mirrored_world(rng):
    cloud, anchor, actions = (
        slab_cloud(rng, (0.01, 0.02), 0.7),
        np.array([0.01, 0.03, 0.03]),
        torch.randn(1, 20, 7),
    )
    tool, flip = np.array([0.01, -0.02, 0.1, 0.1, 0.2, 0.9]), np.array([1, -1, 1, -1, 1, -1, 1], np.float32)
    mirrored = moments(tool, anchor, (1, 2), 0.5, (1, -1))
    other = moments(tool * flip[:6], anchor * flip[:3], (2, 1), -0.5)
    views_of = crop(cloud, mirrored), crop(replace(cloud, points=cloud.points * flip[:3]), other)
    # The surface features go by leaf, and the leaves of a mirrored cloud differ.
    np.testing.assert_allclose(*(rows[np.argsort(chosen), :-17] for chosen, rows in views_of), atol=1e-4)
    torch.testing.assert_close(mirrored.state(), other.state())
    torch.testing.assert_close(mirrored.encode(actions), other.encode(actions * torch.from_numpy(flip)))


def test_a_crop_has_compact_leaves_and_shows_the_normals(rng):
    cloud = slab_cloud(rng)
    cloud = cloud.only(views.thin(cloud.points, Preprocessing()))
    chosen, features = crop(cloud, moments(np.zeros(6), (0, 0, 0.03)))
    points = cloud.points[chosen]
    assert len(set(chosen)) == 512
    assert np.hypot(*points[:, :2].T).max() < 0.18
    assert np.median(np.ptp(points.reshape(-1, 4, 3), axis=1).max(axis=1)) < 0.012
    on_top = (points[::4, 2] > 0.0299) & (np.abs(points[::4, :2]) < (0.04, 0.003)).all(axis=1)
    spread_x, _, spread_z = features[::4][on_top, -14:-11].mean(axis=0)
    assert spread_z < 0.05 * spread_x


def test_labels_spread_as_by_a_kd_tree(rng):
    points, seen, labels = (
        rng.random((500, 3), np.float32),
        rng.random((80, 3), np.float32),
        rng.random(80) < 0.5,
    )
    np.testing.assert_array_equal(masks.spread(points, seen, labels), labels[KDTree(seen).query(points)[1]])


def test_modes_do_not_hop_and_unreachable_ones_are_dropped():
    offsets = np.zeros((20, 2, 6))
    offsets[:, :, 5] = -1.0, 1.5
    wavering = np.log(np.resize([[0.55, 0.45], [0.4, 0.6]], (20, 2)))
    fresh = np.full(6, np.nan)
    assert set(modes.choose(wavering, offsets, fresh, abs(offsets[..., 5]) > 2)) == {0}
    assert set(modes.choose(wavering, offsets, offsets[0, 1], abs(offsets[..., 5]) > 2)) == {1}
    assert set(modes.choose(wavering, offsets, offsets[0, 1], abs(offsets[..., 5]) > 1.2)) == {0}


def test_the_shipped_checkpoint_is_small_and_round_trips(shipped, tmp_path):
    assert checkpoint.SHIPPED.stat().st_size < 10e6
    checkpoint.save(shipped, tmp_path / "copy")
    copy = checkpoint.load(tmp_path / "copy")
    assert copy.config == shipped.config
    torch.testing.assert_close(copy.state_dict(), shipped.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("metadata", "weights", "cause"),
    [
        ({"format": "other"}, {}, "not a gem-checkpoint"),
        ({"version": "99"}, {}, "version 99"),
        ({"config": "{"}, {}, "config is damaged"),
        ({}, {"queries": torch.zeros(3)}, "do not fit"),
        ({}, {"final.bias": torch.full((128,), torch.nan)}, "not finite"),
    ],
)
def test_a_wrong_checkpoint_is_refused(shipped, tmp_path, metadata, weights, cause):
    header = {
        "format": checkpoint.FORMAT,
        "version": str(checkpoint.VERSION),
        "config": shipped.config.model_dump_json(),
    }
    safetensors.torch.save_file(shipped.state_dict() | weights, tmp_path / "bad", header | metadata)
    with pytest.raises(CheckpointError, match=cause):
        checkpoint.load(tmp_path / "bad")


def test_a_flipped_bit_in_the_weights_is_caught(tmp_path):
    content = bytearray(checkpoint.SHIPPED.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(CheckpointError, match="checksum"):
        checkpoint.load(tmp_path / "bad")

"""ONNX Runtime against torch, which trained the weights."""

import os
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from gem_core.advice import Observation
from gem_core.values import Cloud, Phase, Task, Track, Tracks
from gem_learning import models
from gem_learning.baselines.config import BaselineConfig
from gem_policy import actor, checkpoint, compiled, sorter, stage, tracing
from gem_policy.config import NetworkConfig

TASK = Task(0.0, "pick", Phase.INTERACT, 0, 0, 0.0, False, False)
CONFIGS = {
    "flow": NetworkConfig(head="flow", memory_tokens=0, decoders=1),
    "dp3": BaselineConfig(baseline="dp3", chunk=16, unet=(16, 32)),
}


def seen(size, stamp=0.0):
    rng = np.random.default_rng(size)
    points = rng.uniform((-0.05, -0.03, 0), (0.05, 0.03, 0.04), (size, 3)).astype(np.float32)
    colors = rng.integers(0, 256, (size, 4), np.uint8)
    cloud = Cloud(stamp, points, colors, np.array([0.01, 0, 0.12, 0, 0, rng.uniform(-1, 1)]), 0.06)
    return Observation(cloud, np.array([0, 0, 0.04]), TASK)


@pytest.mark.parametrize("name", ["shipped", *CONFIGS])
def test_it_acts_as_torch_does_on_clouds_of_other_sizes_than_it_was_traced_on(cell, name):
    torch.manual_seed(0)
    network = checkpoint.load() if name == "shipped" else models.build(CONFIGS[name]).eval()
    fast, plain = actor.Actor(cell, network), actor.Actor(cell, network, compiled=False)
    for step, size in enumerate((700, 1, 40, 512, 9000)):
        ours, theirs = (each.act(seen(size, 0.5 * step)) for each in (fast, plain))
        np.testing.assert_allclose(ours.poses, theirs.poses, atol=2e-4)
        assert ours.status == theirs.status
    assert not network.training


def test_it_masks_as_torch_does_with_a_target_and_without(cell):
    network, given = checkpoint.load(), seen(700)
    fast, plain = actor.Actor(cell, network), actor.Actor(cell, network, compiled=False)
    for anchor, views in ((None, 1), (given.anchor, 2), (None, 1)):
        ours, theirs = (each.look(given.cloud, TASK, anchor) for each in (fast, plain))
        assert len(ours[0]) == 512 * views
        assert set(ours[0][ours[1]]) == set(theirs[0][theirs[1]])


def test_it_sorts_as_torch_does_and_follows_the_weights():
    torch.manual_seed(0)
    network = sorter.Sorter(8).requires_grad_(False)
    for rows in (16, 8, 120):
        image = np.random.default_rng(rows).integers(0, 256, (rows, 40, sorter.LAYERS), np.uint8)
        expected = network(torch.from_numpy(image)[None])[0]
        np.testing.assert_allclose(sorter.compiled(network)(image), expected, atol=1e-4)
        network.out.bias += rows == 8


def test_a_kept_graph_is_used_again_unless_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    network, image = sorter.Sorter(2), np.full((8, 8, sorter.LAYERS), 90, np.uint8)
    expected = sorter.compiled(network)(image)
    (kept,) = (tmp_path / "gem/graphs").iterdir()
    for damaged in (b"", kept.read_bytes()[:-50] + bytes(50)):
        kept.write_bytes(damaged)
        np.testing.assert_array_equal(sorter.compiled(deepcopy(network))(image), expected)
    monkeypatch.delattr(tracing, "_trace")
    np.testing.assert_array_equal(sorter.compiled(deepcopy(network))(image), expected)


def test_nothing_is_left_to_trace_after_the_warm_up(cell, monkeypatch):
    network = checkpoint.load(checkpoint.CANTEEN)
    stage.warm_up(cell, network)
    monkeypatch.delattr(compiled.Compiled, "_start")
    tracks = Tracks(0.0, (Track.still(0, 0.0, np.zeros(3)),))
    assert stage.Policy(cell, network).infer(seen(3000).cloud, replace(TASK, skill="canteen"), tracks)[1]


def test_it_keeps_no_record_to_report(tmp_path):
    """Left to itself, the runtime writes a device id and a queue of events under the user's home."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    code = (
        "from gem_policy import sorter; sorter.compiled(sorter.Sorter(2))(sorter.np.zeros((8, 8, 9), 'u1'))"
    )
    subprocess.run([sys.executable, "-c", code], env=clean | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))

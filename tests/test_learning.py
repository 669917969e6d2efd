import os
import subprocess
from itertools import islice

import numpy as np
import pytest
import safetensors.numpy
import torch
from scipy.spatial import KDTree

from gem_core.errors import CheckpointError, DatasetError
from gem_learning import generate as generation
from gem_learning import train
from gem_learning.annealing import noise_ratio, perturb
from gem_learning.batches import TURNS, Lanes, make_batch
from gem_learning.dataset import MAX_POINTS, POINT_UNIT, Dataset
from gem_learning.demonstrate import Demonstration
from gem_learning.losses import losses
from gem_learning.optimiser import orthogonalised
from gem_learning.recipes import Recipe
from gem_policy import checkpoint
from gem_policy.config import NetworkConfig
from gem_policy.network import Network

CONFIG = NetworkConfig(skills=("pick", "rotate"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cell):
    folder = tmp_path_factory.mktemp("demonstrations")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generation, "SHARD", 3)
        assert sum(generation.generate(folder, cell, ["pick", "rotate"], range(6), workers=2)) == 6
        yield folder


def test_annealing_follows_equations_5_and_6():
    assert [noise_ratio(x) for x in (0, 0.19, 0.2, 0.5, 0.8, 0.81)] == pytest.approx(
        [1, 1, 0.95257, 0.5, 0.04743, 0], abs=1e-5
    )
    noisy = perturb(torch.ones(100000, 3), torch.tensor(0.25)).numpy()
    assert (noisy.min(), noisy.mean(), noisy.max()) == pytest.approx((0.75, 0.875, 1), abs=0.002)


def test_what_is_stored_is_what_was_seen(folder, cell):
    dataset = Dataset([folder])
    stored = dataset.take(np.arange(len(dataset)))
    samples = Demonstration(cell, "pick", 0).run() + Demonstration(cell, "rotate", 1).run()
    for index, sample in enumerate(samples):
        size = stored["sizes"][index]
        assert size == min(len(sample.points), MAX_POINTS)
        distances, rows = KDTree(sample.points).query(stored["points"][index, :size] * POINT_UNIT)
        assert distances.max() < POINT_UNIT
        np.testing.assert_array_equal(stored["is_object"][index, :size], sample.is_object[rows])
        np.testing.assert_allclose(stored["actions"][index], sample.actions, atol=1e-6)
        np.testing.assert_array_equal(stored["facts"][index], sample.facts)
        assert (stored["first"][index], stored["statuses"][index]) == (sample.first, sample.status)
    assert dataset.skills == ("pick", "rotate")


def test_a_lane_reads_straight_on(folder):
    dataset = Dataset([folder])
    lanes, facts = Lanes(dataset, CONFIG, 4, 0), dataset.take(np.arange(len(dataset)))["facts"]
    batches = [lanes.rows(step) for step in range(3 * TURNS)]
    read = torch.cat([rows["facts"][rows["lanes"].repeat_interleave(2) == 0] for rows in batches])
    np.testing.assert_array_equal(read, facts[:6])


def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values():
    matrices = torch.randn(3, 64, 32, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    values = left.mT @ orthogonalised(matrices) @ right.mT
    torch.testing.assert_close(values, torch.eye(32).expand(3, -1, -1) * 0.95, rtol=0, atol=0.3)


def test_generation_resumes_and_refuses_to_mix(folder, cell):
    _, second = sorted(folder.iterdir())
    before = safetensors.numpy.load_file(second)
    second.unlink()
    assert list(generation.generate(folder, cell, ["pick", "rotate"], range(6), workers=1)) == [3, 3]
    np.testing.assert_equal(safetensors.numpy.load_file(second), before)
    with pytest.raises(DatasetError, match="cell or student"):
        list(generation.generate(folder, cell, ["pick", "rotate"], range(6), checkpoint.SHIPPED))
    with pytest.raises(DatasetError, match="some of these seeds"):
        list(generation.generate(folder, cell, ["pick", "rotate"], range(1, 7)))


def test_a_truncated_shard_is_refused_by_name(folder, tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(next(folder.iterdir()).read_bytes()[:-10])
    with pytest.raises(DatasetError, match=r"cut\.safetensors: truncated"):
        Dataset([tmp_path])


def test_training_learns_and_a_stopped_run_ends_with_the_same_weights(folder, tmp_path):
    recipe = Recipe(data=(folder,), steps=60, batch=8)
    history = list(train.Trainer(recipe, tmp_path / "whole").run())
    for name, fall in (("action", 3), ("mask", 0.2)):
        assert np.mean([step[name] for step in history[-10:]]) < history[0][name] - fall

    stopped = train.Trainer(recipe, tmp_path / "parts")
    list(islice(stopped.run(), 15))
    stopped.save()
    assert len(list(train.Trainer(recipe, tmp_path / "parts").run())) == 45
    whole, parts = (checkpoint.load(tmp_path / name).state_dict() for name in ("whole", "parts"))
    torch.testing.assert_close(whole, parts, rtol=0, atol=0)

    with pytest.raises(CheckpointError, match="other settings"):
        train.Trainer(recipe.model_copy(update={"steps": 61}), tmp_path / "parts")
    (tmp_path / "whole.state").unlink()
    with pytest.raises(CheckpointError, match="exists already"):
        train.Trainer(recipe, tmp_path / "whole")


def test_two_processes_train_one_network(folder, tmp_path):
    command = ["torchrun", "--master-addr=127.0.0.1", f"--master-port={20000 + os.getpid() % 9000}"]
    command += ["--nproc-per-node=2", "--no-python", "gem", "train", folder, "--steps=40", "--batch=8"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([*command, "--output", tmp_path / "net"], env=environment, check=True, timeout=200)
    state = safetensors.numpy.load_file(tmp_path / "net.state")
    assert np.abs(state["memory"]).max(axis=(1, 2)).min() > 0  # The second process's lanes were saved too.
    network, rows = checkpoint.load(tmp_path / "net"), Lanes(Dataset([folder]), CONFIG, 64, 1).rows(0)
    batch = make_batch(rows, CONFIG, torch.tensor(0.0))
    trained, fresh = (losses(net, batch, net.blank_memory(32))[0][0] for net in (network, Network(CONFIG)))
    assert trained < fresh - 3

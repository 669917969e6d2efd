from itertools import islice

import numpy as np
import pytest
import torch

from gem_core.errors import CheckpointError, DatasetError
from gem_learning import generate as generation
from gem_learning import train
from gem_learning.annealing import noise_ratio, perturb
from gem_learning.dataset import Dataset
from gem_learning.demonstrate import Demonstration
from gem_policy import checkpoint


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cell):
    folder = tmp_path_factory.mktemp("demonstrations")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generation, "SHARD", 3)
        assert sum(generation.generate(folder, cell, "pick", range(6), workers=2)) == 6
        yield folder


def test_annealing_follows_equations_5_and_6(rng):
    assert [noise_ratio(x) for x in (0, 0.19, 0.2, 0.5, 0.8, 0.81)] == pytest.approx(
        [1, 1, 0.95257, 0.5, 0.04743, 0], abs=1e-5
    )
    noisy = perturb(np.ones((10000, 3)), 0.25, rng)
    assert (noisy.min(), noisy.mean(), noisy.max()) == pytest.approx((0.75, 0.875, 1), abs=0.002)


def test_what_is_stored_is_what_was_seen(folder, cell):
    dataset = Dataset([folder])
    for index, sample in enumerate(Demonstration(cell, "pick", 0).run()):
        np.testing.assert_allclose(dataset[index].cloud.points, sample.cloud.points, atol=6e-5)
        np.testing.assert_allclose(dataset[index].poses, sample.poses, atol=1e-6)
        np.testing.assert_array_equal(dataset[index].is_object, sample.is_object)
        assert (dataset[index].first, dataset[index].status, dataset[index].task.holding) == (
            index == 0,
            sample.status,
            sample.task.holding,
        )
    assert sum(dataset[index].first for index in range(len(dataset))) == 6


def test_generation_resumes_and_refuses_to_mix(folder, cell):
    _, second = sorted(folder.iterdir())
    before = Dataset([folder])[-1 + len(Dataset([folder]))].cloud.points.copy()
    second.unlink()
    assert list(generation.generate(folder, cell, "pick", range(6), workers=1)) == [3, 3]
    np.testing.assert_array_equal(Dataset([folder])[len(Dataset([folder])) - 1].cloud.points, before)
    with pytest.raises(DatasetError, match="cell or student"):
        list(generation.generate(folder, cell, "pick", range(6), checkpoint.SHIPPED))
    with pytest.raises(DatasetError, match="some of these seeds"):
        list(generation.generate(folder, cell, "pick", range(1, 7)))


def test_a_truncated_shard_is_refused_by_name(folder, tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(next(folder.iterdir()).read_bytes()[:-10])
    with pytest.raises(DatasetError, match=r"cut\.safetensors: truncated"):
        Dataset([tmp_path])


def test_training_learns_and_a_stopped_run_ends_with_the_same_weights(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "SAVE_EVERY", 20)
    recipe = train.Recipe(data=(folder,), steps=60, batch=8)
    history = list(train.Trainer(recipe, tmp_path / "whole").run())
    for name, fall in (("action", 3), ("mask", 0.2)):
        assert np.mean([step[name] for step in history[-10:]]) < history[0][name] - fall

    list(islice(train.Trainer(recipe, tmp_path / "parts").run(), 30))
    assert len(list(train.Trainer(recipe, tmp_path / "parts").run())) == 40
    whole, parts = (checkpoint.load(tmp_path / name).state_dict() for name in ("whole", "parts"))
    torch.testing.assert_close(whole, parts, rtol=0, atol=0)

    with pytest.raises(CheckpointError, match="other settings"):
        train.Trainer(recipe.model_copy(update={"steps": 61}), tmp_path / "parts")
    (tmp_path / "whole.state").unlink()
    with pytest.raises(CheckpointError, match="exists already"):
        train.Trainer(recipe, tmp_path / "whole")

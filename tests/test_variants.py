import re
import subprocess
from itertools import islice
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
import torch
from gymnasium.utils.env_checker import check_env
from test_paper_preset import STAGES

from gem_core.errors import CheckpointError, DatasetError, GemError
from gem_core.values import Phase, Task
from gem_learning import models, plugins
from gem_learning.batches import Lanes, make_batch
from gem_learning.dataset import Dataset
from gem_learning.evaluate import Episode, Trial
from gem_learning.generate import generate
from gem_learning.losses import losses
from gem_learning.recipes import make_recipe
from gem_learning.train import Trainer
from gem_policy import checkpoint
from gem_policy.heads import Diffusion, Flow
from gem_sim.pick_expert import PickExpert
from gem_sim.scenario import Scenario

PLUGIN, LOOP = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/research.md").read_text(), re.DOTALL
)
VOXELS = [
    f"stages={[stage.model_dump() for stage in STAGES]}",
    "preprocessing={points: 256}",
    "memory_tokens=8",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cell):
    folder = tmp_path_factory.mktemp("demonstrations")
    list(generate(folder, cell, ["pick"], range(2), workers=1, images=True))
    return folder


@torch.no_grad()
def loss_of(network, folder):
    torch.manual_seed(0)
    batch = make_batch(
        Lanes(Dataset([folder]), network.config, 32, 1).rows(0), network.config, torch.tensor(0.0)
    )
    return losses(network, batch, network.blank_memory(16))[0][0]


def chunks_of(trial):
    """Those of a few frames near the first object."""
    pilots = Episode(trial, 0).play()
    return list(islice((pilot.chunk for pilot in pilots if pilot.chunk), 3))


@pytest.mark.parametrize(
    ("preset", "switches"),
    [
        ("small", ["head=direct", "memory_tokens=0"]),
        ("small", ["head=diffusion"]),
        ("small", ["head=flow"]),
        ("paper", VOXELS),
        ("dp3", ["unet=[16, 32, 32]"]),
        ("dp", ["unet=[16, 32]", "resnet=8"]),
        ("act", ["width=32", "resnet=8"]),
        ("convmlp", ["width=32", "resnet=8"]),
    ],
)
def test_every_variant_learns_and_acts(folder, tmp_path, cell, preset, switches):
    recipe = make_recipe(preset, switches, data=[folder], steps=25, batch=8, learning_rate=3e-3)
    trainer = Trainer(recipe, tmp_path / "net")
    before = loss_of(trainer.network, folder)
    list(trainer.run())
    assert loss_of(models.load(tmp_path / "net"), folder) < 0.95 * before
    assert models.load(tmp_path / "net").config == recipe.network
    if recipe.network.sight != "points":  # So little training makes no mask, but these have the shipped one.
        chunks = chunks_of(Trial("pick", cell, Scenario(belt_speed=0.3), tmp_path / "net"))
        assert [(chunk.finite, len(chunk.offsets)) for chunk in chunks] == [(True, recipe.network.chunk)] * 3
        assert chunks[1].stamp - chunks[0].stamp == pytest.approx(max(recipe.network.replan, 0.05))
        with pytest.raises(CheckpointError, match="a baseline's"):
            checkpoint.load(tmp_path / "net")


def test_the_image_variant_takes_dinov2_and_leaves_it_unchanged(folder, tmp_path, cell):
    backbone = models.build(make_recipe("images", data=[folder]).network).encoder.backbone
    backbone.save_pretrained(tmp_path / "dino")
    recipe = make_recipe("images", data=[folder], steps=2, batch=2, pretrained=str(tmp_path / "dino"), seed=1)
    list(Trainer(recipe, tmp_path / "net").run())
    torch.testing.assert_close(
        models.load(tmp_path / "net").encoder.backbone.state_dict(), backbone.state_dict()
    )
    assert len(chunks_of(Trial("pick", cell, Scenario(belt_speed=0.3), tmp_path / "net"))) == 3


@pytest.mark.parametrize("kind", [Diffusion, Flow])
def test_denoising_with_the_exact_answer_gives_the_modes_and_not_their_mean(kind):
    """For actions that are +2 or -2 in equal shares, Bayes's rule gives the best denoiser."""

    def exact(noisy, levels, given):
        levels = levels[:, None, None]
        signal, noise = (
            (1 - levels, levels) if kind is Flow else ((levels * np.pi / 2).cos(), (levels * np.pi / 2).sin())
        )
        clean = 2 * torch.tanh(2 * signal * noisy / noise**2)
        return (noisy - clean) / levels if kind is Flow else clean

    noise = torch.randn(400, 1, 1, generator=torch.Generator().manual_seed(0))
    actions = kind(exact).propose(None, noise)[1].ravel()
    assert (actions.abs() - 2).abs().median() < 0.01
    assert (actions.sign() == noise.ravel().sign()).all()
    wrong = kind(lambda *given: exact(*given) + 1)
    assert kind(exact).loss(None, 2 * noise.sign()).mean() < wrong.loss(None, 2 * noise.sign()).mean() - 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("big",), "unknown preset"),
        (("small", ["haed=flow"]), "unknown setting"),
        (("small", ["head=best"]), "head 'best'"),
        (("small", ["head=["]), "not a YAML value"),
        (("small", ["head_width=48"]), "whole attention heads"),
        (("dp3", ["chunk=10"]), "multiple of 4"),
    ],
)
def test_a_wrong_switch_is_named(arguments, cause):
    with pytest.raises(GemError, match=cause):
        make_recipe(*arguments, data=["x"])


def test_a_network_that_sees_images_needs_them(tmp_path):
    recipe = make_recipe("convmlp", data=[Path(__file__).parent / "stored/dataset-1"])
    with pytest.raises(DatasetError, match="generate --images"):
        next(Trainer(recipe, tmp_path / "net").run())


def test_the_plug_in_example_picks_and_ray_changes_no_result(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN + "import sys; print(sys.argv[0], file=open('programs', 'a'))")
    for name, where in (("here", ["--workers=1"]), ("ray", ["--ray=local"])):
        evaluation = [
            "eval",
            "--policy=mine:Plunge",
            "--episodes=2",
            "--belt-speed=0.25",
            f"--json={name}.json",
        ]
        for command in (evaluation, ["generate", name, "--episodes=2"]):
            subprocess.run(["gem", *command, *where], cwd=tmp_path, check=True, timeout=200)
    assert "ray" in (tmp_path / "programs").read_text().replace(str(tmp_path), "")
    text = (tmp_path / "here.json").read_text()
    assert text == (tmp_path / "ray.json").read_text()
    assert '"success": true' in text and '"policy": "mine:Plunge"' in text
    np.testing.assert_equal(
        *(safetensors.numpy.load_file(*(tmp_path / name).iterdir()) for name in ("here", "ray"))
    )


def test_a_wrong_plug_in_is_named(cell, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "flat.py").write_text("def make(cell): return lambda seen: [0] * 7")
    for name in ("absent:make", "flat:absent", "flat", "flat.py"):
        with pytest.raises(GemError, match="module:class"):
            plugins.load(name, cell)
    with pytest.raises(GemError, match=r"\(steps, 6\) poses"):
        plugins.load("flat:make", cell)(None)


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
def test_the_environment_keeps_to_gymnasiums_rules_and_its_example_misses(capsys):
    check_env(gymnasium.make("gem_learning.environment:Conveyor-v0", skill="rotate").unwrapped)
    exec(LOOP, {})
    assert "MISSED" in capsys.readouterr().out


def test_the_environment_rewards_a_pick():
    """The expert's poses, led by the belt's travel over the delays."""
    env = gymnasium.make("gem_learning.environment:Conveyor-v0", belt_speed=0.1).unwrapped
    seen, done = env.reset(seed=1)[0], False
    rig = env._rig
    expert = PickExpert(rig.world, rig.bodies[0])
    while not done:
        task = Task(0, "pick", Phase.INTERACT, 0, 0, rig.commanded, rig.grip.gripping, rig.grip.holding)
        advice = expert.advise(seen["tool"][:6].astype(float), seen["tool"][6], task, 0)
        action = np.append(advice.poses[1], advice.openings[1]) + np.eye(7)[0] * 0.016
        seen, reward, done, _, info = env.step(action)
    assert (reward, info["verdict"].seed) == (1, 1)

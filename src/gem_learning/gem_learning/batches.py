"""Training batches of short runs of consecutive samples.

Many lanes each read on through the dataset and keep their own network memory. A batch takes the next few
samples of some lanes. So the memory is trained on whole episodes, as it runs on the robot, while a batch
holds many different episodes. The host only copies rows: the views are made on the training device.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gem_core.values import SKILLS
from gem_learning.annealing import perturb
from gem_learning.dataset import MAX_POINTS, POINT_UNIT, Dataset
from gem_policy import views
from gem_policy.config import ModelConfig, Preprocessing
from gem_policy.state import ANCHOR, Moments

RUN = 2
TURNS = 32  # A lane is in one batch of this many.
SCENE_EVERY = 8  # The mask is easy, so one sample in this many is also shown as a whole scene.
ANCHOR_JITTER = 0.004
NUDGE = 0.0003  # The cloud against the tool, as from calibration error.

Rows = dict[str, Tensor]


@dataclass(frozen=True)
class Batch:
    """B = lanes x RUN samples, lane by lane. `views` and `masks` hold their crops, and then some scenes.

    For a network that sees bare positions or images, `views` are those, and there are no masks.
    """

    first: Tensor
    views: Tensor
    masks: Tensor | None
    states: Tensor
    skills: Tensor
    actions: Tensor
    statuses: Tensor


class Lanes:
    """Says which samples each step trains on."""

    def __init__(self, dataset: Dataset, config: ModelConfig, size: int, seed: int) -> None:
        self._dataset, self._seed, self._images = dataset, seed, config.sight == "images"
        self.count = size // RUN * TURNS
        self._skills = np.array([config.skill_index(s) if s in dataset.skills else 0 for s in SKILLS])

    def rows(self, step: int, share: int = 0, shares: int = 1) -> Rows:
        """The dataset's columns for one share of a step, and its `lanes`."""
        passed, turn = divmod(step, TURNS)
        lanes = np.random.default_rng([self._seed, passed]).permutation(self.count)[turn::TURNS][
            share::shares
        ]
        starts = lanes * len(self._dataset) // self.count + passed * RUN
        columns = self._dataset.take(
            (starts[:, None] + np.arange(RUN)).ravel() % len(self._dataset), self._images
        )
        columns |= {"lanes": lanes, "skills": self._skills[columns["skills"]]}
        return {name: torch.from_numpy(np.ascontiguousarray(column)) for name, column in columns.items()}


def make_batch(rows: Rows, config: ModelConfig, noise_ratio: Tensor) -> Batch:
    """Augmented network inputs, with this share of noise in the points' colours."""
    lanes = rows["lanes"][:, None].expand(-1, RUN).flatten()
    # A lane keeps its mirroring, so that an episode is not flipped half way. Images cannot be mirrored.
    mirror = 1.0 - 2 * torch.stack([lanes % 2, lanes // 2 % 2], 1) * (config.sight != "images")
    facts = rows["facts"].clone()
    facts[:, ANCHOR] += ANCHOR_JITTER * torch.randn_like(facts[:, ANCHOR])
    moments, masks = Moments(facts, mirror), None
    if config.sight == "images":
        seen = rows["images"][..., torch.rand(3, device=facts.device).argsort()]
    elif config.sight == "positions":
        clouds = _clouds(rows, torch.arange(len(facts), device=facts.device))
        seen = views.bare_views(*clouds, moments, config.preprocessing)
    else:
        seen, masks = _views(rows, moments, config.preprocessing, noise_ratio)
    actions = moments.encode(rows["actions"][:, : config.chunk])
    return Batch(rows["first"], seen, masks, moments.state(), rows["skills"], actions, rows["statuses"])


def _clouds(rows: Rows, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The points, colours and luck of these samples."""
    device = source.device
    points = rows["points"][source] * POINT_UNIT + NUDGE * torch.randn(len(source), 1, 3, device=device)
    present = torch.arange(MAX_POINTS, device=device) < rows["sizes"][source, None]
    return points, rows["colors"][source], torch.rand(present.shape, device=device).clamp(min=1e-6) * present


def _views(
    rows: Rows, moments: Moments, settings: Preprocessing, noise_ratio: Tensor
) -> tuple[Tensor, Tensor]:
    device, size = moments.facts.device, len(moments.facts)
    source = torch.cat([torch.arange(0, size, every, device=device) for every in (1, SCENE_EVERY)])
    whole = torch.arange(len(source), device=device) >= size
    repeated = Moments(moments.facts[source], moments.mirror[source])
    chosen, features = views.make_views(*_clouds(rows, source), repeated, whole, settings)
    colors = features[..., views.COLOR]
    channels = torch.rand_like(colors[:, :1]).argsort(2).expand_as(colors)
    features[..., views.COLOR] = perturb(colors.gather(2, channels), noise_ratio)
    return features, rows["is_object"][source].gather(1, chosen)

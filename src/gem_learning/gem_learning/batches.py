"""Training batches of short runs of consecutive samples.

Many lanes each read on through the dataset and keep their own network memory. A batch takes the next few
samples of some lanes. So the memory is trained on whole episodes, as it runs on the robot, while a batch
holds many different episodes.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gem_core.values import Array
from gem_learning.annealing import perturb
from gem_learning.dataset import Dataset, Sample
from gem_policy import views
from gem_policy.config import NetworkConfig

LANES = 1024
RUN = 2
SCENE_EVERY = 8  # The mask is easy, so one sample in this many is also shown as a whole scene.
ANCHOR_JITTER = (0.005, 0.005, 0.002)
NUDGE = (0.0007, 0.0007, 0.0007)  # The cloud against the tool, as from calibration error.
MIRRORS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


@dataclass(frozen=True)
class Batch:
    """B = lanes x RUN crops, lane by lane, and some scenes."""

    lanes: Tensor
    first: Tensor  # (B,)
    crops: Tensor  # (B, N, FEATURES)
    crop_masks: Tensor
    scenes: Tensor
    scene_masks: Tensor
    states: Tensor
    skills: Tensor
    actions: Tensor
    statuses: Tensor

    def to(self, device: torch.device) -> "Batch":
        """The batch on a device."""
        return Batch(**{name: tensor.to(device) for name, tensor in vars(self).items()})


class Batches:
    """`cursors` count the samples that each lane has passed. They are all there is to save."""

    def __init__(self, dataset: Dataset, config: NetworkConfig, size: int) -> None:
        self._dataset, self._config, self._size = dataset, config, size
        self.cursors = np.arange(LANES) * len(dataset) // LANES

    def draw(self, rng: np.random.Generator, noise_ratio: float) -> Batch:
        """The next batch, with this share of colour noise."""
        settings, dataset = self._config.preprocessing, self._dataset
        lanes = rng.choice(LANES, self._size // RUN, replace=False)
        cursors = (self.cursors[lanes, None] + np.arange(RUN)).ravel().tolist()
        self.cursors[lanes] += RUN
        rows, scenes = [], []
        for place, cursor in enumerate(cursors):
            lap, index = divmod(cursor, len(dataset))
            sample = self._augment(dataset[index], rng)
            # A lane keeps one mirroring for a lap, so that an episode is not flipped half way.
            mirror = MIRRORS[hash((lap, int(lanes[place // RUN]))) % len(MIRRORS)]
            crop = views.make_view(sample.cloud, sample.anchor, settings, int(rng.integers(1 << 31)), mirror)
            rows.append(
                (
                    sample.first,
                    crop.features,
                    sample.is_object[crop.indices],
                    views.make_state(sample.cloud, sample.anchor, sample.task, mirror),
                    self._config.skill_index(sample.task.skill),
                    views.encode_actions(sample.poses, sample.openings, sample.cloud.tool_pose, mirror),
                    int(sample.status),
                )
            )
            if place % SCENE_EVERY == 0:
                scene = views.make_view(sample.cloud, None, settings, int(rng.integers(1 << 31)), mirror)
                scenes.append((scene.features, sample.is_object[scene.indices]))

        first, crops, crop_masks, states, skills, actions, statuses = map(np.array, zip(*rows, strict=True))
        wholes, whole_masks = map(np.array, zip(*scenes, strict=True))
        for features in (crops, wholes):
            features[..., views.COLOR] = perturb(features[..., views.COLOR], noise_ratio, rng)
        parts: tuple[Array, ...] = (
            *(lanes, first, crops, crop_masks, wholes, whole_masks),
            *(states, skills, actions.astype(np.float32), statuses),
        )
        return Batch(*map(torch.from_numpy, parts))

    @staticmethod
    def _augment(sample: Sample, rng: np.random.Generator) -> Sample:
        cloud = sample.cloud
        points = cloud.points + rng.normal(0, NUDGE).astype(np.float32)
        colors = np.take(cloud.colors, [*rng.permutation(3), 3], axis=1)
        anchor = sample.anchor + rng.normal(0, ANCHOR_JITTER)
        return replace(sample, cloud=replace(cloud, points=points, colors=colors), anchor=anchor)

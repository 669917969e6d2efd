"""The tool and the task as network inputs, and actions as its outputs. Training and inference share these.

Everything is turned to the tool's yaw, so the network needs to learn each motion for one heading only.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gem_core.geometry import turn
from gem_core.kinematics import Kinematics
from gem_core.values import PAIRED, Array, Cloud, Task

STATE = 19
ACTION = 7
ACTION_UNITS = (0.02, 0.02, 0.05, 0.3, 0.3, 0.5, 0.03)  # x, y, z, roll, pitch, yaw, opening

# The columns of `describe`.
TOOL, ANCHOR, ROOM = slice(0, 6), slice(6, 9), slice(9, 11)
OPENING, COMMANDED, GRIPPING, HOLDING, HANG, TO_TURN, STROKE = range(11, 18)


def describe(cloud: Cloud, anchor: Array, task: Task, to_turn: float, kinematics: Kinematics) -> Array:
    """All that the network is told beside the points and the skill. `to_turn` is Rotate's yaw error."""
    room = kinematics.room(cloud.tool_pose, task.swing)
    fingers = cloud.opening, task.commanded_opening, task.gripping, task.holding
    facts = *cloud.tool_pose, *anchor, *room, *fingers, task.hang, to_turn, kinematics.stroke
    return np.array(facts, np.float32)


def skill_of(task: Task) -> str:
    """The skill that the network is asked for. Put and Insert begin as a pick."""
    return "pick" if task.skill in PAIRED and not task.placing else task.skill


def soft(values: Tensor) -> Tensor:
    """Linear near zero, and never beyond 1."""
    return values * torch.rsqrt(1 + values * values)


@dataclass(frozen=True)
class Moments:
    """(B, columns) rows of `describe`, and the signs (B, 2) by which x and y are mirrored."""

    facts: Tensor
    mirror: Tensor

    def from_tool(self, points: Tensor) -> Tensor:
        """(B, N, 3) points of the belt frame, measured from the tool along its mirrored heading."""
        tool = self.facts[:, None, TOOL]
        x, y, z = (points - tool[..., :3]).unbind(-1)
        cos, sin = tool[..., 5].cos(), tool[..., 5].sin()
        return torch.stack(
            [self.mirror[:, :1] * (cos * x + sin * y), self.mirror[:, 1:] * (cos * y - sin * x), z], -1
        )

    def state(self) -> Tensor:
        """(B, STATE). It says what the hand can do, and nothing else of the arm."""
        facts, (x, y) = self.facts, self.mirror.unbind(-1)
        anchor, tool, hang = self.from_tool(facts[:, None, ANCHOR])[:, 0], facts[:, TOOL], facts[:, HANG]
        to_turn = x * y * facts[:, TO_TURN]
        room = torch.where((x * y > 0)[:, None], facts[:, ROOM], facts[:, ROOM].flip(1))
        singles = (
            *(tool[:, 2] / 0.1, 5 * y * tool[:, 3], 5 * x * tool[:, 4]),
            *(facts[:, OPENING] / 0.04, facts[:, COMMANDED] / 0.04, facts[:, GRIPPING], facts[:, HOLDING]),
            *(hang / 0.1, soft(hang / 0.003), 2 * soft((tool[:, 2] - hang) / 0.02)),
            *(soft((anchor[:, 2] + hang) / 0.02), to_turn, soft(to_turn / 0.15)),
            soft(facts[:, STROKE] / 0.02 - 4) * 2,
        )
        return torch.cat([anchor / 0.05, room / 2 - 1, torch.stack(singles, 1)], 1)

    def encode(self, actions: Tensor) -> Tensor:
        """(B, steps, ACTION) tool poses and openings as network targets.

        Targets are measured from the tool, so the network's error shrinks as the tool closes in.
        """
        x, y = self.mirror[:, :1], self.mirror[:, 1:]
        roll, pitch, yaw, opening = actions[..., 3:].unbind(-1)
        turned = x * y * (yaw - self.facts[:, None, TOOL][..., 5])
        parts = *self.from_tool(actions[..., :3]).unbind(-1), y * roll, x * pitch, turned, opening
        return torch.stack([part / unit for part, unit in zip(parts, ACTION_UNITS, strict=True)], -1)


def decode(encoded: Array, tool: Array) -> tuple[Array, Array]:
    """Tool poses (..., 6) and openings: the inverse of `Moments.encode` with no mirroring."""
    actions = encoded * ACTION_UNITS
    actions[..., :2] = turn(actions[..., :2], tool[5])
    return actions[..., :6] + tool * (1, 1, 1, 0, 0, 1), actions[..., 6]

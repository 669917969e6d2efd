"""Action decomposition (the paper's section IV-C): tracking action plus interaction action."""

import numpy as np

from gem_control.goal import Goal
from gem_control.grip import CLOSE
from gem_core.kinematics import Kinematics
from gem_core.values import ACTION_PERIOD, ActionChunk, Track

GRASP_TIME = 1.2


def tracking_goal(kinematics: Kinematics, track: Track, effect: float, opening: float) -> Goal:
    """Hover over where the target will be at `effect`, the time at which the command takes hold."""
    anchor, velocity = track.at(effect)
    pose = kinematics.tracking_pose(anchor)
    pose[5] = kinematics.neutral_yaw(
        anchor + GRASP_TIME * velocity
    )  # So the wrist has most room when it grasps.
    return Goal(pose, opening, velocity)


def combined_goal(
    kinematics: Kinematics, track: Track | None, chunk: ActionChunk, now: float, effect: float
) -> Goal | None:
    """The tracking action plus the step that is due, or None once the chunk has run out.

    The offsets belong to the anchor that the network was shown, so that anchor is carried along by the
    track's motion since. A correction to the track's position then does not move the grasp. With no track
    the anchor stays where it was.
    """
    step = max(int((now - chunk.stamp) / ACTION_PERIOD), 0)
    if step >= len(chunk.offsets):
        return None
    pose, velocity = kinematics.tracking_pose(chunk.anchor) + chunk.offsets[step], np.zeros(3)
    if track:
        position, velocity = track.at(effect)
        pose[:3] += position - track.at(chunk.stamp)[0]
    opening = float(chunk.openings[step])
    return Goal(pose, opening if opening >= CLOSE else 0.0, velocity)

"""The policy node: `gem/cloud` to `gem/mask` and `gem/actions`."""

from pathlib import Path

from gem_msgs import msg

from gem_core.errors import GemError
from gem_core.values import Phase
from gem_policy import checkpoint
from gem_policy.stage import Policy, warm_up
from gem_ros import convert, topics
from gem_ros.base import CellNode, Latest, run


class PolicyNode(CellNode):
    """Acts on the newest cloud. Those that arrive while it is busy are dropped."""

    def __init__(self) -> None:
        super().__init__("policy")
        given = self.setting("checkpoint")
        self._stages: dict[str, Policy] = {}
        for path in [Path(given)] if given else [checkpoint.SHIPPED, checkpoint.CANTEEN]:
            network = checkpoint.load(path)
            warm_up(self.cell, network)
            self._stages |= dict.fromkeys(network.config.skills, Policy(self.cell, network))
        self._stage = next(iter(self._stages.values()))
        self._masks, self._actions = self.output(topics.MASK), self.output(topics.ACTIONS)
        self._task = Latest(self, topics.TASK, convert.to_task)
        self._tracks = Latest(self, topics.TRACKS, convert.to_tracks)
        topics.CLOUD.subscribe(self, self._on_cloud)
        topics.GOAL.subscribe(self, self._on_goal)

    def _on_goal(self, message: msg.Orientation) -> None:
        try:
            self._stage.compass.goal = convert.to_orientation(message)
        except GemError as error:
            self._stage.compass.goal = None  # Turning objects to the goal before this one would be wrong.
            self.get_logger().error(str(error))

    def _on_cloud(self, message: msg.Cloud) -> None:
        task = self._task.value
        stage = self._stages.get(task.skill) if task else self._stage
        if not stage:  # With no masks, the controller stays clear of the belt.
            assert task
            self.get_logger().error(f"the checkpoint has no skill {task.skill}", throttle_duration_sec=10)
            return
        if task and task.skill == "rotate" and task.phase == Phase.INTERACT and not self._stage.compass.goal:
            self.get_logger().warning(
                f"Rotate has no goal; publish one on {topics.GOAL.name}", throttle_duration_sec=10
            )
        mask, chunk = stage.infer(convert.to_cloud(message), task, self._tracks.value)
        if chunk:
            self._actions.publish(convert.from_chunk(chunk))
        self._masks.publish(convert.from_mask(mask))


def main() -> None:
    run(PolicyNode)


if __name__ == "__main__":
    main()

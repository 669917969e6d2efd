"""The policy node: `gem/cloud` to `gem/mask` and `gem/actions`."""

from pathlib import Path

from gem_msgs import msg

from gem_policy import checkpoint
from gem_policy.stage import Policy, warm_up
from gem_ros import convert, topics
from gem_ros.base import CellNode, Latest, run


class PolicyNode(CellNode):
    """Acts on the newest cloud. Those that arrive while it is busy are dropped."""

    def __init__(self) -> None:
        super().__init__("policy")
        network = checkpoint.load(Path(self.setting("checkpoint") or checkpoint.SHIPPED))
        warm_up(self.cell, network)
        self._stage = Policy(self.cell, network)
        self._masks, self._actions = topics.MASK.publisher(self), topics.ACTIONS.publisher(self)
        self._task = Latest(self, topics.TASK, convert.to_task)
        self._tracks = Latest(self, topics.TRACKS, convert.to_tracks)
        topics.CLOUD.subscribe(self, self._on_cloud)

    def _on_cloud(self, message: msg.Cloud) -> None:
        mask, chunk = self._stage.infer(convert.to_cloud(message), self._task.value, self._tracks.value)
        if chunk:
            self._actions.publish(convert.from_chunk(chunk))
        self._masks.publish(convert.from_mask(mask))


def main() -> None:
    run(PolicyNode)


if __name__ == "__main__":
    main()

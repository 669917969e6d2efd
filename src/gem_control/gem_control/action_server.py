"""The Manipulate action."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from gem_msgs import msg
from gem_msgs.action import Manipulate
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from gem_control.stage import Control
from gem_core.errors import GemError
from gem_core.values import Outcome, Phase, Task
from gem_ros import convert, topics
from gem_ros.base import Latest


class ManipulateServer:
    """Takes one goal at a time. Its result is sent once the arm is at rest, clear of the belt."""

    def __init__(self, node: Node, control: Control) -> None:
        self._node, self._control = node, control
        self._busy, self._thread = False, ThreadPoolExecutor(1)
        self._goal: ServerGoalHandle | None = None
        self._rested = Future()
        self._feedback = Manipulate.Feedback()
        self._goals, self._standing = topics.GOAL.publisher(node), Latest(node, topics.GOAL, lambda it: it)
        self._server = ActionServer(
            node,
            Manipulate,
            topics.MANIPULATE,
            self._execute,
            goal_callback=self._consider,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def _consider(self, goal: Manipulate.Goal) -> GoalResponse:
        if self._busy:
            self._node.get_logger().warning("goal rejected: another is running; cancel that first")
            return GoalResponse.REJECT
        self._busy = True
        return GoalResponse.ACCEPT

    async def _execute(self, goal: ServerGoalHandle) -> Manipulate.Result:
        try:
            if goal.request.skill == "rotate":
                await self._in_thread(partial(self._aim, goal.request.orientation))
            self._control.start(goal.request.skill)
            self._goal, self._rested, self._feedback = (
                goal,
                Future(executor=self._node.executor),
                Manipulate.Feedback(),
            )
            await self._rested
        except GemError as error:  # A rejection could not say why.
            goal.abort()
            return Manipulate.Result(message=str(error))
        finally:
            self._busy = False
        cancelled = goal.is_cancel_requested
        (goal.canceled if cancelled else goal.succeed)()
        counts = self._feedback
        return Manipulate.Result(
            delivered=counts.delivered, missed=counts.missed, message="cancelled" if cancelled else "done"
        )

    async def _in_thread(self, work: Callable[[], None]) -> None:
        """Checking a large cloud here would hold up the control steps."""
        done = Future(executor=self._node.executor)
        self._thread.submit(work).add_done_callback(lambda ended: done.set_result(ended.exception()))
        if error := await done:
            raise error

    def _aim(self, orientation: msg.Orientation) -> None:
        """Check Rotate's goal, and pass it on to the policy."""
        if orientation == msg.Orientation() and self._standing.value:
            convert.to_orientation(self._standing.value)
        else:
            self._goals.publish(convert.from_orientation(convert.to_orientation(orientation)))

    def update(self, task: Task, outcomes: list[Outcome]) -> None:
        """Follow one control step."""
        for outcome in outcomes:
            self._node.get_logger().debug(f"target {outcome.target_id}: {outcome.reason}")
        if not (goal := self._goal):
            return
        delivered = sum(outcome.delivered for outcome in outcomes)
        feedback = Manipulate.Feedback(
            phase=task.phase.name.lower(),
            target_id=task.target_id,
            delivered=self._feedback.delivered + delivered,
            missed=self._feedback.missed + len(outcomes) - delivered,
            fault=self._control.fault,
        )
        if feedback != self._feedback:
            self._feedback = feedback
            goal.publish_feedback(feedback)
        if goal.is_cancel_requested or 0 < goal.request.count <= feedback.delivered:
            self._control.stop()
            if task.phase == Phase.IDLE:
                self._goal = None
                self._rested.set_result(None)

"""Services that take no arguments."""

from collections.abc import Callable

from rclpy.node import Node
from std_srvs.srv import Trigger

from gem_core.errors import GemError


def attempt(act: Callable[[], str | None]) -> Trigger.Response:
    """A success with the words that `act` gives, or a failure with those of its `GemError`."""
    try:
        return Trigger.Response(success=True, message=act() or "")
    except GemError as error:
        return Trigger.Response(message=str(error))


def serve(node: Node, name: str, answer: Callable[[], Trigger.Response]) -> None:
    """Offer a Trigger service."""
    node.create_service(Trigger, name, lambda *_: answer())

"""The recorder node: what the stack senses and decides, to one bag an episode."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from std_srvs.srv import Trigger

from gem_core.errors import GemError
from gem_core.health import Finding, Level
from gem_core.values import Phase, Task
from gem_ros import convert, images, topics
from gem_ros.base import CellNode, run
from gem_ros.services import attempt, serve
from gem_teleop.bag_writer import UNFINISHED, Episode, message_types, type_name

QUEUE = 30
SHORTEST, LONGEST = 3.0, 60.0  # Seconds, of the bags that the recorder ends by itself.
RETRY = 10.0


class RecorderNode(CellNode):
    """With `record` it records all the time, a bag for each object. Otherwise it waits for its services.

    No command is recorded, so that playing a bag cannot move an arm.
    """

    def __init__(self) -> None:
        super().__init__("recorder")
        self._folder, self._automatic = Path(self.setting("bags")), self.setting("record")
        self._types = message_types()
        self._episode: Episode | None = None
        self._number = 0
        self._began: Task | None = None
        self._worked, self._problem, self._retry_at = False, "", 0.0
        self._closer = ThreadPoolExecutor(1)  # Waiting for the disk here would lose frames.
        self._topics: dict[str, str] = {}
        self._standing: dict[str, bytes] = {}  # What may have been said once only, before the episode.
        cameras = [images.camera_topics(camera) for camera in self.cell.cameras.values()]
        streams = *(each for three in cameras for each in three), self.joint_states, topics.TASK
        self._unheard = {self.resolve_topic_name(topic.name) for topic in streams}
        for topic in (*streams, topics.TRACKS, topics.ACTIONS, topics.GOAL):
            name = self.resolve_topic_name(topic.name)
            self._topics[name] = type_name(topic.kind)
            stands = topic.latched or topic in (info for *_, info in cameras)
            topic.subscribe(self, partial(self._on_message, name, stands), raw=True, least_depth=QUEUE)
        if self._automatic:
            topics.TASK.subscribe(self, lambda message: self._follow(convert.to_task(message)))

    def _offer_services(self) -> None:
        """Only now: an episode that began before a stream was found could not be imported."""
        for name, act in {"start": self._start, "keep": self._keep, "discard": self._discard}.items():
            serve(self, f"gem/record/{name}", partial(self._answer, act))

    def findings(self) -> list[Finding]:
        if self._unheard:
            return [Finding("bag", Level.WARNING, f"nothing has come on {min(self._unheard)} yet")]
        state = f"recording {self._episode.path}" if self._episode else "not recording"
        return [Finding("bag", Level.ERROR if self._problem else Level.OK, self._problem or state)]

    def _answer(self, act: Callable[[], str]) -> Trigger.Response:
        answer = attempt(act)
        self.get_logger().info(answer.message)
        return answer

    def _start(self) -> str:
        if self._episode:
            raise GemError("an episode is being recorded; keep it or discard it")
        try:
            self._episode, self._problem = Episode(self._folder, self._topics, self._types, self._number), ""
        except OSError as error:
            raise GemError(self._failed(error)) from error
        path, self._number = self._episode.path, self._episode.number
        for name, serialised in self._standing.items():
            self._on_message(name, False, serialised)
        return f"recording {path}"

    def _take(self) -> Episode:
        episode, self._episode = self._episode, None
        if not episode:
            raise GemError(self._problem or "no episode is being recorded")
        return episode

    def _keep(self) -> str:
        episode = self._take()
        try:
            episode.keep()
        except OSError as error:
            raise GemError(self._failed(error, episode)) from error
        return f"kept {episode.path}"

    def _discard(self) -> str:
        self._take().discard()
        return "discarded"

    def _failed(self, error: OSError, episode: Episode | None = None) -> str:
        whole = episode and episode.whole
        fate = f"left in {UNFINISHED}" if whole else "lost"
        self._problem = f"the episode is {fate}: {self._folder}: {error.strerror or error}"
        self._retry_at = time.monotonic() + RETRY
        with suppress(OSError):
            if episode and not whole:
                episode.discard()
        return self._problem

    def _on_message(self, name: str, stands: bool, serialised: bytes) -> None:
        if name in self._unheard:
            self._unheard.remove(name)
            if not (self._unheard or self._automatic):
                self._offer_services()
        if stands:
            self._standing[name] = serialised
        try:
            if self._episode:
                self._episode.write(name, time.time_ns(), serialised)
        except OSError as error:
            self._failed(error, self._take())

    def _follow(self, task: Task) -> None:
        """A bag ends when the arm is free again."""
        self._worked |= task.phase == Phase.INTERACT
        length = abs(task.stamp - self._began.stamp) if self._began else 0.0
        free = task.phase in (Phase.WAIT, Phase.IDLE) and not task.holding
        if self._episode and (length > LONGEST or (self._worked and free and length > SHORTEST)):
            episode = self._take()
            self._closer.submit(episode.keep).add_done_callback(partial(self._closed, episode))
        if not self._episode and self.active and time.monotonic() > self._retry_at:
            self._began, self._worked = task, False
            with suppress(GemError):  # It is in diagnostics.
                self._start()

    def _closed(self, episode: Episode, closing: Future[None]) -> None:
        if isinstance(error := closing.exception(), OSError):
            self._failed(error, episode)

    def destroy_node(self) -> None:
        """An episode that is under way is kept."""
        self._closer.shutdown()
        if self._episode:
            self._answer(self._keep)
        super().destroy_node()


def main() -> None:
    run(RecorderNode)


if __name__ == "__main__":
    main()

"""Writes to disk on a thread of its own. In real time it drops work sooner than hold up the frames."""

import threading
from collections.abc import Callable
from queue import Queue
from typing import Generic, TypeVar

from edge.errors import UserError
from edge.events import Alarm
from edge.inbox import Inbox

T = TypeVar("T")
MAX_WAITING = 256


class Spool(Generic[T]):
    def __init__(self, write: Callable[[T], bool], alarm: Alarm, inbox: Inbox, may_drop: bool) -> None:
        """`write` says whether it wrote anything."""
        self._write, self._alarm, self._inbox, self._may_drop = write, alarm, inbox, may_drop
        self._waiting: Queue[T | None] = Queue(MAX_WAITING)
        self._dropped = False
        self._thread = threading.Thread(target=self._serve, name="spool", daemon=True)
        self._thread.start()

    def put(self, work: T) -> None:
        if self._may_drop and self._waiting.full():
            self._dropped = True
        else:
            self._waiting.put(work)

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while (work := self._waiting.get()) is not None:
            try:
                if self._write(work):
                    self._inbox.post(
                        *self._alarm.update("the disk is too slow to keep it all" if self._dropped else None)
                    )
                    self._dropped &= not self._waiting.empty()
            except (OSError, UserError) as error:
                self._inbox.post(*self._alarm.update(str(error)))

"""The order in which the core hears things: as fast as a clip can go, or as they happen."""

import threading
from collections.abc import Iterator
from typing import Protocol

from edge.camera.source import Source
from edge.inbox import Inbox, Mail
from edge.messages import End, Tick

TICK_S = 0.02  # between ticks when no frames come


class Feed(Protocol):
    """Endless: after End come only ticks and replies, until the caller has had enough."""

    def now_s(self) -> float: ...

    def __iter__(self) -> Iterator[Mail | Tick]: ...


class ClipFeed:
    """Time stands still between frames, so the result does not depend on the machine."""

    def __init__(self, source: Source, inbox: Inbox, stop: threading.Event) -> None:
        self._source, self._inbox, self._stop = source, inbox, stop
        self._now_s = 0.0

    def now_s(self) -> float:
        return self._now_s

    def __iter__(self) -> Iterator[Mail | Tick]:
        for frame in self._source.frames(self._stop):
            self._now_s = frame.time_s
            yield frame
            yield from self._inbox.take()
            yield Tick(self._now_s)
        yield End()
        while True:
            self._now_s += TICK_S
            yield from self._inbox.take()
            yield Tick(self._now_s)


class LiveFeed:
    """Frames arrive on their own time, and those that the loop is too slow for are dropped."""

    def __init__(self, source: Source, inbox: Inbox, stop: threading.Event) -> None:
        self._source, self._inbox, self._stop = source, inbox, stop
        self._started = threading.Event()

    def now_s(self) -> float:
        return self._inbox.clock.now_s()

    def __iter__(self) -> Iterator[Mail | Tick]:
        thread = threading.Thread(target=self._capture, name="capture", daemon=True)
        thread.start()
        self._started.wait()
        try:
            while True:
                yield from self._inbox.take(TICK_S)
                yield Tick(self.now_s())
        finally:
            self._stop.set()
            thread.join(1)  # a hung camera must not hold up the exit

    def _capture(self) -> None:
        try:
            for frame in self._source.frames(self._stop):
                if not self._started.is_set():
                    self._inbox.clock.set(self._source.age_s(frame))
                    self._started.set()
                if not self._source.is_live:
                    self._stop.wait(frame.time_s - self.now_s())
                self._inbox.post(frame)
            self._inbox.post(End())
        except Exception as error:  # raised again by the frame loop, which shuts the gates on its way out
            self._inbox.post(error)
        finally:
            self._started.set()

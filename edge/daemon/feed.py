"""The order in which the core hears things: as fast as a clip can go, or as they happen."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from edge.camera.photo_folder import PhotoFolder
from edge.camera.source import Source
from edge.core.station import Station
from edge.errors import UserError
from edge.inbox import Inbox, Mail
from edge.messages import End, Frame, Snapshot, Tick
from edge.photos.reading import read_photo
from edge.waiting import pause

TICK_S = 0.02  # between ticks when no frames come
FOLDER_POLL_S = 0.15


class Feed(Protocol):
    """Endless: after End come only ticks and replies, until the caller has had enough."""

    def now_s(self) -> float: ...

    def __iter__(self) -> Iterator[Mail]: ...


class ClipFeed:
    """Time stands still between frames, so the result does not depend on the machine."""

    def __init__(self, source: Source, inbox: Inbox, prepare: Callable[[Frame], Frame] | None = None) -> None:
        self._source, self._inbox, self._prepare = source, inbox, prepare
        self._now_s = 0.0

    def now_s(self) -> float:
        return self._now_s

    def __iter__(self) -> Iterator[Mail]:
        for frame in self._source.frames(threading.Event()):
            self._now_s = frame.time_s
            yield self._prepare(frame) if self._prepare else frame
            yield from self._inbox.take()
            yield Tick(self._now_s)
        yield End()
        while True:
            self._now_s += TICK_S
            yield from self._inbox.take()
            yield Tick(self._now_s)


class LiveFeed:
    """Frames arrive on their own time, and those that the loop is too slow for are dropped."""

    def __init__(self, source: Source, inbox: Inbox, post_frame: Callable[[Frame], None] | None = None) -> None:
        self._source, self._inbox, self._post_frame = source, inbox, post_frame or inbox.post
        self._started, self._stop = threading.Event(), threading.Event()

    def now_s(self) -> float:
        return self._inbox.clock.now_s()

    def __iter__(self) -> Iterator[Mail]:
        thread = threading.Thread(target=self._capture, name="capture", daemon=True)
        thread.start()
        self._started.wait()
        try:
            while True:
                yield from self._inbox.take(TICK_S)
                yield Tick(self.now_s(), self._source.problem)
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
                    pause(frame.time_s - self.now_s(), unless=self._stop)
                self._post_frame(frame)
            self._inbox.post(End())
        finally:
            self._started.set()


class StationFeed:
    """One photo at a time, each when the last is done with, so that none is ever dropped."""

    def __init__(self, folder: PhotoFolder, station: Station, inbox: Inbox, in_real_time: bool) -> None:
        self._folder, self._station, self._inbox = folder, station, inbox
        self._in_real_time = in_real_time
        self._ticks = 0

    def now_s(self) -> float:
        return self._inbox.clock.now_s() if self._in_real_time else self._ticks * TICK_S

    def __iter__(self) -> Iterator[Mail]:
        self._inbox.clock.set(0)
        while True:
            for path in self._folder.ready():
                if snapshot := self._read(path):
                    yield snapshot
                    while self._station.busy:
                        yield from self._tick()
            if self._in_real_time:
                time.sleep(FOLDER_POLL_S)
            else:
                yield End()
            yield from self._tick()

    def _tick(self) -> Iterator[Mail]:
        yield from self._inbox.take(TICK_S if self._in_real_time else 0)
        yield Tick(self.now_s())
        self._ticks += 1

    def _read(self, path: Path) -> Snapshot | None:
        name, time_s = _as_text(path.relative_to(self._folder.folder)), self.now_s()
        try:
            snapshot = Snapshot(name, read_photo(path, self._station.next_tooling.card.photo_side_px), time_s)
        except UserError as error:
            if self._folder.may_yet_complete(path):
                return None
            snapshot = Snapshot(name, None, time_s, _as_text(error))
        self._folder.take(path)
        return snapshot


def _as_text(value: object) -> str:
    """A file name need not be valid Unicode, and an event must."""
    return str(value).encode(errors="replace").decode()

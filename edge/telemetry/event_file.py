"""Events to a file, one JSON object a line."""

import os
import threading
from collections import deque
from pathlib import Path

from edge.command import note
from edge.events import Alarm, Event
from edge.inbox import Inbox

WRITE_EVERY_S = 0.25  # few, larger writes spare an SD card
MAX_WAITING = 200_000


class EventFile:
    """Appends, so that a restart loses nothing."""

    def __init__(self, path: Path, inbox: Inbox) -> None:
        self._path, self._inbox = path, inbox
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)
        self._waiting: deque[str] = deque(maxlen=MAX_WAITING)
        self._unwritten = b""
        if size := os.fstat(self._file.fileno()).st_size:
            note(f"{path}: already holds events; the new ones follow them")
            with path.open("rb") as old:
                old.seek(size - 1)
                self._unwritten = b"" if old.read(1) == b"\n" else b"\n"  # a power cut may have torn a line
        self._alarm = Alarm("events_file", "Free space on the disk. Sorting goes on, and events wait in memory.")
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="events", daemon=True)
        self._thread.start()

    def write(self, event: Event, text: str) -> None:
        self._waiting.append(text)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        if problem := self._flush():
            note(f"{problem}; the last events were not written")
        self._file.close()

    def _serve(self) -> None:
        while not self._closing.wait(WRITE_EVERY_S):
            self._inbox.post(*self._alarm.update(self._flush()))

    def _flush(self) -> str | None:
        try:
            while self._unwritten or self._waiting:
                if not self._unwritten:
                    lines = [self._waiting.popleft() + "\n" for _ in range(len(self._waiting))]
                    self._unwritten = "".join(lines).encode()
                self._unwritten = self._unwritten[self._file.write(self._unwritten) :]
        except OSError as error:
            return f"{self._path}: {error.strerror}"
        return None

"""Events to a file, one JSON object a line."""

import os
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from edge.command import note

MAX_WAITING = 100_000


class EventFile:
    """Appends, so that a restart loses nothing. When the file is moved away or deleted, it begins a new one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)
        self.folder = path.resolve().parent if path.is_file() else None  # a pipe is on no disk
        self._waiting: deque[str] = deque(maxlen=MAX_WAITING)
        self._unwritten = b""
        if size := self._opened().st_size:
            note(f"{path}: already holds events; the new ones follow them")
            with path.open("rb") as old:
                old.seek(size - 1)
                self._unwritten = b"" if old.read(1) == b"\n" else b"\n"  # a power cut may have torn a line

    def append(self, texts: Iterable[str]) -> str | None:
        """Returns once they are safely on disk, or with the reason why they wait in memory."""
        self._waiting.extend(texts)
        try:
            while self._unwritten or self._waiting:
                if not self._unwritten:  # so between two lines
                    self._follow_rotation()
                    self._unwritten = "".join(f"{text}\n" for text in self._waiting).encode()
                    self._waiting.clear()
                self._unwritten = self._unwritten[self._file.write(self._unwritten) :]
                if self.folder:
                    os.fsync(self._file.fileno())
        except OSError as error:
            return f"{self._path}: {error.strerror}"
        return None

    def close(self) -> None:
        if problem := self.append([]):
            note(f"{problem}; the last events were not written")
        self._file.close()

    def _follow_rotation(self) -> None:
        if self.folder and not (self._path.exists() and os.path.samestat(self._path.stat(), self._opened())):
            old, self._file = self._file, self._path.open("ab", buffering=0)
            old.close()

    def _opened(self) -> os.stat_result:
        return os.fstat(self._file.fileno())

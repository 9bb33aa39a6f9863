"""A video of the belt, with what the line saw and decided drawn on it."""

import threading
from pathlib import Path
from queue import Queue

import cv2

from edge.core.line import Line
from edge.errors import UserError
from edge.messages import Frame
from edge.telemetry.marks import Marks, draw, marks_of

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
MAX_WAITING = 8
LONGEST_FILL_S = 2


class Annotator:
    """Draws and encodes on a thread of its own. In real time it skips frames sooner than slow the line."""

    def __init__(self, path: Path, line: Line, size_px: tuple[int, int], fps: float, may_skip: bool) -> None:
        if path.suffix.lower() not in CODECS:
            raise UserError(f"{path}: --annotate writes {', '.join(CODECS)}; end the name with one of those")
        path.parent.mkdir(parents=True, exist_ok=True)
        codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
        self._video = cv2.VideoWriter(str(path.resolve()), codec, fps, size_px)
        if not self._video.isOpened():
            raise UserError(f"{path}: cannot be written; choose another place for --annotate")
        self._line, self._fps, self._may_skip = line, fps, may_skip
        self._waiting: Queue[tuple[Frame, Marks] | None] = Queue(MAX_WAITING)
        self._thread = threading.Thread(target=self._serve, name="annotate", daemon=True)
        self._thread.start()

    def add(self, frame: Frame) -> None:
        if not (self._may_skip and self._waiting.full()):
            self._waiting.put((frame, marks_of(self._line, frame.time_s)))

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()
        self._video.release()

    def _serve(self) -> None:
        written = 0
        for frame, marks in iter(self._waiting.get, None):
            picture = draw(frame.picture.copy(), marks)
            due = round(frame.time_s * self._fps) + 1  # repeats stand in for dropped frames, to keep time
            for _ in range(min(max(1, due - written), int(LONGEST_FILL_S * self._fps) + 1)):
                self._video.write(picture)
            written = max(due, written + 1)

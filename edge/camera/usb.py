"""Frames from a USB (V4L2) camera."""

import threading
import time
from collections.abc import Iterator

import cv2

from edge.arrays import Picture
from edge.camera.capture import open_capture
from edge.config import Camera
from edge.errors import UserError
from edge.messages import Frame

REOPEN_S = 0.5
OLDEST_STAMP_S = 1


class UsbCamera:
    is_live = True
    frame_count: int | None = None

    def __init__(self, device: str, settings: Camera) -> None:
        self._device, self._settings = device, settings
        self._capture = self._open()
        self._first_s: float | None = None
        picture = self._read()
        if picture is None:
            raise UserError(
                f"{device}: no camera gives a picture here; plug one in, check that this user is in the "
                "video group, or try a clip with --source"
            )
        self.size_px = (picture.shape[1], picture.shape[0])
        self.fps = self._capture.get(cv2.CAP_PROP_FPS) or 30
        if settings.size_px not in (None, self.size_px):
            raise UserError(
                f"{device}: gives {list(self.size_px)}, not the size_px in the config, so mm_per_px would be "
                "wrong; ask for a size that the camera has"
            )

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        last_s = -1.0
        while not stop.is_set():
            picture = self._read()
            if picture is None or picture.shape[1::-1] != self.size_px:
                self._capture.release()
                stop.wait(REOPEN_S)
                self._capture = self._open()
                continue
            # The driver stamps a frame on the monotonic clock at capture, before it waits in a buffer.
            now_s, stamp_s = time.monotonic(), self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            captured_s = stamp_s if 0 <= now_s - stamp_s < OLDEST_STAMP_S else now_s
            if self._first_s is None:
                self._first_s = captured_s
            if captured_s - self._first_s > last_s:
                last_s = captured_s - self._first_s
                yield Frame(picture, last_s)

    def age_s(self, frame: Frame) -> float:
        return time.monotonic() - (self._first_s or 0) - frame.time_s

    def close(self) -> None:
        self._capture.release()

    def _read(self) -> Picture | None:
        readable, picture = self._capture.read()
        return picture if readable else None

    def _open(self) -> cv2.VideoCapture:
        capture = open_capture(self._device, cv2.CAP_V4L2, {})
        # Uncompressed, USB 2 carries only a few frames a second at 720p.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        if self._settings.size_px:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings.size_px[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings.size_px[1])
        if self._settings.fps:
            capture.set(cv2.CAP_PROP_FPS, self._settings.fps)
        return capture

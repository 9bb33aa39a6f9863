"""One attempt to read a live camera, on a thread of its own so that a read that hangs can be left behind."""

import threading
import time
from contextlib import closing
from itertools import pairwise
from statistics import mean, median

import cv2

from edge.camera.driver import OPENING_S, SILENCE_S, CameraFault, Driver, Shot
from edge.camera.shutter_clock import ShutterClock
from edge.camera.source import MAX_FRAME_PIXELS
from edge.messages import Frame

RATE_FRAMES = 12
RATE_TOLERANCE = 0.1
STALE_S = 1
DAMAGED = "gives damaged pictures; check its cable"


class Connection:
    """Reads without pause, so that no buffer fills, and keeps only the newest frame."""

    def __init__(self, driver: Driver, size_px: tuple[int, int] | None, fps: float | None) -> None:
        self.fps = 0.0  # measured before the first frame is given out
        self._wanted_size_px, self._wanted_fps = size_px, fps
        self._clock = ShutterClock()
        self._first_stamps_s: list[float] = []
        self._newest: Frame | None = None
        self._fault: Exception | None = None
        self._deadline_s = time.monotonic() + OPENING_S
        self._silence = "gives no picture; check its power and cable"
        self._changed = threading.Condition()
        self._abandoned = threading.Event()
        self.thread = threading.Thread(target=self._read, args=[driver], name="camera", daemon=True)
        self.thread.start()

    def take(self, wait_s: float) -> Frame | None:
        """The newest frame not yet taken, timed on the monotonic clock."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._fault, wait_s)
            frame, self._newest = self._newest, None
            if frame is None and (self._fault or time.monotonic() > self._deadline_s):
                raise self._fault or CameraFault(self._silence)
            return frame

    def abandon(self) -> None:
        self._abandoned.set()

    def _read(self, driver: Driver) -> None:
        try:
            with closing(driver(self._abandoned)) as shots:
                for shot in shots:
                    if self._abandoned.is_set():
                        return
                    self._accept(shot, time.monotonic())
        except Exception as error:  # raised again by `take`
            with self._changed:
                # OpenCV raises on some damaged frames, and a loose cable must not end the daemon.
                self._fault = CameraFault(DAMAGED) if isinstance(error, cv2.error) else error
                self._changed.notify()

    def _accept(self, shot: Shot, arrived_s: float) -> None:
        self._check_size(shot.picture.shape[1], shot.picture.shape[0])
        stamp_s = arrived_s if shot.stamp_s is None else shot.stamp_s
        ours = shot.on_our_clock or shot.stamp_s is None
        captured_s = stamp_s if ours else self._clock.captured_s(stamp_s, arrived_s)
        if not self.fps:
            self._first_stamps_s.append(stamp_s)
        if captured_s is None or arrived_s - captured_s > STALE_S:
            self._silence = "its frames do not keep up with the clock; lower its size or rate, or check the network"
        elif self.fps or self._measure_rate():
            with self._changed:
                self._newest, self._deadline_s = Frame(shot.picture, captured_s), arrived_s + SILENCE_S
                self._silence = "has stopped giving pictures; check its power and cable"
                self._changed.notify()

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_FRAME_PIXELS:
            raise CameraFault(f"gives over {MAX_FRAME_PIXELS // 10**6} megapixels; ask for a smaller size_px")
        if self._wanted_size_px and self._wanted_size_px != (width, height):
            raise CameraFault(
                f"gives {[width, height]} pixels, not {list(self._wanted_size_px)}, so every length would be wrong; "
                "set the camera to that size, or change size_px and calibrate again"
            )

    def _measure_rate(self) -> bool:
        """Measured, because a camera short of light slows down and still claims its rate."""
        stamps_s = self._first_stamps_s
        steps_s = [later - earlier for earlier, later in pairwise(stamps_s) if later > earlier]
        if len(steps_s) < RATE_FRAMES:
            return False
        lost_s = 1.6 * median(steps_s)  # a longer step has a frame missing from it
        self.fps = 1 / mean(step_s for step_s in steps_s if step_s < lost_s)
        if self._wanted_fps and abs(self.fps / self._wanted_fps - 1) > RATE_TOLERANCE:
            raise CameraFault(
                f"gives {self.fps:.0f} frames a second, not {self._wanted_fps:g}; "
                "set fps to a rate that it has at this size, or shorten its exposure"
            )
        return True

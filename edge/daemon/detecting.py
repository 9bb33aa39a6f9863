"""Runs the detector for the frame loop: on frames before the core sees them, or on the clumps that it asks about."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.config import Config
from edge.engine.detector import Detector
from edge.inbox import Inbox
from edge.messages import Clump, Frame, Split
from edge.vision.box_finder import clump_labels, item_outlines
from edge.vision.view import View
from edge.vision.window import Window

MAX_WAITING_CLUMPS = 8
FINDING_SCORE_SHARE = 0.7  # of the card's limit: tracking drops a false box, and nothing brings back a missed one


class InlineDetecting:
    """Answers before it returns, for a clip that must give the same result every time."""

    def __init__(self, detector: Detector, config: Config, view: View, inbox: Inbox) -> None:
        assert config.detector
        self.finds = config.detector.use == "find"
        self._detector, self._view, self._inbox = detector, view, inbox
        usual_score = detector.card.min_score * (FINDING_SCORE_SHARE if self.finds else 1)
        self._min_score, self._min_length_mm = config.detector.min_score or usual_score, config.belt.min_length_mm
        self._window = Window.on_view(view, detector.card)

    def with_items(self, frame: Frame) -> Frame:
        found = self._detector.detect(self._window.cut(frame.picture, self._view), self._min_score)
        return replace(frame, items_mm=item_outlines(found, self._window, self._min_length_mm))

    def submit(self, clumps: Sequence[Clump]) -> None:
        for clump in clumps:
            self._split(clump)

    def _split(self, clump: Clump) -> None:
        card = self._detector.card
        window = Window.on_clump(np.concatenate(clump.silhouette_mm), card)
        found = self._detector.detect(window.cut(clump.frame, self._view), self._min_score)
        self._inbox.post(Split(clump.track_id, clump_labels(found, window, clump.silhouette_mm, card)))


class ThreadedDetecting(InlineDetecting):
    """Works on a thread of its own. If it is slow, frames are dropped and clumps go unsplit, and nothing waits."""

    def __init__(self, detector: Detector, config: Config, view: View, inbox: Inbox) -> None:
        super().__init__(detector, config, view, inbox)
        self._waiting: deque[Frame | Clump] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="detector", daemon=True)
        self._thread.start()

    def post(self, frame: Frame) -> None:
        """It reaches the inbox with its items, unless a newer frame comes before its turn."""
        with self._changed:
            self._inbox.dropped_frames += len(self._waiting)
            self._waiting = deque([frame])
            self._changed.notify()

    def submit(self, clumps: Sequence[Clump]) -> None:
        for clump in clumps:
            with self._changed:
                if len(self._waiting) == MAX_WAITING_CLUMPS:
                    self._inbox.post(Split(clump.track_id, ()))
                else:
                    self._waiting.append(clump)
                    self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _serve(self) -> None:
        while work := self._next():
            if isinstance(work, Frame):
                self._inbox.post(self.with_items(work))
            else:
                self._split(work)

    def _next(self) -> Frame | Clump | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            return None if self._closed else self._waiting.popleft()

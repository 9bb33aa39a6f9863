"""The live picture and the thumbnails. The frame loop only sets pixels aside; the courier's thread encodes them."""

import base64
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from edge.arrays import Picture, Points
from edge.core.line import Line
from edge.engine.preprocess import resize
from edge.events import Event, ItemEvent
from edge.messages import Frame, Snapshot
from edge.telemetry.marks import Marks, draw, marks_of
from edge.telemetry.outbox import Letter
from edge.telemetry.publisher import topic_of
from edge.vision.view import warp

PICTURE_EVERY_S = 1
THUMBNAIL_EVERY_S = 1  # for sorted items, and again for those sent to recheck
PICTURE_SIDE_PX, THUMBNAIL_SIDE_PX = 800, 160
MARGIN = 1.15
MAX_CUTS = 256  # of items on their way to a gate
SAME_CROSSING_S, SAME_LANE_MM = 0.02, 15
QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 70)


class PictureMessage(BaseModel):
    """The belt now, with outlines, classes and routes drawn on it."""

    type: Literal["picture"] = "picture"
    jpeg: str = Field(description="In base64.")


class ThumbnailMessage(BaseModel):
    """One item as it passed the origin, with what its event says of it."""

    type: Literal["thumbnail"] = "thumbnail"
    jpeg: str = Field(description="In base64.")
    label: str | None
    confidence: float
    gate: str | None
    reason: str | None
    length_mm: float | None


@dataclass(frozen=True)
class _Cut:
    cross_s: float
    y_mm: float
    picture: Picture


class Pictures:
    def __init__(self, line: str) -> None:
        self._line = line
        self._live: deque[tuple[Picture, Marks | None]] = deque(maxlen=1)
        self._thumbnails: deque[tuple[Picture, ItemEvent]] = deque(maxlen=2)
        self._cuts: deque[_Cut] = deque(maxlen=MAX_CUTS)
        self._crossed: set[int] = set()
        self._photo: Picture | None = None
        self._due_s: dict[str, float] = {}
        self._now_s = 0.0

    def see_frame(self, frame: Frame, line: Line) -> None:
        self._now_s = frame.time_s
        if self._is_due("picture", PICTURE_EVERY_S):
            self._live.append((frame.picture, marks_of(line, frame.time_s)))
        inspections = line.inspections
        self._crossed &= inspections.keys()
        for key, inspection in inspections.items():
            track = inspection.track
            if track.cross_s is not None and key not in self._crossed:
                self._crossed.add(key)
                picture = _cut(frame.picture, line.hull_px(track, frame.time_s))
                self._cuts.append(_Cut(track.cross_s, track.y_mm, picture))

    def see_photo(self, snapshot: Snapshot) -> None:
        self._now_s, self._photo = snapshot.time_s, snapshot.picture
        if snapshot.picture is not None and self._is_due("picture", PICTURE_EVERY_S):
            self._live.append((snapshot.picture, None))

    def write(self, event: Event, text: str) -> None:
        if isinstance(event, ItemEvent) and self._is_due("sorted" if event.gate else "recheck", THUMBNAIL_EVERY_S):
            picture = self._photo if event.photo else self._cut_of(event)
            if picture is not None:
                self._thumbnails.append((picture, event))

    def take(self) -> Iterator[Letter]:
        if self._live:
            picture, marks = self._live.popleft()
            small = _shrunk(picture, PICTURE_SIDE_PX)
            if marks:
                small = draw(small, marks, small.shape[1] / picture.shape[1])
            yield Letter(topic_of(self._line, "picture"), PictureMessage(jpeg=_jpeg(small)).model_dump_json())
        for _ in range(len(self._thumbnails)):
            picture, item = self._thumbnails.popleft()
            jpeg = _jpeg(_shrunk(picture, THUMBNAIL_SIDE_PX))
            message = ThumbnailMessage(jpeg=jpeg, **item.model_dump(exclude={"type"}))
            yield Letter(topic_of(self._line, "thumbnail"), message.model_dump_json())

    def _is_due(self, what: str, every_s: float) -> bool:
        if self._now_s < self._due_s.get(what, -math.inf):
            return False
        self._due_s[what] = self._now_s + every_s
        return True

    def _cut_of(self, item: ItemEvent) -> Picture | None:
        for cut in reversed(self._cuts):
            if abs(cut.cross_s - item.cross_s) < SAME_CROSSING_S and abs(cut.y_mm - (item.y_mm or 0)) < SAME_LANE_MM:
                return cut.picture
        return None


def _cut(picture: Picture, hull_px: Points) -> Picture:
    """A square around the item, at a cost that does not depend on its size."""
    low, high = hull_px.min(axis=0), hull_px.max(axis=0)
    side_px = MARGIN * max(float((high - low).max()), 1)
    x, y = (low + high - side_px) / 2
    step = side_px / THUMBNAIL_SIDE_PX
    return warp(picture, np.array([[step, 0, x], [0, step, y]]), (THUMBNAIL_SIDE_PX, THUMBNAIL_SIDE_PX))


def _shrunk(picture: Picture, side_px: int) -> Picture:
    return resize(picture, min(1, side_px / max(picture.shape)))


def _jpeg(picture: Picture) -> str:
    return base64.b64encode(cv2.imencode(".jpg", picture, QUALITY)[1].tobytes()).decode()

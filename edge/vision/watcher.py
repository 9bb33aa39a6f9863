"""The whole of vision for one camera: frames in, tracks out."""

import cv2
import numpy as np

from edge.arrays import Floats, Mask, Picture, Points
from edge.config import Config
from edge.messages import Frame
from edge.vision.background import Background
from edge.vision.boxed_items import BoxedItems
from edge.vision.finder import Finder
from edge.vision.lobes import find_bodies
from edge.vision.outline import Outline, trace
from edge.vision.speed_check import SpeedCheck
from edge.vision.tracker import Departures, Track, Tracker
from edge.vision.travel import BeltState, Travel
from edge.vision.view import View


class Watcher:
    def __init__(self, config: Config, view: View, travel: Travel) -> None:
        self.travel = travel
        self.belt = BeltState(0, 0, 0)  # at the latest frame
        self.speed_check = SpeedCheck(view.length_mm)
        self._view = view
        self._finder = Finder(view, config.belt.min_length_mm)
        self._tracker = Tracker(view)
        self._background: Background | None = None
        self._boxed: BoxedItems | None = None  # from a detector, on a belt that defeats the background
        self._latest: tuple[Picture, Floats, Mask] | None = None  # the sketch, its substance and its cover
        self._shortest_px = config.belt.min_length_mm / view.sketch_mm_per_px

    @property
    def tracks(self) -> list[Track]:
        return self._tracker.tracks

    def watch(self, frame: Frame) -> Departures | None:
        """Update the tracks. None means that the belt could not be seen."""
        sketch = self._view.sketch(frame.picture)
        self._background = background = self._background or Background(self._view, sketch)
        contrast = background.compare(sketch)
        before, self.belt = self.belt, self.travel.at_frame(frame.time_s, contrast.brightness)
        contrast = background.pattern.discount(contrast, self._view.sketch_corner_mm[1], self._view.sketch_mm_per_px)
        substance = background.limits.substance(contrast)
        covered = self._finder.cover(substance, background.limits.dimmed(contrast))
        self._latest = (sketch, substance, covered)
        # Items on a stalled belt must not be learnt as part of the scene.
        moved_mm = 0 if self.speed_check.stalled else self.belt.travel_mm - before.travel_mm
        background.learn(covered, moved_mm)
        self._boxed = None if frame.items_mm is None else BoxedItems(frame.items_mm)
        blobs = self._boxed.blobs() if self._boxed else self._finder.find(covered)
        if blobs is None:
            return None
        departures = self._tracker.update(blobs, self.belt)
        self.speed_check.update(self.tracks, departures.passed)
        return departures

    def outline(self, frame: Frame, track: Track) -> Outline:
        if self._boxed:
            return self._boxed.outline(track.blob)
        assert self._background is not None  # a track has come from a frame
        return trace(frame.picture, track.blob, self._view, self._background)

    def bodies(self, track: Track) -> Points:
        """The middle of each body in a track of the latest frame, in belt millimetres."""
        if self._boxed:
            return self._boxed.bodies(track.blob)
        assert self._latest is not None
        corner_mm, mm_per_px = self._view.sketch_corner_mm, self._view.sketch_mm_per_px
        hull_px = np.round((track.blob.hull_mm - corner_mm) / mm_per_px).astype(np.int32)
        left, top = np.maximum(hull_px.min(axis=0) - 1, 0)
        right, bottom = hull_px.max(axis=0) + 2
        sketch, substance, covered = (each[top:bottom, left:right] for each in self._latest)
        region = cv2.fillConvexPoly(np.zeros_like(covered), hull_px - (left, top), [255]) & covered
        middles_px = np.add(find_bodies(sketch, substance, region, self._shortest_px), (left, top))
        return np.asarray(middles_px * mm_per_px + corner_mm)

"""Has the detector count and label the animals in one item, once that is known to be a clump."""

from dataclasses import replace

from edge.messages import Clump, Frame, Split
from edge.sorting.item import Verdict
from edge.vision.tracker import Track
from edge.vision.watcher import Watcher

REGROWTH = 1.2  # in area: another animal has joined it since


class Splitting:
    def __init__(self) -> None:
        self._labels: tuple[str | None, ...] = ()
        self._waiting = False
        self._area_mm2 = 0.0  # when it was last asked about
        self._stale = False

    def look(self, frame: Frame, track: Track, verdict: Verdict | None, watcher: Watcher) -> Clump | None:
        self._stale = track.blob.area_mm2 > REGROWTH * self._area_mm2
        if not (self._stale and track.whole and verdict and verdict.animals > 1) or self._waiting:
            return None
        self._waiting, self._stale, self._area_mm2 = True, False, track.blob.area_mm2
        return Clump(track.id, frame.picture, watcher.outline(frame, track).contours_mm)

    def hear(self, split: Split) -> None:
        self._waiting, self._labels = False, split.labels

    def amended(self, verdict: Verdict) -> Verdict:
        """The count never falls: an animal that the detector missed must not pass for one of those it saw."""
        if verdict.animals < 2:
            return verdict
        if self._waiting:  # so that no gate is planned on labels that may yet change
            return replace(verdict, labels=(None,) * verdict.animals)
        if self._stale or not self._labels:
            return verdict
        animals = max(verdict.animals, len(self._labels))
        return replace(verdict, animals=animals, labels=(*self._labels, *[None] * animals)[:animals])

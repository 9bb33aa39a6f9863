"""All that is learnt about one tracked item as it crosses the view: its class and its size."""

from dataclasses import replace
from statistics import median

from edge.arrays import Picture
from edge.config import Config
from edge.engine.card import Card
from edge.engine.preprocess import crop
from edge.messages import Frame
from edge.sorting.ballot import Ballot
from edge.sorting.item import Item, Verdict
from edge.vision.headcount import Headcount
from edge.vision.outline import Outline, outline_of
from edge.vision.tracker import Track
from edge.vision.view import View
from edge.vision.watcher import Watcher

MEASUREMENTS = 3  # spread across the view, so that glare can spoil only one
AGREEMENT = 0.01  # two lengths this close need no third
MEASURING_STEP_SHARE_OF_VIEW = 0.18
REGROWTH = 1.35  # in area: what was judged so far was only a part of it
FLIPS = ((1, 1), (-1, -1), (1, -1), (-1, 1))  # a second opinion is worth more from a different picture
NEVER_WHOLE = Verdict(label=None, confidence=0, doubt="unsure", latency_ms=0, views=0)


class Inspection:
    def __init__(self, track: Track, view: View, card: Card, config: Config) -> None:
        self.track = track
        self.in_view = True
        self.ballot: Ballot | None = None
        self.outline: Outline | None = None  # the latest, in the frame of the latest crop or measurement
        self._view, self._card, self._budget_ms = view, card, config.line.budget_ms
        self._outlines: list[Outline] = []
        self._headcount = Headcount(view)
        self._area_mm2, self._mergers = 0.0, 0  # when the ballot began
        self._measured_at_mm = 0.0
        self._overhang_mm = (0.0, 0.0)  # legs and fins too thin for the finder, in front and behind

    def look(self, frame: Frame, watcher: Watcher) -> Picture | None:
        """Measure the item if that is due, and return a crop if the ballot wants one."""
        track = self.track
        if track.blob.area_mm2 > REGROWTH * self._area_mm2 or track.mergers > self._mergers:
            self.ballot = None
        if track.in_sight and self._may_be_a_clump():
            self._headcount.look(track, watcher)
        if not track.whole:
            return None
        if self.ballot is None:
            self.ballot = Ballot(self._card, self._budget_ms, frame.time_s)
            self._outlines, self._area_mm2, self._mergers = [], track.blob.area_mm2, track.mergers

        moved_on = track.seen_at_mm - self._measured_at_mm >= MEASURING_STEP_SHARE_OF_VIEW * self._view.length_mm
        wants_size = not self._outlines or (moved_on and not self._is_measured())
        wants_view = self.ballot.wants_view(frame.time_s, watcher.belt.speed_mm_s)
        if not (wants_size or wants_view):
            return None
        self.outline = outline = watcher.outline(frame, track)
        if wants_size:
            self._outlines.append(outline)
            self._measured_at_mm = track.seen_at_mm
            along_mm = outline.hull_mm[:, 0].tolist()
            self._overhang_mm = (
                max(0, max(along_mm) - track.blob.front_mm),
                max(0, track.blob.back_mm - min(along_mm)),
            )
        if not wants_view:
            return None
        self.ballot.ask(frame.time_s)
        picture = crop(frame.picture, self._view.to_frame(outline.hull_mm), self._card.crop)
        rows, columns = FLIPS[(self.ballot.views_asked - 1) % len(FLIPS)]
        return picture[::rows, ::columns].copy()

    def item(self) -> Item:
        track = self.track
        if self.ballot:
            verdict = self.ballot.verdict
            length_mm = median(outline.length_mm for outline in self._outlines)
            width_mm = median(outline.width_mm for outline in self._outlines)
        else:
            verdict = None if self.in_view else NEVER_WHOLE
            outline = outline_of([track.blob.hull_mm], self._view.sketch_mm_per_px)
            length_mm, width_mm = max(outline.length_mm, track.tail_mm - track.nose_mm), outline.width_mm
        if verdict and self._may_be_a_clump() and (bodies := self._headcount.bodies) > verdict.animals:
            verdict = replace(verdict, doubt="touching", animals=bodies, labels=(None,) * bodies)
        counts = track.riding and (self.in_view or track.cross_s is not None)
        return Item(
            id=track.id,
            nose_mm=track.nose_mm - self._overhang_mm[0],
            tail_mm=track.tail_mm + self._overhang_mm[1],
            y_mm=track.y_mm,
            length_mm=length_mm,
            width_mm=width_mm,
            verdict=verdict,
            cross_s=track.cross_s,
            counts=counts,
            in_view=self.in_view,
        )

    def _is_measured(self) -> bool:
        lengths_mm = [outline.length_mm for outline in self._outlines]
        agree = len(lengths_mm) > 1 and max(lengths_mm) <= (1 + AGREEMENT) * min(lengths_mm)
        return agree or len(lengths_mm) >= MEASUREMENTS

    def _may_be_a_clump(self) -> bool:
        """A model that can count is believed when it sees one animal that it knows. Otherwise shape has a say."""
        if self.ballot is None:
            return self.track.blob.front_mm > 0  # and still not seen whole
        return not self._card.counts_clumps or bool(self.ballot.verdict and self.ballot.verdict.doubt)

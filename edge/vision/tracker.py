"""Follows blobs from frame to frame. An item's identity is its place on the belt.

A place is the belt travel at which that spot passes the origin, so it does not change as the
belt moves, and a nose has a lower place than its tail.
"""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass

from edge.vision.blob import Blob
from edge.vision.travel import BeltState
from edge.vision.view import View

MATCH_MM = 8
MATCH_SHARE_OF_STEP = 0.3  # allows for a belt speed that is not quite right
EDGE_SKETCH_PX = 2  # nearer than this to the edge, part of an item may be out of sight
RIDE_SHARE_OF_VIEW = 0.04
RESHAPED = 1.5  # in area, between two sightings
LEAST_SIGHTINGS = 2


@dataclass(eq=False)
class Track:
    id: int
    blob: Blob  # as last seen
    seen_at_mm: float  # the belt travel then
    nose_mm: float
    tail_mm: float
    y_mm: float
    in_sight: bool = True  # in the latest frame
    whole: bool = False  # in the latest frame
    leaving: bool = False  # its nose has passed out of view
    sightings: int = 0
    misses: int = 0
    span_mm: float = math.inf  # along the belt, when first whole or last in one piece
    mergers: int = 0  # other tracks that have run into it
    first_seen_at_mm: float = math.inf
    first_front_mm: float = math.inf  # the furthest upstream that it has been
    first_back_mm: float = math.inf
    unseen_mm: float = 0  # the belt travel between its first frame and the one before
    riding: bool = False  # it came from upstream with the belt, unlike glare or a hand
    cross_s: float | None = None
    first_whole: tuple[float, float] | None = None  # belt travel, and the place of its centre then
    last_whole: tuple[float, float] | None = None

    @property
    def centre_mm(self) -> float:
        return (self.nose_mm + self.tail_mm) / 2


@dataclass(frozen=True)
class Departures:
    passed: list[Track]  # left with the belt
    vanished: list[Track]  # were never there, were picked off, or proved to be part of another


class Tracker:
    def __init__(self, view: View) -> None:
        self.tracks: list[Track] = []
        self._edge_mm = -float(view.sketch_corner_mm[0]) - EDGE_SKETCH_PX * view.sketch_mm_per_px
        self._ride_mm = RIDE_SHARE_OF_VIEW * view.length_mm
        self._ids = itertools.count(1)
        self._travel_mm = math.inf  # at the last frame

    def update(self, blobs: list[Blob], belt: BeltState) -> Departures:
        parts: dict[Track, list[Blob]] = defaultdict(list)
        swallowed, born = set(), []
        for blob in blobs:
            owners = self._owners(blob, belt.travel_mm)
            if not owners:
                owners = [self._new_track(blob, belt.travel_mm)]
                born += owners
            parts[owners[0]].append(blob)
            swallowed.update(owners[1:])
            owners[0].mergers += len(owners) - 1
        for track, pieces in list(parts.items()):
            # Pieces that drift apart are not one item: a fish must not drag along the glare that it has crossed.
            if max(p.front_mm for p in pieces) - min(p.back_mm for p in pieces) > track.span_mm + 2 * MATCH_MM:
                *strays, largest = sorted(pieces, key=lambda piece: piece.area_mm2)
                parts[track] = [largest]
                for stray in strays:
                    born.append(self._new_track(stray, belt.travel_mm))
                    parts[born[-1]] = [stray]

        departures, staying = Departures([], []), []
        for track in self.tracks + born:
            if track in parts:
                self._sight(track, parts[track], belt.travel_mm)
            else:
                track.in_sight = track.whole = False
                track.misses += self._in_view(track, belt.travel_mm)
            beyond_mm = belt.travel_mm - track.centre_mm
            if beyond_mm < 0:
                track.cross_s = None
            elif track.cross_s is None:
                track.cross_s = belt.time_s - (beyond_mm / belt.speed_mm_s if belt.speed_mm_s else 0)

            # An item seen past the origin counts, even if glare or a hand then hides it.
            counted = track.riding and track.seen_at_mm >= track.centre_mm
            unreal = self._stood_still(track) or (track.misses > track.sightings and not counted)
            if not track.in_sight and (track in swallowed or unreal):
                departures.vanished.append(track)
            elif not track.in_sight and belt.travel_mm - track.tail_mm > self._edge_mm:
                departures.passed.append(track)
            else:
                staying.append(track)
        self.tracks, self._travel_mm = staying, belt.travel_mm
        return departures

    def _new_track(self, blob: Blob, travel_mm: float) -> Track:
        ends_mm, unseen_mm = (travel_mm - blob.front_mm, travel_mm - blob.back_mm), max(0, travel_mm - self._travel_mm)
        return Track(next(self._ids), blob, travel_mm, *ends_mm, y_mm=0, unseen_mm=unseen_mm)

    def _owners(self, blob: Blob, travel_mm: float) -> list[Track]:
        """The tracks that this blob continues: all that it overlaps, oldest first, or else the nearest."""
        overlapped, nearest, nearest_mm = [], [], -math.inf
        for track in self.tracks:
            old, step_mm = track.blob, travel_mm - track.seen_at_mm
            reach_mm = MATCH_MM + MATCH_SHARE_OF_STEP * min(step_mm, old.front_mm - old.back_mm)
            if (
                old.back_mm + step_mm - reach_mm > blob.front_mm
                or old.front_mm + step_mm + reach_mm < blob.back_mm
                or old.left_mm - reach_mm > blob.right_mm
                or old.right_mm + reach_mm < blob.left_mm
            ):
                continue
            depth_mm = max(blob.depth_mm(old, step_mm), old.depth_mm(blob, -step_mm))
            if depth_mm >= 0:
                overlapped.append(track)
            elif depth_mm > max(nearest_mm, -reach_mm):
                nearest, nearest_mm = [track], depth_mm
        return overlapped or nearest

    def _sight(self, track: Track, pieces: list[Blob], travel_mm: float) -> None:
        blob = Blob.joined(pieces)
        leaving, entering = blob.front_mm > self._edge_mm, blob.back_mm < -self._edge_mm
        # A neighbour that joins or parts moves its centre, which must not pass for sliding along the belt.
        smaller_mm2, larger_mm2 = sorted((blob.area_mm2, track.blob.area_mm2))
        if not leaving and (entering or larger_mm2 > RESHAPED * smaller_mm2):
            track.first_whole = None
        track.blob, track.seen_at_mm, track.in_sight = blob, travel_mm, True
        track.whole, track.leaving = not (leaving or entering), leaving
        track.sightings += 1
        nose_mm, tail_mm = travel_mm - blob.front_mm, travel_mm - blob.back_mm
        if not leaving:
            track.nose_mm, track.tail_mm = nose_mm, tail_mm
            track.y_mm = (blob.left_mm + blob.right_mm) / 2
        elif track.last_whole is None:  # longer than the view: its tail is still to come
            track.tail_mm = tail_mm
        if track.whole:
            if len(pieces) == 1 or not track.first_whole:
                track.span_mm = tail_mm - nose_mm
            track.last_whole = (travel_mm, track.centre_mm)
            track.first_whole = track.first_whole or track.last_whole

        track.first_seen_at_mm = min(track.first_seen_at_mm, travel_mm)
        track.first_front_mm = min(track.first_front_mm, blob.front_mm)
        track.first_back_mm = min(track.first_back_mm, blob.back_mm)
        track.riding |= (
            track.sightings >= LEAST_SIGHTINGS
            and (track.first_front_mm + track.first_back_mm) / 2 < track.unseen_mm
            and min(blob.front_mm - track.first_front_mm, blob.back_mm - track.first_back_mm) >= self._ride_mm
        )

    def _stood_still(self, track: Track) -> bool:
        """The belt ran on beneath it, so it was glare, and leaves nothing behind to be in a gate's way."""
        carried_mm, moved_mm = track.seen_at_mm - track.first_seen_at_mm, track.blob.back_mm - track.first_back_mm
        return not track.riding and carried_mm >= self._ride_mm and moved_mm < carried_mm / 4

    def _in_view(self, track: Track, travel_mm: float) -> bool:
        return travel_mm - track.nose_mm < self._edge_mm

"""Checks belt travel against the items: if they slide steadily along the belt, the travel is wrong."""

from collections import deque
from statistics import median

from edge.vision.tracker import Track

ITEMS = 5  # one crab may walk, but not three of five the same way
LEAST_RIDE_SHARE_OF_VIEW = 0.25
TOLERANCE = 0.03
FIRST_TOLERANCE = 0.1  # until there are enough items to outvote an odd one


class SpeedCheck:
    def __init__(self, view_length_mm: float) -> None:
        self._least_ride_mm = LEAST_RIDE_SHARE_OF_VIEW * view_length_mm
        self._ratios: deque[float] = deque(maxlen=ITEMS)

    def add(self, track: Track) -> None:
        if not (track.riding and track.first_whole and track.last_whole):
            return
        (first_travel_mm, first_place_mm), (last_travel_mm, last_place_mm) = (
            track.first_whole,
            track.last_whole,
        )
        travel_mm = last_travel_mm - first_travel_mm
        if travel_mm >= self._least_ride_mm:
            self._ratios.append(1 - (last_place_mm - first_place_mm) / travel_mm)

    def complaint(self) -> str | None:
        ratio = median(self._ratios or [1])
        if abs(ratio - 1) <= (TOLERANCE if 2 * len(self._ratios) > ITEMS else FIRST_TOLERANCE):
            return None
        return f"items move at {ratio:.0%} of the belt's supposed speed, so nothing is diverted"

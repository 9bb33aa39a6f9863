"""How far the belt has moved."""

from dataclasses import dataclass
from typing import Protocol

from edge.arrays import Floats


@dataclass(frozen=True)
class BeltState:
    time_s: float
    travel_mm: float
    speed_mm_s: float
    trusted: bool = True  # False while travel is a guess, which no gate may act on

    def later(self, time_s: float) -> "BeltState":
        travel_mm = self.travel_mm + self.speed_mm_s * (time_s - self.time_s)
        return BeltState(time_s, travel_mm, self.speed_mm_s, self.trusted)


class Travel(Protocol):
    lasts_s: float  # how long a state may be carried forward with no new frame

    def at_frame(self, time_s: float, relief: Floats) -> BeltState:
        """`relief` is the sketch's brightness above the bare belt: all that moves, and nothing else."""


@dataclass
class StatedTravel:
    speed_mm_s: float
    lasts_s: float = float("inf")

    def at_frame(self, time_s: float, relief: Floats) -> BeltState:
        return BeltState(time_s, time_s * self.speed_mm_s, self.speed_mm_s)

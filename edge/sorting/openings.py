"""Plans one opening of a gate: which items it takes, and the belt travel at which it starts and ends."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from edge.config import Gate
from edge.sorting.item import Item
from edge.sorting.routes import in_lane

# Room between a moving gate and any animal, for a fin that was not seen and a belt that is not exact.
LEAST_MARGIN_MM = 6
WANTED_MARGIN_MM = 30


@dataclass(frozen=True)
class Opening:
    """In belt travel, so that it survives a change of speed."""

    gate: Gate
    items: tuple[Item, ...]
    open_by_mm: float  # fully open by here, so the command comes `open_ms` sooner
    close_at_mm: float

    @property
    def last_chance_mm(self) -> float:
        """Not fully open by here, the gate may clip the first item."""
        return self.gate.position_mm + min(item.nose_mm for item in self.items) - LEAST_MARGIN_MM


@dataclass(frozen=True)
class Traffic:
    """All that is on the belt."""

    items: Mapping[int, Item]
    gates: Mapping[int, Gate | None]  # where each item belongs
    unseen_mm: Sequence[tuple[float, float]]  # stretches that could hold anything
    speed_mm_s: float
    slack_s: float  # of the link, by which every stroke may in effect be longer

    def huddle(self, first: Item) -> list[Item]:
        """The item and all that are linked to it by gaps too short for a gate to move in."""
        members, others = [first], [item for item in self.items.values() if item.id != first.id]
        for member in members:
            apart: list[Item] = []
            for other in others:
                close = self._in_the_way(member, other) or self._in_the_way(other, member)
                (members if close else apart).append(other)
            others = apart
        return members

    def opening(self, gate: Gate, members: Sequence[Item]) -> Opening | None:
        """One opening for all the members, or None if it would reach into belt that was never seen."""
        nose_mm, tail_mm = min(item.nose_mm for item in members), max(item.tail_mm for item in members)
        if any(self._leaves_no_room(gate, nose_mm, tail_mm, *span) for span in self.unseen_mm):
            return None
        taken = {item.id for item in members}
        others = [(o.nose_mm, o.tail_mm) for o in self.items.values() if o.id not in taken and in_lane(gate, o)]
        others += self.unseen_mm
        ahead_mm = min((nose_mm - tail for _, tail in others if tail <= nose_mm), default=math.inf)
        behind_mm = min((nose - tail_mm for nose, _ in others if nose >= tail_mm), default=math.inf)
        return Opening(
            gate,
            tuple(members),
            gate.position_mm + nose_mm - self._margin_mm(gate, ahead_mm),
            gate.position_mm + tail_mm + self._margin_mm(gate, behind_mm),
        )

    def _in_the_way(self, item: Item, other: Item) -> bool:
        gate = self.gates[item.id]
        return (
            gate is not None
            and self._leaves_no_room(gate, item.nose_mm, item.tail_mm, other.nose_mm, other.tail_mm)
            and in_lane(gate, other)
        )

    def _leaves_no_room(self, gate: Gate, nose: float, tail: float, other_nose: float, other_tail: float) -> bool:
        opening_mm = room_mm(gate.open_ms, self.speed_mm_s, self.slack_s)
        closing_mm = room_mm(gate.close_ms, self.speed_mm_s, self.slack_s)
        return other_tail > nose - opening_mm and other_nose < tail + closing_mm

    def _margin_mm(self, gate: Gate, gap_mm: float) -> float:
        """The gate moves in the middle of a short gap, as far from one neighbour as from the other."""
        spare_mm = max(0, gap_mm - least_gap_mm(gate, self.speed_mm_s, self.slack_s))
        return min(WANTED_MARGIN_MM, LEAST_MARGIN_MM + spare_mm / 2)


def least_gap_mm(gate: Gate, speed_mm_s: float, slack_s: float) -> float:
    return room_mm(max(gate.open_ms, gate.close_ms), speed_mm_s, slack_s)


def room_mm(stroke_ms: float, speed_mm_s: float, slack_s: float) -> float:
    """The bare belt that one stroke of a gate needs."""
    return speed_mm_s * (stroke_ms / 1000 + slack_s) + 2 * LEAST_MARGIN_MM

"""What sorting knows of one item."""

from dataclasses import dataclass

from edge.events import Reason


@dataclass(frozen=True)
class Verdict:
    label: str | None
    confidence: float
    doubt: Reason | None  # why the label must not be acted on
    latency_ms: float
    views: int


@dataclass(frozen=True)
class Item:
    id: int
    nose_mm: float  # the belt travel at which its nose passes the origin
    tail_mm: float
    y_mm: float
    length_mm: float
    width_mm: float
    verdict: Verdict | None  # None while it is being classified
    cross_s: float | None = None
    counts: bool = True  # False for what is only in the way
    in_view: bool = False

"""Made-up events of a fast line."""

import itertools
import random
from collections.abc import Iterator

from edge.events import Event, GateEvent, ItemEvent, Reason

ITEMS_PER_S = 25
CLASSES = 9
REASONS: tuple[Reason, ...] = ("unsure", "touching", "too_close", "late")


def fast_line(seed: int) -> Iterator[list[Event]]:
    """One second of events at a time: an opening for each sorted item, and one item in ten sent to recheck."""
    rng = random.Random(seed)
    for second in itertools.count(100_000):
        events: list[Event] = []
        for _ in range(ITEMS_PER_S):
            kind, cross_s = rng.randrange(CLASSES), second + rng.random()
            gate = f"bin-{kind}" if rng.random() > 0.1 else None
            if gate:
                events.append(GateEvent(gate=gate, open_s=cross_s + rng.random(), close_s=cross_s + 1 + rng.random()))
            item = ItemEvent(
                label=f"species-{kind}",
                confidence=rng.uniform(0.7, 1),
                model="fish-int8.onnx",
                lot="2027-014",
                gate=gate,
                reason=None if gate else rng.choice(REASONS),
                cross_s=cross_s,
                y_mm=rng.uniform(-200, 200),
                length_mm=rng.gauss(150 + 25 * kind, 25),
                width_mm=rng.gauss(70, 10),
                latency_ms=rng.lognormvariate(3, 0.5),
                views=1,
                photo=None,
            )
            events.append(item)
        yield events

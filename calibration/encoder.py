"""The belt's encoder, read while a calibration watches the belt."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from edge.gates.by_hand import Hand
from edge.gates.protocol import steps_between


@contextmanager
def listening(hand: Hand) -> Iterator[list[tuple[float, int]]]:
    """A list that fills with monotonic times and counts that do not wrap."""
    readings: list[tuple[float, int]] = []
    done = threading.Event()

    def listen() -> None:
        while not done.is_set():
            if reading := hand.encoder_counts():
                time_s, count = reading
                before = readings[-1][1] if readings else count
                readings.append((time_s, before + steps_between(before, count)))

    thread = threading.Thread(target=listen, daemon=True)
    thread.start()
    try:
        yield readings
    finally:
        done.set()
        thread.join()

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config import Config
from edge.gates.bank import ReportedGates
from edge.inbox import Inbox
from edge.messages import PulseReport
from edge.sorting.item import Item, Verdict
from edge.sorting.sorter import Sorter
from edge.vision.travel import BeltState
from tests.parts import make_gate

GATES = (make_gate("a"), make_gate("b", channel=1, position_mm=1300))
STEP_S = 0.02
SEEN_MM = 400


def fish(number, label, nose_mm, length_mm=150, y_mm=0, doubt=None):
    return Item(number, nose_mm, nose_mm + length_mm, y_mm, length_mm, 40, Verdict(label, 0.9, doubt, 0, 1), number)


class Run:
    """Items ride past the gates on simulated time. An item's `cross_s` is its number."""

    def __init__(self, items, gates=GATES, speed=lambda t: 600, trusted=lambda t: True, report=lambda r: r):
        sorter, inbox = Sorter(Config(gate=gates), "model"), Inbox()
        controller, waiting, events = ReportedGates(inbox), list(items), []
        self.gates, self.travel = gates, [0.0]
        while waiting or not sorter.idle:
            time_s, travel_mm = (len(self.travel) - 1) * STEP_S, self.travel[-1]
            assert time_s < 120
            sorter.survey(travel_mm - SEEN_MM, travel_mm + SEEN_MM)
            for item in [item for item in waiting if item.nose_mm < travel_mm + SEEN_MM]:
                sorter.see(item)
                waiting.remove(item)
            step = sorter.advance(BeltState(time_s, travel_mm, speed(time_s), trusted(time_s)))
            controller.send(step.commands, time_s)
            events += step.events + [e for r in map(report, inbox.take()) if r for e in sorter.confirm(r)]
            self.travel.append(travel_mm + speed(time_s) * STEP_S)
        self.openings = [event for event in events if event.type == "gate"]
        reports = sorted((event for event in events if event.type == "item"), key=lambda event: event.cross_s)
        self.fates = [event.gate or event.reason for event in reports]

    def travel_at(self, time_s):
        index = min(int(time_s / STEP_S), len(self.travel) - 2)
        return self.travel[index] + (self.travel[index + 1] - self.travel[index]) * (time_s / STEP_S - index)

    def landing(self, item):
        for gate in sorted(self.gates, key=lambda gate: gate.position_mm):
            low, high = gate.lane_mm or (-math.inf, math.inf)
            nose, tail = gate.position_mm + item.nose_mm, gate.position_mm + item.tail_mm
            for o in [o for o in self.openings if o.gate == gate.name and low <= item.y_mm < high]:
                if self.travel_at(o.open_s + gate.open_ms / 1000) <= nose and tail <= self.travel_at(o.close_s):
                    return gate.name
                if self.travel_at(o.open_s) < tail and nose < self.travel_at(o.close_s + gate.close_ms / 1000):
                    return "clipped"
        return None


def test_each_fish_is_taken_whole_by_its_own_gate():
    items = [fish(1, "b", 500), fish(2, "a", 800)]
    run = Run(items)
    assert run.fates == [run.landing(item) for item in items] == ["b", "a"]


def test_neighbours_too_close_for_the_gate_both_ride_to_recheck():
    run = Run([fish(1, "a", 500), fish(2, "b", 670)])
    assert (run.fates, run.openings) == (["too_close", "too_close"], [])


def test_close_neighbours_of_one_class_share_one_opening():
    run = Run([fish(1, "a", 500), fish(2, "a", 660)])
    assert (run.fates, len(run.openings)) == (["a", "a"], 1)


def test_a_doubtful_neighbour_keeps_the_gate_shut_for_the_whole_huddle():
    run = Run([fish(1, "a", 500), fish(2, "a", 660), fish(3, "a", 820, doubt="unsure")])
    assert (run.fates, run.openings) == (["too_close", "too_close", "unsure"], [])


def test_a_huddle_whose_end_is_not_yet_in_sight_is_not_begun():
    items = [fish(number, "a", 500 + 160 * number) for number in range(14)] + [fish(14, "b", 500 + 160 * 14)]
    assert Run(items).openings == []


def test_size_and_lane_pick_among_gates_of_one_class():
    gates = (
        make_gate("small", classes=("a",), length_mm=(100, 150), lane_mm=(-200, 0)),
        make_gate("large", classes=("a",), channel=1, position_mm=1200, length_mm=(150, 300), lane_mm=(-200, 0)),
        make_gate("right", classes=("a",), channel=2, lane_mm=(0, 200)),
    )
    items = [fish(1, "a", 500, 149, -50), fish(2, "a", 500, 149, 50), fish(3, "a", 900, 150, -50)]
    assert Run([*items, fish(4, "a", 1300, 90, -50)], gates).fates == ["small", "right", "large", "no_route"]


def test_an_item_decided_after_its_gate_is_late_and_nothing_fires():
    sorter = Sorter(Config(gate=GATES), "model")
    sorter.survey(-500, 1500)
    sorter.see(fish(1, "a", 0))
    step = sorter.advance(BeltState(1.5, 880, 600))
    assert (step.commands, step.events[0].reason) == ([], "late")


@pytest.mark.parametrize("stop_s", [2.0, 2.15, 2.4])
def test_a_belt_that_stops_before_or_in_the_gate_still_delivers(stop_s):
    item = fish(1, "a", 500)
    run = Run([item], speed=lambda t: 0 if stop_s <= t < stop_s + 8 else 600)
    assert (run.fates, run.landing(item), len(run.openings)) == (["a"], "a", 1)


@pytest.mark.parametrize("lost_s", [1.0, 2.1])
def test_nothing_is_diverted_on_travel_that_was_a_guess(lost_s):
    run = Run([fish(1, "a", 500)], trusted=lambda t: not lost_s < t < lost_s + 0.1)
    assert (run.fates, run.openings) == (["fault"], [])


@pytest.mark.parametrize(
    "report",
    [
        lambda r: None,
        lambda r: PulseReport(r.pulse_id, None),
        lambda r: PulseReport(r.pulse_id, (r.span_s[0], r.span_s[1] - 0.1)),
    ],
    ids=["silent", "refused", "cut short"],
)
def test_an_item_whose_pulse_is_not_confirmed_is_never_reported_as_sorted(report):
    assert Run([fish(1, "a", 500)], report=report).fates == ["fault"]


@given(
    st.lists(st.tuples(st.sampled_from("aabbc"), st.integers(-60, 200), st.integers(70, 300)), max_size=12),
    st.integers(200, 1500),
    st.tuples(st.integers(10, 120), st.integers(10, 120)),
)
def test_whatever_the_spacing_nothing_is_clipped_and_events_tell_the_truth(layout, speed_mm_s, strokes_ms):
    gates = (make_gate("a", open_ms=strokes_ms[0], close_ms=strokes_ms[1]), GATES[1])
    items, tail_mm = [], 500
    for number, (label, gap_mm, length_mm) in enumerate(layout):
        items.append(fish(number, label, tail_mm + gap_mm, length_mm))
        tail_mm = items[-1].tail_mm
    run = Run(items, gates, speed=lambda t: speed_mm_s)
    for item, fate in zip(items, run.fates, strict=True):
        assert run.landing(item) == (fate if fate in "ab" else None)
        assert run.landing(item) in (None, item.verdict.label)

"""The core on the soak's belt, where one crab soon stands in the picture just where another did."""

import pytest

from benchmarks import crowded_belt as belt
from edge.core.line import Line
from edge.demo.device import Opening
from edge.demo.run import MODEL
from edge.engine.load import load_engine
from edge.gates.bank import ReportedGates
from edge.inbox import Inbox
from edge.messages import End, Frame, Scores, Tick

SECONDS = 9


def sort(shown_s, blind_s=()):
    """`shown_s` gives the moment that the camera shows at each time, or None for no frame."""
    classifier, loop, inbox, events = load_engine(MODEL), belt.draw_loop()[0], Inbox(), []
    line, gates = Line(belt.CONFIG, classifier.card, "model", belt.CrowdedBelt.size_px), ReportedGates(inbox)

    def advance(observation):
        step = line.advance(observation)
        events.extend(event.model_dump() for event in step.events)
        gates.send(step.commands, time_s)
        scores = [Scores(crop.view_id, classifier.answers([crop.picture])[0], time_s) for crop in step.crops]
        for reply in scores + inbox.take():
            advance(reply)

    for number in range((SECONDS + 2) * belt.FPS):
        if (time_s := number / belt.FPS) >= SECONDS:
            advance(End())
        elif (moment_s := shown_s(time_s)) is not None:
            advance(Frame(belt.picture_at(loop, moment_s), time_s))
        advance(Tick(time_s))
    channels = {gate.name: gate.channel for gate in belt.GATES}
    openings = [Opening(channels[e["gate"]], e["open_s"], e["close_s"]) for e in events if e["type"] == "gate"]
    items = [event for event in events if event["type"] == "item"]
    return +belt.account(items, openings, 0, SECONDS, blind_s)


@pytest.mark.parametrize("frozen_s", [0.1, 0.3, 0.5])
def test_after_a_short_freeze_no_crab_takes_on_the_class_of_the_one_that_stood_in_its_place(frozen_s):
    def shown_s(time_s):
        return time_s // 2 * 2 if time_s % 2 < frozen_s else time_s

    fates = sort(shown_s, [(start_s, start_s + frozen_s) for start_s in range(0, SECONDS, 2)])
    assert fates.keys() <= {"landed right", "landed recheck"} and fates["landed right"] > 50


def test_a_camera_that_repeats_every_fifth_frame_loses_nothing():
    fates = sort(lambda time_s: time_s - (round(time_s * belt.FPS) % 5 == 4) / belt.FPS)
    assert fates.keys() == {"landed right"}


def test_a_crab_that_passed_the_origin_while_frames_were_lost_is_still_sorted():
    fates = sort(lambda time_s: None if time_s % 1 > 0.75 else time_s)
    assert fates.keys() == {"landed right"}

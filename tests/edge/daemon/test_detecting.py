"""[detector] on the line. Colour stands in for the network, whose own tests are with the trainer's."""

import threading
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge.config import Camera, Config, DetectorTable
from edge.core.splitting import Splitting
from edge.daemon.cli import main as run
from edge.daemon.detecting import MAX_WAITING_CLUMPS, ThreadedDetecting
from edge.demo.belt import COLOUR
from edge.demo.run import MODEL
from edge.engine.boxes import Detections, box_around
from edge.inbox import Inbox
from edge.messages import Clump, Frame, Split
from edge.recording.cli import main as replay
from edge.sorting.item import Verdict
from edge.vision.view import View
from tests.detectors import make_detector_card
from tests.parts import read_events, refusal, succeed, wait_until

PICTURE = np.zeros((48, 64, 3), np.uint8)
SQUARE = np.array([[0, 0], [0, 9], [9, 9], [9, 0]], float)


class ByColour:
    name, card = "by colour", make_detector_card(width_px=320, height_px=192, classes=("female", "male"))

    def __init__(self):
        self.go, self.busy = threading.Event(), threading.Event()
        self.go.set()

    def detect(self, picture, _min_score):
        self.busy.set()
        self.go.wait()
        mask = (np.abs(picture.astype(int) - COLOUR).sum(axis=2) > 80).astype(np.uint8)
        contours = cv2.findContours(cv2.dilate(mask, None), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = np.reshape([box_around(each.reshape(-1, 2) + 0.5) for each in contours], (-1, 5))
        return Detections(boxes, np.ones(len(boxes)), np.eye(2)[[0] * len(boxes)])

    def close(self):
        pass


def add_detector(plant, use, engine="finder.onnx"):
    with (plant / "line.toml").open("a") as file:
        file.write(f'[detector]\nengine = "{engine}"\nuse = "{use}"\n')


def test_a_detector_finds_every_crab_in_the_finders_place_and_its_recording_replays(plant, filmed, monkeypatch):
    monkeypatch.setattr("edge.daemon.options.load_detector", lambda _path: ByColour())
    monkeypatch.setattr("edge.vision.finder.Finder.find", lambda *_: [])
    add_detector(plant, "find")
    succeed(run, "--engine", MODEL, "--events", "events.jsonl", "--record", "kept")
    items = sorted(read_events("events.jsonl", "item"), key=lambda item: item["cross_s"])
    assert [item["gate"] for item in items] == [crab.sex for crab in filmed[1].crabs]
    assert f"0 of {len(filmed[1].crabs)} decisions" in succeed(replay, "kept", "--engine", MODEL).stderr


def test_what_the_classifier_takes_for_a_clump_gets_the_detectors_count_and_labels(plant, filmed, monkeypatch):
    monkeypatch.setattr("edge.daemon.options.load_detector", lambda _path: ByColour())
    monkeypatch.setattr("edge.sorting.ballot.judge", lambda *_: Verdict("male", 1, "touching", 0, 1, 2, (None, None)))
    monkeypatch.setattr("edge.daemon.detecting.clump_labels", lambda *_: ("male", "female", "male"))
    add_detector(plant, "split")
    succeed(run, "--engine", MODEL, "--events", "events.jsonl")
    items = [(item["reason"], item["animals"], item["labels"]) for item in read_events("events.jsonl", "item")]
    assert items == [("touching", 3, ["male", "female", "male"])] * len(filmed[1].crabs)


def test_a_classifier_named_as_the_detector_is_refused(plant):
    add_detector(plant, "find", MODEL)
    assert "is a classifier, not a detector" in refusal(run, "--engine", MODEL)


def test_a_clumps_labels_are_held_back_while_it_is_split_and_lapse_when_it_grows():
    clump, splitting = Verdict("a", 1, "touching", 0, 1, 2, ("a", "a")), Splitting()
    watcher = SimpleNamespace(outline=lambda *_: SimpleNamespace(contours_mm=[SQUARE]))

    def look(area_mm2, whole=True):
        track = SimpleNamespace(id=1, whole=whole, blob=SimpleNamespace(area_mm2=area_mm2))
        return splitting.look(Frame(PICTURE, 0), track, clump, watcher)

    assert look(100) and not look(100) and splitting.amended(clump).labels == (None, None)
    splitting.hear(Split(1, ("a", "b")))
    assert not look(101) and splitting.amended(clump).labels == ("a", "b")
    assert not look(150, whole=False) and splitting.amended(clump) == clump
    assert look(150)
    splitting.hear(Split(1, ("b",)))
    assert splitting.amended(clump).labels == ("b", None)


@pytest.fixture
def stuck():
    """A worker whose detector does not answer until it is told to."""
    config = Config(camera=Camera(mm_per_px=1, direction="right"), detector=DetectorTable(engine="x", use="find"))
    detector, inbox = ByColour(), Inbox()
    detector.go.clear()
    with closing(ThreadedDetecting(detector, config, View(config.camera, (64, 48)), inbox)) as worker:
        yield worker, detector, inbox
        detector.go.set()


def test_a_slow_detector_is_given_only_the_newest_frame(stuck):
    worker, detector, inbox = stuck
    worker.post(Frame(PICTURE, 0))
    detector.busy.wait()
    for time_s in (1, 2, 3):
        worker.post(Frame(PICTURE, time_s))
    assert inbox.dropped_frames == 2
    detector.go.set()
    wait_until(lambda: any(frame.time_s == 3 and frame.items_mm is not None for frame in inbox.take()))


def test_clumps_beyond_a_slow_detectors_reach_are_answered_at_once(stuck):
    worker, detector, inbox = stuck
    worker.submit([Clump(0, PICTURE, [SQUARE])])
    detector.busy.wait()
    worker.submit([Clump(number, PICTURE, [SQUARE]) for number in range(1, MAX_WAITING_CLUMPS + 2)])
    assert inbox.take() == [Split(MAX_WAITING_CLUMPS + 1, ())]

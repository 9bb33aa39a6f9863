"""What goes wrong in a shift, and what people ask of a running line."""

import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

import cv2
import pytest

from edge.config.file import read_config
from edge.core import line
from edge.demo.run import MODEL
from edge.engine.load import load_engine
from edge.service.signals import Request
from edge.vision.watcher import Watcher
from tests.edge.shifts import Shift
from tests.parts import read_events

pytestmark = pytest.mark.usefixtures("plant")


def freezer():
    held = []
    return lambda picture: (held or held.append(picture) or held)[0]


@pytest.mark.parametrize("stated", [True, False], ids=["stated speed", "travel by picture"])
@pytest.mark.parametrize(
    ("make_spoiler", "alarm", "cause"),
    [
        (freezer, "camera", "frozen"),
        (lambda: lambda picture: picture // 5, "camera", "dark"),
        (lambda: lambda picture: cv2.blur(cv2.blur(picture, (19, 19)), (19, 19)), "lens", "blurred"),
    ],
    ids=["frozen", "dark", "fogged"],
)
def test_a_bad_picture_raises_an_alarm_and_diverts_nothing_until_it_clears(plant, make_spoiler, alarm, cause, stated):
    if not stated:
        (plant / "line.toml").write_text((plant / "line.toml").read_text().replace("speed_mm_s", "#"))
    spoil = make_spoiler()
    shift = Shift(11, lambda picture, time_s: spoil(picture) if 3 <= time_s < 6.5 else picture)
    ours = [event for event in shift.of("alarm") if event["name"] == alarm]
    assert [(event["raised"], cause in event["message"]) for event in ours] == [(True, True), (False, True)]
    assert set(shift.landings()) == {"right", "recheck"}
    assert set(shift.landings(3.7, 6)) == {"recheck"} and set(shift.landings(8.5)) == {"right"}


def test_items_in_view_when_the_picture_is_lost_for_long_are_reported_once():
    shift = Shift(16, lambda picture, time_s: picture // 9 if 3 <= time_s < 13 else picture)
    assert len({round(item["cross_s"], 1) for item in shift.items}) == len(shift.items) >= 6


def test_an_item_that_left_the_view_unseen_is_not_diverted():
    shift = Shift(8, lambda picture, time_s: picture // 9 if 3 <= time_s < 3.8 else picture)
    assert set(shift.landings(2.2, 3.05)) == {"recheck"} and set(shift.landings(4.5)) == {"right"}


def test_a_thread_that_dies_takes_the_daemon_down_in_good_order():
    def fail(picture, time_s):
        if time_s == 1:
            (thread := threading.Thread(target=lambda: 1 / 0)).start()
            thread.join()
        return picture

    with pytest.raises(ZeroDivisionError):
        Shift(5, fail)
    assert read_events("events.jsonl")[-1]["status"] == "stopped"


def test_frames_are_skipped_only_while_nothing_in_view_is_undecided(monkeypatch):
    watched, watch = [], Watcher.watch
    monkeypatch.setattr(Watcher, "watch", lambda *args, **options: watched.append(1) or watch(*args, **options))
    skipping = Shift(6)
    assert len(watched) < 0.9 * skipping.frame_count
    monkeypatch.setattr(line, "LONGEST_SKIP_S", 0)
    every_frame = Shift(6)
    for key, within in (("gate", None), ("cross_s", 0.01), ("length_mm", 5), ("latency_ms", 0)):
        assert [item[key] for item in skipping.items] == pytest.approx(
            [item[key] for item in every_frame.items], abs=within
        )


def test_a_paused_line_counts_nothing_and_opens_no_gate():
    def wash(picture, time_s):
        return cv2.flip(picture, 0) // 2 + 100 if 4 < time_s < 6 else picture

    shift = Shift(11, wash, [(3.5, Request.PAUSE), (6.5, Request.RESUME)])
    assert [event["status"] for event in shift.of("status")] == ["running", "paused", "running", "stopped"]
    assert not [item for item in shift.items if 3.6 < item["cross_s"] < 6.5]
    assert not [gate for gate in shift.of("gate") if 3.6 < gate["open_s"] < 6.5]
    assert set(shift.landings()) == {"right", "recheck"} and set(shift.landings(7.5)) == {"right"}
    assert shift.alarms == []


@pytest.mark.parametrize("stop_s", [3, 3.3])
def test_asked_to_stop_it_finishes_the_items_in_flight_and_takes_no_more(stop_s):
    shift = Shift(12, requests=[(stop_s, Request.STOP)])
    assert shift.landings(0, stop_s + 0.3) == ["right"] * len(shift.landings(0, stop_s + 0.3)) != []
    assert all(item["gate"] and item["cross_s"] < stop_s + 1 for item in shift.items)
    assert shift.of("summary")[0]["frames"] < 8 * 30


def reloading(change, at_s=3.5):
    """A shift in which line.toml is changed and reloaded. Frames wait for the load, so the result never varies."""
    loaded = threading.Event()

    def reload():
        try:
            Path("line.toml").write_text(change(Path("line.toml").read_text()))
            return read_config(Path("line.toml")), load_engine(Path("new.onnx"))
        finally:
            loaded.set()

    def wait(picture, time_s):
        if at_s + 0.05 < time_s < at_s + 0.2:
            assert loaded.wait(60)
            time.sleep(0.05)
        return picture

    return Shift(8, wait, [(at_s, Request.RELOAD)], reload=reload)


def test_a_reload_changes_the_model_routes_and_lot_between_items():
    shutil.copy(MODEL, "new.onnx")

    def swap(text):
        text = text.replace('["female"]', "[0]").replace('["male"]', '["female"]').replace("[0]", '["male"]')
        return text.replace("[line]", '[line]\nlot = "B"')

    shift = reloading(swap)
    tooled = [(item["model"], item["lot"], item["gate"] == item["label"]) for item in shift.items]
    old = tooled.count((MODEL.name, None, True))
    assert tooled[old:] == [("new.onnx", "B", False)] * (len(shift.crabs) - old) and 0 < old < len(shift.crabs)
    assert [item["label"] for item in shift.items] == [crab.sex for crab in shift.crabs]


@pytest.mark.parametrize(
    ("model", "change", "cause"),
    [
        (b"junk", lambda text: text, "damaged"),
        (None, lambda text: text + "oops", "not valid TOML"),
        (None, lambda text: text.replace("channel = 1", "channel = 2"), "takes a restart"),
    ],
)
def test_a_bad_reload_raises_an_alarm_and_the_line_sorts_on(model, change, cause):
    Path("new.onnx").write_bytes(model or MODEL.read_bytes())
    shift = reloading(change)
    assert shift.alarms == [("reload", True)] and cause in shift.of("alarm")[0]["message"]
    assert set(shift.landings()) == {"right"} and {item["model"] for item in shift.items} == {MODEL.name}


def test_with_a_model_too_slow_items_go_to_recheck_as_late_and_none_to_a_wrong_bin():
    classifier = load_engine(MODEL)

    class Slow:
        name = "slow"

        def infer(self, batch):
            time.sleep(0.9)
            return classifier.runtime.infer(batch)

    shift = Shift(6, classifier=replace(classifier, runtime=Slow()), in_real_time=True)
    assert len(shift.items) == len(shift.crabs) and "late" in {item["reason"] for item in shift.items}
    assert set(shift.landings()) <= {"right", "recheck"}

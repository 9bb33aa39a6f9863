import json
import shutil
from pathlib import Path

import pytest

from edge.daemon import cli as run_cli
from edge.daemon.job import Keeping
from edge.demo.run import MODEL
from edge.engine.load import load_engine
from edge.recording.cli import main
from edge.recording.replay import replay
from edge.recording.segments import segment_numbers
from edge.service.signals import Request
from tests.edge.shifts import Shift
from tests.parts import add_to_config, read_events, refusal, succeed

pytestmark = pytest.mark.usefixtures("plant")
FOLDER = Path("kept")
SAMPLE = Path(__file__).with_name("format-1")


def replayed(folder=FOLDER):
    classifier = load_engine(MODEL)
    return replay(folder, lambda config: (config, classifier), segment_numbers(folder))


def test_a_run_in_real_time_replays_to_the_same_events_faults_and_all(plant, controller):
    add_to_config(plant, f'[[controller]]\naddress = "{controller.address}"\ninterlocks = {{ air = 0 }}\n')
    add_to_config(plant, '[mqtt]\nurl = "mqtt://user:secret@127.0.0.1:1"\n')
    controller.device.contacts = 1
    controller.device.on_opening = lambda _: setattr(controller.device, "contacts", 0)  # the air fails after one
    options = ("--source", "belt.mp4", "--drive-gates", "--events", "events.jsonl", "--record", FOLDER)
    succeed(run_cli.main, "--engine", MODEL, *options)
    (stretch,) = replayed()
    assert stretch.replayed == stretch.recorded
    assert [item.gate for item in stretch.replayed] == [item["gate"] for item in read_events("events.jsonl", "item")]
    assert {item.reason for item in stretch.replayed} == {None, "fault"}
    assert not any(b"secret" in path.read_bytes() for path in FOLDER.iterdir())


def test_a_recording_keeps_the_newest_within_its_quota_and_still_replays():
    Shift(14, requests=[(1, Request.PAUSE), (2, Request.RESUME)], recording=Keeping(FOLDER, 20_000_000))
    assert 12_000_000 < sum(path.stat().st_size for path in FOLDER.iterdir()) <= 20_000_000
    (stretch,) = replayed()
    assert stretch.start_s > 2 and stretch.end_s > 13.9
    changed, _, compared, *_ = succeed(main, FOLDER, "--engine", MODEL).stderr.split()
    assert changed == "0" and int(compared) >= 3


def test_other_routes_list_just_the_decisions_that_would_change(plant, filmed):
    succeed(run_cli.main, "--engine", MODEL, "--record", FOLDER)
    (plant / "new.toml").write_text(
        (plant / "line.toml").read_text().replace('["male"]', '["male"]\nlength_mm = [1, 2]')
    )
    lines = succeed(main, FOLDER, "--engine", MODEL, "--config", "new.toml", "--json").stdout.splitlines()
    changes = [(change["was"]["gate"], change["now"]["reason"]) for change in map(json.loads, lines)]
    assert changes == [("male", "no_route") for crab in filmed[1].crabs if crab.sex == "male"] != []
    assert "male to recheck (no_route)" in succeed(main, FOLDER, "--engine", MODEL, "--config", "new.toml").stdout


def test_a_disk_that_fails_raises_an_alarm_and_sorting_goes_on():
    def fail(picture, time_s):
        if time_s == 2:
            FOLDER.rename("gone")
        return picture

    shift = Shift(5, fail, recording=Keeping(FOLDER, 5_000_000))
    assert ("record", True) in shift.alarms and set(shift.landings()) == {"right"}


def test_the_sample_of_format_1_opens_and_so_does_a_torn_copy():
    (stretch,) = replayed(SAMPLE)
    assert len(stretch.recorded) == len(stretch.replayed) == 1 and stretch.recorded[0].model == "drawn_crabs.onnx"
    shutil.copytree(SAMPLE, FOLDER)
    for path in FOLDER.iterdir():
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 0 < replayed()[0].end_s < stretch.end_s


def test_a_newer_recording_or_none_is_refused():
    assert "holds no recording" in refusal(main, FOLDER, "--engine", MODEL)
    shutil.copytree(SAMPLE, FOLDER)
    log = next(FOLDER.glob("*.jsonl"))
    log.write_text(log.read_text().replace('"format":1', '"format":2'))
    assert "newer Catchline" in refusal(main, FOLDER, "--engine", MODEL)

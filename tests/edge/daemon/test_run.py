"""edge-run, as its users call it."""

import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

from edge.daemon.cli import main
from edge.demo.belt import SPEED_MM_S
from edge.demo.run import MODEL
from tests.parts import BIN, add_to_config, read_events, refusal, subscription, succeed, wait_until

RUN = ("--engine", MODEL, "--events", "events.jsonl")


def test_a_clip_is_sorted_the_same_every_time(plant, filmed):
    runs = []
    for _ in range(2):
        succeed(main, *RUN)
        runs.append([event | {"id": 0, "time": 0} for event in read_events("events.jsonl")])
        (plant / "events.jsonl").unlink()
    assert runs[0] == runs[1]
    items = sorted((event for event in runs[0] if event["type"] == "item"), key=lambda item: item["cross_s"])
    crabs = filmed[1].crabs
    assert [item["gate"] for item in items] == [crab.sex for crab in crabs]
    crossings_s = [(crab.nose_mm + crab.tail_mm) / 2 / SPEED_MM_S for crab in crabs]
    assert [item["cross_s"] for item in items] == pytest.approx(crossings_s, abs=0.03)
    assert (runs[0][-2]["frames"], runs[0][-2]["items"], runs[0][-1]["status"]) == (
        150,
        len(crabs),
        "stopped",
    )


def test_in_real_time_the_controller_and_the_broker_get_what_the_file_says(plant, filmed, controller, mosquitto):
    add_to_config(plant, f'[[controller]]\naddress = "{controller.address}"\n[mqtt]\nurl = "{mosquitto.url}"\n')
    with subscription(mosquitto.port) as received:
        succeed(main, *RUN, "--realtime", "--drive-gates")
        events = read_events("events.jsonl")
        wait_until(lambda: len(received) >= len(events))
    assert received == [(f"catchline/test-line/{event['type']}", event) for event in events]
    gates = read_events("events.jsonl", "gate")
    assert len(gates) == len(filmed[1].crabs)
    assert [("female", "male")[opening.channel] for opening in controller.openings] == [g["gate"] for g in gates]
    lengths_s = [opening.close_s - opening.open_s for opening in controller.openings]
    assert lengths_s == pytest.approx([gate["close_s"] - gate["open_s"] for gate in gates], abs=0.005)


def test_a_clip_that_is_only_tried_moves_nothing_and_publishes_nothing(plant, controller, mosquitto):
    add_to_config(plant, f'[[controller]]\naddress = "{controller.address}"\n[mqtt]\nurl = "{mosquitto.url}"\n')
    with subscription(mosquitto.port) as received:
        succeed(main, *RUN, "--source", "belt.mp4")
    assert read_events("events.jsonl", "gate")
    assert (controller.openings, received) == ([], [])


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGTERM, "stopped"), (signal.SIGKILL, "offline")])
def test_the_broker_learns_how_the_daemon_ended(plant, mosquitto, ending, status):
    with subscription(mosquitto.port) as received:
        daemon = subprocess.Popen([BIN / "edge-run", *RUN, "--realtime", "--mqtt", mosquitto.url])
        wait_until(lambda: received)
        daemon.send_signal(ending)
        assert daemon.wait() == (0 if status == "stopped" else -ending)
        wait_until(lambda: received[-1][1].get("status") == status)


def test_with_no_config_it_says_so_and_still_counts(plant, filmed):
    (plant / "line.toml").unlink()
    assert "No line.toml" in succeed(main, *RUN, "--source", "belt.mp4").stderr
    assert [item["reason"] for item in read_events("events.jsonl", "item")] == ["no_route"] * len(filmed[1].crabs)


def test_the_annotated_video_has_every_frame_and_marks_routed_items(plant):
    succeed(main, *RUN, "--annotate", "out/seen.mp4")
    video = cv2.VideoCapture("out/seen.mp4")
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == 150
    video.set(cv2.CAP_PROP_POS_FRAMES, 90)
    assert np.count_nonzero(cv2.inRange(video.read()[1], (40, 180, 40), (130, 255, 130))) > 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--engine", "none.onnx"), "none.onnx: no such model"),
        (("--engine", "."), "export it first"),
        (("--engine", "junk.onnx"), "junk.onnx: this file is damaged"),
        (("--source", "none.mp4"), "none.mp4: no such clip"),
        (("--source", "/dev/null"), "no camera"),
        (("--config", "none.toml"), "none.toml: no such config"),
        (("--config", "junk.mp4"), "not UTF-8"),
        (
            ("--config", "typo.toml"),
            'gate "female" takes class "femal", but drawn_crabs.onnx knows: female, male',
        ),
        (("--config", "roi.toml"), "must lie inside the 960x480 picture"),
        (("--config", "scale.toml"), "needs mm_per_px"),
        (("--annotate", "belt.mp4"), "already uses that file"),
        (("--mqtt", "localhost"), "should look like"),
        (("--label", "trout"), "add --collect"),
        (("--collect", "photos", "--label", "../trout"), "cannot name a class folder"),
        (("--realtim",), "Did you mean"),
    ],
)
def test_a_mistake_gets_one_line_before_anything_moves(plant, controller, capfd, options, message):
    add_to_config(plant, f'[[controller]]\naddress = "{controller.address}"\n')
    config = (plant / "line.toml").read_text()
    (plant / "typo.toml").write_text(config.replace('["female"]', '["femal"]'))
    (plant / "roi.toml").write_text(config.replace("[camera]", "[camera]\nroi = [0, 0, 1280, 720]"))
    (plant / "scale.toml").write_text(config.replace("mm_per_px", "#"))
    for name in ("junk.onnx", "junk.mp4"):
        (plant / name).write_bytes(bytes(range(256)) * 9)
    assert message in refusal(main, *RUN, "--drive-gates", *options)
    assert (controller.openings, (plant / "events.jsonl").exists(), capfd.readouterr().err) == ([], False, "")


def test_a_damaged_clip_gets_one_line_and_none_from_the_decoder(plant):
    (plant / "junk.mp4").write_bytes((plant / "belt.mp4").read_bytes()[:9000])
    done = subprocess.run([BIN / "edge-run", *RUN, "--source", "junk.mp4"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "junk.mp4: is damaged or is not a video; copy or record it again\n")


def test_real_footage_of_three_packets_gives_three_items(shared, plant):
    succeed(main, *RUN, "--config", shared / "data/belt-clips/packets.toml")
    assert len(read_events("events.jsonl", "item")) == 3


def test_help_does_not_wait_for_the_heavy_libraries():
    script = "import sys, edge.daemon.cli, edge.demo.cli, trainer.train_cli, export.cli; print(*sys.modules)"
    assert not {"cv2", "numpy", "torch"} & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )

"""edge-run as a service: systemd's socket, signals, the state folder and a jumping clock."""

import os
import socket

from benchmarks.fake_clock import FakeClock
from edge.daemon import cli as run_cli
from edge.demo.run import MODEL
from edge.service import ctl_cli
from tests.parts import read_events, refusal, running, succeed, wait_until

RUN = ("edge-run", "--events", "events.jsonl", "--realtime")


def watch_a_folder(plant):
    (plant / "in").mkdir()
    text = (plant / "line.toml").read_text().replace("belt.mp4", "in")
    (plant / "line.toml").write_text(text.replace("[line]", f'[line]\nengine = "{MODEL}"'))


def statuses():
    return [event["status"] for event in read_events("events.jsonl", "status")]


def test_systemd_hears_that_it_is_ready_alive_reloading_and_stopping(plant):
    watch_a_folder(plant)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        systemd.settimeout(60)

        def hear(state):
            return list(iter(lambda: systemd.recv(99).decode(), state))

        with running(*RUN, env=os.environ | {"NOTIFY_SOCKET": "notify", "WATCHDOG_USEC": "400000"}) as daemon:
            assert hear("READY=1") == hear("WATCHDOG=1") == hear("WATCHDOG=1") == []
            succeed(ctl_cli.main, "reload")
            assert set(hear("RELOADING=1") + hear("READY=1")) <= {"WATCHDOG=1"}
            daemon.terminate()
            hear("STOPPING=1")
            assert daemon.wait() == 0


def test_a_second_daemon_is_refused_but_a_clip_can_still_be_tried_and_a_pause_outlasts_a_restart(plant):
    watch_a_folder(plant)
    assert "no edge-run is using" in refusal(ctl_cli.main, "pause")
    with running(*RUN) as daemon:
        wait_until(statuses)
        assert f"another edge-run (process {daemon.pid})" in refusal(run_cli.main, "--realtime")
        succeed(ctl_cli.main, "pause")
        wait_until(lambda: statuses() == ["running", "paused"])
        succeed(run_cli.main, "--source", "belt.mp4", "--events", "trial.jsonl")
        assert read_events("trial.jsonl", "gate")
    with running(*RUN):
        wait_until(lambda: statuses() == ["running", "paused"] * 2)
        succeed(ctl_cli.main, "resume")
        wait_until(lambda: statuses()[-1] == "running")


def test_a_jump_of_the_clock_changes_the_times_of_events_and_no_bin(plant, filmed):
    clock = FakeClock(plant)
    faked = clock.environment | {"FAKETIME_CACHE_DURATION": "1"}
    with running(*RUN, "--engine", MODEL, env=os.environ | faked) as daemon:
        wait_until(lambda: read_events("events.jsonl", "item"))
        clock.set("-400d")
        assert daemon.wait(60) == 0
    items = sorted(read_events("events.jsonl", "item"), key=lambda item: item["cross_s"])
    assert [item["gate"] for item in items] == [crab.sex for crab in filmed[1].crabs]
    assert items[-1]["time"] < items[0]["time"]

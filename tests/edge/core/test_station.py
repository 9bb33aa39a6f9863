import shutil
import subprocess
from itertools import pairwise

from edge.daemon.cli import main
from edge.demo.run import MODEL
from tests.parts import BIN, read_events, refusal, succeed, wait_until

RUN = ("--engine", MODEL, "--events", "events.jsonl")


def test_each_photo_is_one_item_and_gates_open_one_at_a_time(plant, drawings):
    succeed(main, *RUN, "--source", drawings)
    items, gates = read_events("events.jsonl", "item"), read_events("events.jsonl", "gate")
    assert len(items) == len(gates) == 48
    assert all(item["photo"].startswith(f"{item['gate']}/") for item in items)
    assert all(one["close_s"] + 0.04 <= two["open_s"] + 1e-4 for one, two in pairwise(gates))


def test_an_unreadable_photo_goes_to_recheck_and_the_rest_go_on(plant, drawings):
    (plant / "in").mkdir()
    (plant / "in/1\udce9.jpg").write_text("no picture")
    shutil.copy(drawings / "male/0.png", plant / "in/2.png")
    succeed(main, *RUN, "--source", "in")
    assert [item["gate"] or item["reason"] for item in read_events("events.jsonl", "item")] == [
        "fault",
        "male",
    ]
    assert "1?.jpg" in read_events("events.jsonl", "alarm")[0]["message"]


def test_photos_that_arrive_later_are_sorted_once_each_is_complete(plant, drawings, controller):
    (plant / "in").mkdir()
    with (plant / "line.toml").open("a") as file:
        file.write(f'[[controller]]\naddress = "{controller.address}"\n')
    female, male = ((drawings / sex / "0.png").read_bytes() for sex in ("female", "male"))
    daemon = subprocess.Popen([BIN / "edge-run", *RUN, "--source", "in", "--realtime", "--drive-gates"])
    try:
        wait_until((plant / "events.jsonl").exists)
        (plant / "in/a.png").write_bytes(female[:3000])
        (plant / "in/b.png").write_bytes(male)
        wait_until(lambda: controller.openings)
        (plant / "in/a.png").write_bytes(female)
        wait_until(lambda: len(controller.openings) == 2)
    finally:
        daemon.terminate()
    assert daemon.wait() == 0
    items = read_events("events.jsonl", "item")
    assert [(item["photo"], item["gate"]) for item in items] == [("b.png", "male"), ("a.png", "female")]


def test_a_size_grade_is_refused_since_a_photo_has_no_scale(plant, drawings):
    with (plant / "line.toml").open("a") as file:
        file.write("length_mm = [100, 200]\n")
    assert "shows no size" in refusal(main, *RUN, "--source", drawings)

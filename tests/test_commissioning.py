"""Follows docs/commissioning.md in an empty folder."""

import csv
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np

from benchmarks.mosquitto import free_port
from edge.demo.avr_board import AvrBoard
from edge.demo.belt import COLOUR, DrawnBelt
from edge.demo.pty_controller import PtyController
from edge.demo.run import MODEL
from edge.engine.preprocess import lay_on
from tests.calibration.scenery import FLOOR_PX_PER_MM, Pinhole, printed_sheet
from tests.parts import BIN, film, read_events, wait_until

PAGE = Path(__file__).parents[1] / "docs/commissioning.md"
GATE_ANSWERS = "600\n900\n" + "y\n9\n9\n" * 2  # both positions, then each gate's frames of slow motion


def lay_out_photos(drawings):
    for path in drawings.glob("*/*.png"):
        cutout, animal = cv2.imread(str(path), cv2.IMREAD_UNCHANGED), Path("photos", path.parent.name, path.stem)
        animal.mkdir(parents=True)
        cv2.imwrite(str(animal / "IMG_0001.JPG"), lay_on(cutout, np.full((*cutout.shape[:2], 3), COLOUR, np.uint8)))


def photograph_the_sheet():
    camera = Pinhole(size_px=DrawnBelt.size_px)
    Path("sheets").mkdir()
    for x, y in [(0, 0), *((x, y) for x in (-270, 0, 270) for y in (-100, 100))]:
        picture = camera.see(printed_sheet(), FLOOR_PX_PER_MM, (x, y), x / 20, over=camera.bare())
        cv2.imwrite(f"sheets/{x}{y}.png", picture)


def test_a_line_is_commissioned_from_the_manual_alone(tmp_path, monkeypatch, drawings, mosquitto):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    lay_out_photos(drawings)
    photograph_the_sheet()
    belt = film(DrawnBelt(seconds=12, seed=5), tmp_path / "belt.mp4")
    shutil.copy(MODEL, "better.onnx")
    openings, started = [], {}
    with ExitStack() as stack:
        board = stack.enter_context(closing(PtyController(AvrBoard(openings.append))))
        stand_ins = {
            "--seconds 60": "--seconds 3",
            "--minutes 15": "--from-scratch --size 64 --epochs 1",
            "/dev/video0": "belt.mp4",
            "edge-calibrate camera\n": "edge-calibrate camera sheets\n",
            "edge-calibrate gates\n": "edge-calibrate gates --tape\n",
            "edge-run &": "edge-run --drive-gates --events events.jsonl &",
            "/dev/ttyACM0": board.address,
            "mqtt://localhost:1883": mosquitto.url,
            "8080": str(free_port()),
        }
        page = re.sub("|".join(map(re.escape, stand_ins)), lambda found: stand_ins[found[0]], PAGE.read_text())
        for kind, block in re.findall(r"```(sh|toml)\n(.*?)```", page, re.DOTALL):
            if kind == "toml":
                Path("line.toml").write_text(f"{Path('line.toml').read_text()}\n{block}")
                continue
            for command in block.splitlines():
                if command.startswith("cp "):
                    wait_until(lambda: read_events("events.jsonl"))
                if command.startswith("curl "):
                    assert started["edge-run"].wait(120) == 0
                    wait_until(lambda again=command: run(again) and reported() == len(belt.crabs))
                if command.endswith("&"):
                    started[command.split()[0]] = process = subprocess.Popen(command.split()[:-1])
                    stack.callback(process.wait)
                    stack.callback(process.kill)
                else:
                    run(command)

    items = sorted(read_events("events.jsonl", "item"), key=lambda item: item["cross_s"])
    assert [item["gate"] for item in items[-8:]] == [crab.sex for crab in belt.crabs[-8:]]
    assert len(openings) == 4 + len(read_events("events.jsonl", "gate"))
    assert Path("crabs/report.html").exists() and Path("sheet.pdf").exists()


def run(command):
    done = subprocess.run(command, shell=True, input=GATE_ANSWERS, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return True


def reported():
    return sum(int(row["items"]) for row in csv.DictReader(Path("shift.csv").read_text("utf-8-sig").splitlines()))

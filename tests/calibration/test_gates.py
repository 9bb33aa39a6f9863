import threading
from pathlib import Path

import cv2
import pytest
from click.testing import CliRunner

from calibration import odometer
from calibration.cli import main
from edge.config.file import read_config
from edge.sorting.item import Item
from edge.sorting.openings import Traffic, least_gap_mm
from tests.calibration.scenery import FLOOR_PX_PER_MM, Pinhole, StagedCamera, grain, printed_sheet
from tests.parts import make_gate, refusal, succeed, wait_until

pytestmark = pytest.mark.usefixtures("desk")
CAMERA = '[camera]\nmm_per_px = 0.8333\ndirection = "right"\n[belt]\nspeed_mm_s = 600\n'
GATES = "".join(
    f'[[gate]]\nname = "{name}"\nchannel = {channel}\nposition_mm = {500 + channel}\nopen_ms = 40\nclose_ms = 80\n'
    f'classes = ["{name}"]\n'
    for channel, name in enumerate("ab")
)


def write_line(controller=None, more=""):
    wiring = f'[[controller]]\naddress = "{controller.address}"\n{more}' if controller else ""
    Path("line.toml").write_text(CAMERA + wiring + GATES)


def gates():
    return read_config(Path("line.toml")).gate


def test_one_gate_is_fired_by_hand(controller):
    write_line(controller)
    assert "confirmed" in succeed(main, "gates", "--fire", "b", "--seconds", 0.2).stdout
    (opening,) = controller.openings
    assert opening.channel == 1 and opening.close_s - opening.open_s == pytest.approx(0.2, abs=0.01)
    assert "its gates are: a, b" in refusal(main, "gates", "--fire", "c")


def test_a_technician_types_positions_and_counts_frames_and_no_gate_moves_unasked(controller):
    write_line(controller)
    result = CliRunner().invoke(main, ["gates", "--tape"], input="950\n\n\ny\n11\n17\n", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert [(gate.position_mm, gate.open_ms, gate.close_ms) for gate in gates()] == [(950, 50, 75), (501, 40, 80)]
    assert [opening.channel for opening in controller.openings] == [0]


def test_the_least_spacing_and_the_highest_rate_are_told():
    write_line()
    told = succeed(main, "gates", "--limits", "--length-mm", 140).stdout
    assert "need 60 mm between them" in told and "180 a minute" in told
    assert cv2.imread("calibration-gates.png") is not None


@pytest.mark.parametrize(("spare_mm", "in_a_huddle"), [(-0.5, 2), (0.5, 1)])
def test_the_spacing_that_is_told_is_the_one_that_the_line_keeps(spare_mm, in_a_huddle):
    gate = make_gate(close_ms=80)
    nose_mm = 100 + least_gap_mm(gate, 600, slack_s=0.02) + spare_mm
    items = {1: Item(1, 0, 100, 0, 100, 50, None), 2: Item(2, nose_mm, nose_mm + 100, 0, 100, 50, None)}
    assert len(Traffic(items, {1: gate, 2: gate}, [], 600, 0.02).huddle(items[1])) == in_a_huddle


class Technician:
    """Lays the sheet, turned about, 30 mm past the origin, and jogs the belt to gates at 640 and 1015 mm."""

    def __init__(self, monkeypatch, surface):
        self._camera, self._surface, self._sheet = Pinhole(size_px=(960, 400)), surface, printed_sheet()
        self.travel_mm, self._goal_mm, self._laid_mm, self._still_frames = 0, 1e9, None, 0
        self._jogs = [(640, 580), (1015, 1050)]
        StagedCamera(self._draw, self._camera.size_px).install(monkeypatch)
        monkeypatch.setattr("click.confirm", self._confirm)
        monkeypatch.setattr("click.prompt", self._prompt)
        monkeypatch.setattr(odometer, "LEARNING_S", 1)
        monkeypatch.setattr(odometer, "LONGEST_GAP_S", 60)

    def _draw(self, _):
        step_mm = min(20, self._goal_mm - self.travel_mm)
        self.travel_mm += step_mm
        self._still_frames = 0 if step_mm else self._still_frames + 1
        picture = self._camera.see(self._surface, 1, (self.travel_mm, 0))
        if self._laid_mm is None:
            return picture
        return self._camera.see(self._sheet, FLOOR_PX_PER_MM, (30 + self.travel_mm - self._laid_mm, 0), 180, picture)

    def _confirm(self, question, *_, **__):
        if "tape the sheet" in question:
            self._goal_mm = self._laid_mm = self.travel_mm
        return "will move" not in question

    def _prompt(self, question, **_):
        if "Millimetres" in question:
            return 777
        gate_mm, jog_mm = self._jogs.pop(0)
        self._goal_mm, self._still_frames = self._laid_mm + jog_mm, 0
        self.wait_for_the_belt()
        origin_mm = self._camera.belt_mm[199:201, 479:481, 0].mean()
        return 297 / 2 - 22 - (gate_mm + origin_mm - 30 - jog_mm)

    def wait_for_the_belt(self):
        wait_until(lambda: self._still_frames > 2 or "follow" not in str(threading.enumerate()))


def test_the_sheet_rides_to_each_gate_and_the_picture_tells_how_far(monkeypatch):
    write_line()
    Technician(monkeypatch, grain())
    succeed(main, "gates")
    assert [gate.position_mm for gate in gates()] == pytest.approx([640, 1015], abs=4)


def test_on_a_belt_too_plain_to_follow_a_tape_is_asked_for(monkeypatch):
    write_line()
    Technician(monkeypatch, grain(strength=0))
    assert "could not be followed" in succeed(main, "gates").stderr
    assert [gate.position_mm for gate in gates()] == [777, 777]


def test_an_encoder_tells_how_far_even_on_a_plain_belt(monkeypatch, controller):
    write_line(controller, "encoder_mm_per_count = 0.25\n")
    technician, asked = Technician(monkeypatch, grain(strength=0)), []
    controller.device.count_at = lambda now_s: asked.append(now_s) or round(technician.travel_mm / 0.25)

    def jog():
        technician.travel_mm, before = technician._goal_mm, len(asked)
        wait_until(lambda: len(asked) > before + 5)

    technician.wait_for_the_belt = jog
    succeed(main, "gates")
    assert [gate.position_mm for gate in gates()] == pytest.approx([640, 1015], abs=2)

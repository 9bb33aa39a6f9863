import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.cli import main
from edge.config import Camera
from edge.config.file import read_config
from edge.core.line import Line
from edge.engine.answer import Answer
from edge.errors import UserError
from edge.messages import End, Frame, Scores, Tick
from edge.vision.view import DIRECTIONS, View
from tests.calibration.scenery import FLOOR_PX_PER_MM, Pinhole, StagedCamera, printed_sheet
from tests.parts import invoke, make_card, refusal, succeed

BARREL = (-0.25, 0.08, 0.0005, -0.0005, 0)
PLACES = [(0, 0, 30), *((x, y, x / 20) for x in (-270, 0, 270) for y in (-130, 130))]
SPEED_MM_S = 600
pytestmark = pytest.mark.usefixtures("desk")


def photograph(camera, places, px_per_mm=FLOOR_PX_PER_MM):
    Path("sheets").mkdir(exist_ok=True)
    sheet, rng = printed_sheet(), np.random.default_rng(0)
    for x, y, turn in places:
        picture = camera.see(sheet, px_per_mm, (x, y), turn, over=camera.bare())
        noisy = cv2.add(picture, rng.integers(0, 8, picture.shape, np.uint8))
        cv2.imwrite(f"sheets/{x} {y}.jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 85])


def measured_lengths_mm(camera, config, items):
    """What the real core reports for items (y, turn) that are 200 mm long, in the order given."""
    fish = np.full((60 * FLOOR_PX_PER_MM, 200 * FLOOR_PX_PER_MM, 3), (90, 170, 210), np.uint8)
    line, events = Line(config, make_card(), "model", camera.size_px), []

    def advance(observation, time_s):
        step = line.advance(observation)
        events.extend(step.events)
        for crop in step.crops:
            advance(Scores(crop.view_id, Answer(np.array([1.0, 0])), time_s), time_s)

    for time_s in np.arange(0, 1.8 + len(items) * 300 / SPEED_MM_S, 1 / 15):
        picture = camera.bare()
        for number, (y, turn) in enumerate(items):
            if abs(x := SPEED_MM_S * time_s - 650 - 300 * number) < 650:
                picture = camera.see(fish, FLOOR_PX_PER_MM, (x, y), turn, over=picture)
        advance(Frame(picture, time_s), time_s)
        advance(Tick(time_s), time_s)
    advance(End(), time_s)
    advance(Tick(time_s + 1), time_s + 1)
    return np.array([event.length_mm for event in events if event.type == "item"])


@pytest.mark.parametrize("tilt_deg", [(15, 0), (0, 15)])
def test_tilted_15_degrees_through_a_distorting_lens_lengths_are_within_1_percent_across_the_belt(tilt_deg):
    camera = Pinhole(tilt_deg, distortion=BARREL)
    photograph(camera, PLACES)
    Path("line.toml").write_text(f'[camera]\ndirection = "right"\n[belt]\nspeed_mm_s = {SPEED_MM_S}\n')
    assert "tilted about 15 degrees" in succeed(main, "camera", "sheets").stdout
    assert cv2.imread("calibration-camera.png") is not None

    config = read_config(Path("line.toml"))
    items = [(-165, 0), (165, 0), (0, 0), (-90, 90), (90, 90), (-100, 40), (100, 140)]
    errors = measured_lengths_mm(camera, config, items) / 200 - 1
    assert len(errors) == len(items) and np.abs(errors).max() < 0.01


def test_a_camera_that_looks_straight_down_shows_no_tilt_and_a_lifted_sheet_is_left_out():
    camera = Pinhole()
    photograph(camera, PLACES)
    photograph(camera, [(120, 10, 0)], px_per_mm=FLOOR_PX_PER_MM / 1.04)
    assert "not flat: 1" in succeed(main, "camera", "sheets").stdout
    found = read_config(Path("line.toml")).camera
    assert found.mm_per_px == pytest.approx(0.625, rel=0.001) and found.size_px == (1280, 720)
    assert np.abs(found.tilt + found.distortion[:2]).max() < 0.005


def test_a_sheet_in_one_corner_says_too_little_and_changes_nothing():
    photograph(Pinhole((15, 0), distortion=BARREL), [(-270, -130, 0)])
    result = invoke(main, "camera", "sheets")
    assert result.exit_code == 2 and "covered too little" in result.stderr
    assert not Path("line.toml").exists() and Path("calibration-camera.png").exists()


def test_a_live_camera_takes_a_picture_each_time_that_it_is_told_to(monkeypatch):
    camera, sheet, places = Pinhole(), printed_sheet(), list(PLACES)
    scene = [camera.bare()]

    def lay_the_next(*_, **__):
        if more := bool(places):
            x, y, turn = places.pop()
            scene[0] = camera.see(sheet, FLOOR_PX_PER_MM / 1.25, (x, y), turn, over=camera.bare())
        return more

    StagedCamera(lambda _: scene[0], camera.size_px).install(monkeypatch)
    monkeypatch.setattr("click.confirm", lay_the_next)
    succeed(main, "camera", "--square-mm", 35)
    assert read_config(Path("line.toml")).camera.mm_per_px == pytest.approx(0.625, rel=0.002)


def test_pictures_with_no_sheet_are_refused():
    cv2.imwrite("bare.png", Pinhole(size_px=(320, 180)).bare())
    assert "no picture shows the sheet" in refusal(main, "camera", "bare.png")


def test_the_sheet_prints_on_a4_at_its_true_size():
    succeed(main, "camera", "--sheet", "sheet.pdf")
    box_pt = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", Path("sheet.pdf").read_bytes()).groups()
    assert [float(side) / 72 * 25.4 for side in box_pt] == pytest.approx([297, 210], abs=0.01)


terms = st.tuples(*[st.floats(-0.08, 0.08)] * 4)


@given(terms, terms, st.sampled_from(DIRECTIONS), st.floats(-10, 10))
def test_a_view_keeps_inside_its_region_and_samples_where_it_says(tilt, distortion, direction, turn_deg):
    camera = Camera(
        mm_per_px=2, direction=direction, turn_deg=turn_deg, roi=(20, 10, 200, 160), tilt=tilt, distortion=distortion
    )
    view = View(camera, (240, 180))
    pixels = np.indices(view.sketch_size_px).T
    points_mm = pixels * view.sketch_mm_per_px + view.sketch_corner_mm
    points_px = view.to_frame(points_mm)
    assert (points_px > (19, 9)).all() and (points_px < (220, 170)).all()
    assert np.abs(view.to_belt(points_px) - points_mm).max() < 0.01
    assert np.abs(view.sketch(np.indices((240, 180), np.float32).T.copy()) - points_px).max() < 0.05


def test_pictures_of_another_size_than_was_calibrated_are_refused():
    with pytest.raises(UserError, match="every length would be wrong"):
        View(Camera(mm_per_px=1, direction="right", size_px=(1280, 720)), (640, 360))

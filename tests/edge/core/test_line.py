"""The core on painted frames and simulated time."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from edge.config import Belt, Camera, Config
from edge.core.line import Line
from edge.engine.answer import Answer
from edge.gates.bank import ReportedGates
from edge.inbox import Inbox
from edge.messages import End, Frame, Scores, Tick
from tests.parts import make_card, make_gate

WIDTH, HEIGHT, FPS = 640, 300, 30
TURNS = {"right": 0, "up": 1, "left": 2, "down": 3}
ORANGE = (40, 120, 230)


@dataclass
class Fish:
    at_mm: float
    y_mm: float = 0
    length_mm: float = 160
    degrees: float = 20
    colour: tuple = ORANGE
    width_mm: float = 50


def watch(fish, seconds=3.0, direction="right", belt=(120, 130, 40), travel=lambda t: 500 * t, **options):
    """One pixel is one millimetre. Returns the events by type."""
    retouch, shown = options.get("retouch", lambda picture, t: picture), options.get("shown", lambda t: True)
    config = Config(
        camera=Camera(mm_per_px=1, direction=direction),
        belt=Belt(speed_mm_s=options.get("stated", 500)),
        gate=(make_gate("a", position_mm=600),),
    )
    line = Line(config, make_card(), "model", (WIDTH, HEIGHT)[:: -1 if TURNS[direction] % 2 else 1])
    grain = cv2.resize(np.random.default_rng(0).normal(0, options.get("grain", 4), (50, 800)), (4800, HEIGHT))
    loop = np.clip(grain[..., None] + belt, 0, 255).astype(np.uint8)
    if options.get("slotted"):
        loop[(np.arange(HEIGHT) % 70 < 20)[:, None] & (np.arange(4800) % 30 < 20)] //= 8
    noise = np.random.default_rng(1).integers(0, 3, (7, HEIGHT, WIDTH, 3), np.uint8)
    inbox, events = Inbox(), []
    gates = ReportedGates(inbox)

    def advance(observation, time_s):
        step = line.advance(observation)
        events.extend(step.events)
        gates.send(step.commands, time_s)
        for reply in [Scores(crop.view_id, Answer(np.array([1.0, 0])), time_s) for crop in step.crops] + inbox.take():
            advance(reply, time_s)

    for time_s in np.arange(0, seconds + 10, 1 / FPS):
        if time_s >= seconds:
            advance(End(), time_s)
        elif shown(time_s):
            picture = np.roll(loop, round(travel(time_s)), axis=1)[:, :WIDTH].copy()
            for each in fish:
                x, y = (WIDTH - 1) / 2 + travel(time_s) - each.at_mm, (HEIGHT - 1) / 2 + each.y_mm
                shape = (each.length_mm, each.width_mm), each.degrees
                shadow = cv2.ellipse(np.zeros((HEIGHT, WIDTH), np.uint8), ((x + 5, y + 5), *shape), 255, -1) > 0
                picture[shadow] = picture[shadow] * 0.7
                cv2.ellipse(picture, ((x, y), *shape), each.colour, -1)
            picture = cv2.add(retouch(picture, time_s), noise[round(time_s * FPS) % len(noise)])
            turned = np.ascontiguousarray(np.rot90(picture, TURNS[direction]))
            advance(Frame(turned, time_s), time_s)
        advance(Tick(time_s), time_s)
    assert line.finished
    return {kind: [event for event in events if event.type == kind] for kind in ("item", "gate", "alarm")}


@pytest.mark.parametrize("direction", TURNS)
def test_an_item_is_placed_and_measured_whichever_way_the_belt_runs(direction):
    events = watch([Fish(600, y_mm=60)], direction=direction)
    (item,) = events["item"]
    assert (item.gate, item.views) == ("a", 1)
    assert item.cross_s == pytest.approx(1.2, abs=0.01)
    assert (item.y_mm, item.length_mm, item.width_mm) == pytest.approx((60, 160, 50), abs=3)
    assert events["gate"][0].open_s + 0.04 < (1200 - 80) / 500 < (1200 + 80) / 500 < events["gate"][0].close_s


@pytest.mark.parametrize("belt", [(220, 220, 220), (35, 35, 35), (170, 90, 30)], ids=["white", "black", "blue"])
def test_a_shadow_adds_nothing_to_the_length(belt):
    (item,) = watch([Fish(600, degrees=45)], belt=belt)["item"]
    assert item.length_mm == pytest.approx(160, abs=2.5)


def test_a_grey_fish_on_a_white_belt_is_not_taken_for_a_shadow():
    (item,) = watch([Fish(600, colour=(150, 150, 150))], belt=(220, 220, 220))["item"]
    assert 160 <= item.length_mm <= 170  # its shadow, 7 mm long, cannot be told from it


def test_an_item_in_the_first_frame_counts_once_and_one_past_the_origin_not_at_all():
    items = watch([Fish(-180), Fish(170)])["item"]
    assert [round(item.cross_s, 1) for item in items] == [0.3]


def test_fish_side_by_side_are_two():
    assert len(watch([Fish(600, -45, degrees=30), Fish(600, 45, degrees=30)])["item"]) == 2


def test_fish_that_touch_are_counted_and_rechecked_even_by_a_model_that_cannot_count():
    (item,) = watch([Fish(600, degrees=0), Fish(750, degrees=10)])["item"]
    assert (item.gate, item.reason, item.animals) == (None, "touching", 2)


def test_a_chain_longer_than_the_view_is_counted_as_it_passes():
    (item,) = watch([Fish(500 + 145 * number, 20 * number - 60, degrees=-8) for number in range(7)], seconds=4.5)[
        "item"
    ]
    assert (item.reason, item.animals) == ("touching", 7)


def test_a_fish_is_judged_again_when_a_small_one_runs_into_it():
    def retouch(picture, time_s):
        x = (WIDTH - 1) / 2 + 500 * time_s - 700
        return cv2.circle(picture, (round(x), round(np.interp(time_s, [1.2, 1.4], [250, 195]))), 23, ORANGE, -1)

    (item,) = watch([Fish(700, length_mm=220, degrees=0)], retouch=retouch)["item"]
    assert item.reason == "touching"


def test_the_slots_of_a_belt_are_not_items_and_do_not_fool_its_travel():
    events = watch([Fish(500)], 6, belt=(200, 200, 200), travel=lambda t: 250 * t, stated=None, slotted=True)
    (item,), (gate,) = events["item"], events["gate"]
    assert (item.gate, item.length_mm) == ("a", pytest.approx(160, abs=3))
    assert 1100 - 130 < 250 * (gate.open_s + 0.04) < 1100 - 80 < 1100 + 80 < 250 * gate.close_s < 1100 + 130


def test_a_fish_that_lies_still_under_the_camera_for_a_long_stop_is_sorted_once():
    def travel(time_s):
        return np.interp(time_s, [0, 1, 1.3, 12, 12.3, 18], [0, 500, 575, 575, 650, 3500])

    assert [item.gate for item in watch([Fish(580)], seconds=14.5, travel=travel, stated=None)["item"]] == ["a"]


def test_glare_a_seam_scraps_and_a_jump_in_exposure_are_not_items():
    def retouch(picture, time_s):
        x = round(500 * time_s) - 100
        cv2.line(picture, (x, 0), (x + 20, HEIGHT), (85, 90, 28), 6)
        cv2.circle(picture, (x - 200, 40), 7, (255, 255, 255), -1)
        cv2.circle(picture, (200, 240), 35, (240, 240, 240), -1)
        return cv2.convertScaleAbs(picture, alpha=1.4 if time_s > 1.7 else 1)

    assert [item.gate for item in watch([Fish(1000, -30)], retouch=retouch)["item"]] == ["a"]


def test_a_glint_that_comes_and_goes_is_not_left_in_the_way_of_a_fish():
    def retouch(picture, time_s):
        return cv2.circle(picture, (470, 250), 40, (250, 250, 250), -1) if 1.3 < time_s < 1.65 else picture

    assert [item.gate for item in watch([Fish(650, -60)], retouch=retouch)["item"]] == ["a"]


def test_a_fish_does_not_drag_along_the_glare_that_it_has_crossed():
    def retouch(picture, time_s):
        return cv2.circle(picture, (200, 150), 21, (250, 250, 250), -1) if time_s > 0.96 else picture

    events = watch([Fish(600, degrees=0)], seconds=2.2, retouch=retouch)
    assert ([item.gate for item in events["item"]], events["alarm"]) == (["a"], [])


def test_an_item_is_still_one_item_after_dropped_frames():
    assert len(watch([Fish(600)], shown=lambda t: not 0.9 < t < 1.4)["item"]) == 1


def test_an_item_hidden_for_a_moment_is_counted_once():
    def retouch(picture, time_s):
        return np.full_like(picture, (120, 130, 40)) if 1.1 < time_s < 1.25 else picture

    assert len(watch([Fish(600)], retouch=retouch)["item"]) == 1


def test_an_item_picked_off_before_the_origin_is_not_counted():
    def retouch(picture, time_s):
        return np.full_like(picture, (120, 130, 40)) if time_s > 0.85 else picture

    assert watch([Fish(600)], retouch=retouch)["item"] == []


def test_an_item_longer_than_the_view_goes_to_recheck():
    (item,) = watch([Fish(900, length_mm=660, degrees=0)], seconds=4)["item"]
    assert (item.label, item.reason) == (None, "unsure")


def test_travel_is_measured_from_the_picture_through_a_stop():
    def travel(time_s):
        return np.interp(time_s, [0, 1.5, 1.8, 2.8, 3.1, 9], [0, 750, 825, 825, 900, 3850])

    events = watch([Fish(700)], seconds=5, travel=travel, stated=None)
    (item,), (gate,) = events["item"], events["gate"]
    assert item.gate == "a"
    assert 1300 - 130 < travel(gate.open_s + 0.04) < 1300 - 80 < 1300 + 80 < travel(gate.close_s) < 1300 + 130


def test_on_a_belt_too_plain_to_measure_nothing_is_diverted():
    events = watch([Fish(500, degrees=90)], seconds=4, stated=None, grain=0)
    assert (events["gate"], [item.reason for item in events["item"]]) == ([], ["fault"])


def test_a_wrong_stated_speed_raises_an_alarm_and_diverts_nothing():
    events = watch([Fish(600), Fish(1000)], stated=430)
    assert (events["gate"], [item.reason for item in events["item"]]) == ([], ["fault", "fault"])
    assert "116%" in events["alarm"][0].message


def test_a_stop_that_a_stated_speed_hides_diverts_nothing_until_the_belt_runs_again():
    def travel(time_s):
        return np.interp(time_s, [0, 1.7, 4.7, 20], [0, 850, 850, 8500])

    events = watch([Fish(500), Fish(900), Fish(1500), Fish(2200)], seconds=9, travel=travel)
    assert [item.gate or item.reason for item in events["item"]] == ["fault", "fault", "fault", "a"]
    assert [alarm.raised for alarm in events["alarm"]] == [True, False]
    (gate,) = events["gate"]
    assert travel(gate.open_s + 0.04) < 2800 - 80 < 2800 + 80 < travel(gate.close_s)


def test_a_camera_that_goes_quiet_raises_an_alarm_until_it_returns():
    alarms = watch([], seconds=4, shown=lambda t: not 0.5 < t < 3)["alarm"]
    assert [(alarm.name, alarm.raised) for alarm in alarms] == [("camera", True), ("camera", False)]


def test_animals_that_happen_to_cover_the_same_spot_in_every_frame_are_not_learnt_as_part_of_the_scene():
    colours = [ORANGE, (200, 200, 230), (30, 40, 200)]
    fish = [Fish(300 + 250 * number, length_mm=120, colour=colours[number % 3]) for number in range(12)]
    events = watch(fish, seconds=8, shown=lambda t: not 1 < t < 5 or round(t * FPS) % 15 == 0)
    assert events["alarm"] == [] and [item.gate for item in events["item"]][-3:] == ["a"] * 3

from collections import Counter
from pathlib import Path

import pytest

from edge.daemon.cli import main
from edge.daemon.job import Collecting
from edge.demo.run import MODEL
from edge.engine.load import load_engine
from edge.engine.preprocess import crop_photo, is_cutout
from edge.photos.folders import list_splits
from edge.photos.reading import read_photo
from tests.edge.shifts import Shift
from tests.parts import add_to_config, read_events, refusal, succeed

pytestmark = pytest.mark.usefixtures("plant")
FOLDER = Path("photos")


def animals():
    return Counter(label for label, _ in {(photo.label, photo.animal) for photo in list_splits(FOLDER)["train"]})


def test_with_no_model_each_animal_gets_a_folder_under_its_label_and_nothing_moves(filmed):
    for label in ("crab", "crab", "蟹 雄"):
        succeed(main, "--collect", FOLDER, "--label", label, "--events", "events.jsonl")
    count = len(filmed[1].crabs)
    assert animals() == {"crab": 2 * count, "蟹 雄": count}
    assert read_events("events.jsonl", "gate") == []
    assert "no model is named" in refusal(main)


def test_with_a_model_the_cut_outs_are_filed_by_its_guess_and_can_be_told_apart_again(filmed):
    succeed(main, "--collect", FOLDER, "--engine", MODEL)
    assert animals() == Counter(crab.sex for crab in filmed[1].crabs)
    classifier, photos = load_engine(MODEL), list_splits(FOLDER)["train"]
    cutouts = [read_photo(photo.path, 1000) for photo in photos]
    guesses = classifier.probabilities([crop_photo(cutout, "level") for cutout in cutouts]).argmax(axis=1)
    assert all(map(is_cutout, cutouts)) and [classifier.card.classes[at] for at in guesses] == [p.label for p in photos]


def test_only_the_doubtful_can_be_kept(plant, filmed):
    succeed(main, "--collect", FOLDER, "--engine", MODEL, "--doubtful")
    assert list(FOLDER.iterdir()) == []
    add_to_config(plant, "[sorting]\nmin_confidence = 1.0\n")
    succeed(main, "--collect", FOLDER, "--engine", MODEL, "--doubtful")
    assert [path.name.rpartition("-")[2] for path in FOLDER.glob("*/*")] == ["unsure"] * len(filmed[1].crabs)


def test_at_the_quota_collecting_stops_with_an_alarm_and_sorting_goes_on():
    shift = Shift(collecting=Collecting(FOLDER, 1_000_000))
    assert 0 < sum(path.stat().st_size for path in FOLDER.rglob("*.png")) <= 1_000_000
    assert shift.alarms == [("collect", True)] and set(shift.landings()) == {"right"}

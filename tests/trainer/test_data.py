import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from edge.photos.folders import Photo
from trainer.augment import AUGMENTATIONS
from trainer.dataset import load_dataset
from trainer.recipe import make_plan
from trainer.samples import Sample, count_animals
from trainer.split import hold_out, make_folds

PLAN = make_plan({}, paper=False, from_scratch=True)
SAMPLES = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 8)), min_size=1, max_size=50).map(
    lambda pairs: [Sample(Photo(Path(), label, str(animal)), None, 0) for label, animal in pairs]
)


@given(SAMPLES, st.integers(2, 6), st.integers(0, 99))
def test_no_animal_is_on_both_sides_and_every_class_is_trained_on(samples, folds, seed):
    for training, held in [hold_out(samples, seed), *make_folds(samples, folds, seed)]:
        assert len(training) + len(held) == len(samples)
        assert not {s.animal for s in training} & {s.animal for s in held}
        assert {s.photo.label for s in training} == {s.photo.label for s in samples}


@given(SAMPLES, st.integers(2, 6))
def test_no_photo_is_held_out_twice(samples, folds):
    held = [sample for _, fold in make_folds(samples, folds, 0) for sample in fold]
    assert len(held) == len(set(held))


def test_unreadable_files_and_copies_are_named_and_left_out_of_training(drawings, tmp_path):
    shutil.copytree(drawings, tmp_path / "train")
    (tmp_path / "train/male/broken.jpg").write_text("no picture")
    (tmp_path / "test/male").mkdir(parents=True)
    shutil.copy(drawings / "male/3.png", tmp_path / "test/male/again.png")
    shutil.copy(drawings / "male/4.png", tmp_path / "train/female/misfiled.png")
    dataset = load_dataset(tmp_path, PLAN)
    assert {Path(reason.split(": ")[0]).name for reason in dataset.left_out} == {
        "broken.jpg",
        "3.png",
        "4.png",
        "misfiled.png",
    }
    assert dataset.counts()[1:] == [["female", "24 (24)", "0 (0)"], ["male", "22 (22)", "1 (1)"]]


def test_a_photo_shrunk_and_saved_again_is_still_a_copy(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("train/a/1.png", "train/b/3.png", "train/a/2.png"):
        photo = cv2.resize(rng.integers(0, 256, (6, 8, 3), np.uint8), (640, 480))
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(tmp_path / name), photo)
    (tmp_path / "val/a").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "val/a/small.jpg"), cv2.resize(photo, (320, 240)))
    (reason,) = load_dataset(tmp_path, PLAN).left_out
    assert "2.png: repeats" in reason


def test_one_class_is_not_enough(drawings, tmp_path):
    shutil.copytree(drawings / "male", tmp_path / "male")
    with pytest.raises(UserError, match="found 1"):
        load_dataset(tmp_path, PLAN)


@pytest.mark.parametrize("name", AUGMENTATIONS)
@given(st.integers(1, 90), st.integers(1, 90), st.sampled_from([3, 4]), st.integers(0, 999))
def test_augmentation_takes_any_picture_and_follows_its_seed(name, height, width, channels, seed):
    picture = np.full((height, width, channels), 200, np.uint8)
    first, second = (AUGMENTATIONS[name](picture, np.random.default_rng(seed)) for _ in range(2))
    assert first.dtype == np.uint8 and first.shape[2] == 3 and first.size and np.array_equal(first, second)


def test_a_cut_out_that_is_flipped_turned_and_relit_is_still_one_animal(drawings, tmp_path):
    shutil.copytree(drawings, tmp_path, dirs_exist_ok=True)
    for number in range(3):
        twin = np.rot90(cv2.imread(str(drawings / f"male/{number}.png"), cv2.IMREAD_UNCHANGED)[::-1]).copy()
        twin[..., :3] = twin[..., :3] * 0.8
        cv2.imwrite(str(tmp_path / f"male/again-{number}.png"), twin)
    samples = load_dataset(tmp_path, PLAN).splits["train"]
    animals = {sample.photo.path.stem: sample.animal for sample in samples if sample.photo.label == "male"}
    assert (len(samples), count_animals(samples)) == (51, 48)
    assert all(animals[f"again-{number}"] == animals[str(number)] for number in range(3))

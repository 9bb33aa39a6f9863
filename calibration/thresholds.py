"""edge-calibrate thresholds: labelled photos to the confidence limit for a wanted rate of wrong bins."""

import math
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from calibration.line_file import LineFile
from calibration.photo_scores import score_labelled
from calibration.pictures import BLUE, RED, chart, show
from edge.arrays import Floats
from edge.command import print_table
from edge.engine.classifier import Classifier
from edge.engine.load import load_engine
from edge.errors import UserError
from edge.photos.folders import SPLIT_NAMES, Photo, list_splits

LIMITS = np.r_[np.arange(50, 100) / 100, 0.995, 0.999]
TABLED_LIMITS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
ONE_SIDED_95 = 1.645


def calibrate_thresholds(line: LineFile, model: Path, data: Path, wanted_rate: float, picture_path: Path) -> None:
    photos, held_out = _photos(data)
    with closing(load_engine(model)) as classifier:
        wrong_rates, recheck_rates = _rates(classifier, photos)
    animals = len({(photo.label, photo.animal) for photo in photos})
    bounds = np.array([upper_bound(rate, animals) for rate in wrong_rates])

    # Going below the model's own limit takes proof, which neither a few animals nor its own training photos give.
    own_limit = classifier.card.min_confidence
    allowed = (wrong_rates <= wanted_rate) & ((own_limit <= LIMITS) | (held_out & (bounds <= wanted_rate)))
    chosen = int(allowed.argmax()) if allowed.any() else len(LIMITS) - 1
    print_table(
        [["limit", "wrong bin", "at most", "recheck"]]
        + [
            [f"{limit:g}", *(f"{rates[index]:.2%}" for rates in (wrong_rates, bounds, recheck_rates))]
            for index, limit in enumerate(LIMITS)
            if limit in TABLED_LIMITS or index == chosen
        ]
    )
    findings = [
        f"With a limit of {LIMITS[chosen]:g} (green), {wrong_rates[chosen]:.2%} of {len(photos)} photos go to a "
        f"wrong bin and {recheck_rates[chosen]:.1%} to recheck.",
        f"From {animals} animals, the true rate of wrong bins is at most {bounds[chosen]:.2%}, with 95% confidence.",
    ]
    if bounds[chosen] > wanted_rate:
        needed = math.ceil(ONE_SIDED_95**2 * (1 / wanted_rate - 1))
        findings.append(f"To prove {wanted_rate:.2%} takes at least {needed} animals.")
    if not held_out:
        findings.append("If the model was trained on these photos, they flatter it: put unseen ones in val/.")
    curves = {"wrong bin, %": (100 * wrong_rates, RED), "recheck, %": (100 * recheck_rates, BLUE)}
    charts = [chart("confidence limit", LIMITS, {name: curve}, LIMITS[chosen]) for name, curve in curves.items()]
    show(picture_path, np.vstack(charts), findings)
    if not allowed.any() or recheck_rates[chosen] == 1:
        raise UserError(
            f"{line.path} is unchanged: no limit that still sorts keeps wrong bins to {wanted_rate:.2%}; "
            "check the photos' labels, or train on more"
        )
    line.update({("sorting", "min_confidence"): float(LIMITS[chosen])})


def upper_bound(rate: float, count: int) -> float:
    """Wilson's. Photos of one animal err together, so `count` is of animals."""
    spread = ONE_SIDED_95**2 / count
    return (rate + spread / 2 + math.sqrt(spread * (rate * (1 - rate) + spread / 4))) / (1 + spread)


def _photos(data: Path) -> tuple[list[Photo], bool]:
    """The photos to use, and whether they are set apart from training."""
    splits = list_splits(data)
    own_split = SPLIT_NAMES.get(data.resolve().name.lower())
    if own_split == "test" or not (photos := splits.get("val") or splits.get("train")):
        raise UserError(f"{data}: test photos must never steer a threshold; give a folder with val/, or other photos")
    return photos, "val" in splits or own_split == "val"


def _rates(classifier: Classifier, photos: Sequence[Photo]) -> tuple[Floats, Floats]:
    """The shares of wrong bins and of rechecks, at each limit."""
    probabilities, truth = score_labelled(classifier, photos)
    wrong = probabilities.argmax(axis=1) != truth
    sorted_ = probabilities.max(axis=1) >= LIMITS[:, None]
    return (sorted_ & wrong).mean(axis=1), 1 - sorted_.mean(axis=1)

"""One training run, from a data folder to a run folder."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from calibration.confidence import choose_min_confidence, fit_temperature
from edge.command import note
from edge.engine.card import MAX_INPUT_PX, Card
from edge.engine.classifier import Classifier, softmax
from edge.engine.preprocess import crop_photo
from edge.errors import UserError
from trainer.augment import augment
from trainer.batches import BATCH_SIZE, batches
from trainer.fit import Budget, fit
from trainer.network import Network, TorchRuntime, timm_settings
from trainer.run_folder import claim_run, save_run
from trainer.samples import Sample, load_samples, survey
from trainer.scoring import measure_accuracy
from trainer.split import Split, count_animals, split_data

DEFAULT_EPOCHS = 30
LEAST_STEPS = 600  # a small set needs more passes
SCRATCH_FACTOR = 3
CALIBRATION_VIEWS = 300
WRAP_UP_S = 3  # saving, and the interpreter's own start and exit


@dataclass(frozen=True)
class Options:
    architecture: str
    side_px: int
    seed: int
    pretrained: bool
    epochs: int | None
    deadline_s: float | None  # on the monotonic clock


def train(data: Path, run: Path, options: Options, report: Callable[[float, float], None]) -> Card:
    split = split_data(data, options.seed)
    card = _first_card(split, options)
    claim_run(run)
    note(
        f"{len(card.classes)} classes; {len(split.train)} photos of {count_animals(split.train)} animals to "
        f"train on, {len(split.val)} of {count_animals(split.val)} to validate; "
        f"{card.architecture} at {card.width_px}x{card.height_px} px"
    )
    cv2.setNumThreads(1)  # its pool would fight torch's
    torch.manual_seed(options.seed)
    network = Network(card, options.pretrained)
    # The test photos are read now only so that a bad one is found before the long wait.
    training, val, test = (load_samples(photos, card) for photos in (split.train, split.val, split.test))

    classifier = Classifier(run.name, card, TorchRuntime(network))
    closing_views = max(CALIBRATION_VIEWS, len(val)) + len(val) + len(test)
    budget = _budget(options, len(training), closing_views * _seconds_per_view(classifier, val))
    steps = fit(network, batches(training, card, options.seed), budget, options.pretrained, report)

    findings = {
        **_calibrate(classifier, val, count_animals(split.val), options.seed),
        "measured": {
            name: measure_accuracy(
                np.concatenate(
                    [classifier.probabilities([crop_photo(s.picture, card.crop)]) for s in samples]
                ),
                np.array([sample.target for sample in samples]),
            )
            for name, samples in (("val", val), ("test", test))
            if samples
        },
        "training": {
            "photos": len(training),
            "steps": steps,
            "seed": options.seed,
            "pretrained": options.pretrained,
        },
    }
    card = card.model_copy(update=findings)
    save_run(run, network, card)
    return card


def _first_card(split: Split, options: Options) -> Card:
    settings = timm_settings(options.architecture)
    style, width_px, height_px = survey(split.train, options.side_px)
    if settings.fixed_input_size or width_px > MAX_INPUT_PX:
        width_px = height_px = options.side_px
    return Card(
        architecture=options.architecture,
        classes=split.classes,
        width_px=width_px,
        height_px=height_px,
        crop=style,
        mean=settings.mean,
        std=settings.std,
    )


def _seconds_per_view(classifier: Classifier, samples: Sequence[Sample]) -> float:
    crops = [crop_photo(samples[0].picture, classifier.card.crop)] * 4
    classifier.infer(crops[:1])
    started_s = time.monotonic()
    classifier.infer(crops)
    return (time.monotonic() - started_s) / len(crops)


def _budget(options: Options, photos: int, closing_s: float) -> Budget:
    steps = -(-(options.epochs or DEFAULT_EPOCHS) * photos // BATCH_SIZE)
    if options.deadline_s is None:
        default_steps = max(steps, LEAST_STEPS) * (1 if options.pretrained else SCRATCH_FACTOR)
        return Budget(steps=steps if options.epochs else default_steps)
    seconds = options.deadline_s - time.monotonic() - 2 * closing_s - WRAP_UP_S
    if seconds <= 0:
        raise UserError("--minutes: reading and checking the photos takes all of that time; allow more")
    return Budget(steps, seconds) if options.epochs else Budget(seconds=seconds)


def _calibrate(classifier: Classifier, val: Sequence[Sample], animals: int, seed: int) -> dict[str, float]:
    """Set confidence on held-out animals as a line would see them, which is harder than their photos."""
    rng = np.random.default_rng(seed)
    views = [val[index % len(val)] for index in range(max(CALIBRATION_VIEWS, len(val)))]
    logits = np.concatenate([classifier.infer([augment(sample.picture, rng)])[0] for sample in views])
    if not np.isfinite(logits).all():
        raise UserError(f"{classifier.card.architecture}: training diverged; try another --seed or --model")
    truth = np.array([sample.target for sample in views])
    temperature = fit_temperature(logits, truth, animals)
    return {
        "temperature": temperature,
        "min_confidence": choose_min_confidence(softmax(logits / temperature), truth),
    }

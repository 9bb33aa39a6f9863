"""One training run of the detector, from a data folder to a run folder."""

import math
import time
from collections.abc import Sequence

import torch
from torch import Tensor

from edge.command import note
from edge.engine.detector import Detector
from edge.engine.detector_card import DetectorCard
from edge.errors import UserError
from trainer.checkpoint import Position
from trainer.detection.batches import SceneBatches
from trainer.detection.dataset import SceneSet, load_scene_set
from trainer.detection.loss import detection_loss
from trainer.detection.network import YoloMultiSe
from trainer.detection.recipe import FOR_CLASSIFIERS, DetectorRecipe
from trainer.detection.report import render_report
from trainer.detection.scene import Scene
from trainer.detection.scoring import choose_limits, detect_all, measure_boxes
from trainer.hardware import start_accelerator
from trainer.loop import Lesson, Stretch, optimise
from trainer.network import TorchRuntime
from trainer.progress import Progress
from trainer.run_folder import CHECKPOINTS, check_run, claim_run, save_run
from trainer.timetable import SAFETY, SCRATCH_FACTOR, WRAP_UP_S
from trainer.train import Job

DEFAULT_EPOCHS = 60
LEAST_VIEWS = 20_000  # a small set needs more passes
CURVE_SCENES = 48  # enough for a curve, at little cost to the training
STAGE = "training"


class _BoxLesson(Lesson):
    def __init__(self, detector: Detector, held_out: Sequence[Scene], smoothing: float) -> None:
        self._detector, self._smoothing = detector, smoothing
        self._held_out = held_out[:: math.ceil(len(held_out) / CURVE_SCENES)]

    def loss(self, outputs: Sequence[Tensor], batch: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        loss = detection_loss(outputs, batch, self._detector.priors, self._smoothing)
        return loss, loss

    def check(self) -> dict[str, float]:
        found = detect_all(self._detector, self._held_out)
        return {"held_out_accuracy": measure_boxes(found, self._held_out, self._detector.card).map50}


def train_detector(job: Job) -> DetectorCard | None:
    """The finished card; None in all but the main process of several."""
    plan, recipe = job.plan, job.plan.recipe
    assert isinstance(recipe, DetectorRecipe)
    if (job.folds or 1) > 1:
        raise UserError(f"--folds: {plan.model} is checked on val/, or on a part of train/; leave it out")
    check_run(job.run, job.resume)
    accelerator = start_accelerator()
    scenes = load_scene_set(job.data, plan, recipe)
    torch.manual_seed(recipe.seed)
    network = YoloMultiSe(scenes.card, plan.pretrained).to(accelerator.device)
    detector = Detector(job.run.name, scenes.card, TorchRuntime(network))
    stretch = Stretch(
        name=plan.model,
        recipe=recipe,
        batches=SceneBatches(scenes.source, scenes.card, recipe),
        epoch_views=scenes.epoch_views,
        checkpoint=job.run / CHECKPOINTS / f"{STAGE}.safetensors",
        steps=_steps(job, scenes.epoch_views),
        seconds=_seconds(job, detector, scenes),
        final_lr=recipe.final_lr,
    )
    progress = Progress(quiet=not accelerator.is_main_process)
    if accelerator.is_main_process:
        claim_run(job.run, scenes.fingerprint(plan))
        progress.show_data(scenes.counts(), scenes.left_out)
        _introduce(job, scenes)
    accelerator.wait_for_everyone()

    lesson = _BoxLesson(detector, scenes.splits["val"], recipe.smoothing)
    with progress.stage(STAGE) as report:
        position = optimise(network, network.trunk if plan.pretrained else None, lesson, stretch, accelerator, report)
    return _finish(job, network, detector, scenes, position) if accelerator.is_main_process else None


def _introduce(job: Job, scenes: SceneSet) -> None:
    card, start = scenes.card, "pretrained" if job.plan.pretrained else "random"
    size = f"{card.width_px}x{card.height_px} px"
    note(f"{card.architecture} on {card.options['backbone']} at {size}, from {start} weights")


def _steps(job: Job, epoch_views: int) -> float:
    recipe = job.plan.recipe
    if recipe.epochs:
        return math.ceil(recipe.epochs * epoch_views / recipe.batch_size)
    if job.deadline_s is not None:
        return math.inf
    views = max(DEFAULT_EPOCHS * epoch_views, LEAST_VIEWS) * (1 if job.plan.pretrained else SCRATCH_FACTOR)
    return math.ceil(views / recipe.batch_size)


def _seconds(job: Job, detector: Detector, scenes: SceneSet) -> float:
    """What is left for training, once the final scoring is allowed for."""
    if job.deadline_s is None:
        return math.inf
    sample = scenes.splits["val"][:8]
    detect_all(detector, sample[:1])  # the first pass is slow
    started_s = time.monotonic()
    measure_boxes(detect_all(detector, sample), sample, detector.card)
    scene_s = (time.monotonic() - started_s) / len(sample)
    scoring_s = scene_s * (len(scenes.splits["val"]) + len(scenes.splits["test"]))
    seconds = job.deadline_s - time.monotonic() - SAFETY * scoring_s - WRAP_UP_S
    if seconds <= 0:
        raise UserError("--minutes: reading and checking the photos takes all of that time; allow more")
    return seconds


def _finish(job: Job, network: YoloMultiSe, detector: Detector, scenes: SceneSet, position: Position) -> DetectorCard:
    found = {name: detect_all(detector, scenes.splits[name]) for name in ("val", "test") if scenes.splits[name]}
    card = scenes.card.model_copy(update=choose_limits(found["val"], scenes.splits["val"]))
    findings = {
        "box_accuracy": {name: measure_boxes(each, scenes.splits[name], card) for name, each in found.items()},
        "training": job.plan.recipe.model_dump(exclude_none=True, exclude={"size", *FOR_CLASSIFIERS})
        | {"pretrained": job.plan.pretrained, "steps": position.step},
    }
    card = card.model_copy(update=findings)
    report = render_report(job.run.resolve().name, card, scenes, {STAGE: position}, found)
    save_run(job.run, network, card, report)
    return card

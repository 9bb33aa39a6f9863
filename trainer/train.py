"""One training run, from a data folder to a run folder."""

import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from calibration.confidence import choose_min_confidence, fit_temperature
from calibration.strangers import choose_min_likeness
from edge.arrays import Floats
from edge.engine.card import Accuracy, Card
from edge.engine.classifier import softmax
from edge.engine.gallery import Gallery
from edge.errors import UserError
from edge.sorting.ballot import MAX_VIEWS
from trainer.batches import clumps_per_batch
from trainer.checkpoint import Position
from trainer.dataset import Dataset, load_dataset
from trainer.evaluation import EXHIBITS, Evaluation, clean_logits
from trainer.fit import Course, fit
from trainer.hardware import start_accelerator
from trainer.line_views import GALLERY_VIEWS, gallery_samples, line_views, make_gallery
from trainer.network import Network
from trainer.progress import Progress
from trainer.recipe import Plan, Recipe
from trainer.report.page import render_report
from trainer.run_folder import CHECKPOINTS, check_run, claim_run, save_run
from trainer.samples import count_animals
from trainer.scoring import measure_accuracy
from trainer.stages import Stage, plan_stages
from trainer.student import Student
from trainer.teacher import Teacher
from trainer.timetable import seconds_for, steps_for

TOP_UP_LR_SHARE = 0.5
VIEWS_PER_EXPLANATION = 6  # what one Grad-CAM costs
VIEWS_PER_LESSON = 3  # what learning from one view costs
GALLERY_SHARE_OF_TIME = 0.1
FULL_RATE_STEPS = 200


@dataclass(frozen=True)
class Job:
    data: Path
    run: Path
    plan: Plan
    folds: int | None = None
    deadline_s: float | None = None  # on the monotonic clock
    resume: bool = False


def train(job: Job) -> Card | None:
    """The finished card; None in all but the main process of several."""
    check_run(job.run, job.resume)
    return _Run(job).go()


class _Run:
    def __init__(self, job: Job) -> None:
        self._job, self._plan = job, job.plan
        self._accelerator = start_accelerator()
        self._progress = Progress(quiet=not self._accelerator.is_main_process)
        self._dataset = load_dataset(job.data, job.plan)
        self._card = self._dataset.card
        self._figure, self._stages = plan_stages(self._dataset, job.folds, job.plan.recipe.seed)
        self._progress.introduce(self._dataset, job.plan, self._stages)
        self._teacher = Teacher(job.plan.recipe.teacher, self._card) if job.plan.recipe.teacher else None
        self._held_out = Evaluation()
        self._line_logits: list[Floats] = []  # views x classes, for each held-out photo
        self._likenesses: list[float] = []
        self._gallery_views = GALLERY_VIEWS

    def go(self) -> Card | None:
        student = self._new_student()
        view_s = self._seconds_per_view(student.network)
        if self._job.deadline_s is not None:
            affordable = GALLERY_SHARE_OF_TIME * (self._job.deadline_s - time.monotonic()) / view_s
            self._gallery_views = int(np.clip(affordable / _gallery_photos(self._stages), 2, GALLERY_VIEWS))
        if self._seconds(0, view_s) <= 0:
            raise UserError("--minutes: reading and checking the photos takes all of that time; allow more")
        if self._accelerator.is_main_process:
            claim_run(self._job.run, _fingerprint(self._job, self._dataset))
        self._accelerator.wait_for_everyone()

        recipe = self._paced_recipe(view_s)
        positions: dict[str, Position] = {}
        for number, stage in enumerate(self._stages):
            if number and not stage.continues:
                student = self._new_student()
            course = self._course(stage, recipe, max(1e-3, self._seconds(number, view_s)))
            with self._progress.stage(stage.name) as report:
                positions[stage.name] = fit(student, course, self._accelerator, report)
            if stage.held_out and self._accelerator.is_main_process:
                self._examine(student.network, stage)
        return self._finish(student, positions) if self._accelerator.is_main_process else None

    def _new_student(self) -> Student:
        torch.manual_seed(self._plan.recipe.seed)
        network, splits = Network(self._card, self._plan.pretrained), self._dataset.splits
        return Student(network, splits["train"] + splits["val"], self._teacher).to(self._accelerator.device)

    def _paced_recipe(self, view_s: float) -> Recipe:
        """Naming cut-out animals for long, at the full rate, wears away the features that new ones are judged by."""
        recipe = self._plan.recipe
        if self._card.crop != "level" or not self._plan.pretrained:
            return recipe
        steps = min(
            steps_for(self._stages[0], self._plan, timed=self._job.deadline_s is not None),
            self._seconds(0, view_s) / (VIEWS_PER_LESSON * view_s * recipe.batch_size),
        )
        gain = max(recipe.cutout_gain, min(1, FULL_RATE_STEPS / steps))
        return recipe.model_copy(update={"lr": gain * recipe.lr, "new_layer_gain": recipe.new_layer_gain / gain})

    def _course(self, stage: Stage, recipe: Recipe, seconds: float) -> Course:
        if stage.continues:
            recipe = recipe.model_copy(update={"lr": TOP_UP_LR_SHARE * recipe.lr, "seed": recipe.seed ^ 1})
        return Course(
            card=self._card,
            recipe=recipe,
            pretrained=self._plan.pretrained,
            training=stage.training,
            held_out=stage.held_out,
            teacher=self._teacher,
            checkpoint=self._job.run / CHECKPOINTS / f"{stage.name}.safetensors",
            steps=steps_for(stage, self._plan, timed=self._job.deadline_s is not None),
            seconds=seconds,
        )

    def _examine(self, network: Network, stage: Stage) -> None:
        self._held_out.add(network, self._card, stage.held_out, check_colour=True)
        logits, features = line_views(network, self._card, stage.held_out, MAX_VIEWS, self._plan.recipe.seed)
        self._line_logits += list(logits)
        gallery = self._gallery(network, stage)
        for views, targets in zip(features, logits.argmax(axis=2), strict=True):
            self._likenesses.append(float(gallery.likeness(views, targets).mean()))

    def _gallery(self, network: Network, stage: Stage) -> Gallery:
        return make_gallery(network, self._card, stage.training, self._gallery_views, self._plan.recipe.seed)

    def _finish(self, student: Student, positions: dict[str, Position]) -> Card:
        network = student.network
        evaluations = {self._figure: self._held_out}
        if test := self._dataset.splits["test"]:
            evaluations["test"] = Evaluation()
            evaluations["test"].add(network, self._card, test, check_colour=False)
        measured: dict[str, Accuracy] = {}
        for name, evaluation in evaluations.items():
            measured[name] = measure_accuracy(np.array(evaluation.logits), evaluation.truth)
            for change, logits in evaluation.recoloured_logits.items():
                measured[f"{name}, {change}"] = measure_accuracy(np.array(logits), evaluation.truth)

        knows_clumps = clumps_per_batch(self._card, self._plan.recipe) > 0
        findings = {
            **self._calibrate(),
            "gallery": self._gallery(network, self._stages[-1]),
            "counter": student.counter_for_card(knows_clumps) if knows_clumps or self._plan.recipe.hidden else None,
            "measured": measured,
            "training": self._plan.recipe.model_dump(exclude_none=True)
            | {"pretrained": self._plan.pretrained, "steps": sum(each.step for each in positions.values())},
        }
        card = self._card.model_copy(update=findings)
        report = render_report(self._job.run.resolve().name, card, self._dataset, positions, evaluations)
        save_run(self._job.run, network, card, report)
        return card

    def _calibrate(self) -> dict[str, float]:
        """For a photo station, which has one clean view, and for a line, which averages several poor ones."""
        clean, line, truth = np.array(self._held_out.logits), np.array(self._line_logits), self._held_out.truth
        both, animals = np.tile(truth, 2), count_animals(self._held_out.samples)
        temperature = fit_temperature(np.r_[clean, line[:, 0]], both, animals)
        decisions = np.r_[softmax(clean / temperature), softmax(line / temperature).mean(axis=1)]
        return {
            "temperature": temperature,
            "min_confidence": choose_min_confidence(decisions, both),
            "min_likeness": choose_min_likeness(np.array(self._likenesses)),
        }

    def _seconds_per_view(self, network: Network) -> float:
        samples = self._dataset.splits["train"][:8]
        clean_logits(network, self._card, samples)  # the first pass is slow
        started_s = time.monotonic()
        clean_logits(network, self._card, samples)
        return (time.monotonic() - started_s) / len(samples)

    def _seconds(self, stage_number: int, view_s: float) -> float:
        stages = self._stages[stage_number:]
        views = (3 + MAX_VIEWS) * sum(len(stage.held_out) for stage in stages)
        views += len(self._dataset.splits["test"]) + 2 * EXHIBITS * VIEWS_PER_EXPLANATION * len(stages)
        views += self._gallery_views * _gallery_photos(stages)
        return seconds_for(stages, self._job.deadline_s, views * view_s)


def _gallery_photos(stages: list[Stage]) -> int:
    return sum(len(gallery_samples(stage.training)) for stage in stages)


def _fingerprint(job: Job, dataset: Dataset) -> str:
    digest = hashlib.sha256(repr((job.plan, job.folds)).encode())
    for split, samples in dataset.splits.items():
        for sample in samples:
            digest.update(repr((split, sample.animal)).encode() + sample.picture.tobytes())
    return digest.hexdigest()

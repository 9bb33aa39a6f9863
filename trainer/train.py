"""One training run, from a data folder to a run folder."""

import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from calibration.confidence import choose_min_confidence, fit_temperature
from edge.arrays import Floats
from edge.engine.card import Accuracy, Card
from edge.engine.classifier import softmax
from edge.errors import UserError
from edge.sorting.ballot import MAX_VIEWS
from trainer.augment import as_on_a_line
from trainer.checkpoint import Position
from trainer.dataset import Dataset, load_dataset
from trainer.evaluation import EXHIBITS, Evaluation, clean_logits, logits_of
from trainer.fit import Course, fit
from trainer.hardware import start_accelerator
from trainer.network import Network
from trainer.progress import Progress
from trainer.recipe import Plan
from trainer.report.page import render_report
from trainer.run_folder import CHECKPOINTS, check_run, claim_run, save_run
from trainer.samples import count_animals
from trainer.scoring import measure_accuracy
from trainer.stages import Stage, plan_stages
from trainer.teacher import Teacher
from trainer.timetable import seconds_for, steps_for

TOP_UP_LR_SHARE = 0.5
VIEWS_PER_EXPLANATION = 6  # what one Grad-CAM costs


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

    def go(self) -> Card | None:
        network = self._new_network()
        view_s = self._seconds_per_view(network)
        if self._seconds(0, view_s) <= 0:
            raise UserError("--minutes: reading and checking the photos takes all of that time; allow more")
        if self._accelerator.is_main_process:
            claim_run(self._job.run, _fingerprint(self._job, self._dataset))
        self._accelerator.wait_for_everyone()

        positions: dict[str, Position] = {}
        for number, stage in enumerate(self._stages):
            if number and not stage.continues:
                network = self._new_network()
            course = self._course(stage, max(1e-3, self._seconds(number, view_s)))
            with self._progress.stage(stage.name) as report:
                positions[stage.name] = fit(network, course, self._accelerator, report)
            if stage.held_out and self._accelerator.is_main_process:
                self._examine(network, stage)
        return self._finish(network, positions) if self._accelerator.is_main_process else None

    def _new_network(self) -> Network:
        torch.manual_seed(self._plan.recipe.seed)
        return Network(self._card, self._plan.pretrained).to(self._accelerator.device)

    def _course(self, stage: Stage, seconds: float) -> Course:
        recipe = self._plan.recipe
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
        # Confidence is set on animals as a line would show them, which is harder than their photos.
        rng = np.random.default_rng(self._plan.recipe.seed)
        views = (as_on_a_line(sample.picture, rng) for sample in stage.held_out for _ in range(MAX_VIEWS))
        self._line_logits += list(logits_of(network, self._card, views).reshape(len(stage.held_out), MAX_VIEWS, -1))

    def _finish(self, network: Network, positions: dict[str, Position]) -> Card:
        evaluations = {self._figure: self._held_out}
        if test := self._dataset.splits["test"]:
            evaluations["test"] = Evaluation()
            evaluations["test"].add(network, self._card, test, check_colour=False)
        measured: dict[str, Accuracy] = {}
        for name, evaluation in evaluations.items():
            measured[name] = measure_accuracy(np.array(evaluation.logits), evaluation.truth)
            for change, logits in evaluation.recoloured_logits.items():
                measured[f"{name}, {change}"] = measure_accuracy(np.array(logits), evaluation.truth)

        findings = {
            **self._calibrate(),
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
        return {"temperature": temperature, "min_confidence": choose_min_confidence(decisions, both)}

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
        return seconds_for(stages, self._job.deadline_s, views * view_s)


def _fingerprint(job: Job, dataset: Dataset) -> str:
    digest = hashlib.sha256(repr((job.plan, job.folds)).encode())
    for split, samples in dataset.splits.items():
        for sample in samples:
            digest.update(repr((split, sample.animal)).encode() + sample.picture.tobytes())
    return digest.hexdigest()

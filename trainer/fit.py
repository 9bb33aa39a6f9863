"""The optimisation loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from edge.engine.card import Card
from edge.engine.classifier import softmax
from edge.errors import UserError
from trainer.batches import Batches
from trainer.checkpoint import CurvePoint, Position, load_checkpoint, save_checkpoint
from trainer.evaluation import clean_logits
from trainer.hardware import gains_from_cpu_bf16
from trainer.losses import classification_loss
from trainer.network import Network
from trainer.optimiser import freeze_first_layers, learning_rate, make_optimiser, set_training
from trainer.recipe import Recipe
from trainer.samples import Sample
from trainer.teacher import Teacher

CHECKPOINT_EVERY_S = 20
CURVE_POINTS = 24
CURVE_POINTS_PER_CHECK = 3
CURVE_PHOTOS = 96  # enough for a curve, at little cost to the training


@dataclass(frozen=True)
class Course:
    """One stretch of training. It ends after `steps` or `seconds`, whichever comes first."""

    card: Card
    recipe: Recipe
    pretrained: bool
    training: Sequence[Sample]
    held_out: Sequence[Sample]  # only plotted
    teacher: Teacher | None
    checkpoint: Path
    steps: float = math.inf
    seconds: float = math.inf


class _Student(nn.Module):
    def __init__(self, network: Network, teacher: Teacher | None) -> None:
        super().__init__()
        self.network = network
        self.projector = nn.Linear(network.head.in_features, teacher.feature_count) if teacher else nn.Identity()

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        logits, features = self.network(crops)
        return logits, self.projector(features)


def fit(network: Network, course: Course, accelerator: Accelerator, report: Callable[[float, float], None]) -> Position:
    """Train in place, from the checkpoint if there is one. `report` is told the share done and the loss."""
    recipe, device, processes = course.recipe, accelerator.device, accelerator.num_processes
    trunk = network.body.trunk if course.pretrained else None
    if trunk:
        freeze_first_layers(trunk, recipe.freeze)
    student = _Student(network, course.teacher).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = make_optimiser(student, trunk, recipe)
    position = load_checkpoint(course.checkpoint, student, optimiser) if course.checkpoint.exists() else Position()
    model, stepper = accelerator.prepare(student, optimiser)
    batches = Batches(course.training, course.card, recipe)
    class_counts = torch.tensor(batches.class_counts, dtype=torch.float32, device=device)
    stream = batches.stream(position.step * processes + accelerator.process_index, processes)
    cpu_bf16 = device.type == "cpu" and gains_from_cpu_bf16(network)

    saved_s = time.monotonic()
    started_s = saved_s - (position.done * course.seconds if math.isfinite(course.seconds) else 0)
    losses: list[float] = []
    set_training(student)
    while position.done < 1:
        crops, targets = (tensor.to(device) for tensor in next(stream))
        crops = crops.contiguous(memory_format=torch.channels_last)
        # Dropout is seeded by the step, so that a resumed run goes on exactly as it would have.
        torch.manual_seed((recipe.seed << 32) + recipe.seed + position.step * processes + accelerator.process_index)
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(group["peak_lr"], position.done, recipe)
        with torch.autocast("cpu", torch.bfloat16, enabled=cpu_bf16):
            logits, projected = model(crops)
        total = loss = classification_loss(logits.float(), targets, recipe, class_counts)
        if course.teacher:
            with accelerator.autocast():
                total = loss + course.teacher.loss(crops, logits, projected)
        stepper.zero_grad()
        accelerator.backward(total)
        stepper.step()

        position.step += 1
        done = max(position.step * processes / course.steps, (time.monotonic() - started_s) / course.seconds)
        # Processes share one opinion, so that all keep the same rate and stop at the same step.
        shared = accelerator.reduce(torch.tensor([done, loss.item()], dtype=torch.float64, device=device), "mean")
        position.done = min(1, shared[0].item())
        losses.append(shared[1].item())
        if not math.isfinite(losses[-1]):
            raise UserError(f"{course.card.architecture}: training diverged; try a lower --lr")
        report(position.done, losses[-1])
        if position.done * CURVE_POINTS >= len(position.curve) + 1:
            epoch = position.step * processes * recipe.batch_size / len(course.training)
            position.curve.append(_curve_point(network, course, position, epoch, float(np.mean(losses))))
            losses = []
            set_training(student)
        if accelerator.is_main_process and (position.done == 1 or time.monotonic() - saved_s > CHECKPOINT_EVERY_S):
            save_checkpoint(course.checkpoint, student, optimiser, position)
            saved_s = time.monotonic()
    accelerator.free_memory()
    network.eval()
    return position


def _curve_point(network: Network, course: Course, position: Position, epoch: float, loss: float) -> CurvePoint:
    if not course.held_out or (position.done < 1 and (len(position.curve) + 1) % CURVE_POINTS_PER_CHECK):
        return CurvePoint(epoch=epoch, loss=loss)
    samples = course.held_out[:: math.ceil(len(course.held_out) / CURVE_PHOTOS)]
    scores = softmax(clean_logits(network, course.card, samples))
    truth = np.array([sample.target for sample in samples])
    return CurvePoint(
        epoch=epoch,
        loss=loss,
        held_out_loss=-np.log(scores[np.arange(len(truth)), truth] + 1e-9).mean(),
        held_out_accuracy=np.mean(scores.argmax(axis=1) == truth),
    )

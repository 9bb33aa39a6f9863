"""How a model is trained. The defaults are our recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from edge.engine.card import MAX_INPUT_PX
from edge.errors import UserError
from trainer.models.registry import input_settings, look_up
from trainer.settings import parse_settings

DEFAULT_MODEL = "mobilenetv3_large_100.ra_in1k"
FROM_SCRATCH = {"optimizer": "muon", "lr": 8e-3, "new_layer_gain": 1, "freeze": 0}
# What a paper does not mention, it is taken not to do.
PLAIN = {"size": 224, "loss": "cross-entropy", "weight_decay": 0, "schedule": "constant", "warm_up": 0}
PLAIN |= {"cutout_gain": 1}
PLAIN |= {"new_layer_gain": 1, "freeze": 0, "balance": 0, "colour": "on", "clumps": 0, "hidden": 0, "individuals": 0}


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(default=0, ge=0, lt=2**32)
    size: int = Field(default=128, ge=32, le=MAX_INPUT_PX)  # the input has about this many pixels squared
    colour: Literal["on", "off"] = "on"
    epochs: int | None = Field(default=None, ge=1, le=100_000)
    batch_size: int = Field(default=32, ge=2, le=4096)
    optimizer: Literal["adamw", "muon", "adam", "sgd", "adagrad", "rmsprop", "adamax", "asgd"] = "adamw"
    lr: float = Field(default=6e-4, gt=0, le=10)
    new_layer_gain: float = Field(default=3, gt=0)  # layers that were not pretrained learn this much faster
    cutout_gain: float = Field(default=0.33, gt=0)  # slows pretrained layers in a long run on cut-outs
    weight_decay: float = Field(default=0.05, ge=0, le=1)
    schedule: Literal["cosine", "step", "constant"] = "cosine"
    warm_up: float = Field(default=0.08, ge=0, le=1)  # a share of the run
    loss: Literal["smoothing", "cross-entropy", "weighted", "focal"] = "smoothing"
    smoothing: float = Field(default=0.1, ge=0, lt=1)
    balance: float = Field(default=0.5, ge=0, le=1)  # 0 draws photos evenly, and 1 classes
    freeze: float = Field(default=0.02, ge=0, le=1)  # the share of pretrained weights left as they are
    augment: Literal["line", "shape", "flip-crop", "flips-crop", "one-of"] = "line"
    clumps: float = Field(default=0.2, ge=0, le=0.5)  # the share of views that are cut-outs laid together
    hidden: float = Field(default=0, ge=0, le=0.5)  # the share of views that are shown again with the evidence covered
    individuals: float = Field(default=0.25, ge=0, le=10)  # the weight of telling each cut-out animal from the rest
    teacher: str | None = None  # a run folder, or "dinov2"


@dataclass(frozen=True)
class Plan:
    model: str
    options: dict[str, Any]
    recipe: Recipe
    pretrained: bool


def make_plan(settings: Mapping[str, Any], paper: bool, from_scratch: bool) -> Plan:
    """`settings` are the user's own: the model, and any of its options or of the recipe's."""
    chosen = dict(settings)
    model = chosen.pop("model", DEFAULT_MODEL)
    entry = look_up(model)
    pretrained = entry.has_pretrained_weights and not from_scratch
    if not paper:
        chosen = {**entry.recipe, **({} if pretrained else FROM_SCRATCH), **chosen}
    elif entry.paper:
        chosen = {**PLAIN, **entry.paper, **chosen}
    else:
        raise UserError(f"--recipe paper: {model} has no published recipe here; see edge-train --list-models")

    recipe, options = parse_settings(model, chosen, Recipe, entry.options)
    input_settings(model, options)  # a misspelt name fails now
    return Plan(model, options, recipe, pretrained)

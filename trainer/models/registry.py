"""Every model by name: how it is built, and how it is trained. Any other name is a timm network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from trainer.models.body import Blueprint, Body, Options
from trainer.models.deformable_vit import DeformableVit, DeformableVitOptions
from trainer.models.mfnet import MfNet, MfNetOptions
from trainer.models.mgcnn import Mgcnn, MgcnnOptions
from trainer.models.mobilevit import MobileVit, MobileVitOptions
from trainer.models.timm_backbone import TimmBackbone, timm_settings


@dataclass(frozen=True)
class Entry:
    purpose: str
    build: Callable[[Blueprint, Any], Body]
    options: type[Options]
    recipe: Mapping[str, Any] = field(default_factory=dict)  # where ours differs from the Recipe's defaults
    paper: Mapping[str, Any] | None = None
    has_pretrained_weights: bool = True


def _mobilevit(purpose: str) -> Entry:
    paper = {"optimizer": "adamw", "lr": 1e-4, "weight_decay": 0.01, "batch_size": 4, "epochs": 100}
    return Entry(purpose, MobileVit, MobileVitOptions, paper=paper | {"loss": "smoothing", "augment": "flip-crop"})


MODELS = {
    "mobilevit_xxs": _mobilevit("fish species, smallest"),
    "mobilevit_xs": _mobilevit("fish species"),
    "mobilevit_s": _mobilevit("fish species, as published"),
    "mgcnn": Entry(
        "crab sex",
        Mgcnn,
        MgcnnOptions,
        # Shell colour follows age and habitat, and in a small set it misleads about sex.
        recipe={"size": 288, "colour": "off", "freeze": 0.06, "augment": "shape", "batch_size": 16, "hidden": 0.3},
        paper={
            "optimizer": "adam",
            "lr": 0.0015,
            "batch_size": 32,
            "epochs": 100,
            "augment": "one-of",
            "balance": 1,
        }
        | {"backbone": "resnet50.a1_in1k", "stride": 32},
    ),
    "mfnet": Entry(
        "many species, some rare",
        MfNet,
        MfNetOptions,
        paper={"optimizer": "adamw", "lr": 0.004, "weight_decay": 0.05, "batch_size": 32, "epochs": 180}
        | {"schedule": "cosine", "warm_up": 12 / 180, "loss": "smoothing", "augment": "flip-crop"},
        has_pretrained_weights=False,
    ),
    "deformable_vit": Entry(
        "animals at any scale",
        DeformableVit,
        DeformableVitOptions,
        recipe={"freeze": 0.07, "new_layer_gain": 1, "batch_size": 16},
        paper={"optimizer": "adam", "lr": 1e-5, "batch_size": 12, "epochs": 200}
        | {"schedule": "step", "augment": "flips-crop"},
    ),
}
TIMM = Entry("any species", TimmBackbone, Options)


def look_up(name: str) -> Entry:
    return MODELS.get(name.partition(".")[0], TIMM)


def input_settings(name: str, options: Mapping[str, Any]) -> Any:
    """The normalisation and size limits of the timm network inside a model."""
    if look_up(name).has_pretrained_weights:
        return timm_settings(options.get("backbone", name))
    return timm_settings("resnet18")  # plain ImageNet statistics

"""How the detector is trained. The defaults are our recipe."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from trainer.detection import MODEL
from trainer.detection.network import DARKNET, DetectorOptions
from trainer.models.timm_backbone import timm_settings
from trainer.recipe import Plan, Recipe
from trainer.settings import parse_settings

FOR_CLASSIFIERS = ("loss", "balance", "teacher", "clumps", "hidden", "cutout_gain", "individuals")
OURS = {"batch_size": 16, "lr": 1e-3, "new_layer_gain": 3, "freeze": 0.01, "smoothing": 0.05}
FROM_SCRATCH = {"backbone": DARKNET, "lr": 3e-3, "new_layer_gain": 1, "freeze": 0}
# The paper names no optimiser or size, so those are YOLOv3's.
PAPER = {"optimizer": "sgd", "lr": 0.01, "final_lr": 0.0005, "batch_size": 4, "epochs": 300, "size": 416}
PAPER |= {"warm_up": 0, "weight_decay": 0, "new_layer_gain": 1, "freeze": 0, "smoothing": 0}
PAPER |= {"augment": "off", "positives": "best", "backbone": DARKNET, "width": 1, "multise_convs": "dense"}


class DetectorRecipe(Recipe):
    """Unless `size` is set, it follows from how small the animals are."""

    augment: Literal["on", "off"] = "on"  # type: ignore[assignment]
    positives: Literal["near", "best"] = "near"  # the priors that must find an animal
    final_lr: float = Field(default=0, ge=0, le=10)
    belts: str | None = None  # a folder of photos of the empty belt, to lay cut-outs on


def make_detector_plan(settings: Mapping[str, Any], paper: bool, from_scratch: bool) -> Plan:
    chosen = {key: value for key, value in settings.items() if key != "model"}
    from_scratch |= chosen.get("backbone", DARKNET if paper else None) == DARKNET
    chosen = {**(PAPER if paper else OURS | (FROM_SCRATCH if from_scratch else {})), **chosen}
    recipe, options = parse_settings(MODEL, chosen, DetectorRecipe, DetectorOptions, FOR_CLASSIFIERS)
    normalisation(options)  # a misspelt backbone fails now
    return Plan(MODEL, options, recipe, pretrained=not from_scratch)


def normalisation(options: Mapping[str, Any]) -> dict[str, Any]:
    """The card's mean and std."""
    settings = timm_settings("resnet18" if options["backbone"] == DARKNET else options["backbone"])
    return {"mean": settings.mean, "std": settings.std}

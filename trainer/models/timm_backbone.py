"""Any timm network as a body, and as the trunk of our own."""

import difflib
from typing import Any

import timm
from torch import Tensor, nn

from edge.errors import UserError
from trainer.models.body import Blueprint, Body, Options


class TimmBackbone(Body):
    trunk: nn.Module

    def __init__(self, blueprint: Blueprint, options: Options) -> None:
        super().__init__()
        size = {"img_size": blueprint.size_px} if timm_settings(blueprint.name).fixed_input_size else {}
        self.trunk = create_trunk(blueprint.name, blueprint.pretrained, num_classes=0, **size)

    def forward(self, crops: Tensor) -> Any:
        return self.trunk(crops)


def create_trunk(name: str, pretrained: bool, **settings: Any) -> Any:
    timm_settings(name)
    try:
        return timm.create_model(name, pretrained, **settings)
    except Exception as error:  # the hub client's errors have no narrower base
        if not pretrained:
            raise UserError(f"{name}: cannot be built for this use ({error}); choose another") from error
        raise UserError(
            f"{name}: its pretrained weights could not be had ({type(error).__name__}); "
            "connect to huggingface.co once, choose another model, or add --from-scratch"
        ) from error


def create_feature_trunk(name: str, pretrained: bool, strides: tuple[int, ...]) -> tuple[nn.Module, list[int]]:
    """A trunk that gives its feature maps at these strides and stops, with the channels of each."""
    reductions = create_trunk(name, False, features_only=True).feature_info.reduction()
    if not set(strides) <= set(reductions):
        raise UserError(f"{name}: has no feature maps at strides {strides}; choose a convolutional backbone")
    trunk = create_trunk(name, pretrained, features_only=True, out_indices=[reductions.index(s) for s in strides])
    return trunk, trunk.feature_info.channels()


def timm_settings(name: str) -> Any:
    """timm's own record of a network: its normalisation, and whether its input size is fixed."""
    if not timm.is_model(name):
        near = difflib.get_close_matches(name, timm.list_models(), 1)
        hint = f'did you mean "{near[0]}"?' if near else "see edge-train --list-models"
        raise UserError(f'there is no model "{name}"; {hint}')
    try:
        return timm.models.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
    except RuntimeError as error:
        raise UserError(f"{error} Leave out the part after the dot.") from error

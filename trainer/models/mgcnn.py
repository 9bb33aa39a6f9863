"""MGCNN: one backbone looks at each quarter of the picture, and attention fuses the four."""

from typing import Literal

from pydantic import Field
from torch import Tensor, nn

from trainer.models.body import Blueprint, Body, Options, Tap
from trainer.models.timm_backbone import create_feature_trunk

KEY_SHARE = 8  # queries and keys have this many times fewer channels than the features


class MgcnnOptions(Options):
    backbone: str = "resnet18.a1_in1k"
    stride: int = Field(default=16, ge=8, le=32)  # of the feature map; at 32 the whole backbone is used
    attention: Literal["on", "off"] = "on"


class Mgcnn(Body):
    trunk: nn.Module

    def __init__(self, blueprint: Blueprint, options: MgcnnOptions) -> None:
        super().__init__()
        self.trunk, (channels,) = create_feature_trunk(options.backbone, blueprint.pretrained, (options.stride,))
        self.tap = Tap()
        self.fusion = Fusion(channels) if options.attention == "on" else nn.Identity()

    def forward(self, crops: Tensor) -> Tensor:
        # The quarters share weights, so they go through as one batch.
        joined = join_quarters(self.trunk(cut_quarters(crops))[0])
        fused: Tensor = self.fusion(self.tap(joined))
        return fused.amax(dim=(2, 3))


def cut_quarters(pictures: Tensor) -> Tensor:
    # Not split and concat: OpenVINO is slow at those, and gets INT8 wrong after them.
    batch, channels, height, width = (int(side) for side in pictures.shape)
    grid = pictures.reshape(batch, channels, 2, height // 2, 2, width // 2)
    return grid.permute(2, 4, 0, 1, 3, 5).reshape(4 * batch, channels, height // 2, width // 2)


def join_quarters(quarters: Tensor) -> Tensor:
    count, channels, height, width = (int(side) for side in quarters.shape)
    grid = quarters.reshape(2, 2, count // 4, channels, height, width)
    return grid.permute(2, 3, 0, 4, 1, 5).reshape(count // 4, channels, 2 * height, 2 * width)


class Fusion(nn.Module):
    """Self-attention over every place in the four feature maps."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query = nn.Conv2d(channels, channels // KEY_SHARE, 1)
        self.key = nn.Conv2d(channels, channels // KEY_SHARE, 1)
        self.value = nn.Conv2d(channels, channels, 1)
        # There is no shortcut around this block, so it starts out passing pretrained features on:
        # each place attends to those like itself, and values are the features unchanged.
        nn.init.normal_(self.query.weight, std=2 * channels**-0.5)
        self.key.load_state_dict(self.query.state_dict())
        nn.init.dirac_(self.value.weight)

    def forward(self, features: Tensor) -> Tensor:
        query, key, value = (part(features).flatten(2) for part in (self.query, self.key, self.value))
        weights = (query.transpose(1, 2) * self.key.out_channels**-0.5 @ key).softmax(dim=-1)
        fused: Tensor = value @ weights.transpose(1, 2)
        return fused.reshape(features.shape)

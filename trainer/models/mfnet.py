"""MF-Net: stages of Ghost-module blocks, for long-tailed sets of species."""

from typing import Any, Literal

import torch
from pydantic import Field
from timm.layers import DropPath, LayerNorm2d, SqueezeExcite
from torch import Tensor, nn

from trainer.models.body import Blueprint, Body, Options, Tap

# The paper gives only the first width.
WIDTHS = (96, 192, 384, 768)
DEPTHS = (1, 1, 3, 1)
EXPANSION = 2


class MfNetOptions(Options):
    se: Literal["on", "off"] = "on"
    drop_path: float = Field(default=0.1, ge=0, lt=1)


class MfNet(Body):
    def __init__(self, blueprint: Blueprint, options: MfNetOptions) -> None:
        super().__init__()
        self.trunk = None
        layers: list[nn.Module] = [nn.Conv2d(3, WIDTHS[0], 4, stride=4), LayerNorm2d(WIDTHS[0])]
        channels = WIDTHS[0]
        for stage, (width, depth) in enumerate(zip(WIDTHS, DEPTHS, strict=True)):
            if stage:
                layers.append(nn.MaxPool2d(2))
            for _ in range(depth):
                layers.append(Block(channels, width, options))
                channels = width
        self.layers = nn.Sequential(*layers, Tap())
        self.norm = nn.LayerNorm(channels)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_uniform_(module.weight)

    def forward(self, crops: Tensor) -> Any:
        return self.norm(self.layers(crops).mean(dim=(2, 3)))


class Ghost(nn.Module):
    """Half of the channels come from a 1x1 convolution, and the rest cheaply from those."""

    def __init__(self, channels: int, width: int, relu: bool = False) -> None:
        super().__init__()
        half = width // 2
        activation = nn.ReLU if relu else nn.Identity
        self.primary = nn.Sequential(*_pointwise(channels, half), activation())
        self.cheap = nn.Sequential(*_depthwise(half), activation())

    def forward(self, features: Tensor) -> Tensor:
        primary = self.primary(features)
        return torch.cat((primary, self.cheap(primary)), dim=1)


class Block(nn.Module):
    def __init__(self, channels: int, width: int, options: MfNetOptions) -> None:
        super().__init__()
        self.spatial = nn.Sequential(
            Ghost(channels, width, relu=True),
            *_depthwise(width),
            SqueezeExcite(width, rd_ratio=0.25) if options.se == "on" else nn.Identity(),
            Ghost(width, width),
            DropPath(options.drop_path),
        )
        reshaping = [] if channels == width else [*_depthwise(channels), *_pointwise(channels, width)]
        self.shortcut = nn.Sequential(*reshaping)
        self.expansion = nn.Sequential(
            Ghost(width, EXPANSION * width),
            nn.GELU(),
            Ghost(EXPANSION * width, width),
            DropPath(options.drop_path),
        )

    def forward(self, features: Tensor) -> Any:
        features = self.shortcut(features) + self.spatial(features)
        return features + self.expansion(features)


def _pointwise(channels: int, width: int) -> list[nn.Module]:
    return [nn.Conv2d(channels, width, 1, bias=False), nn.BatchNorm2d(width)]


def _depthwise(channels: int) -> list[nn.Module]:
    return [
        nn.Conv2d(channels, channels, 3, padding=1, groups=channels, bias=False),
        nn.BatchNorm2d(channels),
    ]

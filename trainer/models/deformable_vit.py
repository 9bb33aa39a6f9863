"""A multi-scale deformable ViT: each place looks at a few learnt places on every feature map."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from trainer.models.body import Blueprint, Body, Options, Tap
from trainer.models.timm_backbone import create_feature_trunk

WIDTH = 256
HEADS = 8
POINTS = 4
Shape = tuple[int, int]  # height, width


class DeformableVitOptions(Options):
    backbone: str = "resnet50.a1_in1k"
    feature_maps: Literal["c3-c6", "c5"] = "c3-c6"
    position: Literal["on", "off"] = "on"
    layers: int = Field(default=2, ge=1, le=12)


class DeformableVit(Body):
    trunk: nn.Module

    def __init__(self, blueprint: Blueprint, options: DeformableVitOptions) -> None:
        super().__init__()
        strides = (32,) if options.feature_maps == "c5" else (8, 16, 32)
        self.trunk, channels = create_feature_trunk(options.backbone, blueprint.pretrained, strides)
        convolutions = [nn.Conv2d(count, WIDTH, 1) for count in channels]
        if len(strides) > 1:
            convolutions.append(nn.Conv2d(channels[-1], WIDTH, 3, stride=2, padding=1))  # C6, from C5
        self.tap = Tap()
        self.projections = nn.ModuleList(nn.Sequential(each, nn.GroupNorm(32, WIDTH)) for each in convolutions)
        self.level_codes = nn.Parameter(torch.randn(len(convolutions), WIDTH)) if options.position == "on" else None
        self.layers = nn.ModuleList(EncoderLayer(len(convolutions)) for _ in range(options.layers))
        # Pooled tokens are nearly the same for every picture, and the norm brings out what differs.
        # The classifier is the MLP's second layer.
        self.mlp = nn.Sequential(nn.BatchNorm1d(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU())

    def forward(self, crops: Tensor) -> Any:
        *finer, c5 = self.trunk(crops)
        c5 = self.tap(c5)
        maps = [project(source) for project, source in zip(self.projections, [*finer, c5, c5], strict=False)]
        shapes = [(int(each.shape[2]), int(each.shape[3])) for each in maps]
        sizes = [height * width for height, width in shapes]
        tokens = torch.cat([each.flatten(2) for each in maps], dim=2).transpose(1, 2)
        references = reference_points(shapes).to(tokens.device)
        position: Tensor | int = 0
        if self.level_codes is not None:
            levels = torch.cat([code.expand(size, -1) for code, size in zip(self.level_codes, sizes, strict=True)])
            position = _sine_code(references) + levels
        for layer in self.layers:
            tokens = layer(tokens, position, references, shapes)
        # Each level has an equal say; a plain mean would hear little but the finest.
        pooled = torch.stack([level.mean(dim=1) for level in tokens.split(sizes, dim=1)]).mean(dim=0)
        return self.mlp(pooled)


class EncoderLayer(nn.Module):
    def __init__(self, levels: int) -> None:
        super().__init__()
        self.attention = DeformableAttention(levels)
        self.feed_forward = nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, tokens: Tensor, position: Tensor | int, references: Tensor, shapes: Sequence[Shape]) -> Any:
        tokens = self.norm1(tokens + self.attention(tokens + position, tokens, references, shapes))
        return self.norm2(tokens + self.feed_forward(tokens))


class DeformableAttention(nn.Module):
    def __init__(self, levels: int) -> None:
        super().__init__()
        self.offsets = nn.Linear(WIDTH, HEADS * levels * POINTS * 2)
        self.weights = nn.Linear(WIDTH, HEADS * levels * POINTS)
        self.value = nn.Linear(WIDTH, WIDTH)
        self.output = nn.Conv1d(WIDTH, WIDTH, 1)  # a linear layer that, like `gather`, has the queries last
        # At first each head looks its own way, and its points one step further out each.
        angles = torch.arange(HEADS) * 2 * math.pi / HEADS
        rays = torch.stack((angles.cos(), angles.sin()), dim=-1).reshape(HEADS, 1, 1, 2)
        with torch.no_grad():
            self.offsets.weight.zero_()
            self.offsets.bias.copy_((rays * torch.arange(POINTS)[:, None]).expand(-1, levels, -1, -1).flatten())
            self.weights.weight.zero_()

    def forward(self, queries: Tensor, tokens: Tensor, references: Tensor, shapes: Sequence[Shape]) -> Any:
        batch, count, _ = tokens.shape

        def by_head(values: Tensor) -> Tensor:
            return values.reshape(batch, count, HEADS, -1).transpose(1, 2).reshape(batch * HEADS, count, -1)

        offsets = by_head(self.offsets(queries)).reshape(batch * HEADS, count, -1, 2)
        weights = by_head(self.weights(queries)).softmax(dim=-1)
        gathered = gather(by_head(self.value(tokens)), shapes, references, offsets, weights)
        return self.output(gathered.reshape(batch, WIDTH, count)).transpose(1, 2)


def gather(values: Tensor, shapes: Sequence[Shape], references: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
    """For each query, the weighted sum of the values at its points on every level: batch x channels x queries.

    `values` is batch x places x channels. `offsets` (batch x queries x points x 2, in each level's
    own pixels) and `weights` (batch x queries x points) list their points level by level.
    """
    levels = values.transpose(1, 2).split([height * width for height, width in shapes], dim=2)
    offsets, weights = offsets.transpose(1, 2).contiguous(), weights.transpose(1, 2).float().contiguous()
    sums = []
    for (height, width), level, level_offsets, level_weights in zip(
        shapes, levels, offsets.chunk(len(shapes), dim=1), weights.chunk(len(shapes), dim=1), strict=True
    ):
        places = references + level_offsets / references.new_tensor((width, height))
        grid = level.reshape(level.shape[0], -1, height, width).contiguous()
        samples = functional.grid_sample(grid, 2 * places - 1, align_corners=False)
        sums.append((samples * level_weights[:, None]).sum(dim=2))
    return torch.stack(sums).sum(dim=0)


def reference_points(shapes: Sequence[Shape]) -> Tensor:
    """The centre of every place on every level, as x and y from 0 to 1."""
    return torch.tensor(
        [
            ((x + 0.5) / width, (y + 0.5) / height)
            for height, width in shapes
            for y in range(height)
            for x in range(width)
        ]
    )


def _sine_code(references: Tensor) -> Tensor:
    rates = 2 * math.pi / 10_000 ** torch.linspace(0, 1, WIDTH // 4, device=references.device)
    phases = (references[:, :, None] * rates).flatten(1)
    return torch.cat((phases.sin(), phases.cos()), dim=1)

"""PETFish-MViT: MobileViT with mutual token enhancement (MTE) and multi-feature fusion (MFF).

The changed modules adopt timm's parts under timm's names, so its ImageNet weights still fit.
"""

from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from trainer.models.body import Blueprint, Body, Options
from trainer.models.timm_backbone import create_trunk

MTE_STAGE = 3  # the paper's stage 4


class MobileVitOptions(Options):
    mte: Literal["on", "literal", "off"] = "on"
    mff: Literal["on", "off"] = "on"


class MobileVit(Body):
    trunk: nn.Module

    def __init__(self, blueprint: Blueprint, options: MobileVitOptions) -> None:
        super().__init__()
        self.trunk = trunk = create_trunk(blueprint.name, blueprint.pretrained, num_classes=0)
        for number, stage in enumerate(trunk.stages):
            if not hasattr(stage[-1], "transformer"):
                continue
            for layer in stage[-1].transformer:
                layer.attn.fused_attn = False  # on so few tokens the fused kernel is the slower one
                if number == MTE_STAGE and options.mte != "off":
                    layer.attn = MutualAttention(layer.attn, renormalise=options.mte == "on")
            if options.mff == "on":
                stage[-1] = FusingBlock(stage[-1])

    def forward(self, crops: Tensor) -> Any:
        return self.trunk(crops)


def enhance_tokens(logits: Tensor, renormalise: bool) -> Tensor:
    """Attention weights, with each token weighted by how much it and the first token attend to each other.

    MobileViT has no class token, so the first stands in. Taken literally the weights shrink by
    about the square of the token count; renormalising makes each row sum to one again.
    """
    log_weights = logits.log_softmax(dim=-1)  # products of weights would underflow in FP16
    log_scores = log_weights[..., :1, :] + log_weights[..., :, :1].transpose(-2, -1)
    return (logits + log_scores).softmax(dim=-1) if renormalise else (log_weights + log_scores).exp()


class MutualAttention(nn.Module):
    def __init__(self, plain: Any, renormalise: bool) -> None:
        super().__init__()
        self.qkv, self.proj = plain.qkv, plain.proj
        self._heads, self._scale, self._renormalise = plain.num_heads, plain.scale, renormalise

    def forward(self, tokens: Tensor, **_unused_mask: Any) -> Any:
        batch, count, width = tokens.shape
        query, key, value = self.qkv(tokens).reshape(batch, count, 3, self._heads, -1).permute(2, 0, 3, 1, 4).unbind()
        weights = enhance_tokens(query * self._scale @ key.transpose(-2, -1), self._renormalise)
        return self.proj((weights @ value).transpose(1, 2).reshape(batch, count, width))


class FusingBlock(nn.Module):
    """A MobileViT block that adds its local features to the global ones before fusing them with the input."""

    def __init__(self, plain: Any) -> None:
        super().__init__()
        self.conv_kxk, self.conv_1x1 = plain.conv_kxk, plain.conv_1x1
        self.transformer, self.norm = plain.transformer, plain.norm
        self.conv_proj, self.conv_fusion = plain.conv_proj, plain.conv_fusion
        self.conv_local = nn.Conv2d(plain.conv_1x1.out_channels, plain.conv_proj.out_channels, 1, bias=False)
        nn.init.zeros_(self.conv_local.weight)  # pretrained weights start out doing what they did
        self._patch = plain.patch_size[0]

    def forward(self, features: Tensor) -> Any:
        local = self.conv_1x1(self.conv_kxk(features))
        mixed = self.conv_local(local) + self.conv_proj(self._global(local))
        return self.conv_fusion(torch.cat((features, mixed), dim=1))

    def _global(self, local: Tensor) -> Tensor:
        """Pixels at the same place in their patches attend to each other."""
        batch, channels, height, width = (int(side) for side in local.shape)
        patch = self._patch
        rows, columns = -(-height // patch), -(-width // patch)
        grid = _resized(local, rows * patch, columns * patch).reshape(batch, channels, rows, patch, columns, patch)
        tokens = grid.permute(0, 3, 5, 2, 4, 1).reshape(-1, rows * columns, channels)
        grid = self.norm(self.transformer(tokens)).reshape(batch, patch, patch, rows, columns, channels)
        folded = grid.permute(0, 5, 3, 1, 4, 2).reshape(batch, channels, rows * patch, columns * patch)
        return _resized(folded, height, width)


def _resized(features: Tensor, height: int, width: int) -> Tensor:
    if features.shape[2:] == (height, width):
        return features
    return functional.interpolate(features, (height, width), mode="bilinear")

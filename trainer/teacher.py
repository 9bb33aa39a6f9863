"""Distillation: a stronger network looks at the same augmented crops, and the student copies it."""

from pathlib import Path
from typing import Any

import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional

from edge.engine.card import Card
from edge.errors import UserError
from trainer.run_folder import load_run

DINO = "facebook/dinov2-small"
DINO_PATCH_PX = 14
SOFTENING = 2  # brings out which wrong classes the teacher finds nearly right
FEATURE_WEIGHT = 3


class Dino(nn.Module):
    def __init__(self) -> None:
        from transformers import AutoModel, logging

        super().__init__()
        logging.disable_progress_bar()
        try:
            self.model = AutoModel.from_pretrained(DINO, use_safetensors=True)
        except OSError as error:
            raise UserError(f"{DINO}: could not be had; connect to huggingface.co once") from error

    def forward(self, crops: Tensor) -> tuple[None, Any]:
        return None, self.model(crops).pooler_output


class Teacher:
    def __init__(self, name: str, student: Card) -> None:
        self._network: nn.Module
        if name == "dinov2":
            self._network, mean, std = Dino(), IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
            self._size_px = [side // DINO_PATCH_PX * DINO_PATCH_PX for side in (student.height_px, student.width_px)]
        else:
            self._network, card = load_run(Path(name))
            if card.classes != student.classes:
                raise UserError(f"{name}: this teacher knows other classes; train it on the same data")
            mean, std, self._size_px = card.mean, card.std, [card.height_px, card.width_px]
        self._gain = (torch.tensor(student.std) / torch.tensor(std)).reshape(3, 1, 1)
        self._shift = ((torch.tensor(student.mean) - torch.tensor(mean)) / torch.tensor(std)).reshape(3, 1, 1)
        self.feature_count = self._answer(torch.zeros(1, 3, *self._size_px))[1].shape[1]

    def loss(self, crops: Tensor, logits: Tensor, projected: Tensor) -> Tensor:
        """`projected` is the student's features, mapped to the teacher's width."""
        wanted_logits, wanted = self._answer(crops)
        # Centred, since what all crops share would otherwise be most of the likeness.
        likeness = functional.cosine_similarity(projected.float(), (wanted - wanted.mean(dim=0)).float())
        loss = FEATURE_WEIGHT * (1 - likeness.mean())
        if wanted_logits is not None:
            ours, theirs = ((each.float() / SOFTENING).log_softmax(dim=1) for each in (logits, wanted_logits))
            loss = loss + SOFTENING**2 * functional.kl_div(ours, theirs, reduction="batchmean", log_target=True)
        return loss

    @torch.no_grad()
    def _answer(self, crops: Tensor) -> Any:
        crops = crops * self._gain.to(crops.device) + self._shift.to(crops.device)
        return self._network.to(crops.device).eval()(functional.interpolate(crops, self._size_px, mode="bilinear"))

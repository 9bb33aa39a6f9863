"""A run folder to one ONNX file, written only if it answers as PyTorch does."""

import io
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch

from edge.arrays import Picture
from edge.engine.card import Card
from edge.engine.classifier import Classifier
from edge.engine.load import load_engine
from edge.engine.onnx_file import with_card
from edge.errors import UserError
from trainer.network import Network, TorchRuntime
from trainer.run_folder import load_run

OPSET = 17  # what TensorRT 10.3 reads in full
PROBES = 8
TOLERANCE = 1e-3  # of the largest output


@dataclass(frozen=True)
class Parity:
    runtime: str
    pictures: int
    difference: float  # the largest, as a share of the largest output


def export_onnx(run: Path, out: Path) -> Parity:
    network, card = load_run(run)
    out.parent.mkdir(parents=True, exist_ok=True)
    # A model that a line may be using is replaced in one step, and only by one that has passed.
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        draft = Path(scratch, out.name)
        draft.write_bytes(with_card(_trace(network, card), card))
        parity = _compare(Classifier(run.name, card, TorchRuntime(network)), load_engine(draft))
        if not parity.difference <= TOLERANCE:
            raise UserError(
                f"{run}: {parity.runtime} differs from PyTorch by {parity.difference:.2%}, so nothing was "
                "written; train another --model"
            )
        draft.replace(out)
    return parity


def _trace(network: Network, card: Card) -> onnx.ModelProto:
    buffer = io.BytesIO()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about shapes that might change, and ours are fixed
            torch.onnx.export(
                network,
                (torch.zeros(card.batch_size, 3, card.height_px, card.width_px),),
                buffer,  # type: ignore[arg-type]
                input_names=["crops"],
                output_names=["logits", "features"],
                opset_version=OPSET,
                dynamo=False,  # the newer exporter starts at opset 18
            )
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"{card.architecture}: ONNX cannot hold it ({cause}); train another --model") from error
    return onnx.load_model_from_string(buffer.getvalue())


def _compare(original: Classifier, exported: Classifier) -> Parity:
    probes = _probes(original.card)
    differences = [
        np.abs(actual - expected).max() / max(1, np.abs(expected).max())
        for expected, actual in zip(original.infer(probes), exported.infer(probes), strict=True)
    ]
    return Parity(exported.runtime.name, len(probes), float(np.max(differences)))


def _probes(card: Card) -> list[Picture]:
    """Patches of colour from coarse to fine, to stir the shallow and the deep layers alike."""
    rng = np.random.default_rng(0)
    return [
        cv2.resize(rng.integers(0, 256, (cells, cells, 3), np.uint8), (card.width_px, card.height_px))
        for cells in np.geomspace(2, 64, PROBES).astype(int)
    ]

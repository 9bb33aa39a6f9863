"""A run folder: weights.safetensors, card.json and report.html; and checkpoints, until those are written."""

import shutil
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from edge.engine.card import Card
from edge.engine.detector_card import DetectorCard, parse_any_card
from edge.errors import UserError
from trainer.checkpoint import write_atomically
from trainer.detection.network import YoloMultiSe
from trainer.network import Network

WEIGHTS = "weights.safetensors"
CARD = "card.json"
REPORT = "report.html"
CHECKPOINTS = "checkpoints"
FINGERPRINT = "fingerprint"


def check_run(run: Path, resume: bool) -> None:
    if (run / CARD).exists():
        raise UserError(f"{run}: already holds a trained model; choose another --out, or remove it first")
    if not resume and any((run / CHECKPOINTS).glob("*.safetensors")):
        raise UserError(f"{run}: holds an unfinished run; add --resume, or choose another --out")


def claim_run(run: Path, fingerprint: str) -> None:
    """`fingerprint` stands for the photos and the settings, which a resumed run must share."""
    note = run / CHECKPOINTS / FINGERPRINT
    if any(note.parent.glob("*.safetensors")) and note.read_text() != fingerprint:
        raise UserError(f"{run}: was begun with other photos or settings; repeat those, or choose another --out")
    note.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(note, fingerprint.encode())


def save_run(run: Path, network: nn.Module, card: Card, report: str) -> None:
    write_atomically(run / WEIGHTS, save({name: t.contiguous() for name, t in network.state_dict().items()}))
    write_atomically(run / REPORT, report.encode(errors="replace"))  # it quotes file names, in any encoding
    # The card goes last: a folder that has one is complete.
    write_atomically(run / CARD, card.model_dump_json(indent=2).encode() + b"\n")
    shutil.rmtree(run / CHECKPOINTS)


def read_card(run: Path) -> Card:
    if not (run / CARD).is_file() or not (run / WEIGHTS).is_file():
        raise UserError(f"{run}: is not a run folder with {CARD} and {WEIGHTS}; make one with edge-train")
    return parse_any_card((run / CARD).read_text("utf-8-sig", "replace"), run / CARD)


def load_run(run: Path) -> tuple[Network, Card]:
    network, card = load_any_run(run)
    if not isinstance(network, Network):
        raise UserError(f"{run}: is a detector; give a classifier's run folder here")
    return network, card


def load_any_run(run: Path) -> tuple[nn.Module, Card]:
    card = read_card(run)
    try:
        network = YoloMultiSe(card, False) if isinstance(card, DetectorCard) else Network(card, False)
        network.load_state_dict(load_file(run / WEIGHTS))
    except (SafetensorError, RuntimeError, ValidationError) as error:
        raise UserError(f"{run / WEIGHTS}: is damaged or does not match {CARD}; copy the run again") from error
    return network.eval(), card

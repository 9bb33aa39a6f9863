"""A run folder: weights.safetensors and card.json."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from edge.engine.card import Card, parse_card
from edge.engine.classifier import Classifier
from edge.errors import UserError
from trainer.network import Network, TorchRuntime

WEIGHTS = "weights.safetensors"
CARD = "card.json"


def claim_run(run: Path) -> None:
    """Find out before training, not after, that the result cannot be saved."""
    if (run / CARD).exists():
        raise UserError(f"{run}: already holds a trained model; choose another --out, or remove it first")
    run.mkdir(parents=True, exist_ok=True)


def save_run(run: Path, network: Network, card: Card) -> None:
    (run / WEIGHTS).write_bytes(save({name: t.contiguous() for name, t in network.state_dict().items()}))
    # The card goes last: a folder that has one is complete.
    (run / CARD).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")


def load_run(run: Path) -> tuple[Network, Card]:
    if not (run / CARD).is_file() or not (run / WEIGHTS).is_file():
        raise UserError(f"{run}: is not a run folder with {CARD} and {WEIGHTS}; make one with edge-train")
    card = parse_card((run / CARD).read_text("utf-8-sig", "replace"), run / CARD)
    network = Network(card, pretrained=False)
    try:
        network.load_state_dict(load_file(run / WEIGHTS))
    except (SafetensorError, RuntimeError) as error:
        raise UserError(
            f"{run / WEIGHTS}: is damaged or does not match {CARD}; copy the run again"
        ) from error
    return network.eval(), card


def load_run_classifier(run: Path) -> Classifier:
    network, card = load_run(run)
    return Classifier(run.name, card, TorchRuntime(network))

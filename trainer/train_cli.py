"""edge-train"""

import time
from pathlib import Path
from typing import Any

import click

from edge.command import Command, note, print_table
from edge.errors import UserError

EXAMPLES = """\b
Examples:
  edge-train photos --out fish --minutes 5
  edge-train crabs --out crab_sex --model mgcnn
  edge-train photos --out trial --model mobilevit_s --sweep mte=on,off --sweep mff=on,off"""


@click.command(cls=Command, epilog=EXAMPLES)
@click.argument("data", type=Path, required=False)
@click.option("--out", type=Path, metavar="RUN", help="The run folder to write.")
@click.option("--model", help="One from --list-models, or any timm network.  [default: MobileNetV3-L]")
@click.option("--list-models", is_flag=True, help="Show the models with their sizes and settings.")
@click.option("--minutes", type=click.FloatRange(0, 1e5, min_open=True), help="Fit the whole run into this time.")
@click.option("--from-scratch", is_flag=True, help="Start from random weights and download nothing.")
@click.option("--teacher", metavar="RUN|dinov2", help="Learn from a stronger network as well as from the labels.")
@click.option("--folds", type=click.IntRange(1, 100), help="Cross-validate by animal; 1 never does.")
@click.option("--resume", is_flag=True, help="Go on with the unfinished run in --out.")
@click.option("--recipe", type=click.Choice(["default", "paper"]), default="default", help="Ours, or as published.")
@click.option("--seed", metavar="N", help="Picks the split, the start and the augmentation.")
@click.option("--epochs", metavar="N", help="Passes over the photos.")
@click.option("--size", metavar="PX", help="The side of the input.")
@click.option("--batch-size", metavar="N")
@click.option("--lr", metavar="RATE", help="The learning rate.")
@click.option("--optimizer", help="adamw, muon, adam, sgd, adagrad, rmsprop, adamax or asgd.")
@click.option("--loss", help="smoothing, cross-entropy, weighted or focal.")
@click.option("--backbone", help="The timm network inside mgcnn or deformable_vit.")
@click.option("--set", "pairs", metavar="KEY=VALUE", multiple=True, help="Any other setting, such as mte=off.")
@click.option("--sweep", "axes", metavar="KEY=A,B", multiple=True, help="Train once for each, and tabulate.")
def main(
    data: Path | None,
    out: Path | None,
    list_models: bool,
    minutes: float | None,
    from_scratch: bool,
    folds: int | None,
    resume: bool,
    recipe: str,
    pairs: tuple[str, ...],
    axes: tuple[str, ...],
    **flags: Any,
) -> None:
    """Train a classifier on DATA: a folder of class folders, or one with train/, val/ and test/.

    A folder below a class holds the photos of one animal. A PNG with transparency is a cut-out.
    """
    started_s = time.monotonic()
    if not list_models and not (data and out):
        raise click.UsageError("Give DATA and --out RUN.")
    from trainer import sweep
    from trainer.catalogue import catalogue
    from trainer.recipe import make_plan
    from trainer.run_folder import CARD, REPORT, read_card
    from trainer.scoring import describe
    from trainer.train import Job, train

    if list_models or not (data and out):
        print_table(catalogue(recipe == "paper"))
        return
    settings = {key: value for key, value in flags.items() if value is not None} | _parse(pairs)
    variants = sweep.combinations({key: values.split(",") for key, values in _parse(axes).items()})
    # Every plan is made first, so that a mistake in the last does not wait for all the others.
    plans = [make_plan(settings | variant, recipe == "paper", from_scratch) for variant in variants]

    cards = {}
    for number, (variant, plan) in enumerate(zip(variants, plans, strict=True), 1):
        run = out / sweep.folder_name(number, variant) if axes else out
        if axes:
            note(f"Run {number} of {len(plans)}: {run}")
        deadline_s = started_s + 60 * minutes if minutes else None
        finished = resume and (run / CARD).exists()
        card = read_card(run) if finished else train(Job(data, run, plan, folds, deadline_s, resume))
        started_s = time.monotonic()
        if card:
            cards[run.name] = card
    if card and axes:
        print_table(sweep.tabulate(out, cards))
    elif card:
        for name, measured in card.measured.items():
            click.echo(f"{name}: {describe(measured)}")
        click.echo(f"Items under {card.min_confidence:.0%} confidence will go to recheck.")
        click.echo(f"Read {out / REPORT}, then: edge-export {out} --out {out}.onnx")


def _parse(pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise UserError(f'"{pair}": a setting is written KEY=VALUE, such as mte=off')
    return {key.replace("-", "_"): value for key, _, value in (pair.partition("=") for pair in pairs)}


if __name__ == "__main__":
    main()

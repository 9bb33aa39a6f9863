"""What the reports of classifiers and detectors have in common."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from trainer.checkpoint import Position
from trainer.report import charts


def fill_template(template: str, positions: Mapping[str, Position], **values: Any) -> str:
    """With the training curves."""
    environment = Environment(loader=PackageLoader("trainer.report"), autoescape=True, undefined=StrictUndefined)
    environment.filters["share"] = lambda value: "n/a" if value is None else f"{value:.1%}"
    return environment.get_template(template).render(
        loss_curves=charts.loss_curves(positions), accuracy_curves=charts.accuracy_curves(positions), **values
    )

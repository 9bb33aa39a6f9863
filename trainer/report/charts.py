"""The report's charts, each as a data URL."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import confusion_matrix, roc_curve

from edge.arrays import Floats
from trainer.checkpoint import Position

MOST_NUMBERED_CLASSES = 30


def data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def loss_curves(positions: Mapping[str, Position]) -> str:
    figure, axes = _chart("epoch", "loss")
    for name, position in positions.items():
        (line,) = axes.plot([p.epoch for p in position.curve], [p.loss for p in position.curve], label=name)
        checked = [p for p in position.curve if p.held_out_loss is not None]
        axes.plot(
            [p.epoch for p in checked],
            np.array([p.held_out_loss for p in checked]),
            "--",
            color=line.get_color(),
        )
    axes.legend(frameon=False)
    return _finish(figure)


def accuracy_curves(positions: Mapping[str, Position]) -> str:
    figure, axes = _chart("epoch", "held-out photos right")
    for position in positions.values():
        checked = [p for p in position.curve if p.held_out_accuracy is not None]
        axes.plot([p.epoch for p in checked], np.array([p.held_out_accuracy for p in checked]), marker="o")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish(figure)


def confusion(scores: Floats, truth: Floats, classes: Sequence[str]) -> str:
    counts = confusion_matrix(truth, scores.argmax(axis=1), labels=range(len(classes)))
    numbered = len(classes) <= MOST_NUMBERED_CLASSES
    side = min(9, 3.5 + 0.25 * len(classes))
    figure, axes = _chart("answer", "truth", (side, side))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if numbered:
        axes.set_xticks(range(len(classes)), classes, rotation=60, ha="right", parse_math=False)
        axes.set_yticks(range(len(classes)), classes, parse_math=False)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=8)
    return _finish(figure)


def roc(scores: Floats, truth: Floats) -> str:
    figure, axes = _chart("false positive rate", "true positive rate")
    present = np.unique(truth)
    for target in present[:MOST_NUMBERED_CLASSES] if len(present) > 1 else []:
        axes.plot(*roc_curve(truth == target, scores[:, target])[:2], color="0.75", linewidth=1)
    is_true = np.eye(scores.shape[1], dtype=bool)[truth]
    axes.plot(*roc_curve(is_true.ravel(), scores.ravel())[:2], linewidth=2)
    return _finish(figure)


def trade_off(scores: Floats, truth: Floats, min_confidence: float) -> str:
    figure, axes = _chart("sent to recheck", "sent to a wrong bin")
    limits = np.r_[np.linspace(0, 1, 201), min_confidence]
    diverted = scores.max(axis=1) >= limits[:, None]
    recheck, wrong = (~diverted).mean(axis=1), (diverted & (scores.argmax(axis=1) != truth)).mean(axis=1)
    axes.plot(recheck[:-1], wrong[:-1])
    axes.plot(recheck[-1], wrong[-1], "o", label=f"the card's limit, {min_confidence:.0%}")
    axes.set_ylim(-0.001, max(0.02, 1.1 * wrong.max()))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return _finish(figure)


def _chart(x_label: str, y_label: str, inches: tuple[float, float] = (5, 3.4)) -> tuple[Figure, Axes]:
    figure = Figure(inches, layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _finish(figure: Figure) -> str:
    buffer = io.BytesIO()
    # Text stays text, so the browser's fonts draw class names that matplotlib's lack.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(buffer, format="svg")
    return data_url("svg+xml", buffer.getvalue())

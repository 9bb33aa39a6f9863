"""The values inside a network as real crops pass through it."""

from collections.abc import Iterator, Sequence

import onnx

from edge.arrays import Floats, Picture
from edge.engine.card import Card
from edge.engine.onnx_runtime import open_session
from edge.engine.preprocess import preprocess


def float_tensors(model: onnx.ModelProto) -> list[str]:
    """The names of all float32 values that the graph computes."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    values = [*graph.value_info, *graph.output]
    return [value.name for value in values if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT]


def activations(
    model: onnx.ModelProto, card: Card, names: Sequence[str], crops: Sequence[Picture]
) -> Iterator[tuple[str, Floats]]:
    """Each named tensor for each batch in turn, so memory does not grow with the crops."""
    tapped = onnx.ModelProto()
    tapped.CopyFrom(model)
    del tapped.graph.output[:]
    tapped.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(tapped.SerializeToString(), threads=0)
    for first in range(0, len(crops), card.batch_size):
        batch = preprocess([crops[(first + index) % len(crops)] for index in range(card.batch_size)], card)
        yield from zip(names, session.run(list(names), {"crops": batch}), strict=True)


def peaks(model: onnx.ModelProto, card: Card, names: Sequence[str], crops: Sequence[Picture]) -> dict[str, float]:
    """The largest magnitude of each named tensor."""
    found = dict.fromkeys(names, 0.0)
    for name, values in activations(model, card, names, crops):
        found[name] = max(found[name], float(values.max(initial=0)), -float(values.min(initial=0)))
    return found

"""A graph to FP16, but for the layers whose values would not fit."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import numpy_helper

from calibration.activations import float_tensors, peaks
from edge.arrays import Picture
from edge.engine.card import Card
from export.qdq import with_float_weights

LARGEST_SAFE = 65_504 / 4  # some room for pictures unlike those that were tried
FP16_SCALES_OPSET = 19


def overflowing_layers(model: onnx.ModelProto, card: Card, crops: Sequence[Picture]) -> list[str]:
    """The layers that make or take a value near the limit of FP16."""
    largest = peaks(model, card, float_tensors(model), crops)
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT:
            largest[weights.name] = float(np.abs(numpy_helper.to_array(weights)).max(initial=0))
    return [
        node.name
        for node in model.graph.node
        if any(largest.get(name, 0) > LARGEST_SAFE for name in (*node.input, *node.output))
    ]


def to_fp16(model: onnx.ModelProto, spared: Sequence[str]) -> onnx.ModelProto:
    """Inputs and outputs stay float32. Of an INT8 graph, this converts all that lies between its INT8 layers."""
    # Imported late, so that ONNX Runtime has by now been loaded with its telemetry off.
    from onnxruntime.transformers.float16 import convert_float_to_float16
    from onnxruntime.transformers.onnx_model import OnnxModel

    if any(node.op_type == "QuantizeLinear" for node in model.graph.node):
        model = onnx.version_converter.convert_version(with_float_weights(model), FP16_SCALES_OPSET)
    converted = OnnxModel(convert_float_to_float16(model, keep_io_types=True, node_block_list=list(spared)))
    # The converter casts back to FP16 after every spared layer, even between two of them.
    converted.remove_cascaded_cast_nodes()
    converted.topological_sort(is_deterministic=True)
    result: onnx.ModelProto = converted.model
    return result

"""Marks layers for INT8 with Quantize/Dequantize pairs, in the one form that TensorRT accepts.

That is: signed and symmetric, weights per channel, a pair of its own for each use, and biases and
outputs left alone. It is done here because the search for sensitive layers needs a hundred
variants of a graph from one set of ranges, each in milliseconds.
"""

import copy
import math
from collections.abc import Collection, Mapping

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge.arrays import Floats

LEAST_SCALE = 1e-7  # still above zero in FP16


def quantisable_layers(model: onnx.ModelProto) -> dict[str, str]:
    """The layers that multiply by stored weights, by name, with the tensor that each takes in."""
    stored = {weights.name for weights in model.graph.initializer}
    return {
        node.name: node.input[0]
        for node in model.graph.node
        if node.op_type in ("Conv", "MatMul", "Gemm") and node.input[1] in stored and node.input[0] not in stored
    }


def with_qdq(model: onnx.ModelProto, ranges: Mapping[str, float], layers: Collection[str]) -> onnx.ModelProto:
    """The layers' weights are stored as INT8, which makes the file a quarter of the size."""
    stored = {weights.name: weights for weights in model.graph.initializer}
    result = _without_nodes(model)
    graph = result.graph
    for original in model.graph.node:
        node = copy.deepcopy(original)
        if node.name in layers:
            name = f"{node.name}/input"
            _add_scale(graph, name, np.array(ranges[node.input[0]]))
            graph.node.append(_quantise(node.input[0], name, axis=None))
            node.input[0] = _add_dequantise(graph, name, axis=None)

            name, weights = f"{node.name}/weights", numpy_helper.to_array(stored[node.input[1]])
            axis = _channel_axis(node, weights.ndim)
            others = tuple(index for index in range(weights.ndim) if index != axis)
            scales = np.expand_dims(_add_scale(graph, name, np.abs(weights).max(axis=others)), others)
            graph.initializer.append(numpy_helper.from_array(_rounded(weights / scales), f"{name}/int8"))
            node.input[1] = _add_dequantise(graph, name, axis)
        graph.node.append(node)
    return _without_unused_weights(result)


def with_float_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same numbers, with stored INT8 weights turned into floats and a Quantize node, as TensorRT expects."""
    stored = {weights.name: weights for weights in model.graph.initializer}
    result = _without_nodes(model)
    for node in model.graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in stored:
            name, axis = node.output[0], helper.get_node_attr_value(node, "axis")
            whole, scales = (numpy_helper.to_array(stored[each]) for each in node.input[:2])
            weights = np.moveaxis(np.moveaxis(whole, axis, -1) * scales, -1, axis)
            result.graph.initializer.remove(stored[node.input[0]])
            result.graph.initializer.append(numpy_helper.from_array(weights, f"{name}/float"))
            result.graph.node.append(_quantise(f"{name}/float", name, axis))
        result.graph.node.append(node)
    return result


def _without_nodes(model: onnx.ModelProto) -> onnx.ModelProto:
    result = copy.deepcopy(model)
    del result.graph.node[:]
    return result


def _without_unused_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    used = {name for node in model.graph.node for name in node.input}
    for index in reversed(range(len(model.graph.initializer))):
        if model.graph.initializer[index].name not in used:
            del model.graph.initializer[index]
    return model


def _channel_axis(node: onnx.NodeProto, dimensions: int) -> int:
    transposed = any(attribute.name == "transB" and attribute.i for attribute in node.attribute)
    return 0 if node.op_type == "Conv" or transposed else dimensions - 1


def _rounded(steps: Floats) -> Floats:
    """In a kernel, each weight takes up the rounding error of the one before.

    Neighbouring pixels are alike, so the errors then cancel in the output where they would add up.
    """
    if math.prod(steps.shape[2:]) == 1:
        return np.round(steps).astype(np.int8)
    totals = np.round(np.cumsum(steps.reshape(len(steps), -1), axis=1, dtype=np.float64))
    return np.diff(totals, prepend=0).clip(-127, 127).reshape(steps.shape).astype(np.int8)


def _add_scale(graph: onnx.GraphProto, name: str, peak: Floats) -> Floats:
    scale = np.array(np.maximum(peak / 127, LEAST_SCALE), np.float32)
    graph.initializer.append(numpy_helper.from_array(scale, f"{name}/scale"))
    graph.initializer.append(numpy_helper.from_array(np.zeros(peak.shape, np.int8), f"{name}/zero"))
    return scale


def _quantise(source: str, name: str, axis: int | None) -> onnx.NodeProto:
    inputs = [source, f"{name}/scale", f"{name}/zero"]
    return helper.make_node("QuantizeLinear", inputs, [f"{name}/int8"], f"{name}/q", axis=axis)


def _add_dequantise(graph: onnx.GraphProto, name: str, axis: int | None) -> str:
    inputs = [f"{name}/int8", f"{name}/scale", f"{name}/zero"]
    graph.node.append(helper.make_node("DequantizeLinear", inputs, [name], f"{name}/dq", axis=axis))
    return name

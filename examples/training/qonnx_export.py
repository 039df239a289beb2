"""Writes a `torch.nn.Sequential` of quantised layers as QONNX."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from quantisers import ActivationQuantiser

QONNX = "qonnx.custom_op.general"


class GraphWriter:
    """Collects nodes. Each node has one output, named like the node."""

    def __init__(self):
        self.nodes = []
        self.constants = []

    def constant(self, value: torch.Tensor | float) -> str:
        name = f"constant_{len(self.constants)}"
        array = torch.as_tensor(value).detach().numpy().astype(np.float32)
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def node(self, operator: str, name: str, inputs: list[str], **attributes) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def quant(self, name: str, x: str, quantiser: nn.Module, signed: bool) -> str:
        inputs = [x, *map(self.constant, (quantiser.scale, 0, quantiser.bits))]
        attributes = dict(signed=int(signed), narrow=int(signed), rounding_mode="ROUND")
        return self.node("Quant", name, inputs, domain=QONNX, **attributes)

    def operands(self, name: str, layer: nn.Conv2d | nn.Linear) -> list[str]:
        quantiser = layer.parametrizations.weight[0]
        weight = self.quant(f"{name}_weight", self.constant(layer.weight), quantiser, signed=True)
        return [weight] if layer.bias is None else [weight, self.constant(layer.bias)]

    def layer(self, name: str, layer: nn.Module, x: str) -> str:
        match layer:
            case ActivationQuantiser():
                return self.quant(name, x, layer, signed=False)
            case nn.Conv2d():
                inputs = [x, *self.operands(name, layer)]
                return self.node("Conv", name, inputs, strides=layer.stride, pads=layer.padding * 2)
            case nn.Linear():
                return self.node("Gemm", name, [x, *self.operands(name, layer)], transB=1)
            case nn.BatchNorm1d() | nn.BatchNorm2d():
                statistics = (layer.weight, layer.bias, layer.running_mean, layer.running_var)
                inputs = [x, *map(self.constant, statistics)]
                return self.node("BatchNormalization", name, inputs, epsilon=layer.eps)
            case nn.MaxPool2d():
                window = dict(kernel_shape=[layer.kernel_size] * 2, strides=[layer.stride] * 2)
                return self.node("MaxPool", name, [x], **window)
            case nn.Flatten():
                return self.node("Flatten", name, [x])
        raise TypeError(f"Cannot export {name}, a {type(layer).__name__}.")


def export(network: nn.Sequential, shape: list[int], metadata: dict[str, str], path: Path) -> None:
    """`shape` is one sample's. `metadata` tells fpga-host how pixels were scaled in training."""
    network.eval()
    writer = GraphWriter()
    x = "input"
    for name, layer in network.named_children():
        x = writer.layer(name, layer, x)

    def declare(name: str, sample_shape: list[int]) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *sample_shape])

    output = declare(x, list(network(torch.zeros(1, *shape)).shape[1:]))
    graph = helper.make_graph(
        writer.nodes, path.stem, [declare("input", shape)], [output], writer.constants
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(QONNX, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.checker.check_model(model)
    onnx.save(model, path)

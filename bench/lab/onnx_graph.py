"""Write a face embedding as an ONNX file, node by node."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from sketchid.face.arrays import Array


class Graph:
    def __init__(self) -> None:
        self.nodes, self.constants = [], []

    def add(self, operator: str, *inputs: str | Array, **attributes: object) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def dumps(self, output: str, length: int) -> bytes:
        """As a network whose input is "chip", in the shape that `train --embedding` takes."""
        chip = helper.make_tensor_value_info("chip", TensorProto.FLOAT, [1, 3, 112, 112])
        vector = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, length])
        graph = helper.make_graph(self.nodes, "embedding", [chip], [vector], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        return model.SerializeToString()

    def _constant(self, value: Array) -> str:
        typed = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.constants.append(numpy_helper.from_array(typed, f"c{len(self.constants)}"))
        return self.constants[-1].name

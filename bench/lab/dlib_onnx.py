"""dlib's public-domain face ResNet as an ONNX file, so that an embedding can be measured offline.

The weights are a third party's copy, in the package face_recognition_models: for measuring only.
"""

import io
import re
from collections.abc import Iterator
from importlib.metadata import distribution

import numpy as np

from lab.onnx_graph import Graph
from sketchid.face.arrays import Array

WEIGHTS = "face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat"
MEAN_COLOUR = 122.782, 117.001, 104.298
# Each residual block's channels, and whether it halves the image.
BLOCKS = [(32, False)] * 3
for width, count in (64, 4), (128, 3), (256, 3), (256, 1):
    BLOCKS += [(width, not number) for number in range(count)]


def convert() -> bytes:
    graph = Graph()
    tensors = _tensors(distribution("face_recognition_models").locate_file(WEIGHTS).read_bytes())

    def convolve(image: str, channels: int, side: int, stride: int) -> str:
        """With the affine layer that follows folded in."""
        weights, (gain, offset) = next(tensors), next(tensors).reshape(2, -1)
        filters = weights[:-channels].reshape(channels, -1, side, side) * gain[:, None, None, None]
        bias, pads = weights[-channels:] * gain + offset, [side // 2 * (stride == 1)] * 4
        shape = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": pads}
        return graph.add("Conv", image, filters, bias, **shape)

    def pad(image: str, channels: int, pixels: int) -> str:
        return graph.add("Pad", image, np.array([0] * 5 + [channels, pixels, pixels]))

    # dlib's crop is tighter than ArcFace's, and lower.
    image = graph.add("Slice", "chip", np.array([20, 6]), np.array([112, 106]), np.array([2, 3]))
    image = graph.add("Pad", image, np.array([0] * 6 + [8, 0]), mode="edge")
    image = graph.add("Resize", image, "", np.array([1, 1, 1.5, 1.5]), mode="linear")
    image = graph.add("Sub", image, np.reshape(MEAN_COLOUR, (1, 3, 1, 1)))
    image = graph.add("Relu", convolve(graph.add("Div", image, np.array([256.0])), 32, 7, 2))
    image = graph.add("MaxPool", image, kernel_shape=[3, 3], strides=[2, 2])
    before, side = 32, 35
    for channels, halves in BLOCKS:
        inner = graph.add("Relu", convolve(image, channels, 3, 1 + halves))
        inner = convolve(inner, channels, 3, 1)
        if halves:  # dlib adds tensors of unlike shapes as if they were padded with zeros
            image = graph.add("AveragePool", image, kernel_shape=[2, 2], strides=[2, 2])
            image, inner = pad(image, channels - before, 0), pad(inner, 0, 1 - side % 2)
            before, side = channels, side // 2
        image = graph.add("Relu", graph.add("Add", image, inner))
    pooled = graph.add("Flatten", graph.add("GlobalAveragePool", image))
    return graph.dumps(graph.add("MatMul", pooled, next(tensors).reshape(-1, 128)), 128)


def _tensors(data: bytes) -> Iterator[Array]:
    """Each layer's parameters, flat. They follow its name, as a shape and then raw floats."""
    file = io.BytesIO(data)
    for layer in re.finditer(rb"con_4|affine_|fc_2", data):
        file.seek(layer.end())
        count = 7 if layer[0] == b"fc_2" else 5
        numbers = [int.from_bytes(file.read(file.read(1)[0]), "little") for _ in range(count)]
        yield np.frombuffer(file.read(4 * int(np.prod(numbers[-4:]))), "<f4")

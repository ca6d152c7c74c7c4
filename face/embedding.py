"""A pretrained face embedding, from an ONNX file, as one more matcher."""

import threading

import cv2
import numpy as np

from sketchid.face.arrays import Array
from sketchid.face.errors import ModelError

EMBEDDING = "embedding"

# OpenCV would print its own account of a file that it cannot read, before ours.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class Embedding:
    """The network takes one RGB chip as (1, 3, 112, 112), from -1 to 1 if `signed`, else to 255."""

    def __init__(self, file: bytes, signed: bool) -> None:
        self.file, self.signed = file, signed
        self._local = threading.local()  # a network keeps state between calls

    def describe(self, chip: Array) -> Array:
        """A unit vector, as (1, bins)."""
        pixels = chip.transpose(2, 0, 1)[None].astype(np.float32, order="C")
        try:
            if not hasattr(self._local, "network"):
                self._local.network = cv2.dnn.readNetFromONNX(np.frombuffer(self.file, np.uint8))
            self._local.network.setInput(pixels / 127.5 - 1 if self.signed else pixels)
            vector = self._local.network.forward().reshape(1, -1)
        except cv2.error:
            raise ModelError(
                "the embedding is not an ONNX network that takes one 112x112 RGB face;"
                " `sketchid fetch-models --embedding` gets one"
            ) from None
        if not 0 < (length := np.linalg.norm(vector)) < np.inf:
            raise ModelError("the embedding gives no usable vector for a face; use another")
        return vector / length

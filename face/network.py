"""Run one of MediaPipe's networks. LiteRT takes under half the time that OpenCV does."""

import os
import sys
from functools import cache

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from sketchid.face.arrays import Array


class Network:
    """For one thread at a time. `low` is the value that it takes for black; white is 1."""

    def __init__(self, model: bytes, low: float) -> None:
        _load_first_quietly(model)
        self._interpreter = _load(model)
        self._low, self._gain = np.float32(low), np.float32((1 - low) / 255)
        [self._input] = self._interpreter.get_input_details()
        self._outputs = self._interpreter.get_output_details()

    def run(self, square: Array) -> list[Array]:
        """The outputs for an RGB image of the network's size, in the model's order."""
        self._interpreter.set_tensor(self._input["index"], square[None] * self._gain + self._low)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output["index"]) for output in self._outputs]


def _load(model: bytes) -> Interpreter:
    interpreter = Interpreter(model_content=model, num_threads=1)
    interpreter.allocate_tensors()
    return interpreter


@cache
def _load_first_quietly(model: bytes) -> None:
    """LiteRT announces itself on standard error, once, and no setting stops it."""
    sys.stderr.flush()
    with open(os.dup(2), "wb") as kept, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
        try:
            _load(model)
        finally:
            os.dup2(kept.fileno(), 2)

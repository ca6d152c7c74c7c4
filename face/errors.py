"""What can go wrong with an image or a model. Each message names the cause and the remedy."""

from dataclasses import dataclass

from sketchid.face.files import File


class FaceError(Exception):
    """The base of this package's errors."""


class ImageError(FaceError):
    """One image cannot be used. The others of its batch can go on."""


class NoFace(ImageError):
    """The image can be read, and shows no face."""


class ModelError(FaceError):
    """A model, or the detector's weights, cannot be had."""


class StepError(FaceError):
    """A step of a witness's sitting cannot be taken."""


@dataclass(frozen=True)
class Skipped:
    """An image that a batch went on without."""

    path: File
    cause: str

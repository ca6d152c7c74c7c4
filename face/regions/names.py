"""The names that users give. Apart, so that commands can offer them without loading NumPy."""

from enum import StrEnum


class Cutting(StrEnum):
    """The paper's two extractors: around each region's landmarks, or from the eyes alone."""

    LANDMARKS = "landmarks"
    PROPORTIONS = "proportions"


# Each landmark that an examiner can place, and the points of the mesh whose mean it otherwise is.
LANDMARKS = {
    "forehead": [10],
    "left_brow_outer": [70],
    "left_brow_inner": [107],
    "right_brow_inner": [336],
    "right_brow_outer": [300],
    "left_eye_outer": [33],
    "left_eye_inner": [133],
    "right_eye_inner": [362],
    "right_eye_outer": [263],
    "left_ear": [127, 93],
    "right_ear": [356, 323],
    "nose_left": [98],
    "nose_right": [327],
    "mouth_left": [61],
    "mouth_right": [291],
    "chin": [152],
}

"""Eye positions, with which a person says which face in an image is meant."""

import re
from collections.abc import Sequence

from sketchid.records.errors import RecordError

# x and y of one eye, then of the other, in pixels from the top left of the image as it is shown.
Eyes = tuple[float, float, float, float]

NUMBER = r"(\d{1,6}(?:\.\d{1,20})?)"
FOUR_NUMBERS = re.compile(r"[\s(\[]*" + r"[\s,;()\[\]]+".join([NUMBER] * 4) + r"[\s)\]]*")


def parse_eyes(text: str) -> Eyes | None:
    if not text:
        return None
    if not (match := FOUR_NUMBERS.fullmatch(text)):
        raise RecordError(
            f"the eye positions {text[:40]!r} are not understood; give x and y of each eye in"
            " pixels, as in 210,300,305,298"
        )
    x, y, other_x, other_y = map(float, match.groups())
    return x, y, other_x, other_y


def eyes_text(eyes: Sequence[float] | None) -> str:
    return ",".join(f"{number:g}" for number in eyes or ())

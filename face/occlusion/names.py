"""The names that users give. Apart, so that commands can offer them without loading NumPy."""

from enum import StrEnum

# Each part that can be covered, and its left, top, right and bottom in `align.PLAN_EYES`'s plan.
ZONES = {"eyes": (-90, -32, 90, 30), "nose": (-110, 22, 110, 60), "mouth": (-300, 55, 300, 400)}
UNCOVERED = "none"


class Rerank(StrEnum):
    """How the shortlist is ordered again."""

    VISIBLE = "visible"
    PAPER = "paper"
    NONE = "none"

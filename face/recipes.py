"""How a model is made. A model file needs none of this to be used, so recipes may change freely."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Projection:
    """For each patch, PCA and then LDA; for all of a matcher's patches, PCA and perhaps LDA again.

    Ridges are shares of the mean variance. `emphasis` is the power of its Fisher ratio that each
    of a patch's discriminants is weighted by. `damping` is as in Subspace.
    """

    patch_dimensions: int
    patch_ridge: float
    emphasis: float
    damping: float
    joint_ridge: float | None


@dataclass(frozen=True)
class Recipe:
    """`matchers` gives each one's dimensions in the template, and its weight in the fusion.

    With `warps`, each person is shown in several drawings, out of proportion, and again mirrored.
    With `mistakes`, some of those also have a feature or the hair of someone else.
    """

    name: str
    matchers: dict[str, tuple[int, float]]
    frame: str
    projection: Projection
    warps: bool
    mistakes: bool


DEFAULT = Recipe(
    "default",
    {
        "sift": (128, 0.28),
        "mlbp": (128, 0.21),
        "texture": (128, 0.29),
        "eyes": (64, 0.12),
        "nose": (32, 0.05),
        "mouth": (32, 0.05),
    },
    "head",
    Projection(12, 0.5, emphasis=0.25, damping=5.0, joint_ridge=0.4),
    warps=True,
    mistakes=True,
)
THESIS = Recipe(
    "thesis",
    {
        "sift": (160, 0.3),
        "mlbp": (160, 0.3),
        "eyes": (64, 0.4 / 3),
        "nose": (64, 0.4 / 3),
        "mouth": (64, 0.4 / 3),
    },
    "eyes",
    Projection(24, 0.1, emphasis=0, damping=0.0, joint_ridge=None),
    warps=False,
    mistakes=False,
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, THESIS)}

"""Learn a matcher's subspace. Apart from it, since only training needs these slow imports."""

import numpy as np
from scipy.linalg import eigh
from scipy.stats import ortho_group
from sklearn.utils.extmath import randomized_svd

from sketchid.face.arrays import Array
from sketchid.face.parallel import map_parallel
from sketchid.face.recipes import Projection
from sketchid.face.subspace import Subspace, damp

PATCH_PCA = 64
JOINT_PCA = 512
# With more dimensions than this, finding only the leading axes is quicker.
LARGE = 2000


def fit(descriptors: Array, dimensions: int, how: Projection) -> Subspace:
    """Learn from (people, views, patches, bins) what stays the same between a person's views."""
    people, views, patches, bins = descriptors.shape
    centre = np.empty((patches, bins), np.float32)
    local = np.empty((patches, bins, how.patch_dimensions), np.float32)
    joined = np.empty((people * views, patches, how.patch_dimensions), np.float32)

    def fit_patch(patch: int) -> None:
        samples = descriptors[:, :, patch].reshape(-1, bins).astype(np.float32)
        centre[patch] = samples.mean(axis=0)
        samples -= centre[patch]
        basis = _components(samples, PATCH_PCA)
        ratios, axes = _discriminants(samples @ basis, views, how.patch_dimensions, how.patch_ridge)
        local[patch] = basis @ axes * ratios**how.emphasis
        joined[:, patch] = damp(samples @ local[patch], how.damping)

    map_parallel(fit_patch, range(patches))
    samples = joined.reshape(people * views, -1)
    if how.joint_ridge is None:
        joint = _components(samples, dimensions)
    else:
        basis = _components(samples, JOINT_PCA)
        joint = basis @ _discriminants(samples @ basis, views, dimensions, how.joint_ridge)[1]
    return Subspace(centre, local, how.damping, _turned(joint))


def fit_principal(vectors: Array, dimensions: int) -> Subspace:
    """For (people, bins) that need no discriminants, since a network has learned them already."""
    centre = vectors.mean(axis=0, keepdims=True)
    basis = _components(vectors - centre, dimensions)
    return Subspace(centre, basis[None], 0.0, _turned(np.eye(dimensions)))


def _components(samples: Array, count: int) -> Array:
    """The principal axes of centred samples: `count` of them however few the samples, or all."""
    if samples.shape[1] > LARGE:
        padded = np.pad(samples, ((0, max(count - len(samples), 0)), (0, 0)))
        return randomized_svd(padded, count, n_iter=2, random_state=0)[2].T
    return np.linalg.eigh(samples.T @ samples)[1][:, -count:]


def _turned(axes: Array) -> Array:
    """The turn spreads the variance evenly, so that one quantization step suits every dimension."""
    return (axes @ ortho_group.rvs(axes.shape[1], random_state=0)).astype(np.float32)


def _discriminants(samples: Array, views: int, count: int, ridge: float) -> tuple[Array, Array]:
    """Fisher's best ratios and directions for centred samples, each person's `views` in a row.

    scikit-learn's LDA builds a covariance for each class, far too slow for thousands of them.
    """
    means = samples.reshape(-1, views, samples.shape[1]).mean(axis=1)
    between = (means.T @ means).astype(np.float64) / len(means)
    within = (samples.T @ samples).astype(np.float64) / len(samples) - between
    within += (ridge * within.diagonal().mean() + 1e-6) * np.eye(len(within))
    ratios, axes = eigh(between, within)
    return ratios[-count:].clip(0).astype(np.float32), axes[:, -count:].astype(np.float32)

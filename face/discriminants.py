"""Learn a matcher's subspace. Apart from it, since only training needs these slow imports."""

import numpy as np
from scipy.linalg import eigh
from scipy.stats import ortho_group
from sklearn.utils.extmath import randomized_svd

from sketchid.face.arrays import Array
from sketchid.face.parallel import map_parallel
from sketchid.face.subspace import Subspace

PATCH_PCA = 64
PATCH_LDA = 24
PATCH_RIDGE = 0.1
JOINT_PCA = 512
JOINT_RIDGE = 0.5


def fit(descriptors: Array, dimensions: int) -> Subspace:
    """Learn from (people, views, patches, bins) what stays the same between a person's views."""
    people, views, patches, bins = descriptors.shape
    centre = np.empty((patches, bins), np.float32)
    local = np.empty((patches, bins, PATCH_LDA), np.float32)
    joined = np.empty((people * views, patches, PATCH_LDA), np.float32)

    def fit_patch(patch: int) -> None:
        samples = descriptors[:, :, patch].reshape(-1, bins).astype(np.float32)
        centre[patch] = samples.mean(axis=0)
        samples -= centre[patch]
        basis = np.linalg.eigh(samples.T @ samples)[1][:, -PATCH_PCA:]
        local[patch] = basis @ _discriminants(samples @ basis, views, PATCH_LDA, PATCH_RIDGE)
        joined[:, patch] = samples @ local[patch]

    map_parallel(fit_patch, range(patches))
    samples = joined.reshape(people * views, -1)
    basis = randomized_svd(samples, JOINT_PCA, n_iter=2, random_state=0)[2].T
    joint = basis @ _discriminants(samples @ basis, views, dimensions, JOINT_RIDGE)
    # The turn spreads the variance evenly, so that one quantization step suits every dimension.
    turn = ortho_group.rvs(dimensions, random_state=0)
    return Subspace(centre, local, (joint @ turn).astype(np.float32))


def _discriminants(samples: Array, views: int, count: int, ridge: float) -> Array:
    """Fisher's `count` best directions for centred samples, each person's `views` in a row.

    scikit-learn's LDA builds a covariance for each class, far too slow for thousands of them.
    """
    means = samples.reshape(-1, views, samples.shape[1]).mean(axis=1)
    between = (means.T @ means).astype(np.float64) / len(means)
    within = (samples.T @ samples).astype(np.float64) / len(samples) - between
    within += (ridge * within.diagonal().mean() + 1e-6) * np.eye(len(within))
    return eigh(between, within)[1][:, -count:].astype(np.float32)

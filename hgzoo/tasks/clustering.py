"""Node clustering: k-means on embeddings, and its scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgzoo.errors import InputError


def k_means(rows: Any, clusters: int, seed: int) -> NDArray[np.int64]:
    """The best of ten starts on rows of unit length. Cluster 0 is the largest.

    Dense rows are centred first, as for the probe; sparse ones stay sparse.
    """
    from sklearn.cluster import KMeans  # slow to import
    from sklearn.preprocessing import normalize

    if not isinstance(clusters, int | np.integer) or not 2 <= clusters <= rows.shape[0]:
        raise InputError(f"clusters must be from 2 to the {rows.shape[0]} nodes, not {clusters!r}")
    rows = normalize(rows - rows.mean(0) if isinstance(rows, np.ndarray) else rows)
    found = KMeans(clusters, n_init=10, random_state=seed).fit_predict(rows)
    return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]


def clustering_scores(truth: NDArray[Any], clusters: NDArray[Any]) -> dict[str, float]:
    """Mutual information over the mean of the two entropies, and the adjusted Rand index."""
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    truth = np.unique(truth, return_inverse=True)[1]
    return {
        "nmi": float(normalized_mutual_info_score(truth, clusters)),
        "ari": float(adjusted_rand_score(truth, clusters)),
    }

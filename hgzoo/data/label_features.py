"""The features that papers give to datasets without any: the labels, hidden in noise."""

import numpy as np
from numpy.typing import NDArray

COLUMNS = 100


def noisy_labels(classes: NDArray[np.integer], noise: float) -> NDArray[np.float32]:
    """``(nodes, 100)``: one-hot ``classes``, plus normal ``noise`` of that standard deviation.

    This is the recipe of Chien et al. (2022). The draw is fixed, and shared by all noise levels.
    """
    generator = np.random.RandomState(0)  # NumPy keeps this one's stream the same in every release
    x = noise * generator.standard_normal((len(classes), COLUMNS))
    x[np.arange(len(classes)), classes] += 1
    return x.astype(np.float32)

"""Colour refinement (Weisfeiler and Leman): hashes that no numbering of the nodes can change."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

ROUNDS = 3


def refinement(incidence: Any, keys: Keys) -> Iterator[tuple[Keys, Keys]]:
    """From the nodes' ``keys``, for each round the colours of the nodes and of the hyperedges."""
    incidence = incidence.astype(np.uint64)
    while True:
        hyperedges = mix(incidence.T @ keys)
        keys = mix(keys + incidence @ hyperedges)
        yield keys, hyperedges


def colours(incidence: Any, keys: Keys) -> Keys:
    """Those of the nodes after ``ROUNDS``."""
    return next(islice(refinement(incidence, keys), ROUNDS - 1, None))[0]


def row_keys(x: Any) -> Keys:
    """One for each row of a NumPy or SciPy array."""
    # Rounded to 32 bits, so that the order of the sum does not matter.
    sums = x @ (scatter(x.shape[1]) / 2.0**64 / max(x.shape[1], 1))
    return mix(sums.astype(np.float32).view(np.uint32).astype(np.uint64))


def scatter(count: int) -> Keys:
    """One for each position up to ``count``."""
    return mix(mix(np.arange(count, dtype=np.uint64)))


def mix(keys: Keys) -> Keys:
    """SplitMix64. Saved models hold its values, so no library's hash will do: that may change."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))

"""What is asked of a model, and how the answer is scored."""

from typing import Protocol

from torch import Tensor

from hgzoo.tasks.classification import Classification, Probe, classification_scores
from hgzoo.tasks.clustering import clustering_scores, k_means
from hgzoo.tasks.hyperedges import HyperedgePrediction, split_hyperedges
from hgzoo.tasks.scorer import SetScorer


class Supervision(Protocol):
    """What a supervised objective is given. Only a :class:`Classification` has node labels."""

    def loss(self, output: Tensor, /) -> Tensor: ...


__all__ = [
    "Classification",
    "HyperedgePrediction",
    "Probe",
    "SetScorer",
    "Supervision",
    "classification_scores",
    "clustering_scores",
    "k_means",
    "split_hyperedges",
]

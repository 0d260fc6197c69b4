"""CHGNN's own parameters. The loss weights are Table II's for Cora."""

from dataclasses import dataclass
from typing import Literal

from hgzoo.estimators import (
    Count,
    NonNegative,
    Positive,
    Probability,
    Real,
    SampleSize,
    Temperature,
)


@dataclass(kw_only=True, eq=False)
class Settings:
    augmentation: Literal["learned", "random", "none"] = "learned"  #: learned, random or none.
    generator_dim: Count = 16  #: Hidden width of the view generators.
    logit_bound: Positive = 1.0  #: Scale of the generators' logits; lower keeps views more random.
    p_node: Probability = 0.2  #: Mean probability of masking a member (Eq. 3).
    p_tau: Probability = 0.8  #: Largest probability of masking a member (Eq. 3).
    p_remove: Probability = 0.2  #: Share of hyperedges that a random view removes.

    homogeneity_weights: bool = True  #: H-HyperGNN; off is Table V's plain HyperGNN.
    mean_aggregation: bool = True  #: Divide a node's hyperedge weights by their sum.
    classifier: Literal["layer", "mlp"] = "layer"  #: The last layer, or an mlp on the views' mean.
    projection_dim: Count = 64  #: Hidden width of the heads and of the MLP classifier.

    lambda_sim: NonNegative = 1.0  #: Weight of the views' similarity loss (Eq. 4).
    lambda_h: NonNegative = 1.0  #: Weight of the homogeneity loss (Eq. 7).
    lambda_c: NonNegative = 1.0  #: Weight of the cluster contrast (Eq. 8).
    lambda_e: NonNegative = 0.7  #: Weight of the hyperedge contrast (Eq. 10).
    lambda_nc: NonNegative = 0.5  #: Weight of the node–cluster contrast (Eq. 13).
    lambda_ne: NonNegative = 0.9  #: Weight of the node–hyperedge contrast (Eq. 15).
    lambda_ec: NonNegative = 0.9  #: Weight of the hyperedge–cluster contrast (Eq. 17).

    tau: Temperature = 0.5  #: Temperature of every contrast.
    adaptive_temperature: bool = True  #: Eq. 26 and 27.
    epsilon_c: Real = 0.2  #: Class similarity below which the cluster temperature adapts.
    epsilon_e: Real = 0.2  #: Class similarity below which the hyperedge temperature adapts.
    negatives: Count = 1  #: Shuffled negatives on each side in Eq. 14, 16 and 18.
    sample_size: SampleSize = 512  #: Hyperedges contrasted in each step of Eq. 10, at most.
    max_pairs: Count = 100_000  #: Past as many nodes or memberships, Eq. 8 and 13 to 17 sample.

"""CHGNN: a semi-supervised contrastive hypergraph learning network."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import nn

from hgzoo.core import Hypergraph, creating_on
from hgzoo.core.seeding import seeded
from hgzoo.errors import NotFittedError
from hgzoo.estimators import (
    Count,
    JointEstimator,
    LogUniform,
    MiniBatchEstimator,
    Probability,
    Spread,
    Uniform,
)
from hgzoo.models.chgnn.encoder import HHyperGNN
from hgzoo.models.chgnn.loss import JointLoss
from hgzoo.models.chgnn.settings import Settings
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Yumeng Song and Yu Gu and Tianyi Li and Jianzhong Qi and Zhenghao Liu and Christian S. "
    "Jensen and Ge Yu",
    2024,
    "CHGNN: A Semi-Supervised Contrastive Hypergraph Learning Network",
    journal="IEEE Transactions on Knowledge and Data Engineering",
    volume=36,
    number=9,
    pages="4515-4530",
    arxiv="2303.06213",
    doi="10.1109/TKDE.2024.3380643",
)


@register("chgnn", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class CHGNN(Settings, JointEstimator, MiniBatchEstimator):
    """Contrastive learning between two learned views, trained jointly with the classifier.

    Where the paper and the authors' code differ, docs/chgnn.md says which one is followed.
    """

    row_length, decay_scale = 2.0, 0.5
    renamed_weights = r"(encoder\.(?:hidden\.\d+|last))\.weight", r"\1.linear.weight"

    epochs: Count = 500
    num_layers: Annotated[int, Field(ge=2)] = 2
    dropout: Probability = Spread(0.75)
    input_dropout: Probability = 0.6
    self_loops: bool = field(default=False, init=False)  # Eq. 5 has a self term

    search_space = JointEstimator.search_space | {
        "lr": LogUniform(3e-3, 2e-2),
        "weight_decay": LogUniform(1e-4, 1e-2),
        "lambda_e": Uniform(0.0, 1.0),
        "lambda_nc": Uniform(0.1, 1.0),
        "lambda_ne": Uniform(0.1, 1.0),
        "lambda_ec": Uniform(0.1, 1.0),
    }

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        has_mlp = self.classifier == "mlp"
        widths = self.widths(in_dim, self.hidden_dim)
        return HHyperGNN(
            widths if has_mlp else widths[:-1],
            out_dim,
            classifier_dim=self.projection_dim if has_mlp else None,
            weighted=self.homogeneity_weights,
            mean=self.mean_aggregation,
            dropout=self.dropout,
            input_dropout=self.input_dropout,
        )

    def build_objective(self, in_dim: int, out_dim: int) -> nn.Module:
        self._loss = JointLoss(in_dim, self.hidden_dim, out_dim, self)  # for sample_views
        return self._loss

    def sample_views(self, hg: Hypergraph) -> list[NDArray[np.bool_]]:
        """Two views as in training, each saying which entries of ``hg.members`` it keeps."""
        hg = self._shown(hg)
        if not hasattr(self, "_loss"):
            raise NotFittedError("view generators are not saved; fit the model to see its views")
        device = self.torch_device
        with seeded(self.seed, device), torch.no_grad():
            inputs = self._inputs(self.network_.to(device), hg)
            with creating_on(device):
                views, _ = self._loss.to(device).views(*inputs)
        whole = np.ones(hg.num_memberships, bool)
        return [whole if view is None else view.cpu().numpy() > 0.5 for view in views]

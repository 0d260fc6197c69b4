"""Sections 4.4 and 4.5: the joint loss, Eq. 20."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.core.overlap import homogeneity
from hgzoo.models.chgnn.encoder import HHyperGNN
from hgzoo.models.chgnn.settings import Settings
from hgzoo.models.chgnn.views import ViewGenerator, random_view
from hgzoo.nn import MembershipContrast, info_nce, mean_or_zero, projection_head, sample_rows
from hgzoo.tasks import ClassTargets, Loss


class Embeddings(NamedTuple):
    """One view after the encoder."""

    nodes: Tensor
    hyperedges: Tensor
    clusters: Tensor  #: Class scores.


def mean_similarity(centres: Tensor) -> float:
    """The mean cosine over pairs of distinct classes, which opens Eq. 26 and 27; NaN for one."""
    unit, count = F.normalize(centres), len(centres)
    return ((unit @ unit.T).triu(1).sum() / (count * (count - 1) / 2)).item()


class JointLoss(nn.Module):
    """``L = L_sim + L_cls + L_h + L_cl + L_crocl``. A part whose weight is zero is not built."""

    def __init__(self, in_dim: int, dim: int, num_classes: int, settings: Settings) -> None:
        super().__init__()
        s = self.settings = settings
        self.generators = nn.ModuleList(
            ViewGenerator(
                in_dim, s.generator_dim, bound=s.logit_bound, p_node=s.p_node, p_tau=s.p_tau
            )
            for _ in range(2 if s.augmentation == "learned" else 0)
        )
        if s.lambda_h:
            self.regressor = nn.Linear(dim, 1)
        if s.lambda_c:
            self.cluster_head = projection_head(num_classes, s.projection_dim, num_classes)
        if s.lambda_e:
            self.hyperedge_head = projection_head(dim, s.projection_dim, dim)
        crossing = partial(
            MembershipContrast, dim, tau=s.tau, max_pairs=s.max_pairs, negatives=s.negatives
        )
        if s.lambda_nc:
            self.nc = crossing(num_classes)
        if s.lambda_ne:
            self.ne = crossing(dim)
        if s.lambda_ec:
            self.ec = crossing(num_classes)

    def forward(self, encoder: HHyperGNN, hg: Hypergraph, x: Features, task: Loss) -> Tensor:
        return torch.stack(list(self.terms(encoder, hg, x, task).values())).sum()

    def views(self, hg: Hypergraph, x: Features) -> tuple[list[Tensor | None], list[Tensor]]:
        """Two views, where None is the whole hypergraph, and any generators' operations."""
        if self.settings.augmentation == "random":
            return [random_view(hg, self.settings.p_remove) for _ in range(2)], []
        drawn = [generate(hg, x) for generate in self.generators]
        return [view for view, _ in drawn] or [None, None], [chosen for _, chosen in drawn]

    def terms(
        self, encoder: HHyperGNN, hg: Hypergraph, x: Features, task: Loss
    ) -> dict[str, Tensor]:
        """The weighted terms, by their subscripts in the paper."""
        s, terms = self.settings, {}
        views, chosen = self.views(hg, x)
        if chosen:
            terms["sim"] = s.lambda_sim * (1 - mean_or_zero((chosen[0] - chosen[1]).square()))
        one, two = (Embeddings(*encoder.encode(hg, x, view)) for view in views)

        if encoder.has_mlp:
            terms["cls"] = task.loss(encoder.last((one.nodes + two.nodes) / 2))
        else:
            terms["cls"] = task.loss(one.clusters) + task.loss(two.clusters)
        if s.lambda_h:
            guesses = torch.stack([self.regressor(view.hyperedges)[:, 0] for view in (one, two)])
            terms["h"] = s.lambda_h * mean_or_zero((guesses - homogeneity(hg)).square())
        if s.lambda_c:
            terms["c"] = s.lambda_c * self.cluster_contrast(one, two, task)
        if s.lambda_e:
            terms["e"] = s.lambda_e * self.hyperedge_contrast(one, two, task)

        alive = [None if v is None else hg.members.row_sums(v.detach()) > 0.5 for v in views]
        crossed = [(one, two, alive[0]), (two, one, alive[1])]
        if s.lambda_nc:
            losses = [self.nc(None, a.nodes, b.clusters) for a, b, _ in crossed]
            terms["nc"] = s.lambda_nc * (losses[0] + losses[1])
        if s.lambda_ne:
            losses = [self.ne(hg.members, a.hyperedges, b.nodes, kept) for a, b, kept in crossed]
            terms["ne"] = s.lambda_ne * (losses[0] + losses[1])
        if s.lambda_ec:
            losses = [self.ec(hg.members, a.hyperedges, b.clusters, kept) for a, b, kept in crossed]
            terms["ec"] = s.lambda_ec * (losses[0] + losses[1])
        return terms

    def cluster_contrast(self, one: Embeddings, two: Embeddings, task: Loss) -> Tensor:
        """Eq. 8, 9 and 26: the columns of the two cluster matrices are contrasted."""
        rows = sample_rows(len(one.clusters), self.settings.max_pairs)
        z1, z2 = (self.cluster_head(view.clusters.index_select(0, rows)) for view in (one, two))

        def centres(labels: ClassTargets) -> Tensor:
            return labels.class_centres(
                *(self.cluster_head(v.clusters[labels.nodes]) for v in (one, two))
            )

        return self._contrast(z1.T, z2.T, task, centres, self.settings.epsilon_c)

    def hyperedge_contrast(self, one: Embeddings, two: Embeddings, task: Loss) -> Tensor:
        """Eq. 10, 11 and 27; each class's labelled nodes form one hyperedge for the gate."""
        rows = sample_rows(len(one.hyperedges), self.settings.sample_size)
        z1, z2 = (self.hyperedge_head(view.hyperedges.index_select(0, rows)) for view in (one, two))

        def centres(labels: ClassTargets) -> Tensor:
            return self.hyperedge_head(
                labels.class_centres(one.nodes[labels.nodes], two.nodes[labels.nodes])
            )

        return self._contrast(z1, z2, task, centres, self.settings.epsilon_e)

    def _contrast(
        self,
        z1: Tensor,
        z2: Tensor,
        task: Loss,
        centres: Callable[[ClassTargets], Tensor],
        epsilon: float,
    ) -> Tensor:
        """Without node labels there are no class centres, and the temperature stays fixed."""
        s, adaptive = self.settings, False
        if s.adaptive_temperature and isinstance(task, ClassTargets):
            with torch.no_grad():
                adaptive = mean_similarity(centres(task)) < epsilon
        return info_nce(z1, z2, s.tau, adaptive=adaptive)

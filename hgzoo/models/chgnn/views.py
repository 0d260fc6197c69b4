"""Section 4.2: view generators. A view is a weight of 0 or 1 for each membership."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, inherited
from hgzoo.core.overlap import overlappness
from hgzoo.nn import Convolution, Stack, elu, mean_to_hyperedges, random_walk

PRESERVE, REMOVE, MASK = range(3)


class ViewGenerator(nn.Module):
    """HyperConv layers choose, for each hyperedge, to preserve it, remove it or mask some members.

    The choice is a straight-through Gumbel-softmax sample, and it stays a float all the way into
    the encoder's sums, so every loss reaches these weights.
    """

    def __init__(self, in_dim: int, dim: int, *, bound: float, p_node: float, p_tau: float) -> None:
        super().__init__()
        self.bound, self.p_node, self.p_tau = bound, p_node, p_tau
        self.layers = Stack(
            partial(Convolution, operator=random_walk), [in_dim, dim, 3], activation=elu
        )

    def logits(self, hg: Hypergraph, x: Features) -> Tensor:
        """``(hyperedges, 3)``, bounded and centred over the hyperedges.

        Left free, both generators learn to preserve everything, and the views stop differing. This
        way they choose which hyperedges to perturb, but cannot choose none.
        """
        logits = self.bound * mean_to_hyperedges(hg, self.layers(hg, x)).tanh()
        return logits - logits.mean(0)

    def forward(self, hg: Hypergraph, x: Features) -> tuple[Tensor, Tensor]:
        """The view, and the one-hot operation of each hyperedge."""
        operations = F.gumbel_softmax(self.logits(hg, x).T, hard=True, dim=0)  # faster transposed
        members = hg.members
        risk = members.at_columns(masking_probability(hg, self.p_node, self.p_tau))
        survives = torch.rand(members.nnz) >= risk
        view = members.at_rows(operations[PRESERVE]) + members.at_rows(operations[MASK]) * survives
        return view, operations.T


def random_view(hg: Hypergraph, p: float) -> Tensor:
    """Table V's RandAug: removes each hyperedge with probability p."""
    return hg.members.at_rows((torch.rand(hg.num_hyperedges) >= p).float())


@inherited("node")
def masking_probability(hg: Hypergraph, p_node: float, p_tau: float) -> Tensor:
    """Eq. 3 as its text intends: ``min(p_node (w − w_min) / (w_mean − w_min), p_τ)``.

    Here ``w = log overlappness``, so the nodes that overlap least are masked least.
    """
    overlap = overlappness(hg).detach()
    connected, probability = overlap > 0, torch.zeros_like(overlap)
    if connected.any():
        w = overlap[connected].log()
        excess = w - w.min()
        relative = excess / excess.mean() if excess.max() > 1e-6 else 1.0  # else 0/0
        probability[connected] = p_node * relative
    return probability.clamp(max=p_tau)

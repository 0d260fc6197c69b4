"""The message-passing layer of the T-HyperGNNs (Wang et al., 2024)."""

import weakref

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from hgzoo.core import Features, Hypergraph, as_features, column_blocks, densified, power
from hgzoo.core.sparse import MAX_DENSE_VALUES
from hgzoo.errors import InputError
from hgzoo.nn.conv.adjacency_tensor import contract
from hgzoo.nn.layers import Layer, Linear
from hgzoo.nn.pointwise import dropout

#: For each x in use: the hypergraph and order, a copy of its values, and its messages.
_kept = WeakIdKeyDictionary()


def tensor_messages(hg: Hypergraph, x: Features, order: int) -> Features:
    """``(nodes, d)``: the contraction with the adjacency tensor, over the degree.

    An isolated node gets its own row. Sparse features give sparse messages.
    """
    degrees = hg.node_degrees[:, None]

    def messages(block: Tensor) -> Tensor:
        return torch.where(degrees > 0, contract(hg, block, order) * power(degrees, -1), block)

    if isinstance(x, Tensor) or hg.has_trainable_weights or x.values.requires_grad:
        return messages(densified(x))
    if (count := x.shape[0] * x.shape[1]) > MAX_DENSE_VALUES:
        raise InputError(
            f"t-hypergnn passes over all {count:,} places of these sparse features, and the limit "
            f"is {MAX_DENSE_VALUES:,}; give it fewer feature columns"
        )
    blocks = [messages(block.contiguous()).cpu().to_sparse() for block in column_blocks(x)]
    return as_features(torch.cat(blocks, dim=1)).to(x.device)


def _kept_messages(hg: Hypergraph, x: Features, order: int) -> Features:
    """Every step of a fit has the same features, so their messages are computed once."""
    values = x if isinstance(x, Tensor) else x.values
    is_inference = torch.is_inference_mode_enabled() or values.is_inference()
    if values.requires_grad or hg.has_trainable_weights or is_inference:
        return tensor_messages(hg, x, order)
    source, (old_source, old_values, messages) = (weakref.ref(hg), order), _kept.get(x, [None] * 3)
    # The values themselves are compared, since torch does not see a change made through NumPy.
    if source != old_source or not _is_same(values, old_values):
        messages = tensor_messages(hg, x, order)
        _kept[x] = source, values.clone(), messages
    return messages


def _is_same(values: Tensor, old: Tensor) -> bool:
    return (values.dtype, values.device) == (old.dtype, old.device) and values.equal(old)


class TMPHNConv(Layer):
    """T-MPHN's layer, ``(nodes, in_dim) -> (nodes, out_dim)``, for the adjacency tensor T::

        y_v = [x_v ‖ m_v] Θ + b,   m_v = Σ T[v, u₂, …, u_K] x_u₂ ⊙ … ⊙ x_u_K / deg(v)

    The authors sample K members of a larger hyperedge. This is the mean over all such samples.

    Args:
        in_dim: the width of a node's row before the layer.
        out_dim: the width after it.
        order: K, the order of T.
        dropout: on ``[x_v ‖ m_v]``.
    """

    def __init__(self, in_dim: int, out_dim: int, *, order: int = 3, dropout: float = 0.0) -> None:
        super().__init__()
        self.order, self.dropout = order, dropout
        self.own, self.others = Linear(in_dim, out_dim), Linear(in_dim, out_dim, bias=False)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        m = _kept_messages(hg, x, self.order)
        x, m = (dropout(part, self.dropout, self.training) for part in (x, m))
        return self.own(x) + self.others(m)

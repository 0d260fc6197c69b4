"""Opens an ``auto`` of format 1, which was the Gaussian process on the features alone."""

import torch
from torch import Tensor

from hgzoo.models.auto.members import FOR_NODES

_MOVED = {
    "components.counts.": "reader.weighting.counts.",
    "components.measurements.": "reader.weighting.measurements.",
    "": "experts.features.",
}


def from_format_1(weights: dict[str, Tensor], num_features: int) -> dict[str, Tensor]:
    """The weights of a pool with that one member, which knows no node of its fit."""
    old = {k.removeprefix("encoder."): v for k, v in weights.items() if k.startswith("encoder.")}
    is_sparse, sharpness, bias = map(old.pop, ("components.is_sparse", "sharpness", "bias"))
    shares = torch.tensor([[name == "features" for name in FOR_NODES]] * 2).float()
    none, no_places = torch.zeros(0), torch.zeros(0, dtype=torch.int64)
    new = {
        "weights": sharpness * shares,
        "biases": bias.repeat(2, 1),
        "shares": shares,
        "reader.has_features": torch.tensor(True),
        "reader.one_hot": torch.zeros(0, len(bias)),
        "reader.weighting.is_word": is_sparse.repeat(num_features),
        "reader.weighting.measurements.ordinal_weight": torch.zeros(
            0 if is_sparse else num_features
        ),
        "reader.weighting.measurements.columns": no_places,
        **{f"reader.weighting.measurements.{name}": none for name in ("mean", "weight", "levels")},
        **{
            f"reader.{part}counts.{name}": none
            for part in ("", "weighting.")
            for name in ("unit", "density")
        },
        **{f"reader.{name}": no_places for name in ("hyperedges", "labelled")},
        **{
            f"reader.recogniser.{name}": no_places
            for name in ("row_keys", "colours", "hyperedge_keys")
        },
    }
    for name, tensor in old.items():
        before = next(prefix for prefix in _MOVED if name.startswith(prefix))
        new[_MOVED[before] + name.removeprefix(before)] = tensor
    rest = {name: tensor for name, tensor in weights.items() if not name.startswith("encoder.")}
    return rest | {f"encoder.{name}": tensor for name, tensor in new.items()}

"""Values that are worked out from a hypergraph once, and kept with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Concatenate

import torch

from hgzoo.core.devices import CPU, creating_on, moved

if TYPE_CHECKING:
    from hgzoo.core.hypergraph import Hypergraph


def derived[**P, T](
    compute: Callable[Concatenate[Hypergraph, P], T],
) -> Callable[Concatenate[Hypergraph, P], T]:
    """Runs ``compute(hg, ...)`` once per hypergraph and arguments, for all models and runs.

    The result lives on the hypergraph, so it can never be applied to another one. ``compute`` must
    not draw from the global random state, or a seed's result would depend on what ran before.
    It always runs on the CPU; a hypergraph on another device gets a copy of the result.

    Weights that need a gradient change with every step, so for those it runs at every call.
    """

    @wraps(compute)
    def cached(hg: Hypergraph, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (compute, hg.device, args, *kwargs.items())
        if not hg.has_trainable_weights and key in hg._derived:
            return hg._derived[key]
        with creating_on(CPU) if hg.has_trainable_weights else _for_any_later_use():
            if hg.device == CPU:
                value = compute(hg, *args, **kwargs)
            else:
                value = moved(cached(hg.to(CPU), *args, **kwargs), hg.device)
        if not hg.has_trainable_weights:
            hg._derived[key] = value
        return value

    return cached


def structural[**P, T](
    compute: Callable[Concatenate[Hypergraph, P], T],
) -> Callable[Concatenate[Hypergraph, P], T]:
    """Like ``derived``, for a ``compute`` that reads no hyperedge weight. It is always kept."""
    cached = derived(compute)

    @wraps(compute)
    def without_weights(hg: Hypergraph, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return cached(hg._as_stored() if hg.has_trainable_weights else hg, *args, **kwargs)

    return without_weights


@contextmanager
def _for_any_later_use() -> Iterator[None]:
    """What is kept must not depend on its first caller's modes. No model could train on a tensor
    that was made in inference mode."""
    dtype = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.inference_mode(False), torch.autocast("cpu", enabled=False), creating_on(CPU):
            yield
    finally:
        torch.set_default_dtype(dtype)

"""Runs calls in processes of their own, here or on a Dask cluster. Knows nothing of models."""

from hgzoo.workers.child import Module
from hgzoo.workers.pools import Pool, open_pool
from hgzoo.workers.process import Call, Code, Outcome, Shared, start_early

__all__ = ["Call", "Code", "Module", "Outcome", "Pool", "Shared", "open_pool", "start_early"]

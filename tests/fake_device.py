"""A stand-in for a GPU: it computes on the CPU, but refuses what CUDA would refuse."""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from hgzoo.core import kernels
from hgzoo.estimators import base

DEVICE = torch.device("meta")
aten = torch.ops.aten


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, data):
        remote = torch.Tensor._make_wrapper_subclass(
            cls, data.shape, data.stride(), data.storage_offset(), dtype=data.dtype, device=DEVICE
        )
        remote.local = data
        return remote

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


def _run(func, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    is_remote = any(isinstance(tensor, Remote) for tensor in tensors)
    if is_remote and func is not aten.copy_.default:
        for tensor in tensors:
            assert isinstance(tensor, Remote) or not tensor.dim(), f"{func} mixes devices"
    if kwargs.get("device") is not None:
        is_remote, kwargs = kwargs["device"] == DEVICE, kwargs | {"device": torch.device("cpu")}
    local_args, local_kwargs = tree_map_only(Remote, lambda remote: remote.local, (args, kwargs))
    result = func(*local_args, **local_kwargs)
    if not is_remote:
        return result
    if func._schema.is_mutable and torch.Tag.inplace_view not in func.tags:
        return None if result is None else kwargs.get("out", args[0])
    return return_and_correct_aliasing(
        func, args, kwargs, tree_map_only(torch.Tensor, Remote, result)
    )


class _Operations(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


class _Literals(TorchFunctionMode):
    """On the meta device these would drop their data before any operation is dispatched."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func is torch.Tensor.new_tensor and args[0].device == DEVICE:
            return torch.tensor(args[1], dtype=args[0].dtype).to(DEVICE)
        if func is torch.tensor and kwargs.get("device") == DEVICE:
            return func(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        return func(*args, **kwargs)


@contextmanager
def fake_device(monkeypatch):
    """Inside, every model takes it for its own device."""

    def sample_dots(pattern, left, right):  # the stand-in has no sparse layouts
        return (left[pattern.rows] * right[pattern.columns]).sum(1)

    def indices(array, device=None):  # also called in backward passes, which _Literals misses
        return torch.tensor(array, dtype=torch.int64, device="cpu").to(device)

    with monkeypatch.context() as patch, _Literals(), _Operations():
        patch.setattr(base, "find_device", lambda name: DEVICE)
        patch.setattr(kernels.Layout, "sample_dots", sample_dots)
        patch.setattr(kernels, "indices", indices)
        patch.setattr(kernels, "_PIECE", 2)  # so that rows are cut up
        yield DEVICE

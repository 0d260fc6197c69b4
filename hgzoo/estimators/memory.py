"""Lets a training step reuse the memory of the step before."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # the parameters of mallopt(3)
_NEVER = -1
_USUAL = 2**25  # what glibc's own threshold grows to
_KEPT = 2**27  # gaps between larger blocks would add a third to the peak


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc returns large freed blocks to the kernel, which zeroes them again page by page.

    At 100,000 nodes that takes half of an epoch. Inside, blocks below 128 MB are kept instead.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    if not libc.mallopt(_MMAP_THRESHOLD, _KEPT):  # refused before glibc 2.35
        libc.mallopt(_MMAP_THRESHOLD, _USUAL)
    libc.mallopt(_TRIM_THRESHOLD, _NEVER)
    try:
        yield
    finally:
        libc.mallopt(_MMAP_THRESHOLD, _USUAL)  # once set, the thresholds no longer adapt
        libc.mallopt(_TRIM_THRESHOLD, 2 * _USUAL)
        libc.malloc_trim(0)

"""Lets a training step reuse the memory of the step before."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

# The parameters of mallopt(3).
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4
_DEFAULT_MMAP_MAX, _LARGEST_MMAP_THRESHOLD = 65536, 2**25


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc returns large freed blocks to the kernel, which zeroes them again page by page.

    From about 100,000 nodes that takes half of an epoch. Inside, freed blocks are kept instead.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        # mallopt stops the thresholds from adapting, so they get the values that they grow to.
        libc.mallopt(_MMAP_MAX, _DEFAULT_MMAP_MAX)
        libc.mallopt(_MMAP_THRESHOLD, _LARGEST_MMAP_THRESHOLD)
        libc.mallopt(_TRIM_THRESHOLD, 2 * _LARGEST_MMAP_THRESHOLD)
        libc.malloc_trim(0)

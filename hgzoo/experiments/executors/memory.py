"""Measures the memory that one run needs, apart from the libraries and the data."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psutil

_SAMPLE_SECONDS = 0.02


@contextmanager
def measuring_memory(device: Any) -> Iterator[Callable[[], int]]:
    """Gives a function that tells the most bytes that were added on ``device`` since the start."""
    if device.type == "cuda":
        import torch

        torch.cuda.init()
        torch.cuda.reset_peak_memory_stats(device)
        start = torch.cuda.memory_allocated(device)
        yield lambda: torch.cuda.max_memory_allocated(device) - start
        return

    process, is_done = psutil.Process(), threading.Event()
    start = peak = _private_bytes(process)

    def added() -> int:
        nonlocal peak
        peak = max(peak, _private_bytes(process))
        return peak - start

    def sample() -> None:
        while not is_done.wait(_SAMPLE_SECONDS):
            added()

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield added
    finally:
        is_done.set()


def _private_bytes(process: psutil.Process) -> int:
    """A library's code becomes resident as it is first run. On Linux, that is left out."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)

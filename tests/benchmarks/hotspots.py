"""Where an epoch of the peer comparison goes, on Cora, by kind of kernel.

python -m tests.benchmarks.hotspots [MODEL ...]
"""

import sys
from collections import Counter

import torch

import hgzoo
from tests.benchmarks.peers import MATCHED, NarrowHNHN
from tests.benchmarks.scoring import epoch_seconds, row

EPOCHS = 60
KINDS = {
    "sparse products": ("embedding_bag", "sampled_addmm"),
    "dense products": ("aten::mm", "aten::addmm", "aten::mv"),
    "other kernels": ("aten::",),
    "Python and autograd": ("",),
}


def main(names):
    torch.set_num_threads(1)
    cora = hgzoo.load_dataset("cora")
    row("model", "calls", *KINDS)
    for name in names:
        model, params = (
            name.replace("hnhn", NarrowHNHN.name),
            MATCHED.get(name, {"preset": "paper"}),
        )
        epoch_seconds(model, cora, 1, **params)
        with torch.profiler.profile() as profile, torch.profiler.record_function("fit"):
            epoch_seconds(model, cora, EPOCHS - 1, **params)
        spent, calls = Counter(), 0
        for event in profile.key_averages():
            kind = next(kind for kind, keys in KINDS.items() if any(k in event.key for k in keys))
            spent[kind] += event.self_cpu_time_total
            calls += event.count * event.key.startswith("aten::")
        row(name, f"{calls // EPOCHS:,}", *(f"{spent[kind] / spent.total():.0%}" for kind in KINDS))


if __name__ == "__main__":
    main(sys.argv[1:] or ["hgnn", "hyperconv", "hnhn", "gat", "chgnn"])

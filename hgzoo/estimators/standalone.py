"""A model's network as a plain torch module, for a training loop of the user's own."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hgzoo.core import CPU, Features, Hypergraph, SparseMatrix, creating_on
from hgzoo.core.inputs import to_numpy
from hgzoo.core.propagation import check_hypergraph_first, on_device_of
from hgzoo.core.seeding import seeded
from hgzoo.data import Dataset, Split
from hgzoo.errors import InputError, check_count
from hgzoo.estimators.base import expect
from hgzoo.estimators.self_supervised import SelfSupervisedEstimator
from hgzoo.estimators.signature import Columns
from hgzoo.estimators.trainer import GradientEstimator
from hgzoo.nn import Linear
from hgzoo.nn.layers import features_of
from hgzoo.nn.readouts import Widths
from hgzoo.registry import create_model
from hgzoo.tasks import Classification, Supervision


def create_network(
    name: str, hg: Hypergraph, num_outputs: int | None = None, **params: Any
) -> "HypergraphNetwork":
    """The untrained network of a model, as a torch module that is called as ``network(hg)``.

    Args:
        name: one of :func:`list_models` that trains by gradient descent.
        hg: gives the width of the features, and the statistics by which they are scaled.
        num_outputs: for each node, such as the number of classes. A self-supervised model gets a
            linear layer for them, and without any gives its embeddings.
        params: those of :func:`create_model`. The weights are drawn from torch's global generator,
            unless there is a ``seed``.
    """
    expect(hg, Hypergraph, "create_network")
    if not isinstance(model := create_model(name, **params), GradientEstimator):
        raise InputError(f"{model.name} is solved for, and has no network to train; call its fit")
    if num_outputs is not None or not isinstance(model, SelfSupervisedEstimator):
        check_count(num_outputs, "num_outputs")
    with seeded(model.seed) if "seed" in params else nullcontext(), creating_on(CPU):
        return HypergraphNetwork(model, hg.to(CPU), num_outputs).to(model.torch_device)


class HypergraphNetwork(nn.Module):
    """What :func:`create_network` returns: an encoder, with all that ``fit`` does around it.

    It scales the features, adds any self-loops, and brings both to its own device. It takes any
    hypergraph with the same feature columns.
    """

    def __init__(self, model: GradientEstimator, hg: Hypergraph, num_outputs: int | None) -> None:
        super().__init__()
        self.model = model  #: Holds its parameters, such as ``epochs`` and ``lr``.
        self._is_label_free = isinstance(model, SelfSupervisedEstimator)
        self._task = Classification(classes=tuple(range(num_outputs or 1)), widths=Widths.of(hg))
        hg = model._as_read(hg)
        network, self._columns = model._new_network(hg, self._task), Columns.of(hg)
        self.scaler, self.encoder, self._sizes = network.scaler, network.encoder, network.sizes
        dim = model.hidden_dim if self._is_label_free else self._task.num_outputs
        self.objective = model.build_objective(self._columns.count, dim)
        self.head = (
            Linear(dim, num_outputs) if self._is_label_free and num_outputs else nn.Identity()
        )

    def forward(self, hg: Hypergraph, x: Features | None = None) -> Tensor:
        """``(nodes, num_outputs)``, such as logits.

        Args:
            hg: the hypergraph, on any device. Its weights may need a gradient.
            x: ``(nodes, features)``, dense or sparse, in place of its own features. They are scaled
                as those would be, and may need a gradient.
        """
        with self._inputs(hg, x) as inputs:
            return self.head(self.encoder(*inputs))

    def embed(self, hg: Hypergraph, x: Features | None = None) -> Tensor:
        """``(nodes, d)``: the last hidden layer, or a self-supervised encoder's output."""
        with self._inputs(hg, x) as inputs:
            return getattr(self.encoder, "embed", self.encoder)(*inputs)

    def loss(
        self, hg: Hypergraph, nodes: Any = None, classes: Any = None, *, x: Features | None = None
    ) -> Tensor:
        """The loss that ``fit`` trains the encoder on, with any contrastive terms.

        Args:
            hg: as for ``forward``, and so is ``x``.
            nodes: the positions of the training nodes. A self-supervised model takes none.
            classes: one for each of those, counted from 0.
        """
        if {nodes is None, classes is None} != {self._is_label_free}:
            needs = "no labels" if self._is_label_free else "the training nodes and their classes"
            raise InputError(f"the loss of {self.model.name} takes {needs}")
        labels = [] if self._is_label_free else [self._supervision(hg, nodes, classes)]
        with self._inputs(hg, x) as inputs:
            return self.objective(self.encoder, *inputs, *labels)

    def optimizer(self, num_labels: int) -> torch.optim.Optimizer:
        """The model's own, with the rate and weight decay that ``fit`` has for ``num_labels``."""
        check_count(num_labels, "num_labels", least=0)
        return self.model._optimizer(self.model._decays(self, num_labels))

    def scheduler(self, optimizer: torch.optim.Optimizer) -> torch.optim.lr_scheduler.LRScheduler:
        """The rates of ``fit`` for an ``optimizer``. Step it once in each of ``model.epochs``."""
        model = self.model
        return torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda epoch: model.lr_at(min(epoch, model.epochs - 1)) / model.lr
        )

    @contextmanager
    def _inputs(self, hg: Hypergraph, x: Features | None) -> Iterator[tuple[Hypergraph, Features]]:
        check_hypergraph_first(hg, x)
        model, like = self.model, self.scaler.scale
        if x is None or x is hg.features:
            self._columns.check(shown := model._as_read(hg.to(CPU)))
            x = shown.to(like.device).inputs
        else:
            on_device_of(hg, x)
            if tuple(x.shape) != (shape := (hg.num_nodes, self._columns.count)):
                raise InputError(f"x needs the shape {shape}, not {tuple(x.shape)}")
            x = features_of(hg, x).to(like.device)
        if not isinstance(x, SparseMatrix):
            x = x.to(like.dtype)
        with creating_on(CPU):
            self._sizes.check(prepared := model.prepare(hg.to(CPU)).to(like.device))
            x = model._scaled(self.scaler, x)
        with creating_on(like.device):
            yield prepared, x

    def _supervision(self, hg: Hypergraph, nodes: Any, classes: Any) -> Supervision:
        split, classes, count = Split(train=nodes), to_numpy(classes), self._task.num_outputs
        if classes.shape != split.train.shape or not np.isin(classes, range(count)).all():
            raise InputError(
                f"the loss needs a class from 0 to {count - 1} for each of the "
                f"{len(split.train)} training nodes"
            )
        labels = np.zeros(hg.num_nodes, np.int64)
        labels[split.train] = classes
        with creating_on(CPU):
            data = Dataset(hg.to(CPU), labels)
            targets = self._task.supervision(data.hypergraph, data, split, self.model.seed)
        return targets.to(self.scaler.scale.device)

"""The interface of every model."""

import copy
import os
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self, cast

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from torch import Tensor, nn

from hgzoo.core import Attributes, Features, Hypergraph, creating_on, densified, find_device
from hgzoo.core.seeding import seeded
from hgzoo.data import Dataset, Split
from hgzoo.data.inductive import without_hidden
from hgzoo.data.split import Positions
from hgzoo.errors import DivergedError, InputError, NotFittedError
from hgzoo.estimators.saving import Description, write_model
from hgzoo.estimators.search_space import SearchSpace
from hgzoo.estimators.signature import Columns, Sizes
from hgzoo.nn import AttributeScaler, FeatureScaler, Normalization, Readout
from hgzoo.nn.training import OnEpoch
from hgzoo.registry import Paper, find_task
from hgzoo.registry.parameters import Device, Seed, check_parameters, parameter_names, saveable
from hgzoo.registry.presets import FewLabelPreset
from hgzoo.tasks import SupervisedTask, Supervision, Task
from hgzoo.tasks.clustering import k_means

Forward = Callable[[Hypergraph, Features], Tensor]


class Network(nn.Module):
    """Everything that a fitted model predicts with, and so everything that is saved."""

    def __init__(self, num_features: int, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.scaler, self.encoder, self.head = FeatureScaler(num_features), encoder, head
        self.sizes = Sizes()

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        """``(nodes, outputs)``, from scaled features. A readout is left to the estimator."""
        rows = self.encoder(hg, x)
        return rows if isinstance(self.head, Readout) else self.head(rows)

    def fit_scalers(self, hg: Hypergraph, how: Normalization, row_length: float) -> None:
        """The arguments are those of :meth:`FeatureScaler.fit`."""
        self.scaler.fit(hg.inputs, how, row_length)
        if isinstance(self.head, Readout) and self.head.skip:
            self.head.scaler.load_state_dict(self.scaler.state_dict())
        for module in self.modules():
            if isinstance(module, AttributeScaler):
                module.fit(hg)


@dataclass(kw_only=True, eq=False)
class Estimator(ABC):
    """The constructor checks and stores, ``fit`` learns, and learned names end in ``_``."""

    _registers_as = "model"

    name: ClassVar[str]  #: Set by ``register``.
    paper: ClassVar[Paper | None] = None
    kind: ClassVar[str] = "custom"
    search_space: ClassVar[SearchSpace] = {}  #: What ``hgzoo tune`` varies.
    uses_weights: ClassVar[bool] = True  #: False if hyperedge weights have no effect.
    #: True if it reads the features of hyperedges and memberships, and the weights of memberships.
    uses_attributes: ClassVar[bool] = False
    is_inductive: ClassVar[bool] = True  #: False if it holds something for each node of its fit.
    uses_positional_encoding: ClassVar[bool] = True  #: False if it reads the features alone.
    needs_dense_input: ClassVar[bool] = False  #: True if its encoder cannot take sparse features.
    #: A pattern and its replacement, which give the weights of earlier saves today's names.
    renamed_weights: ClassVar[tuple[str, str] | None] = None
    row_length: ClassVar[float] = 4.0  #: Of a typical row of features, under normalize="auto".
    adjustable: ClassVar[set[str]] = {"device"}  #: Parameters that may change after fitting.
    few_label_preset = cast(FewLabelPreset | None, None)  # set by create_model; no parameter

    seed: Seed = 0  #: The same seed gives the same result.
    normalize: Normalization = "auto"  #: Feature scaling: auto, rows, columns or none.
    device: Device = "cpu"  #: cpu, cuda or cuda:N. It may be changed after fitting.

    def __post_init__(self) -> None:
        if not hasattr(self, "_recipe"):  # before the check, while defaults can still be told
            self._recipe: Callable[..., Estimator] = partial(type(self), **self.get_params())
        vars(self).update(check_parameters(type(self), self.get_params(), _title(type(self))))
        find_device(self.device)

    def fit(
        self,
        data: Dataset,
        split: Split,
        *,
        task: str | Task | None = None,
        on_epoch: OnEpoch | None = None,
    ) -> Self:
        """Trains from scratch, and returns the model. A fit that fails leaves it as it was.

        Args:
            data: the hypergraph and its labels.
            split: the model learns from ``split.train``, and ``split.val`` chooses its epoch.
                It does not see the nodes in ``split.hidden``.
            task: one of :func:`hgzoo.list_tasks`; by default the dataset's own.
            on_epoch: is called with an :class:`~hgzoo.estimators.Epoch` after each one, and may
                call its ``stop``.
        """
        self.__post_init__()  # parameters may have been assigned since
        expect(data, Dataset, "fit")
        expect(split, Split, "fit")
        data = data if task is None else data.with_task(task)
        check_able(type(self), data.resolved_task)
        fitted = data.resolved_task.fitted(data, split)
        hg = whole = self._as_read(fitted.prepare(data.hypergraph))
        if len(split.hidden):
            check_inductive(type(self))
            data, split = without_hidden(data, split)
            hg = self._as_read(fitted.prepare(data.hypergraph))
        if hg.is_weighted and not self.uses_weights:
            warnings.warn(f"{_title(type(self))} ignores hyperedge weights", stacklevel=2)
        self._note_unread(data.hypergraph, fitted)
        with seeded(self.seed, self.torch_device):
            supervision = fitted.supervision(hg, data, split, self.seed)
            with self._preset_for(data.name, supervision):
                network = self._new_network(hg, fitted)
                self._learn(network.to(self.torch_device), supervision, on_epoch)
                self._adopt_trained(network, fitted, supervision, whole)
        return self

    def evaluate(
        self, data: Dataset, split: Split, scored: Positions | None = None
    ) -> dict[str, float]:
        """The metrics of the task of the fit, such as ``accuracy`` and ``macro_f1``.

        Args:
            data: as it was given to ``fit``, and likewise ``split``.
            scored: the positions to score; by default ``split.test``.
        """
        expect(data, Dataset, "evaluate")
        expect(split, Split, "evaluate")
        self._require_fitted()
        if not len(scored := split.test if scored is None else np.asarray(scored)):
            raise InputError(f"the split has no test {self.task_.level}s to evaluate on")
        data = data if data.task == self.task_.name else data.with_task(self.task_)
        return self.task_.evaluate(self, data, split, scored)

    def predict(self, hg: Hypergraph) -> NDArray[Any]:
        """``(nodes,)``: a class, a number or a tuple of labels, as the fit's labels were.

        On another level, this and the next two methods have a row for each of its items.
        """
        return self._supervised_task().decode(self._outputs(hg))

    def predict_proba(self, hg: Hypergraph) -> NDArray[np.float32]:
        """``(nodes, classes)`` probabilities, with columns in the order of ``classes_``."""
        return self._supervised_task().probabilities(self._outputs(hg)).numpy()

    def decision_function(self, hg: Hypergraph) -> NDArray[np.float32]:
        """``(nodes, outputs)``: what the network gives and the task decodes, such as logits."""
        return self._outputs(hg).numpy()

    def embed(self, hg: Hypergraph) -> NDArray[np.float32]:
        """``(nodes, d)``: the last hidden layer, or a label-free encoder's output."""
        self._require_fitted()
        encoder = self.network_.encoder
        return self._run(hg, getattr(encoder, "embed", encoder)).numpy()

    def cluster(self, hg: Hypergraph, clusters: int | None = None) -> NDArray[np.int64]:
        """``(nodes,)``: one of ``clusters`` numbers, by k-means on ``embed``. 0 is the largest.

        Without ``clusters``, it finds their number.
        """
        return k_means(self.embed(hg), clusters, self.seed)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Every parameter of the constructor, by its name.

        scikit-learn passes ``deep``. It changes nothing, since no parameter is a model.
        """
        return {name: getattr(self, name) for name in parameter_names(type(self))}

    def set_params(self, **params: Any) -> Self:
        """Changes ``params`` and returns the model, as in scikit-learn. A mistake changes nothing.

        The model becomes what it would be had it been created with them. So with another
        ``num_layers``, a default that follows the depth does so here too.
        """
        params = check_parameters(type(self), params, _title(type(self)))
        is_set_aside = self.few_label_preset is not None and not self.few_label_preset.is_applied

        def created(**changes: Any) -> Estimator:
            model = self._recipe(**changes)
            if is_set_aside:
                model._switch_preset()
            return model

        with warnings.catch_warnings(action="ignore"):  # its caller has had them
            usual = created().get_params()
        assigned = {name: own for name, own in self.get_params().items() if own != usual[name]}
        twin = created(**assigned | params)
        vars(self).update(twin.get_params(), few_label_preset=twin.few_label_preset)
        self._recipe = twin._recipe
        return self

    def __sklearn_clone__(self) -> Self:
        """For ``sklearn.base.clone``: an unfitted model with the same parameters and preset."""
        twin = type(self)(**copy.deepcopy(self.get_params()))
        twin.few_label_preset, twin._recipe = self.few_label_preset, self._recipe
        return twin

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the folder ``path``, which :func:`hgzoo.load_model` opens."""
        write_model(path, self._description(), self.network_.state_dict(), {})

    def prepare(self, hg: Hypergraph) -> Hypergraph:
        """The hypergraph that the network sees. A model may override this, to add self-loops."""
        return hg

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted classes of the training labels; empty if the task has none."""
        return np.array(getattr(self.task_, "classes", ()))

    @property
    def torch_device(self) -> torch.device:
        """The parameter ``device``, checked."""
        return find_device(self.device)

    @classmethod
    @abstractmethod
    def refusal(cls, task: Task) -> str | None:
        """Why the model cannot do ``task``; None if it can."""

    @abstractmethod
    def _build_network(self, num_features: int, task: Task) -> Network:
        """An untrained network."""

    @abstractmethod
    def _learn(self, network: Network, supervision: Any, on_epoch: OnEpoch | None) -> None:
        """Trains it in place."""

    def _new_network(self, hg: Hypergraph, task: Task) -> Network:
        """An untrained network, with the scaling of the features of ``hg``."""
        self._sizes = Sizes.of(self.prepare(hg))
        network = self._build_network(hg.inputs.shape[1], task)
        network.sizes = self._sizes
        if task.hides_hyperedges and (changing := self._sizes.used.keys() - {"nodes"}):
            raise InputError(
                f"{_title(type(self))} has parameters for each of its {min(changing)}, but "
                f"{task.name} shows it other ones in every step"
            )
        network.fit_scalers(hg, self.normalize, self.row_length)
        return network

    def _infer(self, forward: Forward, network: Network, hg: Hypergraph) -> Tensor:
        """A row per node from ``forward``, which is the network or a part of it."""
        inputs = self._inputs(network, hg)
        with creating_on(self.torch_device):
            return forward(*inputs)

    def _to_device(self, hg: Hypergraph) -> Hypergraph:
        return self.prepare(hg).to(self.torch_device)

    def _inputs(self, network: Network, hg: Hypergraph) -> tuple[Hypergraph, Features]:
        """The prepared hypergraph and the scaled features, on the device."""
        network.sizes.check(prepared := self._to_device(hg))
        return prepared, self._scaled(network.scaler, hg.to(self.torch_device).inputs)

    def _scaled(self, scaler: FeatureScaler, x: Features) -> Features:
        """The x that the encoder is given."""
        if self.needs_dense_input:
            return densified(scaler(x), f"{_title(type(self))} sets needs_dense_input")
        return scaler(x)

    def _description(self) -> Description:
        self._require_fitted()
        if "name" not in vars(type(self)):
            raise InputError(f"register {_title(type(self))} with @hgzoo.register before saving it")
        return Description(
            model=self.name,
            params=saveable(type(self), self._params_except({"device"}), self.name),
            task=self.task_.name,
            task_state=to_jsonable_python(self.task_.state),
            columns=self.columns_,
            sizes=self.network_.sizes.used,
        )

    @classmethod
    def _restore(cls, saved: Description, weights: dict[str, Tensor], device: Any) -> Self:
        """The fitted model that ``saved`` describes."""
        model = cls(**check_parameters(cls, saved.params | {"device": device}, saved.model))
        task = TypeAdapter(type(find_task(saved.task))).validate_python(saved.task_state)
        model._sizes = Sizes(saved.sizes, dict(saved.sizes))
        with seeded(model.seed):
            network = model._build_network(saved.columns.count, task)
        network.sizes, names = model._sizes, network.state_dict().keys()
        if rule := cls.renamed_weights:
            weights = {n if n in names else re.sub(*rule, n): own for n, own in weights.items()}
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(f"the saved weights do not fit {saved.model}: {error}") from None
        model._adopt(network, task, saved.columns)
        return model

    @contextmanager
    def _preset_for(self, dataset: str, supervision: Supervision) -> Iterator[None]:
        """Applies a preset for few labels, or sets it aside, unless the fit then fails."""
        preset, params = self.few_label_preset, self.get_params()
        suits = supervision.has_equal_classes
        if preset and preset.dataset == dataset and suits not in (None, preset.is_applied):
            self._switch_preset()
        try:
            yield
        except BaseException:
            vars(self).update(params, few_label_preset=preset)
            raise

    def _switch_preset(self) -> None:
        if preset := self.few_label_preset:
            vars(self).update(preset.changes(self.get_params()))
            self.few_label_preset = replace(preset, is_applied=not preset.is_applied)

    def _adopt_trained(
        self, network: Network, task: Task, supervision: Supervision, whole: Hypergraph
    ) -> None:
        """``whole`` is the hypergraph of the fit, with any nodes that were hidden from it."""
        hg = supervision.hypergraph
        task = task.calibrated(supervision, lambda: self._answer(network.eval(), hg))
        self._adopt(network, task, Columns.of(whole))

    def _adopt(self, network: Network, task: Task, columns: Columns) -> None:
        self.network_, self.task_, self.columns_ = network.eval(), task, columns
        self._fitted_params = self._params_except(self.adjustable)

    def _params_except(self, names: set[str]) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name not in names}

    def _require_fitted(self) -> None:
        title = _title(type(self))
        if not hasattr(self, "network_"):
            raise NotFittedError(f"{title} is not fitted; call fit(data, split) first")
        self.__post_init__()  # parameters may have been assigned since
        if self._params_except(self.adjustable) != self._fitted_params:
            raise NotFittedError(f"the parameters of {title} have changed; call fit again")

    def _supervised_task(self) -> SupervisedTask:
        self._require_fitted()
        if not isinstance(self.task_, SupervisedTask):
            raise InputError(f"{_title(type(self))} was fitted without labels, so it predicts none")
        return self.task_

    def _as_read(self, hg: Hypergraph) -> Hypergraph:
        return hg if self.uses_positional_encoding else hg.without_positional_encoding()

    def _shown(self, hg: Hypergraph) -> Hypergraph:
        """With the feature columns that the fit had."""
        self._require_fitted()
        expect(hg, Hypergraph, "predicting")
        self.columns_.check(
            hg := self._as_read(self.task_.prepare(hg.detach(), self.columns_.count))
        )
        return hg

    def _outputs(self, hg: Hypergraph) -> Tensor:
        self._supervised_task()
        hg = self._shown(hg)
        with seeded(self.seed, self.torch_device):
            return self._answer(self.network_.to(self.torch_device), hg)

    @torch.no_grad()
    def _answer(self, network: Network, hg: Hypergraph) -> Tensor:
        """The task's outputs. A readout sees the hypergraph without the model's self-loops."""
        rows, device = self._checked(network, network, hg), self.torch_device
        if not isinstance(network.head, Readout):
            return rows
        with creating_on(device):
            return finite(network.head(hg.to(device), rows.to(device)).cpu())

    def _note_unread(self, hg: Hypergraph, task: Task) -> None:
        """Any readout reads what hyperedges and memberships carry; on nodes, few models do."""
        given = [name for name in Attributes._fields if getattr(hg, name) is not None]
        if given and not (task.is_supervised and (self.uses_attributes or task.needs_head)):
            listed = " and ".join(given).replace("_", " ")
            reason = "" if task.is_supervised else f" in {task.name}"
            warnings.warn(f"{_title(type(self))} ignores {listed}{reason}", stacklevel=3)

    def _run(self, hg: Hypergraph, part: Forward) -> Tensor:
        """What a ``part`` of the fitted network gives for a user's hypergraph."""
        hg = self._shown(hg)
        with seeded(self.seed, self.torch_device):
            return self._checked(part, self.network_.to(self.torch_device), hg)

    @torch.no_grad()
    def _checked(self, part: Forward, network: Network, hg: Hypergraph) -> Tensor:
        return finite(self._infer(part, network, hg).cpu())


def check_able(model: type[Estimator], task: Task) -> None:
    """Refuses a ``model`` that cannot do ``task``."""
    if reason := model.refusal(task):
        raise InputError(f"{_title(model)} cannot do {task.name}: {reason}")


def check_inductive(model: type[Estimator]) -> None:
    """Refuses a ``model`` that cannot answer for nodes that it was not fitted on."""
    if not model.is_inductive:
        raise InputError(
            f"{_title(model)} keeps to the nodes of its fit, so it takes no inductive protocol"
        )


def finite(output: Tensor) -> Tensor:
    if not output.isfinite().all():
        raise DivergedError("the output is not finite; lower lr or scale the features")
    return output


def expect(value: object, kind: type, action: str) -> None:
    if not isinstance(value, kind):
        hint = "; pass data.hypergraph" if isinstance(value, Dataset) and kind is Hypergraph else ""
        raise InputError(f"{action} needs a {kind.__name__}, not a {type(value).__name__}{hint}")


def _title(model: type) -> str:
    return vars(model).get("name", model.__name__)

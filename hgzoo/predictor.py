"""A model that reads and answers in its user's own ids, columns and labels."""

import os
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from pydantic import ValidationError
from scipy.special import expit

from hgzoo.core import Hypergraph
from hgzoo.core.attributes import selection
from hgzoo.data import Dataset
from hgzoo.data.fitted import FittedData
from hgzoo.data.fitted.encoded import Encoded
from hgzoo.data.fitted.matching import Join
from hgzoo.data.fitted.schema import Schema
from hgzoo.data.io.cells import shorten, tidy
from hgzoo.data.io.context import ReadOptions
from hgzoo.data.io.formats import Source
from hgzoo.data.io.hyperedges import Hyperedges, read_hyperedges
from hgzoo.data.item_ids import key_columns
from hgzoo.data.own_data import OwnData
from hgzoo.data.protocols import FOLDS
from hgzoo.data.reading import read_in
from hgzoo.errors import InputError, NotFittedError, check_count
from hgzoo.estimators import Estimator, saving
from hgzoo.estimators.base import check_able
from hgzoo.estimators.explanation import Explanation
from hgzoo.estimators.hyperedge_questions import HyperedgeEstimator
from hgzoo.experiments import cross_validation
from hgzoo.experiments.config import Config, by_model
from hgzoo.experiments.records import OnProgress
from hgzoo.registry import DEFAULT_TASK, create_model, find_task, model_class
from hgzoo.tasks import Classification, Clustering, HyperedgePrediction, SupervisedTask, Task
from hgzoo.tasks.classification import class_probabilities
from hgzoo.tasks.hyperedge_prediction.leakage import are_all_answers

#: The joined data, its hypergraph, and the places of the nodes that were asked about.
type _Aligned = tuple[Encoded, Hypergraph, NDArray[np.intp]]


class Predictor:
    """It keeps the data of its fit, and joins later data to that by id.

    The methods that answer take ``join``. With False the data is an unrelated hypergraph, and with
    True its ids mean what the fit's did. By default they do, unless the data speaks against it.
    With "members", hyperedges are known by their members and not by their ids.

    Args:
        model: a name, with any ``params``, or an unfitted model.
        task: one of :func:`hgzoo.list_tasks`; by default that which the data was read for.
        balanced: whether to decide as if all classes were equally common.
    """

    def __init__(
        self,
        model: str | Estimator = SupervisedTask.default_model,
        *,
        task: str | None = None,
        balanced: bool = False,
        **params: Any,
    ) -> None:
        if params and not isinstance(model, str):
            raise InputError("parameters go with a model's name; this model already has its own")
        self.model = create_model(model, **params) if isinstance(model, str) else model
        self.task, self.balanced = task and find_task(task).name, balanced
        self._fitted: FittedData | None = None
        self._labelled: weakref.ref[OwnData] | None = None  # what ``fit`` was last given
        self._latest: tuple[OwnData, Join, _Aligned] | None = None
        self._config = Config(None, [], [])  # that its parameters came from

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_labelled": None, "_latest": None}

    @classmethod
    def for_data(
        cls,
        data: OwnData,
        model: str | None = None,
        *,
        config: str | os.PathLike[str] | None = None,
        params: Mapping[str, Any] | None = None,
        destination: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> Self:
        """An unfitted predictor for ``data``, as ``hgzoo fit`` sets it up.

        Args:
            model: a name; by default ``auto``.
            config: as for :func:`hgzoo.bench`, and so is ``params``. Both win over the ``options``.
            destination: where it will be saved. Unless a task was named, a fit without labels
                may not replace one that had some.
            options: those of the constructor and of :func:`hgzoo.create_model`.
        """
        task = _task_for(_checked(data), options.get("task"))
        if not task.is_supervised and data.labels is not None:
            data.notes.append(f"`task={task.name!r}` uses no label, so those given are left out.")
        if (
            destination
            and _gives_way(data, options.get("task"))
            and saving.holds_labelled_model(destination)
        ):
            raise InputError(
                f"no labels were given, and {destination} holds a classifier or regressor that "
                "would be replaced; add `labels`, or save to another folder"
            )
        name = model_class(model or task.default_model).name
        tuned = Config(config, [name], [data.name], {data.name: data.path})
        values = tuned.values(name, data.name) | by_model(params or {}, [name])[name]
        predictor = cls(name, **options | values)
        predictor._config = tuned
        predictor._check(task, data)
        return predictor

    def fit(self, data: OwnData, **options: Any) -> Self:
        """On all the labels of ``data``. Without any, the model learns to embed and cluster.

        The ``options`` are those of a model's ``fit``: ``task`` and ``on_epoch``.
        """
        task = _task_for(_checked(data), options.pop("task", None) or self.task)
        self._check(task, data)
        fitted = FittedData.learn(
            data,
            keeps_labels=task.is_supervised,
            hides_hyperedges=task.hides_hyperedges,
            wants_positions=self.model.uses_positional_encoding,
        )
        assert fitted.data is not None
        hg = fitted.hypergraph(fitted.data)
        if task.hides_hyperedges and are_all_answers(hg):  # then ids stand in for the features
            fitted.schema.by_nodes = True
            hg = fitted.hypergraph(fitted.data)
        labels = data.labels if task.is_supervised else None
        dataset = Dataset(hg, labels, task=task, level=fitted.schema.level)
        self.model.fit(dataset, task.final_split(dataset, self.model.seed), **options)
        self._fitted, self._labelled, self._latest = fitted, weakref.ref(data), None
        return self

    def fit_hyperedges(self, data: OwnData, **options: Any) -> Self:
        """``fit`` with its ``options``, to ``score`` groups and ``suggest`` members of ``data``."""
        return self.fit(data, task=HyperedgePrediction.name, **options)

    def cross_validate(
        self,
        data: OwnData,
        folds: int = FOLDS,
        *,
        jobs: int | None = None,
        on_progress: OnProgress | None = None,
    ) -> cross_validation.Estimate | None:
        """Scores the model on held-out parts of ``data``, beside simple rivals.

        The predictor is left as it is. No label that a search of its ``config`` read is scored.
        Where there can be no estimate, it returns None, and ``data.notes`` says why.

        Args:
            folds: with five, ``auto`` answers from the folds of its own fit. Hyperedge prediction
                draws as many splits instead.
            jobs: as for :func:`hgzoo.bench`, and so is ``on_progress``.
        """
        check_count(folds, "folds", least=2)
        is_fitted = self._labelled is not None and self._labelled() is data
        task = _task_for(_checked(data), self.model.task_.name if is_fitted else self.task)
        if not task.has_loss:
            raise InputError("cross-validation needs labels")
        model, dataset, config = self.model, data.dataset.with_task(task), self._config
        searches = [one for one in config.searched(model.name, data.name) if one.bears_on(task)]
        if not all(one.was_on(dataset) for one in searches):
            data.notes.append(
                f"No estimate: the data has changed since {model.name} was tuned, so what the "
                "search read cannot be kept out of it. Tune it again."
            )
            return None
        if not isinstance(task, SupervisedTask):
            return cross_validation.on_random_splits(
                model, dataset, folds, config, jobs, on_progress
            )
        read = [node for one in searches for node in one.positions(dataset)]
        task = replace(task, **_check_options(task, balanced=self.balanced))
        estimate = cross_validation.on_folds(
            model, data, task, folds, is_fitted, read, jobs, on_progress
        )
        if estimate is None:
            data.notes.append("The scores cannot be estimated: no class has two labels.")
        return estimate

    def read(
        self, hyperedges: Hyperedges | None = None, features: Source | None = None, **options: Any
    ) -> OwnData:
        """Like :func:`hgzoo.read`, with the reading options of the fit as defaults."""
        fitted = self._fitted_data()
        own = options.pop("hyperedge_features", None)
        context = fitted.schema.context(ReadOptions.of(options), fitted.data is not None)
        return read_in(context, hyperedges, features, None, False, hyperedge_features=own)

    def predict(
        self,
        data: OwnData,
        *,
        probabilities: bool = False,
        balanced: bool | None = None,
        interval: float | None = None,
        join: Join = None,
    ) -> pd.DataFrame:
        """For the nodes of ``data``: ``node``, the answer, and what the fit was ``given``.

        On another level, a row is for one of its items, and starts with that one's key columns.
        The answer is a ``label`` with its probability as ``confidence``, in a row for each if
        there are several, or in regression a ``value``.

        Args:
            probabilities: adds a column for each class, under its name. If any is named like
                another column, they all start with ``p_``.
            balanced: overrules the predictor's own setting.
            interval: in ``auto``'s regression, adds ``low`` and ``high``, between which this share
                of the true values lie.
        """
        (whole, hg, places), fitted = self._align(data, join), self._fitted_data()
        task, usual = self.model._supervised_task(), self._usual(hg, balanced)
        asked = _check_options(task, probabilities=probabilities, balanced=usual, interval=interval)
        places, origin = fitted.locate(data.groups, whole, places)
        frame = task.tabulate(self.model, hg, **asked).loc[places]
        keys = key_columns(data.groups, task.level, data.is_batch).set_axis(places)
        for place, name in enumerate(keys):
            frame.insert(place, name, keys[name][frame.index].array)
        if fitted.labels is None:  # format 1 kept none
            return frame.drop(columns="given").reset_index(drop=True)
        frame["given"] = fitted.given(origin[frame.index], self.model.classes_.tolist())
        return frame.reset_index(drop=True)

    def explain(self, data: OwnData, node: Any, *, top: int = 5, join: Join = None) -> pd.DataFrame:
        """What spoke for the label of the node with the id ``node``.

        The column ``evidence`` says what a row names: the ``label``, a ``source`` of ``auto``, or
        one of the ``top`` of each of ``hyperedge``, labelled ``node`` and ``column``. Their
        ``weight`` is the confidence, a share, or what they add to the label's log odds.
        """
        check_count(top, "top")
        if not self._fitted_data().schema.is_plain:
            raise InputError("only the labels of nodes in one hypergraph can be explained")
        whole, hg, places = self._align(data, join)
        fitted, [place] = self._fitted_data(), _places(whole.groups.nodes, [node], "node")
        columns = fitted.schema.encoding.columns if fitted.schema.encoding else []
        listed = np.flatnonzero(places == place)
        cells = data.cells_of(int(listed[0]), (c.name for c in columns)) if len(listed) else {}
        if not isinstance(task := self.model._supervised_task(), Classification):
            raise InputError(f"only a class can be explained, and this model does {task.name}")
        scores = class_probabilities(self.model, hg, self._usual(hg, None))
        return Explanation(self.model, fitted, whole, hg, scores, place).table(cells, top)

    def embed(self, data: OwnData, *, join: Join = None) -> pd.DataFrame:
        """``node``, then the columns ``e0``, ``e1`` and so on."""
        _, hg, places = self._align(data, join)
        frame = pd.DataFrame(self.model.embed(hg)[places]).add_prefix("e")
        return pd.concat([key_columns(data.groups, "node", data.is_batch), frame], axis=1)

    def cluster(
        self, data: OwnData, clusters: int | None = None, *, join: Join = None
    ) -> pd.DataFrame:
        """``node`` and ``cluster``. The fit's nodes are clustered too; cluster 0 is the largest.

        Without a number of ``clusters``, it finds one.
        """
        _, hg, places = self._align(data, join)
        found = self.model.cluster(hg, clusters)[places]
        return key_columns(data.groups, "node", data.is_batch).assign(cluster=found)

    def score(self, data: OwnData, candidates: Hyperedges, *, join: Join = None) -> pd.DataFrame:
        """For each candidate ``group``, a ``score`` from 0 to 1 that ranks it as a hyperedge.

        ``candidates`` is lists of ids, or whatever hyperedges may be, in the columns of ``data``.
        """
        whole, hg, _ = self._align(data, join)
        names, sets = _read_groups(candidates, data, whole)
        if len(small := names[sets.sum(axis=1) < 2]):
            raise InputError(f"the candidate {shorten(small[0])} has fewer than two members")
        logits = self._hyperedge_model().score_hyperedges(hg, sets)
        return pd.DataFrame({"group": names, "score": expit(logits)})

    def suggest(
        self,
        data: OwnData,
        members: Iterable[Any] = (),
        *,
        group: Any = None,
        groups: Hyperedges | None = None,
        all_groups: bool = False,
        top: int = 10,
        join: Join = None,
    ) -> pd.DataFrame:
        """The ``top`` nodes to add to a group, of ``data`` or the fit: ``node`` and ``score``.

        For many groups at once, the first column is ``group``.

        Args:
            members: ids. They are a group of their own, or are added to each of the others.
            group: the id of a hyperedge of ``data``, or a list of such ids.
            groups: groups of your own, as the ``candidates`` of :meth:`score`.
            all_groups: asks about every hyperedge of ``data``.
        """
        if (group is not None) + (groups is not None) + all_groups > 1:
            raise InputError("give one of `group`, `groups` and `all_groups`")
        whole, hg, places = self._align(data, join)
        nodes = whole.groups.nodes
        is_list = isinstance(group, list | pd.Index | pd.Series | np.ndarray)
        if groups is not None:
            names, sets = _read_groups(groups, data, whole)
        elif all_groups or group is not None:
            ids = group if is_list or all_groups else [group]
            names, sets = _own_groups(ids, data, places, len(nodes))
        else:
            names, sets = pd.Index([0]), sp.csr_array((1, len(nodes)))
        added = _places(nodes, [members] if isinstance(members, str) else members, "node")
        entries = np.ones(len(added)), added, [0, len(added)]
        sets = sets + sp.csr_array(entries, (1, len(nodes)))[np.zeros(len(names), int)]
        found, logits = self._hyperedge_model().suggest(hg, sets, top)
        rows, ranks = np.nonzero(found >= 0)
        frame = {"node": nodes[found[rows, ranks]], "score": expit(logits[rows, ranks])}
        is_many = is_list or all_groups or groups is not None
        return pd.DataFrame({"group": names[rows]} | frame if is_many else frame)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a folder for :meth:`load`. It holds the ids, features and labels of the fit."""
        fitted = self._fitted_data()
        schema = fitted.schema.model_dump(mode="json") | {"balanced": self.balanced}
        description = self.model._description().model_copy(update={"own_data": schema})
        saving.write_model(path, description, self.model.network_.state_dict(), fitted.arrays())

    @classmethod
    def load(cls, path: str | os.PathLike[str], device: str = "cpu") -> Self:
        """The predictor that :meth:`save` or ``hgzoo fit`` wrote."""
        model, description, arrays = saving.open_model(path, device)
        if description.own_data is None:
            raise InputError(
                f"{path} was fitted on arrays and knows no columns; open it with hgzoo.load_model"
            )
        try:
            schema = Schema.model_validate(description.own_data)
        except ValidationError as error:
            raise InputError(f"the model in {path} is incomplete: {error}") from None
        predictor = cls(model, balanced=schema.balanced)
        predictor._fitted = FittedData.restore(schema, arrays)
        return predictor

    def _check(self, task: Task, data: OwnData) -> None:
        if _gives_way(data, self.task) and not task.has_loss and self.model.refusal(task):
            raise InputError(
                f"{self.model.name} needs labels; without any, use {task.default_model} or "
                "a self-supervised model"
            )
        check_able(type(self.model), task)
        _check_options(task, balanced=self.balanced)

    def _hyperedge_model(self) -> HyperedgeEstimator:
        if not isinstance(self.model, HyperedgeEstimator):
            raise InputError(f"{self.model.name} is bound to class labels, and scores no groups")
        return self.model

    def _fitted_data(self) -> FittedData:
        if self._fitted is None:
            raise NotFittedError("the predictor is not fitted; call fit(data) first")
        return self._fitted

    def _align(self, data: OwnData, join: Join) -> _Aligned:
        """The latest result is kept, so that further questions about the same data are quick."""
        fitted = self._fitted_data()
        if self._latest and self._latest[0] is data and self._latest[1] is join:
            return self._latest[2]
        whole, places = fitted.align(_checked(data), join)
        if not self.model.is_inductive and not np.array_equal(
            whole.origin.nodes, range(len(fitted.schema.nodes or ()))
        ):
            raise InputError(f"{self.model.name} cannot take new nodes; fit it on these files")
        self._latest = data, join, (whole, fitted.hypergraph(whole), places)
        return self._latest[2]

    def _usual(self, hg: Hypergraph, balanced: bool | None) -> Hypergraph | None:
        """To balance the classes, the hypergraph that shows how common they are; else None."""
        if not (self.balanced if balanced is None else balanced):
            return None
        fitted = self._fitted_data()  # its shares do not depend on the nodes that are asked about
        return fitted.hypergraph(fitted.data) if fitted.data else hg


def _gives_way(data: OwnData, name: str | None) -> bool:
    return data.labels is None and find_task(name or data.task).name == DEFAULT_TASK


def _task_for(data: OwnData, name: str | None) -> Task:
    """Without labels, the default task gives way to learning an embedding."""
    task = Clustering() if _gives_way(data, name) else find_task(name or data.task)
    if task.is_supervised and data.labels is None:
        raise InputError(f"{task.name} needs `labels`")
    return task.on(data.level) if task.is_supervised else task


def _check_options(task: Task, **options: Any) -> dict[str, Any]:
    """Those of the options that are set. The task must take them."""
    asked = {
        key: value for key, value in options.items() if value is not None and value is not False
    }
    if strange := asked.keys() - getattr(task, "options", ()):
        hint = "" if task.is_supervised else ", and needs labels"
        raise InputError(f"`{min(strange)}` does not go with {task.name}{hint}")
    return asked


def _read_groups(
    source: Hyperedges, data: OwnData, whole: Encoded
) -> tuple[pd.Index, sp.csr_array]:
    """The names of the groups that a user asks about, and a row of ones over ``whole`` for each."""
    asked = read_hyperedges(source, data.context.for_candidates())[0]
    places = _places(whole.groups.nodes, asked.nodes, "node")
    return asked.hyperedges, asked.incidence.T @ selection(places, len(whole.groups.nodes))


def _own_groups(
    ids: Any, data: OwnData, places: NDArray[np.intp], count: int
) -> tuple[pd.Index, sp.csr_array]:
    """Likewise for the hyperedges of ``data`` with these ``ids``, or with None for all."""
    own = data.groups
    if ids is None:
        asked = np.flatnonzero(np.diff(own.incidence.indptr))
    else:
        asked = _places(own.hyperedge_texts, ids, "hyperedge")
    sets = own.incidence[:, asked].T
    entries = sets.data, places[sets.indices], sets.indptr
    return own.hyperedges[asked], sp.csr_array(entries, (len(asked), count))


def _places(known: pd.Index, ids: Iterable[Any], kind: str) -> NDArray[np.intp]:
    texts = [text if text in known else tidy(text) for text in ids]
    places = known.get_indexer(pd.Index(texts, dtype=object))
    if (places < 0).any():
        raise InputError(f"the data has no {kind} {shorten(texts[places.argmin()])}")
    return places


def _checked(data: OwnData) -> OwnData:
    if not isinstance(data, OwnData):
        raise InputError(f"a Predictor takes what hgzoo.read returns, not a {type(data).__name__}")
    return data

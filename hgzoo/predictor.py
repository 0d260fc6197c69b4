"""A model that reads and answers in its user's own ids, columns and labels."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ValidationError
from scipy.special import expit

from hgzoo.core import Hypergraph
from hgzoo.data import Dataset, Split
from hgzoo.errors import InputError, NotFittedError
from hgzoo.estimators import Estimator, GradientEstimator, SelfSupervisedEstimator
from hgzoo.own.groups import Groups
from hgzoo.own.hyperedges import Hyperedges, read_hyperedges
from hgzoo.own.reading import OwnData, read
from hgzoo.own.schema import Schema
from hgzoo.own.sheets import Source
from hgzoo.own.table import shorten, tidy
from hgzoo.registry import create_model, open_model

DEFAULT, DEFAULT_WITHOUT_LABELS = "auto", "gmi"

Candidates: TypeAlias = Hyperedges | list[Any] | tuple[Any, ...]


class Predictor:
    """``model`` is a name, with any parameters, or an unfitted model."""

    def __init__(self, model: str | Estimator = DEFAULT, **params: Any) -> None:
        if params and not isinstance(model, str):
            raise InputError("parameters go with a model's name; this model already has its own")
        self.model = create_model(model, **params) if isinstance(model, str) else model
        self._schema: Schema | None = None

    def fit(self, data: OwnData, **options: Any) -> Self:
        """On all the labels. Without any, a label-free model learns to embed."""
        schema, hg = Schema.learn(_checked(data), self.model.is_inductive, False)
        if data.labels is not None:
            self.model.fit(Dataset(hg, data.labels), Split(train=~pd.isna(data.labels)), **options)
        elif isinstance(self.model, SelfSupervisedEstimator):
            self.model.fit_encoder(hg, **options)
        else:
            raise InputError(
                f"{self.model.name} needs labels; without any, use {DEFAULT_WITHOUT_LABELS} or "
                "another self-supervised model"
            )
        self._schema = schema
        return self

    def fit_hyperedges(self, data: OwnData, **options: Any) -> Self:
        """Learns to ``score`` groups and to ``suggest`` members. No label is used."""
        schema, hg = Schema.learn(_checked(data), self.model.is_inductive, True)
        self._gradient_model().fit_hyperedges(hg, **options)
        self._schema = schema
        return self

    def read(
        self, hyperedges: Hyperedges, features: Source | None = None, **layout: Any
    ) -> OwnData:
        """Like :func:`hgzoo.read`, with the column names and the lift of the fit as defaults."""
        return read(hyperedges, features, use_labels=False, **self._fitted_schema().layout | layout)

    def predict(self, data: OwnData) -> pd.DataFrame:
        """``node``, ``label``, and as ``confidence`` the model's probability of that label."""
        scores = self.model.predict_proba(self._hypergraph(data))
        labels, confidence = self.model.classes_[scores.argmax(1)], scores.max(1)
        return pd.DataFrame({"node": data.groups.nodes, "label": labels, "confidence": confidence})

    def embed(self, data: OwnData) -> pd.DataFrame:
        """``node``, then the columns ``e0``, ``e1`` and so on."""
        frame = pd.DataFrame(self.model.embed(self._hypergraph(data))).add_prefix("e")
        frame.insert(0, "node", np.asarray(data.groups.nodes))
        return frame

    def cluster(self, data: OwnData, clusters: int) -> pd.DataFrame:
        """``node`` and ``cluster``. Cluster 0 is the largest."""
        found = self.model.cluster(self._hypergraph(data), clusters)
        return pd.DataFrame({"node": data.groups.nodes, "cluster": found})

    def score(self, data: OwnData, candidates: Candidates) -> pd.DataFrame:
        """For each candidate ``group``, a ``score`` from 0 to 1 that ranks it as a hyperedge.

        ``candidates`` is lists of ids, or whatever hyperedges may be, in the columns of ``data``.
        """
        hg = self._hypergraph(data)
        layout = replace(data.layout, lift=None, end_columns=None, weight_column=None)
        if isinstance(candidates, list | tuple):
            candidates = Groups.from_lists(candidates)
        asked = read_hyperedges(candidates, layout, data.notes)
        _places(data.groups.nodes, asked.nodes, "node")
        sets = asked.over(data.groups.nodes).incidence.T
        if len(small := asked.hyperedges[sets.sum(axis=1) < 2]):
            raise InputError(f"the candidate {shorten(small[0])} has fewer than two members")
        logits = self._gradient_model().score_hyperedges(hg, sets)
        return pd.DataFrame({"group": asked.hyperedges, "score": expit(logits)})

    def suggest(
        self, data: OwnData, members: Iterable[Any] = (), *, group: Any = None, top: int = 10
    ) -> pd.DataFrame:
        """The ``top`` nodes to add to the hyperedge ``group``, to some ``members``, or to both."""
        hg, groups = self._hypergraph(data), data.groups
        if not isinstance(top, int) or top < 1:
            raise InputError(f"top must be a positive integer, not {top!r}")
        places = _places(groups.nodes, [members] if isinstance(members, str) else members, "node")
        if group is not None:
            own = groups.incidence[:, _places(groups.hyperedges.map(tidy), [group], "hyperedge")]
            places = np.concatenate([places, own.indices])
        logits = self._gradient_model().score_additions(hg, places)
        best = np.argsort(-logits, kind="stable")[: min(top, np.isfinite(logits).sum())]
        return pd.DataFrame({"node": groups.nodes[best], "score": expit(logits[best])})

    def save(self, path: str | os.PathLike[str]) -> None:
        self.model.save(path, schema=self._fitted_schema().model_dump(mode="json"))

    @classmethod
    def load(cls, path: str | os.PathLike[str], device: str = "cpu") -> Self:
        model, description = open_model(path, device)
        predictor, schema = cls(model), description.own_data
        if schema is None:
            raise InputError(
                f"{path} was fitted on arrays and knows no columns; open it with hgzoo.load_model"
            )
        try:
            predictor._schema = Schema.model_validate(schema)
        except ValidationError as error:
            raise InputError(f"the model in {path} is incomplete: {error}") from None
        return predictor

    def _gradient_model(self) -> GradientEstimator:
        if not isinstance(self.model, GradientEstimator):
            raise InputError(f"{self.model.name} is bound to class labels, and scores no groups")
        return self.model

    def _fitted_schema(self) -> Schema:
        if self._schema is None:
            raise NotFittedError("the predictor is not fitted; call fit(data) first")
        return self._schema

    def _hypergraph(self, data: OwnData) -> Hypergraph:
        schema = self._fitted_schema()
        if not self.model.is_inductive and schema.nodes != _checked(data).groups.nodes.tolist():
            raise InputError(
                f"{self.model.name} cannot take new nodes, or its own in another order; fit it on "
                "these files"
            )
        return schema.hypergraph(_checked(data))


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

"""Cross-validates the experts on shared folds, and fits the pool to their held-out scores."""

from typing import Any

import numpy as np
import torch

from hgzoo.data.protocols import FOLDS, stratified_folds
from hgzoo.models.auto.expert import Expert, HeldOut, Learner
from hgzoo.models.auto.gaussian import Gaussian
from hgzoo.models.auto.members import MEMBERS, priors
from hgzoo.models.auto.pool import Array, fit_pool, own_loss, spreads, towards_population
from hgzoo.models.auto.reader import Inputs
from hgzoo.models.auto.trees import MANY_LABELS, Trees

_FEWEST_FOLDS, _ENOUGH_HELD = 3, 3_000  # past both, further folds would only cost time
_SAMPLE = 10_000  # nodes that show how common the classes are


def draw_folds(inputs: Inputs, strata: Array, seed: int) -> list[Array]:
    """Places among the labels. They are drawn from the sorted nodes, as any other model's are."""
    order = (nodes := inputs.labels.nodes.cpu().numpy()).argsort()
    blocks = None if inputs.blocks is None else inputs.blocks[nodes[order]]
    folds = stratified_folds(np.arange(len(nodes)), strata[order], FOLDS, seed, blocks)
    enough = np.searchsorted(np.cumsum([len(fold) for fold in folds]), _ENOUGH_HELD) + 1
    return [order[fold] for fold in folds[: max(int(enough), _FEWEST_FOLDS)]]


class CrossValidation:
    """The folds, and each expert's ``(held-out labels, classes)`` scores on them."""

    def __init__(self, inputs: Inputs, seed: int, names: list[str]) -> None:
        self.inputs, self.labels, self.names = inputs, inputs.labels, names
        nodes, one_hot = (part.cpu().numpy() for part in self.labels)
        self.folds = draw_folds(inputs, one_hot.argmax(1), seed)
        held = np.concatenate([nodes[:0], *self.folds])
        self.numbers = np.repeat(np.arange(len(self.folds)), [len(f) for f in self.folds])
        self.nodes, self.truth = nodes[held], one_hot[held]
        self.shares = one_hot.mean(0, dtype=np.float64)
        self.priors = priors(inputs)
        self.scores: dict[str, Array] = {}
        self.scores_as_strangers: dict[str, Array] = {}

    def add(self, name: str, expert: Expert, learn: Learner) -> None:
        """Runs an expert on every fold."""
        if isinstance(expert, Trees) and len(self.labels.nodes) >= MANY_LABELS:
            expert.is_thorough = self._is_near_the_lead(learn)
        own, blind = [self.truth[:0]], [self.truth[:0]]
        for fold in self.folds:
            own.append(self._run(learn, fold))
            if MEMBERS[name].serves_both:
                nodes = self.labels.nodes[torch.tensor(fold)]
                blind.append(expert(self.inputs.as_strangers(), nodes).cpu().numpy())
        self.scores[name] = np.concatenate(own, dtype=np.float64)
        if MEMBERS[name].serves_strangers and self.inputs.features.width:
            self.scores_as_strangers[name] = np.concatenate(
                blind if blind[1:] else own, dtype=float
            )

    def features_suffice(self) -> bool:
        """Whether their process is so far ahead of the hyperedges that a second has no chance."""
        losses = {name: own_loss(z, self.truth, self.shares) for name, z in self.scores.items()}
        others = [losses[name] for name in ("hyperedges", "propagation") if name in losses]
        return losses.get("features", np.inf) + 15 < 0.9 * min(others, default=0)

    def pool(self, scores: dict[str, Array], rows: Array | slice) -> tuple[Array, Array]:
        """A weight for each of ``names``, and the bias, from some of the held-out labels."""
        trust = np.array([self.priors[name] for name in scores])
        stacked = np.array([z[rows] for z in scores.values()])
        weights, bias = fit_pool(stacked, self.truth[rows], self.shares, trust)
        return self._by_name(scores, weights), bias

    def say(self, scores: dict[str, Array], weights: Array) -> Array:
        """Each member's share of the pool, allowing for the sizes of the scores."""
        if scores and self.folds:
            sizes = spreads(np.array([*scores.values()]), self.shares)
            weights = weights * self._by_name(scores, sizes)
        return weights / max(weights.sum(), 1e-9)

    def held_out(self) -> list[HeldOut]:
        """The pool's answers on each fold, under weights that the other folds chose."""
        found = []
        for number in range(len(self.folds)):
            rows = self.numbers == number
            weights, bias = self.pool(self.scores, ~rows)
            logits = self.pooled({name: z[rows] for name, z in self.scores.items()}, weights)
            logits = logits + np.tile(bias, (int(rows.sum()), 1))
            found.append(HeldOut(self.nodes[rows], logits))
        return found

    def pooled(self, scores: dict[str, Array], weights: Array) -> Array | int:
        """The weighted sum of some experts' ``scores``."""
        return sum(w * scores[name] for name, w in zip(self.names, weights, strict=True) if w)

    def _by_name(self, scores: dict[str, Array], values: Array) -> Array:
        own = dict(zip(scores, values, strict=True))
        return np.array([own.get(name, 0.0) for name in self.names])

    def _run(self, learn: Learner, fold: Array) -> Array:
        kept = np.setdiff1d(np.arange(len(self.labels.nodes)), fold)
        known, asked = self.labels.take(torch.tensor(kept)), self.labels.nodes[torch.tensor(fold)]
        return learn(known, asked).cpu().numpy()

    def _is_near_the_lead(self, learn: Learner) -> bool:
        """By a look at the first fold."""
        rows = self.numbers == 0
        others = [own_loss(z[rows], self.truth[rows], self.shares) for z in self.scores.values()]
        loss = own_loss(self._run(learn, self.folds[0]), self.truth[rows], self.shares)
        return loss < 1.1 * min(others, default=np.inf)


def fit_experts(net: Any, inputs: Inputs) -> list[HeldOut]:
    """Gives the network its experts and their weights, and returns the pool's held-out answers."""
    validation, learners = CrossValidation(inputs, net.seed, [*net.experts]), dict[str, Learner]()
    sample, final = torch.randperm(inputs.hg.num_nodes)[:_SAMPLE], dict[str, Array]()
    for name, expert in net.experts.items():
        assert isinstance(expert, Expert)
        if not validation.folds and not isinstance(expert, Gaussian) and "features" in net.experts:
            continue  # with one label a class, nothing can tell how to scale the others
        if name == "structure" and validation.folds and validation.features_suffice():
            continue
        if learn := expert.learner(inputs):
            validation.add(name, expert, learn)
            if isinstance(expert, Gaussian):  # at once, so that its kernels can be freed
                final[name] = learn(inputs.labels, sample).cpu().numpy()
            else:
                learners[name] = learn
            del learn

    sets = validation.scores, validation.scores_as_strangers
    weights, biases = map(
        np.array, zip(*(validation.pool(s, slice(None)) for s in sets), strict=True)
    )
    is_used = {name: own.any() for name, own in zip(net.experts, weights.T, strict=True)}
    for name, learn in learners.items():
        if is_used[name]:
            final[name] = learn(inputs.labels, sample).cpu().numpy()
        else:
            net.experts[name] = net.new_experts()[name]  # what the last fold left is not saved
    logits = validation.pooled(final, weights[0]) + np.tile(biases[0], (len(sample), 1))
    biases += towards_population(logits, validation.shares)
    shares = np.array([validation.say(s, w) for s, w in zip(sets, weights, strict=True)])
    found = {"weights": weights, "biases": biases, "shares": shares}
    net.keep_arrays(**{name: array.astype(np.float32) for name, array in found.items()})
    return validation.held_out()

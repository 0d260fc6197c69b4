"""What an experiment varies: parameters, named variants of a model, and perturbations."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from hgzoo.data.perturbations import checked_level
from hgzoo.errors import InputError
from hgzoo.experiments.config import takers_of
from hgzoo.registry import model_class
from hgzoo.registry.parameters import check_parameters

ABLATION = "ablation"  #: The axis of named variants.

Lists = Mapping[str, Any]  #: By name, values in a list or separated by commas.


class Variation(NamedTuple):
    """One point of a sweep."""

    axes: tuple[str, ...] = ()  #: All that the sweep varies, for any model.
    values: Mapping[str, Any] = {}  #: On those axes that this model has.
    params: Mapping[str, Any] = {}  #: What they change in the model.


UNVARIED = Variation()


class Sweep:
    """Every combination of some lists. A model is run over those that it has a parameter for.

    Args:
        models: the names of all that are to be run.
        params: values by ``KEY``, for every model that has it, or by ``MODEL.KEY``.
        perturbations: levels by the name of a perturbation.
        variants: sets of parameters, by their names.
    """

    def __init__(
        self,
        models: list[str],
        params: Lists | None = None,
        perturbations: Lists | None = None,
        variants: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self._variants, swept = variants or {}, _lists(params, "sweep")
        #: By model and key. They are checked later, since a value may suit only some models.
        self._params: dict[str, dict[str, list[Any]]] = {name: {} for name in models}
        for setting in sorted(swept, key=lambda setting: "." in setting):
            key, takers = takers_of(setting, models)
            if key == "device":
                raise InputError("the device is no parameter to sweep; run once on each")
            for name in takers:
                self._params[name][key] = swept[setting]
        self.perturbations: dict[str, list[float]] = {}
        for given, levels in _lists(perturbations, "perturb").items():
            for name, level in (checked_level(given, level) for level in levels):
                self.perturbations.setdefault(name, []).append(level)
        keys = dict.fromkeys(setting.rpartition(".")[2] for setting in swept)
        self.axes = (*[ABLATION] * bool(variants), *keys, *self.perturbations)

    def keys_of(self, model: str) -> list[str]:
        """The parameters that are swept for a ``model``. A reference row has none."""
        return [key for key in self.axes if key in self._params.get(model, {})]

    def combinations(self, model: str) -> Iterator[dict[str, Any]]:
        """Of its variants and parameters, as they were given."""
        lists = {key: self._params[model][key] for key in self.keys_of(model)}
        if self._variants and model in self._params:
            lists = {ABLATION: list(self._variants)} | lists
        return _product(lists)

    def variations(self, model: str, combination: dict[str, Any]) -> list[Variation]:
        """One of the ``combinations``, checked, under each of the perturbations."""
        swept = {key: combination[key] for key in self.keys_of(model)}
        swept = check_parameters(model_class(model), swept, model) if swept else {}
        params = {**self._variants[combination[ABLATION]]} if self._variants else {}
        return [
            Variation(self.axes, combination | swept | levels, params | swept)
            for levels in _product(self.perturbations)
        ]


def _product(lists: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))


def _lists(given: Lists | None, argument: str) -> dict[str, list[Any]]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{argument} takes a dict of lists, not a {type(given).__name__}")
    lists = {}
    for name, values in (given or {}).items():
        if isinstance(values, str):
            values = [value.strip() for value in values.split(",") if value.strip()]
        lists[name] = list(values) if isinstance(values, Iterable) else [values]
        if not lists[name]:
            raise InputError(f"`{argument}` has no value for {name}")
    return lists

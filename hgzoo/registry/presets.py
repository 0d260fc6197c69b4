"""Each model's presets and quoted figures, and the choice of names by their groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from inspect import get_annotations
from typing import Any

from hgzoo.errors import InputError
from hgzoo.registry.config_files import groups, read_config
from hgzoo.registry.datasets import catalogue_name, dataset_info, resolve_dataset
from hgzoo.registry.names import fold, resolve

PRESETS = ("default", "paper", "none")
#: Protocols that have default presets of their own, in tables of these names.
PROTOCOLS = ("ratio:0.5/0.25",)


@dataclass(frozen=True)
class Quoted:
    """A published accuracy, in percent."""

    mean: float
    std: float | None
    protocol: str
    source: str

    def __str__(self) -> str:
        return f"{self.mean:.1f}" + ("" if self.std is None else f" ± {self.std:.1f}")


@dataclass(frozen=True)
class FewLabelPreset:
    """A dataset's preset for a few labels of each class, which a fit takes up or sets aside.

    It regularises hard, so where classes are unequal it would predict the commonest one.
    """

    dataset: str
    values: dict[str, Any]  #: The model's parameters with it.
    otherwise: dict[str, Any]  #: And without it.
    is_applied: bool = True

    def changes(self, params: dict[str, Any]) -> dict[str, Any]:
        """What switches it on or off. ``params`` that were assigned since are left alone."""
        now, then = self.values, self.otherwise
        if not self.is_applied:
            now, then = then, now
        return {key: then[key] for key in now if params[key] == now[key]}


def preset_table(model: type, preset: str, dataset: str | None) -> dict[str, Any]:
    """The keys of ``[preset]``, overridden by ``[preset.dataset]``, with their ``source``.

    ``preset`` is one of ``PRESETS`` or ``PROTOCOLS``. A dataset's table holds at any noise level.
    A subclass has its parents' tables, less the parameters that it declares anew.
    """
    found: dict[str, Any] = {}
    dataset = dataset and catalogue_name(dataset)
    for base in reversed(model.__mro__):
        declared = get_annotations(base)
        found = {key: value for key, value in found.items() if key not in declared}
        if "name" in vars(base):
            table = read_config(vars(base)["name"]).get(preset, {})
            found |= _general(table) | _for_dataset(table, dataset)
    return found


def preset_values(model: type, preset: str, dataset: str | None) -> dict[str, Any]:
    """The parameters of :func:`preset_table`."""
    table = preset_table(model, preset, dataset)
    return {key: value for key, value in table.items() if key != "source"}


def default_table(model: type, dataset: str | None, protocol: str | None) -> str | None:
    """The table that holds the default preset under a ``protocol``, or None if none suits it.

    That is the protocol's own table if it has the ``dataset``, and else ``default``.
    """
    if dataset is None or (info := dataset_info(dataset)) is None:
        return None
    rule = fold(protocol or info.protocol).replace(" ", "")
    for table in PROTOCOLS:
        if rule.endswith(table) and preset_table(model, table, dataset):
            return table
    # A preset for a few labels of each class regularises too hard for a ratio.
    is_unsuited = info.protocol.startswith("per-class") and "ratio" in rule
    return "default" if preset_values(model, "default", dataset) and not is_unsuited else None


def preset_depth(model: type, table: str, dataset: str) -> int | None:
    """The ``num_layers`` that a default preset was chosen for, if it fixes the weight decay.

    At another depth that decay can outweigh the labels, and the model then predicts one class.
    """
    shipped = [base for base in model.__mro__ if "name" in vars(base)][-1]
    values = preset_values(shipped, table, dataset)
    if not values.get("weight_decay"):
        return None
    return values.get("num_layers", getattr(shipped, "num_layers", None))


def quoted(model: str, dataset: str, protocol: str | None = None) -> Quoted | None:
    """The figure under a ``protocol``; by default under that of the seed paper that has one."""
    tables = read_config(model).get("quoted", {})
    table = tables.get(protocol, {}) | {"protocol": protocol} if protocol in PROTOCOLS else tables
    if not (own := _for_dataset(table, dataset)):
        return None
    fields = _general(table) | own
    figure = Quoted(std=fields.pop("std", None), **fields)
    return figure if protocol in (None, figure.protocol) else None


def choose(
    choice: Any, known: Iterable[str], kind: str, also: type | tuple[()] = (), expand: bool = True
) -> list[Any]:
    """Expands commas, groups and ``all``, and drops repeats. Objects of the type ``also`` stay.

    Without ``expand``, groups and ``all`` add nothing.
    """
    names = list(dict.fromkeys(known))
    meanings = {
        group: [n for n in members if n in names or catalogue_name(n) in names]
        for group, members in groups(kind).items()
    }
    meanings |= {"all": names}
    meanings = {name: [name] for name in names} | {g: own * expand for g, own in meanings.items()}

    def meaning(name: str) -> list[str]:
        if kind == "dataset" and ":" in name:  # it has a noise level
            name = resolve_dataset(name)
            if catalogue_name(name) in names:
                return [name]
        return meanings[resolve(name, meanings, kind)]

    chosen: list[Any] = []
    several = isinstance(choice, Iterable) and not isinstance(choice, str)
    for item in choice if several else [choice]:
        if isinstance(item, also) or item in names:
            chosen.append(item)
        elif not isinstance(item, str):
            raise InputError(f"a {kind} is chosen by its name, not by a {type(item).__name__}")
        else:
            for name in filter(str.strip, item.split(",")):
                chosen += meaning(name)
    if expand and not chosen:
        raise InputError(f"no {kind} was chosen")
    return list(dict.fromkeys(chosen))


def _general(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if not isinstance(value, dict)}


def _for_dataset(table: dict[str, Any], dataset: str | None) -> dict[str, Any]:
    tables = {fold(key): value for key, value in table.items() if isinstance(value, dict)}
    return {} if dataset is None else tables.get(fold(dataset), {})

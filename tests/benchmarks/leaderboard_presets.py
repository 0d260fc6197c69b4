"""Chooses the presets for 50/25/25 on validation labels, with six trials for every model.

python -m tests.benchmarks.leaderboard_presets DATASETS [--models M] [--out DIR] [--jobs N]

The first two trials are the published settings and the class defaults. Each of the other four
changes one thing in the best so far. Every fit is kept in DIR, so the command resumes. It writes
the winners into zoo_configs.
"""

from functools import partial
from statistics import fmean

import click
import tomlkit
from joblib import Memory, Parallel, delayed

import hgzoo
from hgzoo.experiments.executors.allocator import reusing_memory
from hgzoo.experiments.executors.job import run_conditions
from hgzoo.registry import model_class
from hgzoo.registry.config_files import FOLDER
from hgzoo.registry.datasets import catalogue_name
from hgzoo.registry.presets import choose, preset_values

PROTOCOL = "ratio:0.5/0.25"
FIRST_SEED = 1000
SEEDS = {"senate-100": 4, "house-100": 2}  # they have few validation nodes; other datasets get one
PATIENCE = 40
#: Some published settings take an hour a run on a CPU, so the first two trials stay within these.
LARGEST = {"hidden_dim": 128, "num_layers": 2, "epochs": 300, "sample_size": 512}

# These models' own papers use few labels, so DHG-Bench's settings for half of them replace those.
DHG_BENCH = {"normalize": "none", "hidden_dim": 128, "lr": 0.01, "weight_decay": 0.0}
DHG_BENCH |= {"dropout": 0.5, "input_dropout": 0.0, "anneal": False}
PUBLISHED = {
    "mlp": DHG_BENCH | {"lr": 0.001, "dropout": 0.8},
    "hgnn": DHG_BENCH,
    "hyperconv": DHG_BENCH,
    "hnhn": DHG_BENCH | {"alpha": -1.5, "beta": -0.5, "weight_decay": 1e-4},
}

# A change is a parameter and its values, of which the first that is not in use is tried.
OWN_CHANGE = {
    "alldeepsets": ("dropout", 0.3),
    "ast": ("heads", 1, 4),
    "chgnn": ("dropout", 0.5),
    "dphgnn": ("dropout", 0.2),
    "ed-hnn": ("alpha", 0.5, 0.8),
    "ehnn": ("inner_dropout", 0.0),
    "hnhn": ("alpha", -1.5, -3.0),
    "hypergt": ("structure_weight", 0.1),
    "phenomnn": ("lambda1", 1.0, 20.0),
    "t-hypergnn": ("order", 4),
    "tf-hnn": ("alpha", 0.7),
    "unigcnii": ("alpha", 0.5),
    "whatsnet": ("dropout", 0.5),
}
WIDER = ("hidden_dim", 128, 256)
ALL_CHANGES = {
    "hypernd": [("alpha", 0.4), ("alpha", 0.1), ("probe_penalty", 0.01), ("p", 2.0)],
    "tricl": [("feature_drop", 0.1, 0.3), ("membership_drop", 0.8), ("probe_penalty", 0.1), WIDER],
    "zen": [("normalize", "rows"), ("normalize", "auto"), ("normalize", "columns"), ("grid", 19)],
}


def changes(name, data):
    rate = 0.6 if data.hypergraph.features.is_sparse else 0.0
    usual = [("input_dropout", rate, 0.25), ("weight_decay", 0.01, 0.0), WIDER]
    return ALL_CHANGES.get(name) or [OWN_CHANGE.get(name, ("num_layers", 1, 2)), *usual]


def starts(name, dataset):
    """The published settings and the class defaults, as differences from the latter."""
    defaults = hgzoo.create_model(name).get_params()
    published = PUBLISHED.get(name) or preset_values(model_class(name), "paper", dataset)
    for values in (published, {}):
        values = defaults | values
        values |= {key: min(values[key], most) for key, most in LARGEST.items() if key in values}
        if model_class(name).kind in ("supervised", "joint"):
            values["patience"] = PATIENCE
        yield {key: value for key, value in values.items() if value != defaults[key]}


def validation_accuracy(name, dataset, seed, params, device):
    data = hgzoo.load_dataset(dataset)
    split, model = (
        data.split(PROTOCOL, seed),
        hgzoo.create_model(name, seed=seed, device=device, **params),
    )
    with run_conditions(model), reusing_memory():
        try:
            return 100 * model.fit(data, split).evaluate(data, split, split.val)["accuracy"]
        except hgzoo.errors.DivergedError:
            return 0.0


def search(name, dataset, fit):
    """The best parameters, and a line that says how they were chosen."""
    seeds = range(FIRST_SEED, FIRST_SEED + SEEDS.get(dataset, 1))

    def score(params):
        return fmean(fit(name, dataset, seed, params) for seed in seeds)

    trials = [*starts(name, dataset)]
    for key, *values in changes(name, hgzoo.load_dataset(dataset)):
        best = max(trials, key=score)
        used = hgzoo.create_model(name, **best).get_params()[key]
        trials.append(best | {key: next((v for v in values if v != used), used)})
    best = max(trials, key=score)
    print(f"{dataset} {name}: {' '.join(f'{score(t):.1f}' for t in trials)} {best}", flush=True)
    span = f"seeds {seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"seed {seeds[0]}"
    source = f"Best of {len(trials)} trials on the validation labels, {span}."
    return name, dataset, {"source": source} | best


def write(name, dataset, table):
    path = FOLDER / f"{name}.toml"
    file = tomlkit.parse(path.read_text(encoding="utf-8"))
    tables = file.setdefault(PROTOCOL, tomlkit.table(is_super_table=True))
    tables[catalogue_name(dataset)] = table
    path.write_text(tomlkit.dumps(file), encoding="utf-8")


@click.command()
@click.argument("datasets")
@click.option("--models", default="leaderboard")
@click.option("--out", default="reproduced/search")
@click.option("--jobs", default=-1)
@click.option("--device", default="cpu")
def main(datasets, models, out, jobs, device):
    fit = partial(Memory(out, verbose=0).cache(validation_accuracy), device=device)
    names = [name for name in choose(models, hgzoo.list_models(), "model") if name != "auto"]
    searches = [
        delayed(search)(name, dataset, fit)
        for dataset in choose(datasets, hgzoo.list_datasets(), "dataset")
        for name in names
    ]
    for found in Parallel(jobs, batch_size=1, return_as="generator_unordered")(searches):
        write(*found)


if __name__ == "__main__":
    from tests.benchmarks.leaderboard_presets import main  # workers import its functions by name

    main()

"""Datasets, splits and the catalogue."""

from hgzoo.data.catalogue import CATALOGUE, list_datasets, load_dataset, register_dataset
from hgzoo.data.dataset import Dataset
from hgzoo.data.split import Split

__all__ = ["CATALOGUE", "Dataset", "Split", "list_datasets", "load_dataset", "register_dataset"]

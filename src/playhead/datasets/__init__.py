"""Datasets: inputs and references from a file, as cases that were never recorded."""

from playhead.datasets.cases import Columns, read_dataset, select_split

__all__ = ["Columns", "read_dataset", "select_split"]

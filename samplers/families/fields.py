"""One column of the user's table, as numbers or as labels."""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.compiler.graph import GraphError
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.language.data import Column
from drawbridge.samplers.language.source import clean
from drawbridge.samplers.language.values import Labels, number_text, sort_labels


class Categories(NamedTuple):
    codes: Integers
    """For each row, a position in `levels`."""
    levels: Labels


def label_of(cell: Any) -> str:
    """A null is the empty label."""
    if isinstance(cell, str):
        return clean(cell).strip()
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, int):
        return str(cell)
    return "" if cell is None or cell != cell else number_text(cell)


def is_number(text: str) -> bool:
    with suppress(ValueError):
        return bool(np.isfinite(float(text)))
    return False


class Field:
    """One column, with all its rows. A single value stands for every row."""

    def __init__(self, column: Column) -> None:
        self.column = column
        try:
            shape = column.shape
        except GraphError as fault:
            refuse(column.pointer(()), f"{fault}.")
        self.length = math.prod(shape)
        if len(shape) > 1 and self.length != shape[0]:
            detail = f"'{column.name}' has shape {list(shape)}, but a column holds one value for each row."
            refuse(column.pointer(()), detail)
        self.is_single, self.types = self.length == 1, column.types
        if any(issubclass(kind, Mapping | list | tuple) for kind in self.types):
            row = next(row for row, cell in enumerate(column.cells.flat) if isinstance(cell, Mapping | list | tuple))
            detail = f"'{column.name}' holds an object or an array at row {row}, where one value is needed."
            refuse(self.pointer(row), f'{detail} Send an array for each column, or rows (in pandas, orient="records").')

    def pointer(self, row: int) -> str:
        return self.column.pointer(() if self.is_single else (row,))

    @property
    def numbers(self) -> Floats | None:
        """With NaN for a null. None for text."""
        return None if self.column.holds_text else np.asarray(self.column.numbers.value).reshape(-1)

    @cached_property
    def categories(self) -> Categories:
        """With the code -1 for a null."""
        cells, places = self.column.encoded
        labels = {cell: label_of(cell) for cell in cells}
        if [cell for cell in labels if isinstance(cell, str)] == ["NA"] and len(labels) > 1:  # R's null among numbers.
            labels["NA"] = ""
        distinct = [label for label in set(labels.values()) if label]
        levels = sort_labels(distinct)
        if self.column.levels:
            rank = {label_of(level): place for place, level in enumerate(self.column.levels)}
            levels = tuple(sorted(levels, key=rank.__getitem__))
        elif all(map(is_number, levels)):
            levels = tuple(sorted(levels, key=float))
        position = {level: code for code, level in enumerate(levels)}
        return Categories(np.array([position.get(label, -1) for label in labels.values()], np.int64)[places], levels)

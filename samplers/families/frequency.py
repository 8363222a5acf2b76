"""Finds a column that may say how many times each row occurred, so that it is not ignored."""

import re

import numpy as np

from drawbridge.samplers.arrays import Integers
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.rows import Rows

_COUNTING_WORDS = {"n", "num", "number", "count", "counts", "cnt", "freq", "frequency"}
_COUNTED_WORDS = {"users", "visitors", "customers", "people", "patients", "subjects", "units", "rows"}
_FILLER_WORDS = {"of", "total", "user", "visitor", "customer", "patient", "row"}


def unread_count(rows: Rows, is_yes_or_no: bool = False) -> str | None:
    """A column that the model does not read, and that seems to say how often each row occurred.

    The table must look like a tally, in which no combination of values comes twice. Rows of measurements never come
    twice anyway, so unless the outcome is yes or no the column must also be named like a count.
    """
    unread = rows.unread
    named = [name for name in unread if _is_named_like_a_count(name)]
    if not (named or (unread and is_yes_or_no)):
        return None
    read = [rows.categories(name).codes for name in rows.names]
    for name in named:
        if _holds_counts(rows, name):
            others = (_codes(rows, other) for other in unread if other != name)
            if _are_distinct([*read, *(codes for codes in others if codes.max() + 1 < rows.count)]):  # Not identifiers.
                return name
    has_few_values = is_yes_or_no and all(2 * (codes.max() + 1) <= rows.count for codes in read)
    return next((name for name in unread if has_few_values and _are_distinct(read) and _holds_counts(rows, name)), None)


def refuse_unread_count(rows: Rows, how: str, is_yes_or_no: bool = False) -> None:
    """`how` tells the user how to name the column, whose name fills its braces."""
    if name := unread_count(rows, is_yes_or_no):
        detail = (
            f"'{name}' may say how many times each row occurred, but each row would count once. "
            f"If it does, {how.replace('{}', name)}. If it does not, leave the column out."
        )
        refuse(rows.table[name].pointer(()), detail)


def _is_named_like_a_count(name: str) -> bool:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)}
    return bool(words - _FILLER_WORDS) and words <= _COUNTING_WORDS | _COUNTED_WORDS | _FILLER_WORDS


def _holds_counts(rows: Rows, name: str) -> bool:
    column = rows.kept_column(name)
    if column.holds_text or column.numbers.shape != (rows.count,):
        return False
    values = np.nan_to_num(np.asarray(column.numbers.value))
    return bool(values.min() >= 0 and values.max() > 1 and (values == np.floor(values)).all())


def _codes(rows: Rows, name: str) -> Integers:
    cells = rows.kept_column(name).raw
    texts = [str(cell) for cell in cells] if len(cells) == rows.count else [""] * rows.count
    return np.unique(texts, return_inverse=True)[1]


def _are_distinct(columns: list[Integers]) -> bool:
    key = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        key = np.unique(key * (codes.max() + 1) + codes, return_inverse=True)[1]
    return int(key.max()) + 1 == len(key)
